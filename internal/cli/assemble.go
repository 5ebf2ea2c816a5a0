package cli

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/agent"
	issues "ralph/internal/backlog/github"
	"ralph/internal/backlog/hub"
	"ralph/internal/config"
	"ralph/internal/loop"
	"ralph/internal/site/ddev"
	"ralph/internal/work"
)

// parts names what a command can do without, which spares it that part's set-up.
type parts struct {
	noForge, noBacklog bool
	// onlyPhase is set if the command needs no other phase's agent.
	onlyPhase work.Phase
}

// assemble connects the loop to its adapters. It refuses bad settings and missing credentials, and calls no
// server. The checkout's own index goes into gitDir. A PRD's flow is not known yet: see withFlow.
func (a *app) assemble(p *project, site *ddev.Site, use parts, gitDir string, say messages) (*loop.Project, loop.Flow, error) {
	records := p.hubs()
	flow := loop.NoBacklog(records)
	checkout, err := p.Repo.Checkout(gitDir)
	if err != nil {
		return nil, flow, err
	}
	l := &loop.Project{
		Site: site, Sandbox: a.sandbox(p, site, checkout.Kept, say), Checkout: checkout, Home: p.Home, Settings: p.Settings,
		Protected: a.protected(p), Isolated: a.runtime(p) == config.RuntimeDagger, Redactor: p.Redactor,
		ReviseCommand: a.reviseCommands(p), StoryFlags: a.storyFlags(),
	}
	if l.Agent, err = p.agent(l.Sandbox, l.Isolated, site.Exists()); err != nil {
		return nil, flow, err
	}
	github := p.github(l.Sandbox, say)
	if !use.noBacklog && !p.prdMode() {
		tracker, err := p.tracker(p.trackerName(), l.Sandbox, say, github)
		if err != nil {
			return nil, flow, err
		}
		flow = loop.TrackerFlow(tracker, records, p.onGitHub() || p.Settings.Jira.StatusReview != "")
		if backlog, ok := tracker.(*issues.Backlog); ok && !use.noForge && !p.Settings.Loop.NoPR {
			p.beforeRun = func(ctx context.Context) error { return p.closeMerged(ctx, backlog, say) }
		}
	}
	if !use.noForge && !p.Settings.Loop.NoPR {
		l.Forge, err = p.forge(github)
	}
	return l, flow, err
}

// withFlow calls do with the assembled flow, or with a PRD's once that is found or drafted. run is nil on a dry run.
func (a *app) withFlow(ctx context.Context, p *project, run *loop.Run, use parts, flow loop.Flow, do func(loop.Flow) error) error {
	if run != nil && p.beforeRun != nil {
		if err := p.beforeRun(ctx); err != nil {
			return err
		}
	}
	if use.noBacklog || !p.prdMode() {
		return do(flow)
	}
	return a.withPRD(ctx, p, run, do)
}

// protected returns the files that the settings make part of ralph's own rules.
func (a *app) protected(p *project) []string {
	s := p.Settings
	paths := append(agent.Wrappers(s.Agent, p.Base), path.Join(s.Agent.Prompts, "**"), s.PR.Template)
	for _, key := range config.Keys() {
		if key.Group == "Agent" && key.Name == "prompt" {
			paths = append(paths, key.Text(s))
		}
	}
	if a.configFile != "" {
		if file, err := filepath.EvalSymlinks(a.path(a.configFile)); err == nil {
			inside, _ := filepath.Rel(p.Repo.Main().Dir, file)
			paths = append(paths, inside)
		}
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { return !filepath.IsLocal(name) })
	for i, name := range paths {
		paths[i] = path.Clean(name)
	}
	return append(paths, hub.Protected(s.Memory)...)
}
