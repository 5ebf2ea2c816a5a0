package cli

import (
	"context"
	"flag"
	"fmt"

	"ralph/internal/cli/worktree"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/work"
)

func bootstrapCommand() command {
	var again bool
	return command{
		name:    "bootstrap",
		summary: "Start this checkout's DDEV site with the database that stories start from",
		help: `Starts the site, restores the baseline snapshot of the database, runs the prepare commands on this machine,
and rebuilds the caches. The database that it replaces is saved as a snapshot first. In a linked git worktree,
the baseline comes from the main checkout. Once the site is set up, it does nothing unless you give --again.`,
		examples: []string{"ralph bootstrap", "ralph bootstrap --again --db-snapshot before-update"},
		settings: []string{"db-snapshot"},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&again, "again", false, "restore the snapshot even if the site is set up already")
		},
		inProject: func(ctx context.Context, a *app, p *project, _ []string) error { return a.bootstrap(ctx, p, again) },
	}
}

func (a *app) bootstrap(ctx context.Context, p *project, again bool) error {
	site, err := a.site(p, a.printed())
	if err != nil {
		return err
	}
	defer site.Close()
	setup := ddev.Setup{Again: again, Prepare: func(ctx context.Context) error { return a.prepare(ctx, p, site) }}
	set, err := worktree.Open(p.Repo, a.Environ)
	if err != nil {
		return err
	}
	if set.Primary.Dir != p.Root {
		if setup.From, err = a.siteIn(p, set.Primary.Dir); err != nil {
			return err
		}
	}
	acted, err := site.Bootstrap(ctx, setup)
	if err != nil {
		return err
	}
	url, err := site.URL(ctx)
	if acted {
		a.println("The site is ready at " + url)
	} else {
		a.println("The site at " + url + " is set up already; nothing was changed.")
	}
	return err
}

// prepare runs the prepare commands as the person would in a terminal.
func (a *app) prepare(ctx context.Context, p *project, site *ddev.Site) error {
	sandbox := a.sandbox(p, site, nil, a.printed())
	for _, line := range p.Settings.Loop.Prepare {
		a.println("preparing: " + line)
		j := job.Job{Kind: job.Gate, Label: "prepare", Argv: []string{"sh", "-c", line}, Limits: job.Limits{Timeout: p.Settings.Proofs.GateTimeout}}
		result, err := sandbox.Run(ctx, j, job.Streams{Stdout: a.Stderr, Stderr: a.Stderr})
		if err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
		if result.ExitCode != 0 {
			return work.Faultf(work.Broken, "the prepare command %q exited %d in %s; fix it and try again", line, result.ExitCode, p.Root)
		}
	}
	return nil
}
