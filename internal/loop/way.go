package loop

import (
	"context"
	"slices"
)

// buildStory is the way of a story from its claim to its pull request.
func buildStory(ctx context.Context, r *round) (outcome, error) {
	return inOrder(ctx,
		r.claim.take,
		r.start.enterBranch,
		r.start.openStory,
		r.buildOpenTasks,
		r.planner.stopIfPlanOnly,
		r.reviewer.review,
		r.deliverer.unlessPublished(r.prover.final),
		r.deliverer.deliver,
	)
}

// reviseStory is the way of a pull request's feedback to its answers.
func reviseStory(ctx context.Context, r *round) (outcome, error) {
	return inOrder(ctx,
		r.claim.take,
		r.start.enterBranch,
		r.reviser.revise,
	)
}

// buildOpenTasks works in batches, since building a task can add others, and a person's decision can reopen one.
func (r *round) buildOpenTasks(ctx context.Context) (outcome, error) {
	for batch := 1; ; batch++ {
		tasks, err := r.surveyor.openTasks(ctx, batch)
		if err == nil && len(tasks) == 0 {
			if out, err := r.turns.end(ctx); stops(out, err) {
				return out, err
			}
			tasks, err = r.surveyor.reopenTold(ctx, batch)
		}
		if err != nil || len(tasks) == 0 {
			return done, err
		}
		if out, err := r.order(ctx, r, tasks, batch); stops(out, err) {
			return out, err
		}
	}
}

// order is how a flow takes a batch of tasks from their plans to their commits.
type order func(ctx context.Context, r *round, tasks []*task, batch int) (outcome, error)

// allTogether plans every task first, since the plans give the criteria. A task that needs a person stops all.
func allTogether(ctx context.Context, r *round, tasks []*task, batch int) (outcome, error) {
	if _, err := r.turns.notWaiting(tasks); err != nil {
		return done, err
	}
	return inOrder(ctx,
		r.turns.end,
		r.planner.plan(tasks...),
		r.planner.stopIfPlanOnly,
		r.contractor.agree(tasks, batch),
		r.builder.build(tasks...),
	)
}

// eachInTurn plans a task when its turn comes, on the code that is there by then. One that needs a person stops only those that depend on it.
func eachInTurn(ctx context.Context, r *round, tasks []*task, batch int) (outcome, error) {
	tasks, err := r.turns.notWaiting(tasks)
	if err != nil || len(tasks) == 0 {
		return done, err
	}
	if r.claim.PlanOnly {
		return inOrder(ctx, r.turns.each(tasks, r.planner.plan), r.turns.end, r.planner.stopIfPlanOnly)
	}
	// A contract needs criteria. A task that gets them from its plan has a contract of its own, in its turn.
	late := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return len(t.active()) > 0 })
	steps := []step{r.turns.each(tasks, r.planner.plan, r.contractor.agreeAlone(late), r.builder.build)}
	if early := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return len(t.active()) == 0 }); len(early) > 0 {
		steps = slices.Insert(steps, 0, r.contractor.agree(early, batch))
	}
	return inOrder(ctx, steps...)
}

// step is a part of the way. An error means that the surroundings failed.
type step func(context.Context) (outcome, error)

// inOrder takes the steps until one is not simply done.
func inOrder(ctx context.Context, steps ...step) (outcome, error) {
	for _, next := range steps {
		if out, err := next(ctx); stops(out, err) {
			return out, err
		}
	}
	return done, nil
}
