package loop

import (
	"errors"
	"fmt"
	"math"

	"ralph/internal/journal"
)

// roundBudget ends a round of follow-up that has spent a story's budget. That budget stays spent, so a pause would
// hold up every later run, and a checkout with no journal would pay for the round again and again.
type roundBudget struct {
	calls *caller
	// givesUp is unset where a person is there to raise the budget.
	givesUp bool
}

const overBudgetStep = "over-budget"

func newRoundBudget(calls *caller, givesUp bool) roundBudget {
	if calls.log.Began(overBudgetStep) { // a higher budget comes too late for a round that may have pushed
		calls.spentUSD, givesUp = math.Inf(1), true
	}
	return roundBudget{calls, givesUp}
}

// blocks turns the end of the budget into an outcome, which the pull request is told of.
func (b roundBudget) blocks(out outcome, err error) (outcome, error) {
	if !b.givesUp || !errors.Is(err, errStoryBudget) {
		return out, err
	}
	reason := fmt.Sprintf("this round has used up its budget of $%.2f (story-budget-usd). A new comment starts another round", b.calls.budget.StoryUSD)
	return &blocked{reason: reason}, journal.Once(b.calls.log, journal.Step{Name: overBudgetStep}, "", &journal.Effected{})
}
