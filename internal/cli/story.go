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
		summary: "Build one story, and open its pull request",
		help: `KEY names the story or one of its tasks. If the story's branch has work on it already, ralph continues from there.
For a GitHub issue, give its number or URL; it needs no label and no "ralph init". Read the issue first:
by naming it you approve its text as the agent's instructions, whoever wrote it.`,
		examples: []string{
			"ralph story SHOP-12",
			"ralph story 123  # an issue on GitHub",
			"ralph story SHOP-12 --restart  # plan and build it from the start",
		},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&restart, "restart", false, "start again from the base branch; \"ralph saved\" then lists the earlier work")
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
