package loop

import "context"

// buildStory is the way of a story from its claim to its pull request.
func buildStory(ctx context.Context, r *round) (outcome, error) {
	return inOrder(ctx,
		r.claim.take,
		r.start.enterBranch,
		r.start.openStory,
		r.buildOpenTasks,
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

// buildOpenTasks works in batches, since building a task can add others.
func (r *round) buildOpenTasks(ctx context.Context) (outcome, error) {
	for batch := 1; ; batch++ {
		tasks, err := r.surveyor.openTasks(ctx, batch)
		if err != nil || len(tasks) == 0 {
			return done, err
		}
		out, err := inOrder(ctx,
			r.planner.plan(tasks...),
			r.contractor.agree(tasks, batch),
			r.builder.build(tasks...),
		)
		if stops(out, err) {
			return out, err
		}
	}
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
