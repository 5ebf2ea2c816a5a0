package loop

import (
	"context"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// checkHandFix asks check first when a person's commits end the branch, as they may have done the slice's
// work. If they have, it commits the record of that. Otherwise it returns what is missing.
func (s *round) checkHandFix(ctx context.Context, at spot, t *task) ([]string, error) {
	_, building := last(s.history.round(), journal.Committed, func(e journal.Event) bool { return e.Built != nil })
	if building || len(s.claim.Feedback) > 0 || len(t.findings) > 0 {
		return nil, nil
	}
	base, err := s.handFixBase()
	if err != nil || base == "" {
		return nil, err
	}
	green, err := s.headIsGreen(ctx, "inherited")
	if err != nil {
		return nil, err
	}
	a := &attempt{spot: at, task: t, slice: t.plan.Slices[t.done], base: base, byHand: true, proofs: []work.Proof{green}}
	a.name = at.step("by-hand")
	failed, err := s.check(ctx, a)
	if err != nil {
		return nil, err
	}
	if failed != nil {
		return failed.findings, nil
	}
	return nil, s.commitSlice(ctx, at, a)
}

// handFixBase returns ralph's last commit if a person has changed the product since, or "".
// Advice that they wrote into the records, such as a PRD's notes, is no fix.
func (s *round) handFixBase() (string, error) {
	base, fixed := s.claim.Base, false
	for _, commit := range s.inherited {
		if commit.Trailers[taskTrailer] != "" {
			base, fixed = commit.ID, false
		} else if byPerson(commit) && !fixed {
			changes, err := s.Checkout.Changes(commit.ID+"^", commit.ID)
			if err != nil {
				return "", err
			}
			fixed = slices.ContainsFunc(changes, func(c git.Change) bool {
				return !slices.Contains(s.ownFiles(), work.OwnFile{Path: c.Path})
			})
		}
	}
	if !fixed {
		return "", nil
	}
	return base, nil
}
