package cli

import "ralph/internal/redact"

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
