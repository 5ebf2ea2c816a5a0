package cli

import (
	"errors"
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

// runOutput shows a run on standard output, except that the summary of a failed one goes to standard error.
type runOutput struct {
	progress       *report.Progress
	stdout, stderr io.Writer
	failed         atomic.Bool
}

func (a *app) showProgress(p *project, log *journal.Journal) (o *runOutput, err error) {
	o = &runOutput{stdout: a.Stdout, stderr: a.Stderr}
	o.progress, err = report.NewProgress(report.Options{
		Out: o, Home: p.Home, Settings: p.Settings.Reports, Project: filepath.Base(p.Root), Redact: p.Redactor.String,
	})
	log.Observe = o.observe
	return o, err
}

func (o *runOutput) Write(text []byte) (int, error) {
	if o.failed.Load() {
		return o.stderr.Write(text)
	}
	return o.stdout.Write(text)
}

func (o *runOutput) observe(e journal.Event) {
	if end, ok := e.Body.(*journal.RunEnded); ok && (end.Exit == work.ExitError || end.Exit == work.ExitUsage) {
		o.failed.Store(true)
	}
	o.progress.Observe(e)
}

// journalMessages returns messages that go into the run's journal and artifacts.
func journalMessages(log *journal.Journal) messages {
	return messages{note: log.Note, warn: log.Warn, image: func(description string) {
		dir, _, err := log.NewArtifactDir("", "")
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "image.txt"), []byte(description), 0o600)); err != nil {
			log.Warn("cannot record which container image this run used: " + err.Error())
		}
	}}
}

// conclude prints what the summary has not said of the error, and returns the exit code.
func (o *runOutput) conclude(code int, err error) error {
	summary := o.progress.Summary()
	if !summary.Ended || code == work.ExitOK {
		return err
	}
	if err != nil {
		if more, told := strings.CutPrefix(err.Error(), summary.Error); told && more != "" {
			fmt.Fprintln(o, report.Plain(strings.TrimSpace(more)))
		}
	}
	return exitCode(code)
}
