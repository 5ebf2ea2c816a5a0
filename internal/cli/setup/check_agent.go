package setup

import (
	"context"
	"io/fs"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/job"
)

// Agent is what the phases would run with.
type Agent struct {
	Sandbox  job.Sandbox
	Isolated bool
	Settings config.Settings
	Repo     *git.Repo
	// Base holds the base branch's files.
	Base    fs.FS
	Environ []string
}

// Check looks at the agents in use, their credentials, the prompts and the skills. It asks no model.
func (a Agent) Check() Check {
	return Check{"agent", func(ctx context.Context) []Finding {
		agents, err := agent.New(agent.Options{
			Sandbox: a.Sandbox, Settings: a.Settings.Agent, Budget: a.Settings.Budget, Critic: a.Settings.PRD.Critic, Root: a.Repo.Dir, Isolated: a.Isolated,
			Files: a.Base, Drivers: agent.NewDrivers(agent.Machine{Environ: a.Environ, Repo: a.Repo, Base: a.Base, Isolated: a.Isolated}),
		})
		var findings []Finding
		for _, found := range agents.Inspect(ctx) {
			switch {
			case found.Err != nil:
				findings = append(findings, Failed(found.Err)...)
			case found.Warning:
				findings = append(findings, Findingf(Warning, "%s", found.Text)...)
			default:
				findings = append(findings, Findingf(OK, "%s", found.Text)...)
			}
		}
		if err != nil { // in a prompt
			findings = append(findings, Failed(err)...)
		}
		return findings
	}}
}
