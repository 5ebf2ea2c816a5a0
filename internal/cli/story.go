package cli

import (
	"context"
	"flag"

	"ralph/internal/loop"
)

func storyCommand() command {
	var restart, detach bool
	return command{
		name: "story", args: "KEY",
		summary: "Take one story through the loop",
		help: `KEY names the story or one of its sub-tasks. Work that is on the story's branch already is kept and continued.
An issue on GitHub is named by its number or URL, and needs neither the label nor any set-up. Read it first: naming approves its words.`,
		examples: []string{
			"ralph story SHOP-12",
			"ralph story 123  # an issue on GitHub",
			"ralph story SHOP-12 --restart  # plan and build it afresh",
		},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&restart, "restart", false, "start over from the base; the earlier work is saved under refs/ralph/")
			set.BoolVar(&detach, "detach", false, detachHelp)
		},
		settings: []string{"runtime", "workspace", "story-budget-usd", "agent", "model", "lean", "plan-only", "no-pr", "no-deslop", "no-records", "allow"},
		run: func(ctx context.Context, a *app, args []string) error {
			if detach {
				return a.detach(ctx)
			}
			if err := a.name(args[0], restart); err != nil {
				return err
			}
			return a.drive(ctx, parts{}, func(ctx context.Context, run *loop.Run, flow loop.Flow) error {
				return run.Story(ctx, flow, args[0], restart)
			}, nil)
		},
	}
}
