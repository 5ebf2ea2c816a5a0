package cli

import (
	"context"
	"strings"

	"ralph/internal/backlog/hub"
)

func lessonCommand() command {
	return command{
		name: "lesson", args: "TEXT...", settings: []string{"calibration"},
		summary:   "Add a rule for the agent to follow when it checks and reviews work",
		help:      "Use it when the check or review phase has judged something wrongly. It adds TEXT to the calibration page,\nwhich both phases read. Commit that page on the base branch: runs read it from there.",
		examples:  []string{`ralph lesson "A config change with no exported YAML is a fail, even when the page works"`},
		inProject: runLesson,
	}
}

func runLesson(_ context.Context, a *app, p *project, args []string) error {
	if holder, running, err := p.Home.Running(); err != nil {
		return err
	} else if running {
		return usagef("%q is running in this checkout, and would mistake this edit for one by the agent; add the lesson when it has ended", holder.Command)
	}
	added, err := hub.New(p.Root, p.Settings.Memory).AddLesson(p.Redactor.String(strings.Join(args, " ")))
	if added {
		a.println("The lesson is in " + p.Settings.Memory.Calibration + ". Commit it to " + p.Settings.Loop.Base + ", and check and review will read it.")
	} else if err == nil {
		a.println(p.Settings.Memory.Calibration + " has this lesson already.")
	}
	return err
}
