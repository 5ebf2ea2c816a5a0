package e2e

import (
	"fmt"
	"slices"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestTwoRunnersStartedTogetherShareTheStories(t *testing.T) {
	t.Parallel()
	first := New(t, Options{})
	var want []string
	for n := 10; n < 12; n++ {
		first.Story(fmt.Sprint("SHOP-", n), fmt.Sprint("SHOP-1", n))
		want = append(want, fmt.Sprint("feature/SHOP-", n))
	}
	// Neither finishes a story before both are at work, however the two are scheduled.
	held, pause := first.Pause(Honest())
	first.Script(held)
	second := first.Clone()

	runs := []*Process{first.Start("run", "--max", "4"), second.Start("run", "--max", "4")}
	first.Await("both runners", func() bool {
		return len(Recorded[*journal.Claimed](first)) > 0 && len(Recorded[*journal.Claimed](second)) > 0
	})
	pause.Release()
	for _, run := range runs {
		run.Wait().Want(0)
	}

	var branches []string
	for _, pull := range first.GitHub.Pulls() {
		branches = append(branches, pull.Branch)
	}
	slices.Sort(branches)
	Equal(t, "the pull requests", branches, want)
	Equal(t, "the plans paid for", len(first.Calls(work.PhasePlan)), len(want))
	for n := 10; n < 12; n++ {
		Equal(t, "a sub-task's status", first.Jira.Issue(fmt.Sprint("SHOP-1", n)).Status, jirasim.Done)
	}
	first.WantAtRest()
	second.WantAtRest()
}
