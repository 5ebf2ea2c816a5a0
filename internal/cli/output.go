package cli

import (
	"io"

	"ralph/internal/redact"
)

// hide keeps further secrets out of all output from now on.
func (a *app) hide(secrets ...string) {
	a.secrets = append(a.secrets, secrets...)
	a.redactor = redact.New(a.secrets...)
	a.connectOutput()
}

func (a *app) connectOutput() {
	a.flushOutput()
	connect := func(to io.Writer) io.Writer {
		if a.log != nil {
			to = io.MultiWriter(unfailing{a.log}, unfailing{to})
		}
		stream := a.redactor.Writer(to)
		a.streams = append(a.streams, stream)
		return stream
	}
	a.Stdout, a.Stderr = connect(a.caller.Stdout), connect(a.caller.Stderr)
}

func (a *app) flushOutput() {
	for _, stream := range a.streams {
		stream.Close()
	}
	a.streams = nil
}

func (a *app) closeOutput() {
	a.flushOutput()
	if a.log != nil {
		a.log.Close()
	}
}

// unfailing lets the log go on when the terminal is gone, and the terminal when the disk is full.
type unfailing struct{ to io.Writer }

func (u unfailing) Write(data []byte) (int, error) {
	_, _ = u.to.Write(data)
	return len(data), nil
}
