package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/treesync"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
)

// supervise fetches this container's job from the bridge, runs it and reports on it.
func supervise(ctx context.Context, mode string) error {
	control, err := dial(ctx, protocol.Hello{Role: protocol.RoleJob})
	if err != nil {
		return err
	}
	defer control.Close()
	if err := serveOrder(ctx, control, mode); err != nil {
		control.Fail(err)
		return err
	}
	return nil
}

func serveOrder(ctx context.Context, control *protocol.Conn, mode string) error {
	order, err := control.ReceiveOrder()
	if err != nil {
		return err
	}
	environ := inherited(os.Environ())
	if mode != protocol.GuestLocal {
		added, err := enterContainer(ctx, order)
		if err != nil {
			return fmt.Errorf("set the container up: %w", err)
		}
		environ = append(environ, added...)
	}
	place, err := newPlace(order.Job, environ)
	if err != nil {
		return err
	}
	defer place.remove()

	served := make(chan error, 1)
	if order.Job.Kind == job.Tool {
		served <- nil
	} else if err := openCheckout(ctx, place, served); err != nil {
		return fmt.Errorf("copy the checkout: %w", err)
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cues := followCues(control, stop)
	outcome := run(ctx, control, place.process(order.Job), cues, mode)
	if err := control.Send(protocol.KindOutcome, outcome); err != nil {
		return err
	}
	if err := treesync.SendFolder(control, place.out); err != nil {
		return err
	}
	// The container's end would cut off what is still on its way.
	return cmp.Or(<-cues.released, <-served)
}

// openCheckout brings the volume's copy up to date, and then serves it until the bridge is done.
func openCheckout(ctx context.Context, place *place, served chan<- error) error {
	files, err := dial(ctx, protocol.Hello{Role: protocol.RoleFiles})
	if err != nil {
		return err
	}
	checkout, err := treesync.OpenCopy(files, os.Getenv(protocol.EnvVolume), place.environ)
	if err != nil {
		files.Fail(err)
		return err
	}
	go func() {
		err := checkout.Serve(files)
		if err != nil {
			files.Fail(err)
		}
		served <- err
	}()
	return place.enter(checkout.Dir())
}

func run(ctx context.Context, control *protocol.Conn, process host.Process, cues *cues, mode string) protocol.Outcome {
	if mode == protocol.GuestTerminal {
		return onTerminal(ctx, process)
	}
	process.Active = cues.active
	result, err := host.Supervise(ctx, process, job.Streams{
		Stdout: control.Writer(protocol.KindStdout), Stderr: control.Writer(protocol.KindStderr), Finished: cues.finished,
	})
	if errors.Is(err, context.Canceled) {
		err = nil // the bridge knows why it stopped the job
	} else if err != nil {
		err = fmt.Errorf("in the job's image (settings image and image-setup): %w", err)
	}
	return protocol.Outcome{Result: result, Failure: protocol.FailureOf(err)}
}

// onTerminal leaves the terminal to the process. A person's last exit code is no failure.
func onTerminal(ctx context.Context, process host.Process) protocol.Outcome {
	cmd := exec.CommandContext(ctx, process.Argv[0], process.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = process.Dir, process.Env, os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return protocol.Outcome{Failure: protocol.FailureOf(err)}
	}
	_ = cmd.Wait()
	return protocol.Outcome{}
}

// cues are what the bridge says to a running job.
type cues struct {
	finished chan struct{}
	released chan error
	// busyUntil is when the last ddev call ended, in Unix nanoseconds, or the end of time while one runs.
	busyUntil atomic.Int64
}

// followCues calls stop when the bridge says so, or is gone.
func followCues(control *protocol.Conn, stop func()) *cues {
	c := &cues{finished: make(chan struct{}), released: make(chan error, 1)}
	finish := sync.OnceFunc(func() { close(c.finished) })
	go func() {
		defer stop()
		for {
			frame, err := control.Next()
			switch {
			case err != nil || frame.Kind == protocol.KindOK:
				c.released <- err
				return
			case frame.Kind == protocol.KindStop:
				stop()
			case frame.Kind == protocol.KindFinished:
				finish()
			case frame.Kind == protocol.KindBusy && string(frame.Data) == "true":
				c.busyUntil.Store(math.MaxInt64)
			case frame.Kind == protocol.KindBusy:
				c.busyUntil.Store(time.Now().UnixNano())
			}
		}
	}()
	return c
}

func (c *cues) active() time.Time {
	return time.Unix(0, min(c.busyUntil.Load(), time.Now().UnixNano()))
}
