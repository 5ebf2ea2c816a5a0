package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/host"
	"ralph/internal/journal"
	"ralph/internal/report"
	"ralph/internal/work"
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
		return n.conclude(r.Finish(ctx, err))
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

// narrator tells of a run on standard output, except that the summary of a failed one goes to standard error.
type narrator struct {
	log            *journal.Journal
	progress       *report.Progress
	stdout, stderr io.Writer
	failed         atomic.Bool
}

func (a *app) narrate(p *project, log *journal.Journal) (n *narrator, err error) {
	n = &narrator{log: log, stdout: a.Stdout, stderr: a.Stderr}
	n.progress, err = report.NewProgress(report.Options{
		Out: n, Home: p.Home, Settings: p.Settings.Reports, Project: filepath.Base(p.Root), Redact: p.Redactor.String,
	})
	return n, err
}

func (n *narrator) Write(text []byte) (int, error) {
	if n.failed.Load() {
		return n.stderr.Write(text)
	}
	return n.stdout.Write(text)
}

func (n *narrator) observe(e journal.Event) {
	if e.Kind == journal.RunEnded && (e.Exit == work.ExitError || e.Exit == work.ExitUsage) {
		n.failed.Store(true)
	}
	n.progress.Observe(e)
}

// voice puts what the parts say on record. A line that the journal cannot take is
// shown all the same, and the loop's next event reports the fault.
func (n *narrator) voice() voice {
	say := func(kind journal.Kind) func(string) {
		return func(text string) {
			event, _ := n.log.Append(journal.Event{Kind: kind, Text: text})
			n.observe(event)
		}
	}
	return voice{note: say(journal.Note), warn: say(journal.Warning)}
}

// conclude returns what is left to say after the summary.
func (n *narrator) conclude(code int, err error) error {
	summary := n.progress.Summary()
	if !summary.Ended || code == work.ExitOK {
		return err
	}
	if err != nil {
		if more, told := strings.CutPrefix(err.Error(), summary.Error); told && more != "" {
			fmt.Fprintln(n, report.Plain(strings.TrimSpace(more)))
		}
	}
	return exitCode(code)
}

// commandLine is the invocation as a person would type it again.
func (a *app) commandLine() string {
	return shellescape.QuoteCommand(append([]string{"ralph"}, a.Args...))
}
