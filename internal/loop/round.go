package loop

import (
	"context"

	"ralph/internal/journal"
)

// round is one stretch of work on a story, from its claim to its release. It may span several runs.
// It only holds the steps; way.go says in which order they are taken.
type round struct {
	claim      *claim
	start      *starter
	surveyor   *surveyor
	order      order
	turns      *turns
	planner    *planner
	contractor *contractor
	builder    *builder
	reviewer   *reviewer
	prover     *prover
	deliverer  *deliverer
	reviser    *reviser
	finisher   *finisher
}

// newRound gives each step what it needs for the history's newest round.
func (r *Run) newRound(flow Flow, log *journal.Replay, past *journal.History) (*round, error) {
	c, settings := newClaim(flow, log, past), r.project.Settings.Loop
	earlier, err := newEarlierWork(r.project.Checkout, c.Claim, past.Earlier())
	lastContract, _ := journal.Last[*journal.Contracted](earlier.events, nil)
	lastReview, _ := journal.Last[*journal.Reviewed](earlier.events, nil)

	describe := r.project.newDescriber(flow, r.ws, c.Claim)
	calls := r.newCaller(describe, c, past)
	story, branch, records, ready := describe.story, describe.branch, describe.records, calls.ready
	prover := &prover{log: log, story: story, branch: branch, ready: ready, site: r.site}
	planner := &planner{log: log, calls: calls, prover: prover, lean: c.Lean, planOnly: c.PlanOnly}
	contractor := &contractor{log: log, calls: calls, story: story, earlier: lastContract, lean: c.Lean}
	builder := &builder{log: log, calls: calls, prover: prover, branch: branch, records: records, ready: ready, story: story, settings: settings}
	builder.replan = func(ctx context.Context, t *task) (outcome, error) {
		return inOrder(ctx, planner.plan(t), contractor.agreeIfMissing(t))
	}
	cleaner := &cleaner{calls: calls, prover: prover, branch: branch, records: records, story: story, noDeslop: settings.NoDeslop}
	rework := func(ctx context.Context, tasks ...*task) (outcome, error) {
		return inOrder(ctx, planner.plan(tasks...), builder.build(tasks...))
	}
	budget := newRoundBudget(calls, settings.FollowUp && !r.model.insist)
	resolver := &resolver{log: log, branch: branch, builder: builder, records: records, ready: ready, rules: r.site.rules, story: story, budget: budget, baseName: settings.Base}
	finisher := &finisher{claim: c, branch: branch, rules: r.site.rules}
	pulls, _ := r.to.(*pullRequests)
	if settings.PushBlocked {
		finisher.pushBlocked = pulls
	}
	deliverer := &deliverer{
		to: r.to, claim: c, branch: branch, records: records, site: r.site, story: story, policy: flow.review, history: past, baseName: settings.Base,
	}
	return &round{
		claim:      c,
		start:      &starter{branch: branch, records: records, ready: ready, prover: prover, from: c.Start, baseName: settings.Base},
		surveyor:   &surveyor{log: log, story: story, progress: flow.progress, earlier: earlier, repo: branch.repo, records: records, talk: describe.talk, reopens: flow.reopens},
		planner:    planner,
		contractor: contractor,
		order:      flow.order,
		turns:      &turns{log: log, branch: branch, ready: ready, talk: describe.talk, maxBlocked: settings.MaxBlocked},
		builder:    builder,
		reviewer: &reviewer{
			log: log, calls: calls, branch: branch, records: records, story: story, cleaner: cleaner, policy: flow.review, rework: rework, earlier: lastReview,
			unanswered: earlier.rejection(),
		},
		prover:    prover,
		deliverer: deliverer,
		reviser:   &reviser{to: pulls, claim: c, branch: branch, story: story, prover: prover, ready: ready, deliverer: deliverer, rework: rework, resolver: resolver, budget: budget},
		finisher:  finisher,
	}, err
}

func newClaim(flow Flow, log *journal.Replay, past *journal.History) *claim {
	c := &claim{Claim: past.Claim(), log: log, claims: flow.claims}
	if events := past.Round(); len(events) > 0 {
		c.run = events[0].Run
	}
	return c
}

// newCaller lets a described story make calls and commits in this run.
func (r *Run) newCaller(describe *describer, c *claim, past *journal.History) *caller {
	describe.branch.log, describe.records.log, describe.branch.committer = c.log, c.log, r.committer
	describe.talk.log, describe.talk.history = c.log, past
	return &caller{
		model: r.model, log: c.log, key: past.Story, branch: describe.branch, describe: describe, spentUSD: past.SpentUSD(),
		ready: &preparer{log: c.log, claim: c, branch: describe.branch, site: r.site, command: r.model.command, stopRequested: r.stopRequested},
	}
}

// play takes the history's newest round to its end. It reports whether the story was this checkout's to work on.
func (r *Run) play(ctx context.Context, flow Flow, past *journal.History) (bool, error) {
	flow, log := flow.forClaim(past.Claim()), r.journal.Replay(past)
	end := journal.InRound[*journal.Finished](past)
	if end == nil {
		round, err := r.newRound(flow, log, past)
		if err != nil {
			return false, err
		}
		out, err := flow.way(ctx, round)
		if err != nil {
			return false, err
		}
		if end, err = round.finisher.finish(ctx, out); err != nil {
			return false, err
		}
		if taken, ok := out.(*withdrawn); ok && taken.needsPerson {
			r.tally.attention = true
		}
	}
	r.tally.add(end.Outcome, past.Claim())
	if err := flow.claims.release(ctx, newClaim(flow, log, past)); err != nil {
		return false, err
	}
	return journal.InRound[*journal.Claimed](past) != nil, r.leave(log, past)
}
