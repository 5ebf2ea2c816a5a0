package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/treesync"
	"ralph/internal/work"
)

// A session is one Dagger function's connection, and the one command that it runs.
type session struct {
	conn   *protocol.Conn
	router *router

	mu       sync.Mutex
	lost     bool
	launched map[string]*launched
}

// launched is a container that the module was asked for. done is closed when it is gone, and only then may err be read.
type launched struct {
	done chan struct{}
	err  error
	// image hears what the container is made from, before it starts.
	image func(description string)
}

var errCallEnded = work.Faultf(work.Paused, "`dagger call` has ended, and with it the containers; run it again to carry on")

// serve runs the module's command. When the module goes, that is the command's Ctrl-C.
func (s *session) serve(ctx context.Context, command Command, caller protocol.Caller) error {
	var request protocol.Request
	if err := s.conn.Expect(protocol.KindRequest, &request); err != nil {
		return err
	}
	var collected string
	if request.Collect {
		var err error
		if collected, err = os.MkdirTemp("", "ralph-collect-"); err != nil {
			return err
		}
		defer os.RemoveAll(collected)
		request.Args = append(request.Args, "--out", collected)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	left := make(chan struct{})
	go func() {
		defer close(left)
		s.listen(cancel)
	}()

	environ := slices.Concat(caller.Environ, request.Credentials)
	code := command(ctx, Call{
		Dir: caller.Dir, Args: request.Args, Environ: environ, Sandbox: s.sandbox(environ),
		Stdout: errorsIgnored{s.conn.Writer(protocol.KindStdout)}, Stderr: errorsIgnored{s.conn.Writer(protocol.KindStderr)},
	})
	err := s.conn.Send(protocol.KindExit, protocol.Exit{Code: code})
	if err == nil && request.Collect {
		err = treesync.SendFolder(s.conn, collected)
	}
	if err == nil {
		// Closing with a message unread would reset the connection, and the module could lose the end.
		select {
		case <-left:
		case <-time.After(stopWait):
		}
	}
	return err
}

// listen hears of containers that start and end, until the module is gone.
func (s *session) listen(cancel func()) {
	for {
		frame, err := s.conn.Next()
		if err != nil || s.handle(frame) != nil {
			break
		}
	}
	cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lost = true
	for token := range s.launched {
		s.end(token, errCallEnded)
	}
}

func (s *session) handle(frame protocol.Frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch frame.Kind {
	case protocol.KindImage:
		var image protocol.Image
		if err := frame.Decode(&image); err != nil {
			return err
		}
		if e := s.launched[image.Token]; e != nil {
			e.image(image.Description)
		}
		return nil
	case protocol.KindGone:
		var gone protocol.Gone
		if err := frame.Decode(&gone); err != nil {
			return err
		}
		s.end(gone.Token, gone.Failure.Err())
		return nil
	default:
		return frame.Unexpected()
	}
}

func (s *session) end(token string, err error) {
	if e := s.launched[token]; e != nil {
		delete(s.launched, token)
		e.err = err
		close(e.done)
	}
}

func (s *session) launch(launch protocol.Launch, image func(description string)) (*launched, error) {
	e := &launched{done: make(chan struct{}), image: image}
	s.mu.Lock()
	lost := s.lost
	s.launched[launch.Token] = e
	s.mu.Unlock()
	if lost || s.conn.Send(protocol.KindLaunch, launch) != nil {
		return nil, errCallEnded
	}
	return e, nil
}

// abort ends the container of a job that failed with err, and returns the best account of why.
func (s *session) abort(launch protocol.Launch, container *launched, err error, cancelled bool) error {
	defer s.conn.Send(protocol.KindAbort, launch.Token) //nolint:errcheck // a module that is gone has no containers
	if !errors.Is(err, protocol.ErrLost) || cancelled {
		return err
	}
	// The socket closes a moment before the engine says what happened.
	select {
	case <-container.done:
		err = cmp.Or(container.err, err)
	case <-time.After(5 * time.Second):
	}
	return fmt.Errorf("the container of %q: %w", launch.Label, err)
}
