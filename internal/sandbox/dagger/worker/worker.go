// Package worker owns the module's side of the bridge: it has the bridge run a
// command, shows that command's output, and starts a container for each job.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/treesync"
)

// Launcher runs the guest for one job, and returns when that has ended.
// Before it starts the guest, it hands describe the image's digests and versions.
type Launcher func(ctx context.Context, launch protocol.Launch, describe func(image string)) error

// Worker serves one command.
type Worker struct {
	// Address is the bridge's host and port, and Ticket what `ralph bridge token` printed.
	Address, Ticket string
	Launch          Launcher
	Stdout, Stderr  io.Writer
	// CollectDir gets the files of a request that collects.
	CollectDir string
}

// Run returns the command's exit code.
func (w Worker) Run(ctx context.Context, request protocol.Request) (int, error) {
	conn, err := w.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := conn.Send(protocol.KindRequest, request); err != nil {
		return 0, err
	}
	code, err := w.serve(ctx, conn)
	if err == nil && request.Collect {
		err = treesync.ReceiveFolder(conn, w.CollectDir)
	}
	if errors.Is(err, protocol.ErrLost) && ctx.Err() == nil {
		return 0, errors.New("ralph's bridge ended in the middle of the command; run it again to carry on. If it crashed, it says why in the .log file beside RALPH_SOCKET")
	}
	return code, err
}

func (w Worker) connect(ctx context.Context) (*protocol.Conn, error) {
	var ticket protocol.Ticket
	if err := json.Unmarshal([]byte(w.Ticket), &ticket); err != nil {
		return nil, errors.New("the bridge token is not what `ralph bridge token` prints; run `ralph bridge install`")
	}
	if ticket.Failure != nil {
		return nil, ticket.Failure.Err()
	}
	// The bridge is told even of a version that is refused here, so that it does not wait.
	conn, err := protocol.Dial(ctx, "tcp", w.Address, protocol.Hello{Role: protocol.RoleWorker, Token: ticket.Token, Version: protocol.Version()})
	if mismatch := protocol.CheckVersions(ticket.Version, protocol.Version()); mismatch != nil {
		if err == nil {
			_ = conn.Close()
		}
		return nil, mismatch
	}
	if errors.Is(err, protocol.ErrLost) {
		return nil, fmt.Errorf("ralph's bridge does not answer; check that RALPH_BRIDGE and RALPH_TOKEN name the same port: %w", err)
	}
	return conn, err
}

func (w Worker) serve(ctx context.Context, conn *protocol.Conn) (int, error) {
	jobs := launches{conn: conn, launch: w.Launch, aborts: map[string]func(){}}
	defer jobs.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	code, err := conn.Relay(w.Stdout, w.Stderr, func(frame protocol.Frame) error {
		switch frame.Kind {
		case protocol.KindLaunch:
			return jobs.start(ctx, frame)
		case protocol.KindAbort:
			return jobs.abort(frame)
		default:
			return frame.Unexpected()
		}
	})
	if err == nil {
		// Each job has ended or been aborted. Cancelling one whose container is still closing would show as a failure.
		jobs.running.Wait()
	}
	return code, err
}

type launches struct {
	conn    *protocol.Conn
	launch  Launcher
	aborts  map[string]func()
	running sync.WaitGroup
}

func (l *launches) start(ctx context.Context, frame protocol.Frame) error {
	var launch protocol.Launch
	if err := frame.Decode(&launch); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	l.aborts[launch.Token] = cancel
	l.running.Go(func() {
		defer cancel()
		// serve notices a lost bridge.
		err := l.launch(ctx, launch, func(image string) {
			_ = l.conn.Send(protocol.KindImage, protocol.Image{Token: launch.Token, Description: image})
		})
		_ = l.conn.Send(protocol.KindGone, protocol.Gone{Token: launch.Token, Failure: protocol.FailureOf(err)})
	})
	return nil
}

func (l *launches) abort(frame protocol.Frame) error {
	var token string
	err := frame.Decode(&token)
	if cancel := l.aborts[token]; cancel != nil {
		cancel()
	}
	return err
}
