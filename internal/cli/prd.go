package cli

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"

	"ralph/internal/backlog/prd"
	"ralph/internal/work"
)

var prdSettings = []string{"prd", "session"}

func prdCommand() command {
	return command{
		name:     "prd",
		summary:  "Check a PRD, see where it stands, and amend its criteria",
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
		summary:  "Say whether a PRD is valid, or name the story and field that is not",
		examples: []string{"ralph prd validate", "ralph prd validate plans/export.json"},
		inProject: withPRD(func(a *app, _ *project, backlog *prd.Backlog) error {
			d, err := backlog.Document()
			if err == nil {
				a.println(fmt.Sprintf("%s is valid. %s", backlog.Path(), prdCounts(d)))
			}
			return err
		}),
	}
}

func prdCounts(d *prd.Document) string {
	return fmt.Sprintf("Stories: %d (%d done, %d built and awaiting review, %d open).",
		len(d.Stories), d.Count(prd.Done), d.Count(prd.Built), d.Count(prd.Open))
}

// prdStatus is what `prd status` shows, and its JSON form.
type prdStatus struct {
	Path   string `json:"path"`
	Key    string `json:"key"`
	Branch string `json:"branch"`
	// OnBranch says that the stories are as the branch has them, and not the working tree.
	OnBranch bool             `json:"on_branch"`
	Stories  []prdStoryStatus `json:"stories"`
	Stale    []string         `json:"stale,omitempty"`
}

type prdStoryStatus struct {
	ID         string           `json:"id"`
	Title      string           `json:"title"`
	State      prd.State        `json:"state"`
	Revision   string           `json:"revision"`
	Criteria   []string         `json:"criteria"`
	Amendments []work.Amendment `json:"amendments,omitempty"`
}

func prdStatusCommand() command {
	var asJSON bool
	return command{
		name: "status", args: "[FILE]", settings: prdSettings,
		summary:  "List a PRD's stories in the order of work, and how far each has come",
		help:     "Once work on a tracked PRD has begun, it is read from its branch.",
		examples: []string{"ralph prd status", "ralph prd status --json"},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&asJSON, "json", false, "print JSON, with criteria and revisions")
		},
		inProject: withPRD(func(a *app, p *project, backlog *prd.Backlog) error {
			return a.showPRD(p, backlog, asJSON)
		}),
	}
}

func (a *app) showPRD(p *project, backlog *prd.Backlog, asJSON bool) error {
	d, branch, err := backlog.Latest()
	if err != nil {
		return err
	}
	_, running, err := p.Home.Running()
	if err != nil {
		return err
	}
	stale, err := p.staleness(backlog, !running)
	if err != nil {
		return err
	}
	status := prdStatus{Path: backlog.Path(), Key: backlog.Key, Branch: backlog.Branch, OnBranch: branch != ""}
	for _, s := range d.Ordered() {
		status.Stories = append(status.Stories, prdStoryStatus{s.ID, s.Title, s.State, s.Revision(), s.Criteria, s.Amendments})
	}
	if stale.Stale() {
		status.Stale = stale.Signals
		a.warn(backlog.Warning(stale))
	}
	if asJSON {
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(status)
	}
	a.println(fmt.Sprintf("%s (%s, branch %s)", status.Path, status.Key, status.Branch))
	if status.OnBranch {
		a.println("Work has begun, so this is the PRD as that branch has it.")
	}
	for _, s := range status.Stories {
		line := fmt.Sprintf("  %-5s  %s  %s", s.State, s.ID, s.Title)
		if len(s.Amendments) > 0 {
			line += fmt.Sprintf(" (amendments: %d)", len(s.Amendments))
		}
		a.println(line)
	}
	a.println(prdCounts(d))
	return nil
}
