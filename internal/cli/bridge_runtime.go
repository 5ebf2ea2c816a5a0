package cli

import (
	"context"

	"ralph/internal/bridge"
	"ralph/internal/config"
	"ralph/internal/ddev"
	"ralph/internal/host"
	"ralph/internal/job"
	"ralph/internal/wiring"
)

// inRuntime does a command's work where the settings want its jobs. For
// containers that means under `dagger call`, unless the command came from there.
func (a *app) inRuntime(ctx context.Context, do func(context.Context, *project) error) error {
	p, err := a.project(ctx)
	if err != nil {
		return err
	}
	wanted := p.Settings.Runtime == config.RuntimeDagger || p.Settings.Runtime == "" && wiring.Installed(p.Root)
	if a.isolated() || !wanted {
		return do(ctx, p)
	}
	var outcome error
	err = bridge.HandOver(ctx, a.Environ, a.Stderr, func(ctx context.Context, sandbox func(bridge.Setup) job.Sandbox) {
		a.Sandbox = sandbox
		outcome = do(ctx, p)
	})
	if err != nil {
		return err
	}
	return outcome
}

// isolated reports whether jobs run in containers.
func (a *app) isolated() bool { return a.Sandbox != nil }

// runtime returns the sandbox of the runtime that the command is in.
func (a *app) runtime(p *project, site *ddev.Site, kept func(string) bool, v voice) job.Sandbox {
	var reachable bridge.Site
	if site.Exists() {
		reachable = site
	}
	if a.isolated() {
		return a.Sandbox(bridge.Setup{
			Repo: p.Repo, Kept: kept, Site: reachable, Settings: p.Settings, Credentials: p.Credentials,
			StateDir: string(p.Home), Warn: v.warn,
		})
	}
	return bridge.Local(host.Sandbox{
		Root: p.Root, StateDir: p.jobsDir(), Environ: a.Environ, PassEnv: p.Settings.PassEnv, Credentials: p.Credentials,
	}, reachable)
}
