package cli

import (
	"context"
	"os"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/agent"
	"ralph/internal/loop"
	"ralph/internal/sandbox/host"
)

const notIsolated = "the host runtime does not isolate: the agent and the gate run under your user account, with access to everything that you have access to"

// drive makes a run: under the checkout's lock, with a journal, progress and a closing summary.
// If the backlog had nothing to take or skip, whenIdle is called after the summary; it may be nil.
func (a *app) drive(ctx context.Context, use parts, do func(context.Context, *loop.Run, loop.Flow) error, whenIdle func(*project)) error {
	return a.inRuntime(ctx, func(ctx context.Context, p *project) error { return a.driveHere(ctx, p, use, do, whenIdle) })
}

// driveHere is drive, once the runtime is there.
func (a *app) driveHere(ctx context.Context, p *project, use parts, do func(context.Context, *loop.Run, loop.Flow) error, whenIdle func(*project)) error {
	log, err := p.lock(a.commandLine())
	if err != nil {
		return err
	}
	defer log.Close()

	if p, err = a.enter(ctx, p, log.State()); err != nil {
		return err
	}
	if !use.noBacklog {
		if err := a.refuseEditedPRD(p, log.State()); err != nil {
			return err
		}
	}
	out, err := a.showProgress(p, log)
	if err != nil {
		return err
	}
	defer out.progress.Close()
	say := journalMessages(log)
	site, err := a.site(p, say)
	if err != nil {
		return err
	}
	defer site.Close()
	project, flow, err := a.assemble(p, site, use, p.Home.Path("git"), say)
	if err != nil {
		return err
	}
	if err := a.requireModel(ctx, p, project.Agent.(*agent.Agent), use.onlyPhase, project.Isolated); err != nil {
		return err
	}

	stop := stopWatch{p.Home, log.Run}
	ctx, release := stop.context(ctx)
	defer release()
	defer host.KeepAwake(a.Environ)()
	run, err := project.Start(log, loop.Hooks{Activity: out.progress.Activity, StopRequested: stop.afterSlice})
	looked := false
	if err == nil {
		if !project.Isolated {
			log.Warn(notIsolated)
		}
		err = a.withFlow(ctx, p, run, use, flow, func(flow loop.Flow) error {
			looked = true
			return do(ctx, run, flow)
		})
	}
	err = out.conclude(run.Finish(ctx, err))
	if s := out.progress.Summary(); err == nil && whenIdle != nil && looked && len(s.Stories)+len(s.Skips) == 0 && !stop.afterSlice() {
		whenIdle(p)
	}
	return err
}

// preview looks at the project and changes nothing, so it takes no lock and keeps no journal.
func (a *app) preview(ctx context.Context, use parts, do func(context.Context, *loop.Project, loop.Flow) error) error {
	return a.inRuntime(ctx, func(ctx context.Context, p *project) error {
		p, err := a.projectForPreview(p)
		if err != nil {
			return err
		}
		scratch, err := os.MkdirTemp("", "ralph-preview-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		site, err := a.site(p, a.printed())
		if err != nil {
			return err
		}
		defer site.Close()
		project, flow, err := a.assemble(p, site, use, scratch, a.printed())
		if err != nil {
			return err
		}
		return a.withFlow(ctx, p, nil, use, flow, func(flow loop.Flow) error { return do(ctx, project, flow) })
	})
}

// commandLine is the invocation as a person would type it again.
func (a *app) commandLine() string {
	return shellescape.QuoteCommand(append([]string{"ralph"}, a.Args...))
}
