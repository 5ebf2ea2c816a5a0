package cli

import (
	"context"
	"flag"

	"ralph/internal/report"
)

const runFlagHelp = "the run's `ID` (default: the newest)"

func logsCommand() command {
	var run string
	var follow bool
	return command{
		name:     "logs",
		summary:  "Print a run's progress",
		help:     "Prints what the run printed, wherever it was started. Ctrl-C ends --follow and leaves the run alone.",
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
			return report.Logs(ctx, a.Stdout, home, run, follow)
		},
	}
}
