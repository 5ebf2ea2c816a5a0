package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"ralph/ci/internal/dagger"
	"ralph/internal/sandbox/dagger/container"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/worker"
	"ralph/internal/work"
)

// call is one command line for the bridge.
type call struct {
	line worker.CommandLine
	// collect is the folder for the command's files, if it has any.
	collect         string
	terminal, quiet bool
}

// call shows the command's output as it comes, and returns it too, since Dagger folds its progress away at the end.
func (r *Ralph) call(ctx context.Context, c call) (string, error) {
	engine, err := container.Connect(ctx)
	if err != nil {
		return "", err
	}
	var stdout, both worker.Tail
	w := worker.Worker{
		Launch: engine.Launch, CollectDir: c.collect,
		Stdout: io.MultiWriter(&stdout, &both, os.Stdout), Stderr: io.MultiWriter(&both, os.Stderr),
	}
	engine.Terminal = c.terminal
	request := protocol.Request{Args: c.line, Collect: c.collect != ""}
	var code int
	if err = r.reach(ctx, engine, &w, &request); err == nil {
		code, err = w.Run(ctx, request)
	}
	if err != nil {
		code = work.ExitCode(err)
		fmt.Fprintln(w.Stderr, "ralph:", err)
	}
	switch {
	case code != work.ExitOK:
		return "", engine.Exit(ctx, code, both.String())
	case c.quiet:
		return stdout.String(), nil
	}
	return both.String(), nil
}

// reach fills in what the constructor was given.
func (r *Ralph) reach(ctx context.Context, engine *container.Engine, w *worker.Worker, request *protocol.Request) error {
	if r.Bridge == nil || r.Socket == nil || r.Token == nil {
		return work.Faultf(work.Usage, "no .env with RALPH_BRIDGE, RALPH_SOCKET and RALPH_TOKEN was found; Dagger reads the nearest one, so call from the project's root, or run `ralph bridge install` there")
	}
	ctx, end := container.Quietly(ctx)
	defer end()
	for i, secret := range r.Credentials {
		value, err := secret.Plaintext(ctx)
		if err != nil {
			return work.Faultf(work.Usage, "read the secret for %s: %w", r.Variables[i], err)
		}
		request.Credentials = append(request.Credentials, r.Variables[i]+"="+value)
	}
	// Reading the token starts the bridge, which must listen before Dagger opens the way to it.
	var err error
	if w.Ticket, err = r.Token.Plaintext(ctx); err != nil {
		return work.Faultf(work.Usage, "start the bridge; is ralph where RALPH_TOKEN in .env says? %w", err)
	}
	service, err := r.Bridge.Start(ctx)
	if err == nil {
		w.Address, err = service.Endpoint(ctx)
	}
	var socketErr, overlayErr error
	engine.Socket, socketErr = idOf(ctx, r.Socket)
	engine.Overlay, overlayErr = idOf(ctx, r.Overlay)
	return errors.Join(err, socketErr, overlayErr)
}

// idOf is how an object crosses from the generated client to the published one. nil has no ID.
func idOf[T any, P interface {
	*T
	ID(context.Context) (dagger.ID, error)
}](ctx context.Context, object P) (string, error) {
	if object == nil {
		return "", nil
	}
	id, err := object.ID(ctx)
	return string(id), err
}
