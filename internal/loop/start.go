package loop

import (
	"context"
	"fmt"
)

// starter brings the checkout to where the round's work begins.
type starter struct {
	branch  *branch
	records *storyRecords
	ready   *preparer
	prover  *prover
	// from is the commit to go on from, and baseName the branch that the story will be merged into.
	from, baseName string
}

// enterBranch checks the story's branch out and merges the base into it.
func (s *starter) enterBranch(context.Context) (outcome, error) {
	resumed, err := s.branch.enter(s.from)
	if err != nil {
		return done, err
	}
	s.ready.newBranch(resumed)
	return done, s.branch.merge(fmt.Sprintf("Merge %s into %s", s.baseName, s.branch.name))
}

// openStory opens the records, and sees that the work starts on green: no test could be shown to fail on a red branch.
func (s *starter) openStory(ctx context.Context) (outcome, error) {
	if err := s.records.open(ctx); err != nil {
		return done, err
	}
	if s.from != s.branch.base {
		green, err := s.prover.inherited(ctx)
		if err != nil {
			return done, err
		}
		if !green.Holds {
			return s.records.story.blockedBy(green, "the gate is red on the commits that the branch had already, with "+s.baseName+" merged in"), nil
		}
	}
	s.ready.recheckHead()
	return done, nil
}
