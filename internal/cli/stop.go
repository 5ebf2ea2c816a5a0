package cli

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	"ralph/internal/journal"
	"ralph/internal/report"
	"ralph/internal/work"
)

// A stop is asked for with a file, not a signal: the run may be one of several that a bridge has served.
// The file's name holds the run's, so a request never reaches a later run.
func stopFile(home journal.Home, run string, now bool) string {
	if now {
		return home.Path("stop-now-" + run)
	}
	return home.Path("stop-" + run)
}

const pollEvery = 100 * time.Millisecond

func stopCommand() command {
	var now bool
	return command{
		name:    "stop",
		summary: "Stop the run once it has finished the commit that it is working on",
		help:    "Nothing is lost: the run ends with exit code 4, and the next run continues from there.",
		examples: []string{
			"ralph stop",
			"ralph stop --now  # as Ctrl-C does",
		},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&now, "now", false, "interrupt the agent at once, keep its edits, and wait until the run has ended")
		},
		run: func(ctx context.Context, a *app, _ []string) error { return runStop(ctx, a, now) },
	}
}

func runStop(ctx context.Context, a *app, now bool) error {
	_, home, err := a.checkout()
	if err != nil {
		return err
	}
	holder, running, err := home.Running()
	if err != nil {
		return err
	}
	if !running {
		a.println("No run is in progress in this checkout.")
		return nil
	}
	if err := os.WriteFile(stopFile(home, holder.Run, now), nil, 0o600); err != nil {
		return err
	}
	if !now {
		a.println(fmt.Sprintf("%q stops after the present slice. `ralph stop --now` does not wait for that.", holder.Command))
		return nil
	}
	a.println(fmt.Sprintf("Stopping %q (process %d).", holder.Command, holder.PID))
	err = poll(ctx, func() (bool, error) {
		present, running, err := home.Running()
		return !running || present.Run != holder.Run, err
	})
	if err == nil {
		a.println("The run has stopped. Run the same command again to continue.")
	}
	return err
}

// stopWatch is a run's side of `ralph stop`.
type stopWatch struct {
	home journal.Home
	run  string
}

func (w stopWatch) asked(now bool) bool {
	_, err := os.Stat(stopFile(w.home, w.run, now))
	return err == nil
}

func (w stopWatch) afterSlice() bool { return w.asked(false) }

func (w stopWatch) pending() report.Stop {
	switch {
	case w.asked(true):
		return report.StopNow
	case w.afterSlice():
		return report.StopAfterSlice
	}
	return ""
}

// context ends when the run is to stop now. Its release clears the requests away.
func (w stopWatch) context(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		defer cancel()
		_ = poll(ctx, func() (bool, error) { return w.asked(true), nil })
	}()
	return ctx, func() {
		cancel()
		os.Remove(stopFile(w.home, w.run, false))
		os.Remove(stopFile(w.home, w.run, true))
	}
}

// poll asks until the answer is yes or an error.
func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if yes, err := done(); yes || err != nil {
			return err
		}
		if err := work.Wait(ctx, pollEvery); err != nil {
			return err
		}
	}
}
