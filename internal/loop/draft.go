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
func (r *Runner) Draft(ctx context.Context, words string) (work.Draft, error) {
	if err := r.requireGate(); err != nil {
		return work.Draft{}, err
	}
	key := "draft-" + digest(words)
	past, err := r.historyOf(key)
	if err != nil {
		return work.Draft{}, err
	}
	state := r.Journal.State()
	if err := r.ws.Adopt(len(state.Live()) > 0); err != nil {
		return work.Draft{}, err
	}
	if err := r.ws.RefuseDirty(); err != nil {
		return work.Draft{}, err
	}
	s, head := r.newRound(key, past), r.ws.Head()
	s.head, s.headTree, s.tree = head.Commit, head.Tree, r.ws.Tree()
	var problem string
	// Unusable answers of earlier runs are read again, and do not count against this run's tries.
	for n, tries := 1, 0; tries < answerTries; n++ {
		at := spot{}.try(n)
		if !past.has(journal.CallEnded, at.step(string(work.PhaseDraft))) {
			if tries++; tries == 1 {
				if err := s.proveBeforeDraft(ctx); err != nil {
					return work.Draft{}, err
				}
			}
		}
		draft, failed, err := ask[work.Draft](ctx, s, at, work.PhaseDraft, func(call *work.Call) error {
			call.Inputs.Task, call.Inputs.Findings = words, problem
			return nil
		})
		if problem = cmp.Or(failed, draftProblem(draft)); err != nil || problem == "" {
			return draft, err
		}
	}
	return work.Draft{}, work.Faultf(work.Broken, "no usable PRD was drafted (%s); word the task more closely, or write a prd.json", problem)
}

// proveBeforeDraft keeps the promise that a red base, or a forge out of reach, costs nothing.
func (s *round) proveBeforeDraft(ctx context.Context) error {
	if state := s.Journal.State(); len(state.Live()) > 0 {
		return nil // the checkout is still another story's, until Run sets that aside
	}
	if err := s.checkForge(ctx); err != nil {
		return err
	}
	branch, err := s.inspectBranch(ctx, work.Story{Key: s.key}, s.history)
	if err != nil {
		return err
	}
	if err := s.proveBase(ctx, branch.base); err != nil {
		return err
	}
	s.head, s.headTree, s.tree = branch.base, s.ws.Tree(), s.ws.Tree()
	return nil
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
