package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ralph/internal/config"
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
	// Dagger and the worker have added these to the image's environment.
	environ := config.Without(os.Environ(), "DAGGER_* _DAGGER_* OTEL_* TRACEPARENT BAGGAGE RALPH_JOB_*")
	if mode != protocol.GuestLocal {
		added, err := enterContainer(ctx, order)
		if port, ok := errors.AsType[protocol.PortTaken](err); ok {
			return control.Send(protocol.KindTaken, port)
		} else if err != nil {
			return fmt.Errorf("set the container up: %w", err)
		}
		environ = append(environ, added...)
	}
	if err := control.Signal(protocol.KindOK); err != nil {
		return err
	}
	j := order.Job
	folders, err := host.NewFolders(os.TempDir(), j)
	defer folders.Remove()
	if err != nil {
		return err
	}
	dir, bin := folders.Empty, filepath.Join(folders.Root, "bin")

	served := make(chan error, 1)
	if j.Kind == job.Tool {
		served <- nil
	} else if dir, err = openCheckout(ctx, j, control, environ, bin, served); err != nil {
		return fmt.Errorf("copy the checkout: %w", err)
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	signals := followSignals(control, stop)
	environ = slices.Concat(environ, j.Env, folders.Environ(dir), []string{"PATH=" + bin + ":" + os.Getenv("PATH")})
	written := job.Written(dir, j.Keep)
	outcome := run(ctx, control, host.Process{Argv: j.Argv, Dir: dir, Env: environ, Stdin: j.Stdin, Limits: j.Limits}, signals, mode)
	if err := folders.Keep(dir, written()); err != nil {
		return err
	}
	if err := control.Send(protocol.KindOutcome, outcome); err != nil {
		return err
	}
	if err := treesync.SendFolder(control, folders.Out); err != nil {
		return err
	}
	// The container's end would cut off what is still on its way.
	return cmp.Or(<-signals.released, <-served)
}

// openCheckout brings the volume's copy up to date, and then serves it until the bridge is done.
// It puts ddev into bin, and returns the copy's folder.
func openCheckout(ctx context.Context, j job.Job, control *protocol.Conn, environ []string, bin string, served chan<- error) (string, error) {
	files, err := dial(ctx, protocol.Hello{Role: protocol.RoleFiles})
	if err != nil {
		return "", err
	}
	checkout, err := treesync.OpenCopy(files, os.Getenv(protocol.EnvVolume), environ, j)
	if err != nil {
		files.Fail(err)
		return "", err
	}
	if left := checkout.AgentsIgnored(); len(left) > 0 && j.Kind == job.Gate && !j.Prepares {
		fmt.Fprintf(control.Writer(protocol.KindStderr), "ralph: git ignores %.500s, so those files are not committed, and the gate does not see them\n", strings.Join(left, ", "))
	}
	go func() {
		err := checkout.Serve(files)
		if err != nil {
			files.Fail(err)
		}
		served <- err
	}()
	return checkout.Dir(), cmp.Or(os.Mkdir(bin, 0o700), InstallShim(bin, os.Getenv(protocol.EnvSocket), os.Getenv(protocol.EnvToken), checkout.Dir()))
}

func run(ctx context.Context, control *protocol.Conn, process host.Process, signals *signals, mode string) protocol.Outcome {
	if mode == protocol.GuestTerminal {
		return onTerminal(ctx, process)
	}
	process.Active = signals.active
	result, err := host.Supervise(ctx, process, job.Streams{
		Stdout: control.Writer(protocol.KindStdout), Stderr: control.Writer(protocol.KindStderr), Finished: signals.finished,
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

// signals are what the bridge says to a running job.
type signals struct {
	finished chan struct{}
	released chan error
	// busyUntil is when the last ddev call ended, in Unix nanoseconds, or the largest number while one runs.
	busyUntil atomic.Int64
}

// followSignals calls stop when the bridge says so, or is gone.
func followSignals(control *protocol.Conn, stop func()) *signals {
	s := &signals{finished: make(chan struct{}), released: make(chan error, 1)}
	finish := sync.OnceFunc(func() { close(s.finished) })
	go func() {
		defer stop()
		for {
			frame, err := control.Next()
			switch {
			case err != nil || frame.Kind == protocol.KindOK:
				s.released <- err
				return
			case frame.Kind == protocol.KindStop:
				stop()
			case frame.Kind == protocol.KindFinished:
				finish()
			case frame.Kind == protocol.KindBusy && string(frame.Data) == "true":
				s.busyUntil.Store(math.MaxInt64)
			case frame.Kind == protocol.KindBusy:
				s.busyUntil.Store(time.Now().UnixNano())
			}
		}
	}()
	return s
}

func (s *signals) active() time.Time {
	return time.Unix(0, min(s.busyUntil.Load(), time.Now().UnixNano()))
}
