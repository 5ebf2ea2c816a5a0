package cli

import (
	"context"
	"flag"

	"ralph/internal/loop"
)

type storyOptions struct{ restart, detach bool }

func storyCommand() command {
	var o storyOptions
	return command{
		name: "story", args: "KEY",
		summary: "Take one story through the loop",
		help:    "KEY names the story or one of its sub-tasks. Work that is on the story's branch already is kept and continued.",
		examples: []string{
			"ralph story SHOP-12",
			"ralph story SHOP-12 --restart  # plan and build it afresh",
		},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&o.restart, "restart", false, "start over from the base; the earlier work is saved under refs/ralph/")
			set.BoolVar(&o.detach, "detach", false, detachHelp)
		},
		settings: []string{"runtime", "workspace", "story-budget-usd", "model", "no-pr", "no-deslop", "allow"},
		run:      func(ctx context.Context, a *app, args []string) error { return runStory(ctx, a, args[0], o) },
	}
}

func runStory(ctx context.Context, a *app, key string, o storyOptions) error {
	if o.detach {
		return a.detach(ctx)
	}
	return a.drive(ctx, parts{}, func(ctx context.Context, run *loop.Run, flow loop.Flow) error {
		return run.Story(ctx, flow, key, o.restart)
	}, nil)
}
