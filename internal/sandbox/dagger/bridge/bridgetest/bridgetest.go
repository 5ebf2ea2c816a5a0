// Package bridgetest runs a command over the whole bridge protocol with no
// engine: the worker starts each job's guest as a local process.
// standin.Executable must call guest.Dispatch when it starts.
package bridgetest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/worker"
	"ralph/internal/sandbox/host"
	"ralph/internal/testkit/standin"
)

// Run plays `dagger call`, of which the end of ctx is the kill. The containers' volumes lie in dir.
// It returns when the bridge has stopped.
func Run(ctx context.Context, dir string, command bridge.Command, call bridge.Call) (int, error) {
	return RunWith(ctx, func(socket string) worker.Launcher { return Launcher(dir, socket, call.Environ) }, command, call)
}

// RunWith is Run with the test's own containers, which reach the bridge at socket.
func RunWith(ctx context.Context, launcher func(socket string) worker.Launcher, command bridge.Command, call bridge.Call) (int, error) {
	sockets, err := os.MkdirTemp("/tmp", "ralph-") // a test's own folder is too long for a socket's name
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(sockets)
	address := install.Address{Socket: filepath.Join(sockets, "jobs")}
	listeners, err := bridge.Listen(address)
	if err != nil {
		return 0, err
	}
	serveCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var serving sync.WaitGroup
	serving.Go(func() { bridge.NewServer(command, listeners).Serve(serveCtx) })
	defer serving.Wait()
	defer stop()

	ticket, err := bridge.AskTicket(ctx, address, protocol.Caller{Dir: call.Dir, Environ: call.Environ})
	if err != nil {
		return 0, err
	}
	encoded, err := json.Marshal(ticket)
	if err != nil {
		return 0, err
	}
	return worker.Worker{
		Address: listeners.Worker.Addr().String(), Ticket: string(encoded),
		Launch: launcher(address.Socket), Stdout: call.Stdout, Stderr: call.Stderr,
	}.Run(ctx, protocol.Request{Args: call.Args})
}

// Image is the description of every local guest's image.
const Image = "from: this machine\n"

// Launcher starts guests whose image is this machine, as environ describes it.
func Launcher(dir, socket string, environ []string) worker.Launcher {
	return func(ctx context.Context, launch protocol.Launch, describe func(string)) error {
		describe(Image)
		self, err := standin.Executable()
		if err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, self, protocol.GuestArg, protocol.GuestLocal)
		cmd.Env = append(host.LocalEnv(environ, launch.Kind, nil),
			protocol.EnvSocket+"="+socket, protocol.EnvToken+"="+launch.Token, protocol.EnvVolume+"="+filepath.Join(dir, launch.Volume))
		cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s(%w)", output, err)
		}
		return nil
	}
}
