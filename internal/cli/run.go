package cli

import (
	"context"
	"flag"
	"fmt"
	"strings"

	"ralph/internal/loop"
)

type runOptions struct{ dryRun, detach bool }

func runCommand() command {
	var o runOptions
	return command{
		name:    "run",
		instead: `use "ralph story KEY" for one story, --prd FILE for a PRD, or --task "..." for a task in words, in quotes`,
		summary: "Work through the backlog, one story at a time",
		help: `Builds each story that is labelled as ready in Jira or on GitHub, and opens a pull request for it.
With --prd it builds the tasks in that file as one story. With --task it first drafts such a file from your words.
If the last run was stopped or killed, its story is finished first. Your checkout must have no uncommitted
changes, unless --workspace private gives the run a git worktree of its own.`,
		examples: []string{
			"ralph run --max 5",
			"ralph run --dry-run  # see which stories would be built",
			"ralph run --follow-up  # first fix the open pull requests that need it",
			"ralph run --detach --budget-usd 30",
			"ralph run --backlog github",
			"ralph run --prd prd.json",
			"ralph run --prd prd.json --plan-only  # see the plans before anything is built",
			`ralph run --task "Add a --json flag" --gate "go test ./..." --no-pr`,
		},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&o.dryRun, "dry-run", false, "show which stories would be built, and why others would be skipped; change nothing")
			set.BoolVar(&o.detach, "detach", false, detachHelp)
		},
		settings: []string{
			"runtime", "workspace", "backlog", "max", "follow-up", "gate", "budget-usd", "budget-tokens", "agent", "model",
			"lean", "plan-only", "no-pr", "no-deslop", "push-blocked", "prd", "task", "no-records",
		},
		run: func(ctx context.Context, a *app, _ []string) error { return runRun(ctx, a, o) },
	}
}

func runRun(ctx context.Context, a *app, o runOptions) error {
	switch {
	case o.dryRun && o.detach:
		return usagef("a dry run takes seconds; leave out --detach")
	case o.detach:
		return a.detach(ctx)
	case o.dryRun:
		return a.preview(ctx, parts{}, a.showQueue)
	}
	do := func(ctx context.Context, run *loop.Run, flow loop.Flow) error { return run.Backlog(ctx, flow) }
	return a.drive(ctx, parts{}, do, func(p *project) { a.println(p.emptyQueue()) })
}

// emptyQueue says why a run found nothing, since a mistyped label looks the same as a finished backlog.
func (p *project) emptyQueue() string {
	if p.prdMode() {
		return "Every task of the PRD is done; `ralph prd status` lists them."
	}
	if p.onGitHub() {
		return "No issue is ready: no open issue that still needs building has the label " + p.Settings.GitHub.Label + "."
	}
	cfg := p.Settings.Jira
	text := fmt.Sprintf("Nothing in %s is ready: no open, unblocked story or sub-task has the label %s", cfg.Project, cfg.Label)
	if cfg.JQL != "" {
		text += " and matches jira.jql"
	}
	return text + "."
}

func (a *app) showQueue(ctx context.Context, project *loop.Project, flow loop.Flow) error {
	queue, err := project.Queue(ctx, flow)
	if err != nil {
		return err
	}
	taken := a.showPending(ctx, project, flow)
	for _, c := range queue {
		heading := strings.TrimSpace(c.Story.Key + " " + c.Story.Title)
		if c.Skip != "" {
			a.println(fmt.Sprintf("skip    %s\n          %s", heading, c.Skip))
			continue
		}
		verb := "take"
		if taken++; c.Resume {
			verb = "resume"
		}
		a.println(fmt.Sprintf("%-7s %s (%s)", verb, heading, c.Branch))
		for _, task := range c.Story.Tasks {
			if task.Key != c.Story.Key {
				a.println("          " + task.Key + " " + task.Title)
			}
		}
	}
	if len(queue) == 0 {
		a.println(a.loaded.emptyQueue())
	}
	if taken == 0 {
		a.println("A run would build nothing.")
	}
	a.println("This was a dry run. Nothing was changed.")
	return nil
}
