package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"ralph/internal/host"
	"ralph/internal/wire"
	"ralph/internal/wiring"
	"ralph/internal/work"
)

// HandOver runs the call with its jobs in containers. This process is the bridge, and `dagger call`
// only works for it, so the output, Ctrl-C and the exit code are the same as on the host runtime.
func HandOver(ctx context.Context, command Command, call Call) (int, error) {
	dagger, err := host.LookPath(call.Environ, "dagger")
	if err != nil {
		return 0, work.Faultf(work.Usage, "dagger is not on the PATH; install Dagger %s, or pass --runtime host to run without containers", wiring.DaggerVersion)
	}
	module, err := wiring.Cached(call.Environ)
	if err != nil {
		return 0, fmt.Errorf("write ralph's Dagger module: %w", err)
	}
	dir, err := socketDir()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	address := wiring.Address{Socket: filepath.Join(dir, "jobs")}
	listeners, err := Listen(address)
	if err != nil {
		return 0, err
	}
	address.Port = listeners.Port()

	var connected atomic.Bool
	var code int
	server := NewServer(func(ctx context.Context, remote Call) int {
		connected.Store(true)
		call.Sandbox = remote.Sandbox
		code = command(ctx, call)
		return work.ExitOK
	}, listeners)
	ticket, _ := server.Issue(wire.Caller{Dir: call.Dir, Environ: call.Environ})
	encoded, err := json.Marshal(ticket)
	if err != nil {
		return 0, err
	}

	// In the module's own folder Dagger reads none of the project's files.
	var output bytes.Buffer
	callCtx, stopCall := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCall()
	cmd := exec.CommandContext(callCtx, dagger, slices.Concat([]string{"--silent", "call"}, address.Flags("env://"+ticketVariable), []string{"run"})...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = module, &output, &output, time.Second
	cmd.Env = append(slices.Clone(call.Environ), ticketVariable+"="+string(encoded), "NO_COLOR=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must leave it time to hand in the job's edits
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
	defer stopServing()
	failed := make(chan error, 1)
	go func() {
		failed <- cmd.Run()
		stopServing()
	}()
	server.Serve(serveCtx)
	err = <-failed
	switch {
	case connected.Load():
		return code, nil
	case ctx.Err() != nil:
		return 0, ctx.Err()
	}
	return 0, startFault(output.String(), err)
}

const (
	ticketVariable = "RALPH_BRIDGE_TICKET"
	slowStart      = 8 * time.Second
)

var noEngine = regexp.MustCompile(`(?i)start engine|connect to (the )?engine|docker daemon|no driver`)

// startFault says in one message why `dagger call` never reached the bridge.
func startFault(output string, err error) error {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	said := strings.Join(lines[max(0, len(lines)-10):], "\n")
	if noEngine.MatchString(output) {
		return work.Faultf(work.Broken, "the Dagger engine does not answer; start Docker and run again, or pass --runtime host to run without containers. Dagger said: %s", said)
	}
	return work.Faultf(work.Broken, "`dagger call` failed before ralph could start (%v); ralph needs Dagger %s. Dagger said: %s", err, wiring.DaggerVersion, said)
}
