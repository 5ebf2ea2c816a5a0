package cli

import (
	"cmp"
	"context"

	"ralph/internal/config"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/site/mittwald"
	"ralph/internal/work"
)

// runtime names where the project's jobs run.
func (a *app) runtime(p *project) string {
	if a.Sandbox != nil || (p.Settings.Runtime == "" && install.Installed(p.Root)) {
		return config.RuntimeDagger
	}
	return cmp.Or(p.Settings.Runtime, config.RuntimeHost)
}

// inRuntime calls act once its jobs can run, which for containers is inside a `dagger call`.
func (a *app) inRuntime(ctx context.Context, act func(context.Context, *project) error) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	if a.Sandbox != nil || a.runtime(p) == config.RuntimeHost {
		return act(ctx, p)
	}
	var result error
	_, err = bridge.HandOver(ctx, func(ctx context.Context, call bridge.Call) int {
		a.Sandbox = call.Sandbox
		result = act(ctx, p)
		a.Sandbox = nil
		return work.ExitCode(result)
	}, bridge.Call{Dir: a.Dir, Args: a.Args, Environ: a.Environ, Stdout: a.Stdout, Stderr: a.Stderr})
	return cmp.Or(err, result)
}

// sandbox returns what runs the jobs, under the site's guard: containers within inRuntime, else
// local processes. kept names the paths that are never synced over, and may be nil.
func (a *app) sandbox(p *project, site *ddev.Site, kept func(string) bool, say messages) job.Sandbox {
	var reachable bridge.Site
	if site.Exists() {
		reachable = site
	}
	var sandbox job.Sandbox
	if a.Sandbox != nil {
		sandbox = a.Sandbox(bridge.Setup{
			Repo: p.Repo, Kept: kept, Site: reachable, Settings: p.Settings, Credentials: p.Credentials,
			StateDir: p.Home.Path(), Warn: say.warn, Image: say.image,
		})
	} else {
		sandbox = bridge.Local(host.Sandbox{
			Root: p.Root, StateDir: p.jobsDir(), Environ: a.Environ, PassEnv: p.Settings.PassEnv, Credentials: p.Credentials,
		}, reachable)
	}
	sandbox = site.Watch(sandbox)
	site.SetDumper(mittwald.New(p.Settings.Mittwald, sandbox))
	return sandbox
}
