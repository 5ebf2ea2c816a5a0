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
		summary: "Show where things stand",
		help: `Shows whether a run is at work, waiting, paused or was killed, each story's outcome
and cost, its open questions and findings, and
the git command for each piece of work that ralph has saved.
It asks no server and is safe during a run.`,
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
	refs, err := repo.Refs("refs/ralph/")
	return report.Source{Home: home, Project: filepath.Base(repo.Dir), Refs: refs}, err
}
