package cli

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"path/filepath"
	"time"

	"ralph/internal/report"
)

func statusCommand() command {
	var asJSON bool
	return command{
		name:    "status",
		summary: "Show the state of the latest run, its stories, and what waits for you",
		help: `Shows whether the latest run is running, waiting, paused, finished or was killed. For each story it shows
the outcome, the cost, the agent's questions and the review's open findings. It also lists saved work.
It reads only local files, and is safe to use during a run.`,
		examples: []string{"ralph status", "ralph status --json | jq -r .state"},
		flags:    func(set *flag.FlagSet) { set.BoolVar(&asJSON, "json", false, "print JSON, for scripts") },
		run: func(_ context.Context, a *app, _ []string) error {
			source, err := a.reportSource()
			if err != nil {
				return err
			}
			status, err := source.Status()
			if err != nil {
				return err
			}
			if status.State == report.Running || status.State == report.Waiting {
				status.Run.Stop = stopWatch{source.Home, status.Run.ID}.pending()
			}
			if asJSON {
				encoder := json.NewEncoder(a.Stdout)
				encoder.SetIndent("", "  ")
				return encoder.Encode(status)
			}
			_, err = io.WriteString(a.Stdout, status.Text(time.Now()))
			return err
		},
	}
}

func (a *app) reportSource() (report.Source, error) {
	repo, home, err := a.checkout()
	if err != nil {
		return report.Source{}, err
	}
	refs, err := repo.Refs(report.SavedRefs)
	return report.Source{Home: home, Project: filepath.Base(repo.Dir), Refs: refs, Redact: a.redactor.String}, err
}
