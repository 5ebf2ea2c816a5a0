// Package e2e owns the scenario tests and their harness. A scenario runs the real
// command line as a process, in a project with a bare origin, against stand-ins
// for Jira, GitHub, the model and DDEV.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"ralph/internal/cli"
	"ralph/internal/cli/demo"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/bridge/bridgetest"
	"ralph/internal/sandbox/dagger/guest"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/all"
)

const (
	// bridgedProgram is ralph as `dagger call` runs it, with local processes for containers.
	bridgedProgram = "ralph-bridged"
	// guestProgram is what those processes run.
	guestProgram = "ralph-guest"
)

// Main is the TestMain of a package with scenarios. It lets the test binary play ralph, and builds the stand-ins.
func Main(m *testing.M) {
	guest.Dispatch()
	demo.Dispatch()
	all.Programs.Dispatch() // with their code in the test binary, a change to it outdates the results that go test has cached
	standin.Programs{"ralph": cli.Main, bridgedProgram: bridged}.Dispatch()
	code, err := runWithStandIns(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func runWithStandIns(m *testing.M) (code int, err error) {
	dir, err := os.MkdirTemp("", "ralph-standins-")
	if err != nil {
		return 1, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "standins")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "ralph/internal/testkit/e2e/standins")
	if output, err := build.CombinedOutput(); err != nil {
		return 1, fmt.Errorf("cannot build the stand-ins: %w\n%s", err, output)
	}
	standin.Executable = func() (string, error) { return program, nil }
	return m.Run(), nil
}

// installRalph puts the test binary into dir as ralph on both runtimes, with the guest for its containers.
func installRalph(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(os.Symlink(self, filepath.Join(dir, "ralph")), os.Symlink(self, filepath.Join(dir, bridgedProgram)),
		standin.Install(dir, guestProgram))
}

// bridged takes the folder for the containers' volumes, and then ralph's arguments.
func bridged() int {
	standin.Executable = func() (string, error) {
		dir, err := standin.Dir()
		return filepath.Join(dir, guestProgram), err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.Getwd()
	code := 1
	if err == nil {
		call := bridge.Call{Dir: dir, Args: os.Args[2:], Environ: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr}
		code, err = bridgetest.Run(ctx, os.Args[1], cli.Run, call)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bridge:", err)
		return 1
	}
	return code
}
