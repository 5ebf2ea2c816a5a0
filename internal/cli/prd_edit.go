package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/backlog/prd"
	"ralph/internal/work"
)

func prdAmendCommand(kind work.AmendmentKind) command {
	amendment := work.Amendment{Kind: kind}
	c := command{
		name: "supersede", args: "TASK", settings: prdSettings,
		summary:  "Remove an acceptance criterion that turned out to be wrong",
		help:     "ralph keeps the old criterion on record, with your reason and evidence.\nThe task is open again, so the next run builds and reviews it.",
		examples: []string{`ralph prd supersede US-002 --original 3 --reason "No such export" --evidence "git grep export_v1 finds nothing"`},
		flags: func(set *flag.FlagSet) {
			set.StringVar(&amendment.Original, "original", "", "the wrong criterion: its exact text, or its number in the task")
			if kind == work.Replaced {
				set.StringVar(&amendment.Replacement, "replacement", "", "the criterion that takes its place")
			}
			set.StringVar(&amendment.Reason, "reason", "", "why the criterion is wrong")
			set.StringVar(&amendment.Evidence, "evidence", "", "what shows that it is wrong, such as a command and its output")
			set.StringVar(&amendment.Authority, "authority", "", "who decided (default: git's user.name)")
		},
		inProject: func(_ context.Context, a *app, p *project, args []string) error {
			return a.amendPRD(p, args[0], amendment)
		},
	}
	if kind == work.Replaced {
		c.name, c.summary = "amend", "Replace an acceptance criterion that turned out to be wrong"
		c.examples = []string{`ralph prd amend US-002 --original "All 16 forms validate" --replacement "All 12 forms validate" --reason "Miscounted" --evidence "ls src/Form lists 12"`}
	}
	return c
}

func (a *app) amendPRD(p *project, id string, amendment work.Amendment) error {
	backlog, err := a.openPRD(p)
	if err != nil {
		return err
	}
	if err := a.mayEdit(p, backlog); err != nil {
		return err
	}
	user, err := p.Repo.Config("user.name")
	if err != nil {
		return err
	}
	amendment.Authority, amendment.Timestamp = cmp.Or(amendment.Authority, user, "user"), backlog.Timestamp()
	err = backlog.Edit(func(d *prd.Document) error {
		s := d.Story(id)
		if s == nil {
			return usagef("the PRD has no task %q; `ralph prd status` lists them", id)
		}
		if n, err := strconv.Atoi(amendment.Original); err == nil && n >= 1 && n <= len(s.Criteria) && !slices.Contains(s.Criteria, amendment.Original) {
			amendment.Original = s.Criteria[n-1]
		}
		err := s.Amend(amendment)
		if err == nil && len(s.Criteria) == 0 {
			err = errors.New("task " + id + " would have no criterion left; replace this one with `ralph prd amend`, or delete the task")
		}
		if err != nil {
			return usagef("%w", err)
		}
		return nil
	})
	if err == nil {
		where := ""
		if backlog.SidePath() != "" {
			where = fmt.Sprintf(" %s is unchanged; the correction is stored in %s.", backlog.Path(), backlog.SidePath())
		}
		a.println(fmt.Sprintf("%s: %q is %s, and the task is open for the next run.%s%s", id, amendment.Original, amendment.Kind, where, commitHint(backlog)))
	}
	return err
}

// mayEdit refuses an edit that a run would undo, or that would miss the work on the PRD's branch.
func (a *app) mayEdit(p *project, backlog *prd.Backlog) error {
	if holder, running, err := p.Home.Running(); err != nil {
		return err
	} else if running {
		return work.Faultf(work.Broken, "%q is running in this checkout; wait for it, or end it with `ralph stop`", holder.Command)
	}
	_, branch, err := backlog.Latest()
	if err != nil {
		return err
	} else if branch == "" {
		return a.settleLoosePRD(p, backlog)
	}
	step := "git switch " + branch
	if dir, _ := p.Repo.CheckedOutElsewhere(branch); dir != "" { // failing that, git's refusal names the place
		step = "cd " + shellescape.Quote(dir)
	}
	return usagef("work on %s has begun, so it must be changed on its branch; run `%s` first", backlog.Path(), step)
}

func commitHint(backlog *prd.Backlog) string {
	if backlog.Loose() {
		return ""
	}
	return " Commit the change before the next run."
}

func prdReconcileCommand() command {
	return command{
		name: "reconcile", args: "[FILE]", settings: prdSettings,
		summary: "Mark tasks as built when the PRD's own checks show that their work exists already",
		help: `A PRD can fall behind the code. ralph calls it stale when its last run was killed or failed, its branch is merged
or gone, or it has not changed for two hours (staleAfterMs). For a stale PRD, this command runs the checks listed
under reconciliation.observableChecks, such as "this file exists". An open task whose checks all pass is marked as built.
The next run still reviews it. Each result is added to prd-reconciliation.jsonl, beside the PRD.`,
		examples:  []string{"ralph prd reconcile"},
		inProject: withPRD(reconcilePRD),
	}
}

func reconcilePRD(a *app, p *project, backlog *prd.Backlog) error {
	if err := a.mayEdit(p, backlog); err != nil {
		return err
	}
	stale, err := p.staleness(backlog, true)
	if err != nil {
		return err
	}
	if !stale.Stale() {
		a.println(backlog.Path() + " is not stale, so there is nothing to reconcile. `ralph help prd reconcile` says when a PRD is.")
		return nil
	}
	decisions, err := backlog.Reconcile(stale)
	if err != nil {
		return err
	}
	for _, d := range decisions {
		a.println(fmt.Sprintf("%-10s %s: %s", d.Decision, d.StoryID, d.Reason))
		for _, seen := range d.Checks {
			a.println("             " + seen.Detail)
		}
	}
	if len(decisions) == 0 {
		a.println("Every task is built already. To have them reviewed, run `" + backlog.StoryCommand() + "`.")
	} else {
		a.println("These results are recorded in " + backlog.AuditPath() + "." + commitHint(backlog))
	}
	return nil
}
