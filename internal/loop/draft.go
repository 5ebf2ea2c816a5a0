package loop

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// Draft has a PRD drafted for a task in words. The same words are never paid for twice.
func (r *Run) Draft(ctx context.Context, words string) (work.Draft, error) {
	if err := r.project.requireGate(); err != nil {
		return work.Draft{}, err
	}
	if err := r.adoptCleanCheckout(); err != nil {
		return work.Draft{}, err
	}
	past, err := r.history("draft-" + digest(words))
	if err != nil {
		return work.Draft{}, err
	}
	describe := r.project.newDescriber(NoBacklog(noRecords{}), r.ws, journal.Claim{})
	calls := r.newCaller(describe, &claim{log: r.journal.Replay(past), claims: noClaims{}}, past)
	calls.branch.adoptCheckout()
	if len(r.journal.Live()) == 0 { // else the checkout is still another story's, until Backlog sets that aside
		calls.ready.first = func(ctx context.Context) error { return r.moveToGreenBase(ctx, calls.branch, past.Story) }
	}
	var problem string
	// Unusable answers of earlier runs are read again, and do not count against this run's tries.
	for n, tries := 1, past.Answers()+answerTries; n <= tries; n++ {
		var draft work.Draft
		q := question{at: journal.Step{}.Try(n), phase: work.PhaseDraft, anyTree: true, fill: func(call *work.Call) error {
			call.Inputs.Task, call.Inputs.Findings = words, problem
			return nil
		}}
		out, err := ask(ctx, calls, q, &draft)
		if draft.Question = strings.TrimSpace(draft.Question); draft.Question != "" {
			if err := awaitAnswer(calls, draft.WayOut); err != nil {
				return work.Draft{}, err
			}
			problem = ""
			continue
		}
		if problem = cmp.Or(unusable(out), draftProblem(draft)); err != nil {
			return draft, err
		} else if problem == "" {
			// The later phases know nothing of the draft's calls, and must be able to see that an answer was dropped.
			said, _, err := describe.talk.text("")
			draft.Description = strings.TrimSpace(draft.Description + "\n\n" + said)
			return draft, err
		}
	}
	return work.Draft{}, work.Faultf(work.Broken, "no usable PRD was drafted (%s); describe the work more precisely in --task, or write a prd.json", problem)
}

// awaitAnswer returns a fault, unless a person has answered the draft's question.
func awaitAnswer(calls *caller, way work.WayOut) error {
	if decisions, err := calls.describe.talk.decisions(); err != nil || len(decisions) > calls.told {
		return err
	}
	if _, err := calls.waitFor(calls.key, way); err != nil {
		return err
	}
	return work.Faultf(work.Unanswered, "the draft waits for an answer; give it with `%s`, and run the same command again. The question: %s",
		howToAnswer(calls.key), oneLine(way.Question, maxQuestion))
}

// moveToGreenBase keeps the promise that a red base, or a forge out of reach, costs nothing.
func (r *Run) moveToGreenBase(ctx context.Context, b *branch, key string) error {
	if err := r.to.check(ctx); err != nil {
		return err
	}
	picker := picker{to: r.to, repo: b.repo, settings: r.project.Settings.Loop}
	facts, err := picker.inspect(ctx, work.Story{Key: key}, nil)
	if err != nil {
		return err
	}
	err = r.proveBase(ctx, facts.base)
	b.adoptCheckout()
	return err
}

func draftProblem(draft work.Draft) string {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	if len(draft.Stories) == 0 {
		return "the draft has no stories"
	}
	for _, story := range draft.Stories {
		if blank(story.Title) || len(story.Criteria) == 0 || slices.ContainsFunc(story.Criteria, blank) {
			return "each story needs a title and at least one criterion, and none may be empty"
		}
	}
	return ""
}
