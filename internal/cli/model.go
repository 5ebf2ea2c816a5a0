package cli

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/sandbox/host"
	"ralph/internal/work"
)

// requireModel refuses a run whose calls could only fail, since by the first it would have claimed a story.
func (a *app) requireModel(ctx context.Context, p *project, agents *agent.Agent, only work.Phase, isolated bool) error {
	return agents.Require(ctx, only, func(command string) bool {
		var err error
		switch {
		case isolated: // only a container could tell
		case !strings.Contains(command, "/"):
			_, err = host.LookPath(a.Environ, command)
		case filepath.IsAbs(command):
			_, err = exec.LookPath(command)
		default:
			_, err = exec.LookPath(filepath.Join(p.Root, command))
		}
		return err == nil
	})
}

// critic is the reviewer that the run's calls will name. Only a PRD has one.
func (p *project) critic() string {
	if p.prdMode() {
		return p.Settings.PRD.Critic
	}
	return ""
}
