package cli

import (
	"context"
	"errors"
	"fmt"

	"ralph/internal/report"
	"ralph/internal/text/redact"
)

// println prints text that may quote an issue or an agent.
func (a *app) println(text string) { fmt.Fprintln(a.Stdout, report.Plain(text)) }

// warn tells of something that does not stop the command.
func (a *app) warn(text string) { fmt.Fprintln(a.Stderr, "ralph: warning:", report.Plain(text)) }

func (a *app) printError(err error) {
	text := err.Error()
	if errors.Is(err, context.Canceled) {
		text = "stopped"
	}
	fmt.Fprintln(a.Stderr, "ralph:", report.Plain(text))
}

// hide keeps further secrets out of all output from now on.
func (a *app) hide(secrets ...string) {
	a.flushOutput()
	a.secrets = append(a.secrets, secrets...)
	a.redactor = redact.New(a.secrets...)
	stdout, stderr := a.redactor.Writer(a.caller.Stdout), a.redactor.Writer(a.caller.Stderr)
	a.Stdout, a.Stderr = stdout, stderr
	a.streams = append(a.streams, stdout, stderr)
}

func (a *app) flushOutput() {
	for _, stream := range a.streams {
		stream.Close()
	}
	a.streams = nil
}
