package cli

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"

	"ralph/internal/report"
)

func reportCommand() command {
	var which report.Selection
	var out string
	return command{
		name:    "report",
		summary: "Write a run's HTML report",
		help: `Writes one page with each story's timeline, attempts, verdicts, proofs, diffs and screenshots,
and the cost by phase, and prints its path. The page needs no network. It works during a run.`,
		examples: []string{"ralph report", "ralph report --all --out /tmp/shop.html", "ralph report | xargs open  # on macOS"},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&which.All, "all", false, "cover all runs of this checkout")
			set.StringVar(&out, "out", "", "the `file` to write (default: report.html in ralph's state folder)")
			set.StringVar(&which.Run, "run", "", runFlagHelp)
		},
		run: func(_ context.Context, a *app, _ []string) error {
			if which.All && which.Run != "" {
				return usagef("give --all or --run, not both")
			}
			source, err := a.reportSource()
			if err != nil {
				return err
			}
			if !which.All {
				if which.Run, err = a.runToShow(source.Home, which.Run); err != nil {
					return err
				}
			}
			var page bytes.Buffer
			if err := source.WritePage(&page, which); err != nil {
				return err
			}
			// The default lies outside the checkout, since a run refuses a dirty tree.
			path := source.Home.Path("report.html")
			if out != "" {
				path = a.path(out)
			}
			if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
				return fmt.Errorf("cannot write the report: %w", err)
			}
			_, err = fmt.Fprintln(a.Stdout, path)
			return err
		},
	}
}
