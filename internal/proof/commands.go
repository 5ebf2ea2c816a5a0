package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"ralph/internal/proof/results"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

const (
	// logTail is how much of a command's output goes into a proof.
	logTail = 8 << 10
	// maxLog is how much of its start and end together a log file gets.
	maxLog = 4 << 20
)

// Outcome is how a list of commands ended.
type Outcome struct {
	// Failure names the first command that failed, and how. It is empty when all passed.
	Failure string
	// Log is the end of the output.
	Log string
	// Changed and Added are what Shell.Sweep found.
	Changed []string
	Added   bool
	// Reused says that prepare did not run on this very tree. Unprepared says that
	// the failure is prepare's, and SiteBroken that the site did not load afterwards.
	Reused, Unprepared, SiteBroken bool
	TimedOut                       bool
	Suite
}

// run is a list of commands, and how to run them.
type run struct {
	// what names them for people.
	what     string
	commands []string
	logPath  string
	// watch asks for each test's result. only, if set, holds the test files that matter.
	watch bool
	only  []string
	// keepGoing goes on after a command has failed, since a linter may stand before the tests.
	keepGoing bool
	// timeout, if set, is shorter than gate-timeout.
	timeout time.Duration
}

// Commands runs commands until one fails, adds their output to a log file, and undoes what they changed.
func (p *Prover) Commands(ctx context.Context, commands []string, logPath string) (Outcome, error) {
	return p.run(ctx, run{what: "a command", commands: commands, logPath: logPath})
}

// onFresh sets a tree up, and runs commands on it unless that fails.
func (p *Prover) onFresh(ctx context.Context, tree string, reuse Reuse, r run) (Outcome, error) {
	setUp, err := p.SetUp(ctx, tree, reuse)
	if err != nil || setUp.Failure != "" {
		setUp.Failure, setUp.Unprepared, setUp.Suite = "a prepare command failed: "+setUp.Failure, true, Suite{}
		return setUp, err
	}
	outcome, err := p.run(ctx, r)
	outcome.Reused = setUp.Reused
	return outcome, err
}

// test runs commands on a tree for what they show of each test.
func (t *trial) test(ctx context.Context, tree string, reuse Reuse, r run) (Outcome, error) {
	t.runs++
	r.watch, r.keepGoing = true, len(t.base.Runners) > 0
	return t.onFresh(ctx, tree, reuse, r)
}

func (p *Prover) run(ctx context.Context, r run) (Outcome, error) {
	file, err := os.OpenFile(r.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return Outcome{}, err
	}
	end := clip.Tail{Limit: logTail}
	var outcome Outcome
	ends := clip.NewEnds(file, maxLog)
	log := p.Redactor.Writer(io.MultiWriter(ends, &end))
	for _, command := range r.commands {
		if err = p.runOne(ctx, r, command, log, &outcome); err != nil || outcome.TimedOut || outcome.Failure != "" && !r.keepGoing {
			break
		}
	}
	if work.KindOf(err) != work.Tampered { // after tampering even git is not safe to run
		var sweepErr error
		outcome.Changed, outcome.Added, sweepErr = p.Shell.Sweep(err)
		err = cmp.Or(sweepErr, err)
	}
	err = errors.Join(err, log.Close(), ends.Close(), file.Close())
	outcome.Log = excerpt(&end)
	return outcome, err
}

func (p *Prover) runOne(ctx context.Context, r run, command string, log io.Writer, outcome *Outcome) error {
	if p.Activity != nil {
		p.Activity(work.RunningCommand + r.what + ": " + command)
	}
	fmt.Fprintf(log, "$ %s\n", command)
	streams := job.Streams{Stdout: log, Stderr: log}
	j := job.Job{
		Kind: job.Gate, Label: command, Argv: []string{"sh", "-c", command}, Env: []string{"RALPH_LOOP=1"},
		Limits: job.Limits{Timeout: cmp.Or(r.timeout, p.Settings.GateTimeout)},
	}
	if r.watch {
		// Python knows a compiled file by its source's size and second, which two trees may share.
		j.Env = append(j.Env, "PYTHONDONTWRITEBYTECODE=1")
		watcher, err := results.Watch(&j, &streams, results.Options{Root: p.Repo.Dir, Report: p.Settings.TestReport, Only: r.only})
		if err != nil {
			return err
		}
		defer func() { outcome.add(command, watcher.Report()) }()
	}
	result, err := p.Shell.Run(ctx, j, streams)
	outcome.Longest = max(outcome.Longest, result.Duration)
	failure := fmt.Sprintf("`%s` exited %d", command, result.ExitCode)
	if outcome.TimedOut = result.Ended != ""; outcome.TimedOut {
		failure = fmt.Sprintf("`%s` was stopped because it ran longer than gate-timeout (%s)", command, p.Settings.GateTimeout)
	}
	if err == nil && (outcome.TimedOut || result.ExitCode != 0) {
		outcome.Failure, outcome.Failed = cmp.Or(outcome.Failure, failure), append(outcome.Failed, command)
	}
	return err
}

func excerpt(end *clip.Tail) string {
	text := strings.ToValidUTF8(strings.TrimSpace(string(end.Bytes())), "?")
	if end.Cut() {
		return "[earlier output left out]\n" + text
	}
	return text
}
