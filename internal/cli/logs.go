package cli

import (
	"context"
	"flag"
	"fmt"

	"ralph/internal/journal"
	"ralph/internal/report"
)

const runFlagHelp = "the run's `ID` (default: the latest run that did any work)"

func logsCommand() command {
	var run string
	var follow bool
	return command{
		name:     "logs",
		summary:  "Print a run's output again, or follow it",
		help:     "It also works for a run in the background or in another terminal. Ctrl-C ends --follow, and the run goes on.",
		examples: []string{"ralph logs", "ralph logs --follow  # until the run is over"},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&follow, "follow", false, "keep printing until the run is over")
			set.StringVar(&run, "run", "", runFlagHelp)
		},
		run: func(ctx context.Context, a *app, _ []string) error {
			_, home, err := a.checkout()
			if err != nil {
				return err
			}
			if run, err = a.runToShow(home, run); err != nil {
				return err
			}
			return report.Logs(ctx, a.Stdout, home, run, follow)
		},
	}
}

// runToShow returns the run that is asked for. With none it passes over those that did nothing, and says so.
func (a *app) runToShow(home journal.Home, asked string) (string, error) {
	if asked != "" {
		return asked, nil
	}
	id, passedOver, err := report.RunOfNote(home)
	if passedOver != "" {
		fmt.Fprintf(a.Stderr, "ralph: the newest run did nothing, so this is the run %s; --run %s shows the newest\n", id, passedOver)
	}
	return id, err
}
