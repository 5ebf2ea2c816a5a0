package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/site/ddev"
)

var errNoJob = errors.New("refused: no job with this token is running")

// A gateway is all that one job can ask of the host: ddev calls, and connections to some ports.
type gateway struct {
	// ctx ends with the job. end ends the job, for a fault that one of its calls met.
	ctx   context.Context
	end   func(error)
	site  Site
	ports []int
	// before and after surround each ddev call, one at a time. others says that another call is running.
	before, after func(others bool) error

	mu       sync.Mutex
	closed   bool
	calls    int
	lastCall time.Time
	running  sync.WaitGroup
}

func (g *gateway) serve(conn *protocol.Conn, hello protocol.Hello) error {
	// A caller that has stopped reading must not hold up the job's end.
	defer context.AfterFunc(g.ctx, func() { time.AfterFunc(time.Second, func() { _ = conn.Close() }) })()
	switch {
	case g.ctx.Err() != nil:
		return errNoJob
	case hello.Role == protocol.RoleDDEV && g.site == nil:
		return errors.New("this project has no DDEV site, or this job may not use it")
	case hello.Role == protocol.RoleDDEV:
		return g.call(conn)
	case hello.Role == protocol.RoleTunnel && slices.Contains(g.ports, hello.Port):
		return g.tunnel(conn, hello.Port)
	}
	return fmt.Errorf("refused: this job may not open a %q connection to port %d", hello.Role, hello.Port)
}

func (g *gateway) tunnel(conn *protocol.Conn, port int) error {
	target, err := new(net.Dialer).DialContext(g.ctx, "tcp", net.JoinHostPort("localhost", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	_ = conn.Signal(protocol.KindOK) // Splice notices a lost connection, and closes the target
	conn.Splice(target)
	_, _ = conn.Next() // the container hangs up first; see call
	return nil
}

func (g *gateway) call(conn *protocol.Conn) error {
	var call protocol.DDEV
	if err := errors.Join(conn.Signal(protocol.KindOK), conn.Expect(protocol.KindDDEV, &call)); err != nil {
		return err
	}
	if !filepath.IsLocal(call.Dir) {
		return errors.New("refused: ddev works only in the checkout")
	}
	if err := g.begin(); err != nil {
		return err
	}
	left := make(chan struct{})
	code, err := g.forward(conn, call, left)
	if err = errors.Join(err, g.finish(err)); err != nil {
		return err
	}
	err = conn.Send(protocol.KindExit, protocol.Exit{Code: code})
	// If the host hung up first, Dagger would drop what the caller has yet to read.
	<-left
	return err
}

func (g *gateway) begin() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return errNoJob
	}
	if err := g.before(g.calls > 0); err != nil {
		g.end(err)
		return err
	}
	g.calls++
	g.running.Add(1)
	return nil
}

// finish ends the job for the call's fault, if it met one, and brings back what the call changed.
func (g *gateway) finish(fault error) error {
	defer g.running.Done()
	if fault != nil {
		g.end(fault)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.calls--
	g.lastCall = time.Now()
	err := g.after(g.calls > 0)
	if err != nil {
		g.end(err)
	}
	return err
}

// forward runs the call until it ends, its caller goes, or the job does. Only a fault
// of the site is an error. It closes left when the caller is gone.
func (g *gateway) forward(conn *protocol.Conn, call protocol.DDEV, left chan<- struct{}) (int, error) {
	// A real pipe, so that nothing waits for input that the command never asked for.
	stdin, feed, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer stdin.Close()
	ctx, cancel := context.WithCancel(g.ctx)
	defer cancel()
	go func() {
		defer close(left)
		defer cancel()
		_, _ = io.Copy(errorsIgnored{feed}, conn.Stream())
		_ = feed.Close()
		_, _ = conn.Next() // the caller has no more to say, so this returns when it is gone
	}()
	code, err := g.site.Forward(ctx, ddev.Request{
		Args: call.Args, Dir: call.Dir, Start: call.Start, Stdin: stdin,
		Stdout: errorsIgnored{conn.Writer(protocol.KindStdout)}, Stderr: errorsIgnored{conn.Writer(protocol.KindStderr)},
	})
	if errors.Is(err, context.Canceled) {
		return exitInterrupted, nil
	}
	return code, err
}

const exitInterrupted = 130

// idle runs f if no ddev call is running, and keeps the next one waiting meanwhile.
func (g *gateway) idle(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.calls == 0 && !g.closed {
		f()
	}
}

// active returns when a ddev call last ran.
func (g *gateway) active() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.calls > 0 {
		return time.Now()
	}
	return g.lastCall
}

// close returns when no call is running and none can start. ctx must have ended.
func (g *gateway) close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.running.Wait()
}

// errorsIgnored drops write errors: a reader that has gone must not fail the command that writes.
type errorsIgnored struct{ io.Writer }

func (w errorsIgnored) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}
