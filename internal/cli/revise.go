package cli

import (
	"context"
	"flag"

	"ralph/internal/loop"
	"ralph/internal/work"
)

func reviseCommand() command {
	var detach bool
	return command{
		name: "revise", args: "KEY",
		summary: "Act on the review comments, failed checks and conflicts of a story's pull request",
		help: `ralph merges the base branch, then has the agent deal with any conflict, each failed check and each unanswered review or comment
from a person with write access. Every change must pass the usual proofs. ralph then pushes, brings the pull request's
text up to date, and answers each comment with what was done, or why nothing was.`,
		examples: []string{"ralph revise SHOP-12"},
		flags:    func(set *flag.FlagSet) { set.BoolVar(&detach, "detach", false, detachHelp) },
		settings: []string{"runtime", "workspace", "story-budget-usd", "agent", "model"},
		run: func(ctx context.Context, a *app, args []string) error {
			if detach {
				return a.detach(ctx)
			}
			if err := a.name(args[0], false); err != nil {
				return err
			}
			if work.BacklogOf(args[0], "") == work.PRDBacklog(args[0]) {
				a.loaded.namedPRD = args[0]
			}
			return a.drive(ctx, parts{}, func(ctx context.Context, run *loop.Run, flow loop.Flow) error {
				return run.Revise(ctx, flow, args[0])
			}, nil)
		},
	}
}
