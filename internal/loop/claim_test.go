package loop_test

import (
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func TestABlockedStoryIsHandedBackAndMakesWayForTheNext(t *testing.T) {
	r := newRig(t)
	r.tracker.add("SHOP-3", "SHOP-4", "SHOP-9")
	r.tracker.add("SHOP-1", "SHOP-2")
	r.script(red("SHOP-4", 0))

	r.run().want(3, "SHOP-3 blocked", "SHOP-1 delivered")

	r.wantStatus("SHOP-4", work.StatusBlocked)
	r.wantStatus("SHOP-9", work.StatusOpen)
	r.wantStatus("SHOP-3", work.StatusOpen)
	contains(t, "the comment", r.comments("SHOP-4"), "feature/SHOP-3", "Attempt 3", "FAIL tests/SHOP-4-1_test.sh", "Then reopen it, and")
	equal(t, "the attempts", len(r.calls(work.PhaseImplement)), 3+1)
	contains(t, "what was saved", r.saved(), "wrong in attempt 3")
	r.wantHonestDelivery()
	contains(t, "the queue", r.queue(), "skip SHOP-3: SHOP-4 is blocked")
	r.reopen("SHOP-4")
	equal(t, "the queue once it is reopened", r.queue(), "take SHOP-3\n")
}

func TestTooManyBlockedStoriesInARowStopTheRun(t *testing.T) {
	r := oneStory(t)
	r.tracker.add("SHOP-3", "SHOP-4")
	r.tracker.add("SHOP-5", "SHOP-6")
	r.tracker.add("SHOP-7", "SHOP-8")
	r.script(planned("", work.Slice{Type: work.Chore, Files: []string{"ralph.toml"}}))

	r.run().want(1, "3 stories in a row were blocked")

	r.wantStatus("SHOP-6", work.StatusBlocked)
	equal(t, "the comments on the next story", r.comments("SHOP-7"), "")
}

func TestAStoryThatAPersonTakesAwayIsLeftToThemAndTheWorkIsKept(t *testing.T) {
	// Deslop is the last moment before the delivery.
	for phase, paid := range map[work.Phase]string{work.PhaseImplement: firstCalls, work.PhaseDeslop: firstCalls + " " + lastCalls} {
		t.Run(string(phase), func(t *testing.T) {
			r := oneStory(t)
			meanwhile := rule{phase: phase, then: func() { r.tracker.issue("SHOP-2").withdrawn = "closed" }}
			if phase == work.PhaseImplement {
				meanwhile.build = "built"
			}
			r.script(meanwhile)

			r.run().want(0, "SHOP-1 withdrawn: SHOP-2 was closed; the work is kept on "+storyBranch)

			r.wantPaid(paid)
			equal(t, "the comments", r.comments("SHOP-2"), "")
			equal(t, "the origin's branches", r.originGit("branch", "--format=%(refname:short)"), "develop")
			equal(t, "the work", r.git("show", storyBranch+":"+sliceFile), "built")
			r.wantAtRest()
		})
	}
}

func TestAStoryThatAnotherCheckoutClaimsFirstIsLeftAlone(t *testing.T) {
	r := oneStory(t)
	r.onEvent = func(e journal.Event) {
		if journal.Is[*journal.Claiming](e) {
			r.tracker.issue("SHOP-1").holder = "another"
		}
	}

	r.run().want(0, "another checkout took it first")

	r.wantPaid("")
	equal(t, "who holds the story", r.tracker.issue("SHOP-1").holder, "another")
	r.run().want(0, "the checkout another is working on it")
}

func TestSeveralClaimsStopTheRunAndAnotherCheckoutLeavesThemAlone(t *testing.T) {
	r := oneStory(t)
	r.tracker.add("SHOP-3", "SHOP-4")
	r.script(stopAt(work.PhasePlan))
	r.story("SHOP-1", false).want(4)
	r.story("SHOP-4", false).want(1, "SHOP-1 is unfinished in this checkout")
	r.revise("SHOP-1").want(1, "SHOP-1 is unfinished in this checkout")
	r.loseJournal()
	r.story("SHOP-3", false).want(4)
	r.loseJournal()
	r.script()

	r.run().want(1, "several stories (SHOP-1, SHOP-3)")
	r.clone().run().want(0, "is working on it")

	r.wantPaid("plan plan")
	r.story("SHOP-1", false).want(0, "SHOP-2 done")
	r.wantStatus("SHOP-4", inProgress)
}
