package bridge_test

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/bridge/bridgetest"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/worker"
	"ralph/internal/sandbox/job"
)

func TestAJobWhosePortIsTakenRunsOnceInTheNextContainer(t *testing.T) {
	for name, kind := range map[string]job.Kind{"agent": job.Agent, "tool": job.Tool} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, readme)
			var containers atomic.Int32
			launcher := func(socket string) worker.Launcher {
				return func(ctx context.Context, launch protocol.Launch, describe func(string)) error {
					if containers.Add(1) == 1 {
						return findPortTaken(ctx, socket, launch.Token)
					}
					return bridgetest.Launcher(r.volumes, socket, r.environ)(ctx, launch, describe)
				}
			}
			j := r.job("cat")
			j.Kind, j.Stdin = kind, []byte("the input")
			var out strings.Builder
			var jobErr error
			_, err := bridgetest.RunWith(t.Context(), launcher, func(ctx context.Context, call bridge.Call) int {
				_, jobErr = call.Sandbox(r.setup).Run(ctx, j, job.Streams{Stdout: &out})
				return 0
			}, bridge.Call{Dir: r.Dir, Environ: r.environ, Stdout: io.Discard, Stderr: io.Discard})
			equal(t, "the call's error", err, nil)
			equal(t, "the job's error", jobErr, nil)
			equal(t, "output", out.String(), "the input")
			equal(t, "containers", containers.Load(), 2)
		})
	}
}

// findPortTaken plays a supervisor that cannot listen.
func findPortTaken(ctx context.Context, socket, token string) error {
	control, err := protocol.Dial(ctx, "unix", socket, protocol.Hello{Role: protocol.RoleJob, Token: token})
	if err != nil {
		return err
	}
	defer control.Close()
	if _, err := control.ReceiveOrder(); err != nil {
		return err
	}
	return control.Send(protocol.KindTaken, protocol.PortTaken(33000))
}
