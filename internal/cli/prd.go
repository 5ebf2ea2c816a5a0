package cli

import (
	"context"
	"fmt"

	"ralph/internal/backlog/prd"
	"ralph/internal/work"
)

var prdSettings = []string{"prd", "session"}

func prdCommand() command {
	return command{
		name:    "prd",
		summary: "Check a PRD, see which of its tasks are done, and correct their criteria",
		help: `A PRD is a file that lists what to build: a prd.json, or a plan or checklist in Markdown.
The whole file is one story, delivered by one pull request. Each entry is a task, even where the file calls it a user story.`,
		examples: []string{"ralph prd status", "ralph prd validate plans/export.json"},
		subcommands: []command{
			prdValidateCommand(), prdStatusCommand(), prdAmendCommand(work.Replaced), prdAmendCommand(work.Superseded), prdReconcileCommand(),
		},
	}
}

// withPRD gives run the PRD in the file that the arguments name, else the one that a run would take.
func withPRD(run func(*app, *project, *prd.Backlog) error) func(context.Context, *app, *project, []string) error {
	return func(_ context.Context, a *app, p *project, args []string) error {
		if len(args) > 0 {
			p.Settings.PRD.Path = args[0]
		}
		backlog, err := a.openPRD(p)
		if err != nil {
			return err
		}
		return run(a, p, backlog)
	}
}

func prdValidateCommand() command {
	return command{
		name: "validate", args: "[FILE]", settings: prdSettings,
		summary:  "Check that ralph can read a PRD, and name the line of any error",
		examples: []string{"ralph prd validate", "ralph prd validate plans/export.json"},
		inProject: withPRD(func(a *app, _ *project, backlog *prd.Backlog) error {
			d, err := backlog.Document()
			if err == nil {
				a.warnOfRemarks(backlog, d, len(d.Remarks))
				a.println(fmt.Sprintf("%s is valid. %s", backlog.Path(), prdCounts(d)))
			}
			return err
		}),
	}
}

func prdCounts(d *prd.Document) string {
	skipped := ""
	if n := d.Count(prd.Skipped); n > 0 {
		skipped = fmt.Sprintf(", %d skipped", n)
	}
	return fmt.Sprintf("Tasks: %d (%d done, %d built and awaiting review, %d open%s).",
		len(d.Stories), d.Count(prd.Done), d.Count(prd.Built), d.Count(prd.Open), skipped)
}

// warnOfRemarks shows the first few of the doubts about a file.
func (a *app) warnOfRemarks(backlog *prd.Backlog, d *prd.Document, shown int) {
	for i, remark := range d.Remarks {
		if i == shown {
			a.warn(fmt.Sprintf("`ralph prd status` shows %d more warnings about %s", len(d.Remarks)-shown, backlog.Path()))
			return
		}
		a.warn(fmt.Sprintf("%s: line %d: %s", backlog.Path(), remark.Line, remark.Text))
	}
}
