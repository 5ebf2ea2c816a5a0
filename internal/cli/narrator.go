package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"ralph/internal/journal"
	"ralph/internal/report"
	"ralph/internal/work"
)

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
	return voice{note: say(journal.Note), warn: say(journal.Warning), image: func(description string) {
		if err := n.keep("image.txt", description); err != nil {
			say(journal.Warning)("this run keeps no record of its image: " + err.Error())
		}
	}}
}

// keep adds a file to the run's artifacts.
func (n *narrator) keep(name, text string) error {
	dir := n.log.Artifacts()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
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
