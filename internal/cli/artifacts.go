package cli

import (
	"context"
	"flag"
	"fmt"

	"ralph/internal/report"
)

func artifactsCommand() command {
	var run, out string
	return command{
		name:    "artifacts",
		summary: "Find or copy the files that a run kept: prompts, transcripts, diffs and logs",
		help: `Prints the path of the folder with a run's prompts, transcripts, answers, diffs, logs and screenshots.
It first adds report.html, summary.md and events.jsonl there. It also works for a run that failed or was killed.`,
		examples: []string{"ralph artifacts", "ralph artifacts --out /tmp/ralph-run", "dagger call artifacts export --path ../out"},
		flags: func(set *flag.FlagSet) {
			set.StringVar(&out, "out", "", "copy them into this `folder`")
			set.StringVar(&run, "run", "", "the run's `ID` (default: the newest)")
		},
		run: func(_ context.Context, a *app, _ []string) error {
			source, err := a.reportSource()
			if err != nil {
				return err
			}
			dir, err := source.Complete(run)
			if err != nil {
				return err
			}
			if out != "" {
				if err := report.Export(dir, a.path(out)); err != nil {
					return fmt.Errorf("cannot copy the artifacts: %w", err)
				}
				dir = a.path(out)
			}
			_, err = fmt.Fprintln(a.Stdout, dir)
			return err
		},
	}
}
