package cli

import (
	"context"
	"os"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/host"
	"ralph/internal/journal"
)

const notIsolated = "the host runtime does not isolate: the agent and the gate run as you, and can reach all that you can"

// drive does an errand as a run: under the checkout's lock, with a journal, progress and a closing summary.
func (a *app) drive(ctx context.Context, e errand) error {
	return a.inRuntime(ctx, func(ctx context.Context, p *project) error {
		log, err := journal.Open(p.Home, a.commandLine(), p.Redactor.String)
		if err != nil {
			return err
		}
		defer log.Close()
		if err := host.Reap(p.jobsDir()); err != nil {
			return err
		}
		n, err := a.narrate(p, log)
		if err != nil {
			return err
		}
		defer n.progress.Close()
		site, err := a.site(p, n.voice())
		if err != nil {
			return err
		}
		defer site.Close()
		r, err := a.runner(p, site, e, p.Home.Path("git"), n.voice())
		if err != nil {
			return err
		}
		if err := a.requireModel(ctx, p, r.Isolated); err != nil {
			return err
		}

		stop := stopWatch{p.Home, log.Run}
		ctx, release := stop.context(ctx)
		defer release()
		defer host.KeepAwake(a.Environ)()
		r.Journal, r.Observe, r.Activity, r.StopRequested = log, n.observe, n.progress.Activity, stop.afterSlice
		if err = r.Start(); err == nil {
			if !r.Isolated {
				n.voice().warn(notIsolated)
			}
			err = a.attempt(ctx, p, r, e)
		}
		err = n.conclude(r.Finish(ctx, err))
		if s := n.progress.Summary(); err == nil && e.wholeQueue && r.Backlog != nil && len(s.Stories)+len(s.Skips) == 0 && !stop.afterSlice() {
			a.println(p.emptyQueue())
		}
		return err
	})
}

// preview does an errand that changes nothing, so it takes no lock and keeps no journal.
func (a *app) preview(ctx context.Context, e errand) error {
	return a.inRuntime(ctx, func(ctx context.Context, p *project) error {
		scratch, err := os.MkdirTemp("", "ralph-preview-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		site, err := a.site(p, a.aloud())
		if err != nil {
			return err
		}
		defer site.Close()
		r, err := a.runner(p, site, e, scratch, a.aloud())
		if err != nil {
			return err
		}
		return a.attempt(ctx, p, r, e)
	})
}

// commandLine is the invocation as a person would type it again.
func (a *app) commandLine() string {
	return shellescape.QuoteCommand(append([]string{"ralph"}, a.Args...))
}
