package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/host"
	"ralph/internal/work"
)

// HandOver runs the call with its jobs in containers. This process is the bridge, and `dagger call`
// only works for it, so the output, Ctrl-C and the exit code are the same as on the host runtime.
func HandOver(ctx context.Context, command Command, call Call) (int, error) {
	dir, err := socketDir()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	address := install.Address{Socket: filepath.Join(dir, "jobs")}
	listeners, err := Listen(address)
	if err != nil {
		return 0, err
	}
	defer listeners.close()
	address.Port = listeners.Port()

	var connected atomic.Bool
	var code int
	server := NewServer(func(ctx context.Context, remote Call) int {
		connected.Store(true)
		call.Sandbox = remote.Sandbox
		code = command(ctx, call)
		return work.ExitOK
	}, listeners)
	ticket, _ := server.Issue(protocol.Caller{Dir: call.Dir, Environ: call.Environ})

	// Once it is connected, Ctrl-C must leave the call time to hand in its job's edits.
	callCtx, stopCall := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCall()
	cmd, err := daggerCall(callCtx, call, address, ticket)
	if err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() {
		if !connected.Load() {
			stopCall()
		}
	})()
	defer time.AfterFunc(slowStart, func() {
		if !connected.Load() {
			fmt.Fprintln(call.Stderr, "Waiting for Dagger. Its first start takes a few minutes.")
		}
	}).Stop()

	serveCtx, stopServing := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(serveCtx) })
	output, err := cmd.CombinedOutput()
	stopServing()
	serving.Wait()
	switch {
	case connected.Load():
		return code, nil
	case ctx.Err() != nil:
		return 0, ctx.Err()
	}
	return 0, startFault(string(output), err)
}

// daggerCall prepares a call in the module's own folder, where Dagger reads none of the project's files.
func daggerCall(ctx context.Context, call Call, address install.Address, ticket protocol.Ticket) (*exec.Cmd, error) {
	dagger, err := host.LookPath(call.Environ, "dagger")
	if err != nil {
		return nil, work.Faultf(work.Usage, "dagger is not on the PATH; install Dagger %s, or pass --runtime host to run without containers", install.DaggerVersion)
	}
	if err := checkEngine(config.Getenv(call.Environ, engineVariable)); err != nil {
		return nil, err
	}
	module, err := install.Cached(call.Environ)
	if err != nil {
		return nil, fmt.Errorf("write ralph's Dagger module: %w", err)
	}
	args := append([]string{"--silent", "call"}, address.Flags("env://"+ticketVariable)...)
	if overlay := config.Getenv(call.Environ, "RALPH_OVERLAY"); filepath.IsAbs(overlay) {
		args = append(args, "--overlay="+overlay)
	} else if overlay != "" {
		args = append(args, "--overlay="+filepath.Join(call.Dir, overlay))
	}
	encoded, err := json.Marshal(ticket)
	cmd := exec.CommandContext(ctx, dagger, append(args, "run")...)
	cmd.Dir, cmd.WaitDelay = module, time.Second
	cmd.Env = append(slices.Clone(call.Environ), ticketVariable+"="+string(encoded), "NO_COLOR=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the reach of the terminal's Ctrl-C
	return cmd, err
}

const (
	ticketVariable = "RALPH_BRIDGE_TICKET"
	engineVariable = "_EXPERIMENTAL_DAGGER_RUNNER_HOST"
	slowStart      = 8 * time.Second
)

// checkEngine tries an engine that is named by its address. Dagger would wait ten minutes for it.
func checkEngine(engine string) error {
	network, address, _ := strings.Cut(engine, "://")
	if network != "unix" && network != "tcp" {
		return nil
	}
	conn, err := net.DialTimeout(network, address, 15*time.Second)
	if err != nil {
		return work.Faultf(work.Broken, "the Dagger engine in %s does not answer; start it and run again, or pass --runtime host to run without containers: %w", engineVariable, err)
	}
	return conn.Close()
}

var noEngine = regexp.MustCompile(`(?i)start engine|connect to (the )?engine|docker daemon|no driver`)

// startFault says in one message why `dagger call` never reached the bridge.
func startFault(output string, err error) error {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	said := strings.Join(lines[max(0, len(lines)-10):], "\n")
	if noEngine.MatchString(output) {
		return work.Faultf(work.Broken, "the Dagger engine does not answer; start Docker and run again, or pass --runtime host to run without containers. Dagger said: %s", said)
	}
	return work.Faultf(work.Broken, "`dagger call` failed before ralph could start (%v); ralph needs Dagger %s. Dagger said: %s", err, install.DaggerVersion, said)
}
