package cli

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/config"
	"ralph/internal/ddev"
	"ralph/internal/hub"
	"ralph/internal/loop"
)

// errand is what a command wants of the loop.
type errand struct {
	// noForge and noBacklog spare a single phase the set-up that it does not use.
	noForge, noBacklog bool
	// wholeQueue is set when the backlog, and not a person, chooses the stories.
	wholeQueue bool
	do         func(context.Context, *loop.Runner) error
}

// runner connects the loop to its parts. It refuses bad settings and missing credentials, and
// calls no server. The checkout's own index goes into gitDir.
func (a *app) runner(p *project, site *ddev.Site, e errand, gitDir string, v voice) (*loop.Runner, error) {
	checkout, err := p.Repo.Checkout(gitDir)
	if err != nil {
		return nil, err
	}
	r := &loop.Runner{
		Records: hub.New(p.Root, p.Settings.Memory), Site: site, Sandbox: a.sandbox(p, site, checkout.Kept, v),
		Checkout: checkout, Home: p.Home, Settings: p.Settings, Protected: a.protected(p),
		Isolated: a.runtime(p) == config.RuntimeDagger, Redactor: p.Redactor,
	}
	if r.Agent, err = p.agent(r.Sandbox, r.Isolated); err != nil {
		return nil, err
	}
	if !e.noBacklog && !p.prdMode() {
		if r.Backlog, err = p.jira(r.Sandbox, v); err != nil {
			return nil, err
		}
	}
	if !e.noForge && !p.Settings.Loop.NoPR {
		if r.Forge, err = p.forge(r.Sandbox, v); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// attempt does the errand, once a PRD has become the runner's backlog.
func (a *app) attempt(ctx context.Context, p *project, r *loop.Runner, e errand) error {
	if e.noBacklog || !p.prdMode() {
		return e.do(ctx, r)
	}
	return a.attemptPRD(ctx, p, r, e)
}

// prdMode reports whether the work comes from a file, which it does wherever no Jira is set up.
func (p *project) prdMode() bool {
	prd, jira := p.Settings.PRD, p.Settings.Jira
	return prd.Path != "" || prd.Task != "" || prd.Session != "" || prd.Goal != "" || (jira.URL == "" && jira.Project == "")
}

// protected returns the files that the settings make part of ralph's own rules.
func (a *app) protected(p *project) []string {
	s := p.Settings
	paths := []string{path.Join(s.Agent.Prompts, "**"), s.PR.Template}
	for _, key := range config.Keys() {
		if key.Group == "Agent" && key.Name == "prompt" {
			paths = append(paths, key.Text(s))
		}
	}
	if a.configFile != "" {
		if file, err := filepath.EvalSymlinks(a.path(a.configFile)); err == nil {
			inside, _ := filepath.Rel(p.Root, file)
			paths = append(paths, inside)
		}
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { return !filepath.IsLocal(name) })
	for i, name := range paths {
		paths[i] = path.Clean(name)
	}
	return append(paths, hub.Protected(s.Memory)...)
}
