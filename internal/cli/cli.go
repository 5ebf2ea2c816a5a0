// Package cli owns the commands and all wiring. Below Main nothing touches the
// process's arguments, environment, folder or streams, so the bridge can run a
// command for a caller that has others.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// Invocation is all that a command knows of its caller. Its Sandbox is set when the caller runs the jobs, in containers.
type Invocation = bridge.Call

// commands lists the commands in the groups and the order of the help.
func commands() []command {
	return slices.Concat(
		group("Set up and remove", demoCommand(), initCommand(), doctorCommand(), uninitCommand()),
		group("Build and prove", runCommand(), storyCommand(), reviseCommand(), proveCommand()),
		group("Watch and steer a run", statusCommand(), logsCommand(), reportCommand(), artifactsCommand(), tellCommand(), stopCommand(), savedCommand()),
		group("Plans and prompts", prdCommand(), hubCommand(), lessonCommand(), promptsCommand(), phaseCommand()),
		group("DDEV and Dagger", siteCommand(), bootstrapCommand(), worktreeCommand(), bridgeCommand()),
		group("About ralph", helpCommand(), versionCommand()),
	)
}

func group(title string, members ...command) []command {
	for i := range members {
		members[i].group = title
	}
	return members
}

// Run runs one command and returns its exit code.
func Run(ctx context.Context, call Invocation) int {
	return runReading(ctx, call, strings.NewReader(""))
}

// runReading is Run for a caller that has a standard input, which the bridge's has not.
func runReading(ctx context.Context, call Invocation, stdin io.Reader) int {
	a := &app{Invocation: call, caller: call, stdin: stdin}
	defer a.flushOutput()

	var err error
	a.credentials, err = config.ReadCredentials(ctx, call.Environ)
	a.hide(append(a.credentials.Secrets(), a.getenv("RALPH_WEBHOOK"))...)
	if err == nil {
		err = a.dispatch(ctx, rootCommand())
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		a.printError(err)
	}
	return work.ExitCode(err)
}

// exitCode ends a command that has printed its own message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// app holds the state of one invocation. Its Stdout and Stderr redact.
type app struct {
	Invocation
	// caller is the invocation as it came.
	caller      Invocation
	stdin       io.Reader
	credentials config.Credentials
	flags       config.Flags
	// configFile replaces the base branch's ralph.toml. A command may set it before it calls project.
	configFile string
	loaded     *project

	secrets  []string
	redactor *redact.Redactor
	streams  []io.Closer
}

func (a *app) getenv(name string) string { return config.Getenv(a.Environ, name) }

func usagef(format string, args ...any) error { return work.Faultf(work.Usage, format, args...) }
