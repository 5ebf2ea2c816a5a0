// Package e2e owns the scenario tests and their harness. A scenario runs the real
// command line as a process, in a project with a bare origin, against stand-ins
// for Jira, GitHub, the model and DDEV.
package e2e

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"ralph/internal/cli"
	"ralph/internal/cli/demo"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/bridge/bridgetest"
	"ralph/internal/sandbox/dagger/guest"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/mwsim"
)

// bridgedProgram is ralph as `dagger call` runs it, with local processes for containers.
const bridgedProgram = "ralph-bridged"

// Main is the TestMain of a package with scenarios. It lets the test binary play ralph and every stand-in.
func Main(m *testing.M) {
	guest.Dispatch()
	demo.Dispatch()
	standin.Programs{
		"ralph": cli.Main, bridgedProgram: bridged,
		"claude": claudesim.Main, "codex": claudesim.CodexMain, "gh": ghsim.Main, "acli": jirasim.Main, "ddev": ddevsim.Main, "mw": mwsim.Main,
	}.Dispatch()
	os.Exit(m.Run())
}

// bridged takes the folder for the containers' volumes, and then ralph's arguments.
func bridged() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.Getwd()
	code := 1
	if err == nil {
		call := bridge.Call{Dir: dir, Args: os.Args[2:], Environ: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr}
		code, err = bridgetest.Run(ctx, os.Args[1], cli.ServeCall, call)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bridge:", err)
		return 1
	}
	return code
}
