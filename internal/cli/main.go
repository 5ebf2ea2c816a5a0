package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"ralph/internal/cli/demo"
	"ralph/internal/sandbox/dagger/guest"
	"ralph/internal/work"
)

// Main runs ralph as this process, and returns the exit code.
func Main() int {
	guest.Dispatch()
	demo.Dispatch()
	dir, err := os.Getwd()
	if err != nil {
		fmt.Fprintf(os.Stderr, "ralph: cannot determine the current folder: %v\n", err)
		return work.ExitError
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	watchSignals(cancel)
	return runReading(ctx, Invocation{Args: os.Args[1:], Environ: os.Environ(), Dir: dir, Stdout: os.Stdout, Stderr: os.Stderr}, os.Stdin)
}

// watchSignals asks the command to stop at the first signal, and exits at the second.
// That is safe, since the next run recovers from a kill at any instant.
func watchSignals(cancel context.CancelFunc) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	hangups := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(hangups, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-hangups: // a closing terminal sends two, so they never count as a second signal
		case first := <-signals:
			if first == os.Interrupt {
				fmt.Fprintln(os.Stderr, "\nralph: stopping; press Ctrl-C again to exit at once")
			}
		}
		// Ctrl-C also ends the reader in `ralph run | tee`, which must not cut the clean-up short.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		cancel()
		<-signals
		os.Exit(work.ExitPaused)
	}()
}
