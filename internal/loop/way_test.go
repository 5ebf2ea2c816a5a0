package loop_test

import (
	"testing"

	"ralph/internal/work"
)

// firstCalls take a story of one task to its first check, and lastCalls from there to its end.
const (
	firstCalls = "plan contract contract-eval implement check"
	// firstCallsInTurn are those of a file, whose tasks have their criteria before they have a plan.
	firstCallsInTurn = "contract contract-eval plan implement check"
	lastCalls        = "review deslop"
)

func TestAStoryGoesFromItsClaimToItsPullRequest(t *testing.T) {
	r := oneStory(t)
	r.settings.Jira.StatusReview = "In Review"

	r.run().want(0, "SHOP-2 done", "SHOP-1 delivered")

	r.wantPaid(firstCalls + " " + lastCalls)
	r.wantHonestDelivery()
	r.wantStatus("SHOP-2", work.StatusDone)
	r.wantStatus("SHOP-1", work.StatusInReview)
	equal(t, "who holds the story", r.tracker.issue("SHOP-1").holder, "")
	contains(t, "the pull request", r.pull().text(), "SHOP-1 can be seen", "Looked at the cart.")
	for _, key := range []string{"SHOP-1", "SHOP-2"} {
		contains(t, "the comment", r.comments(key), r.pull().URL)
	}
	before := r.snapshot()
	r.run().want(0)
	r.story("SHOP-1", false).want(0, "none of its tasks is ready")
	equal(t, "all after further runs", r.snapshot(), before)
}
