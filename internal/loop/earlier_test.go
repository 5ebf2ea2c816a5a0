package loop_test

import (
	"testing"

	"ralph/internal/work"
)

var twoSlices = planned("", work.Slice{Type: work.Feat}, work.Slice{Type: work.Feat})

// blockAtSecondSlice leaves SHOP-2 blocked with one of two slices committed.
func (r *rig) blockAtSecondSlice() {
	r.t.Helper()
	r.settings.Loop.Attempts = 1
	r.script(twoSlices, rule{phase: work.PhaseImplement, slice: 2, build: "wrong"})
	r.run().want(3, "SHOP-1 blocked: slice 2")
	r.script()
	r.forgetPaid()
}

func TestAnUnblockedTaskGoesOnWithPeoplesCommentsAndTheNewBase(t *testing.T) {
	r := oneStory(t)
	r.blockAtSecondSlice()
	r.story("SHOP-1", false).want(0, "SHOP-2 is blocked")
	r.tracker.issue("SHOP-2").say("Use the price in cents.")
	r.reopen("SHOP-2")
	r.push(files{"src/other.txt": "other\n"})

	r.run().want(0)

	r.wantPaid("implement check " + lastCalls)
	next := r.last(work.PhaseImplement)
	equal(t, "its slice and attempt", next.SliceNum+" "+next.Iteration, "2 1")
	contains(t, "its task and contract", next.Task+next.Contract, "Use the price in cents.", "A test shows it.")
	equal(t, "the commits", r.pushed(storyBranch), []string{"feat(SHOP-2): part 1", "Merge develop into " + storyBranch, "feat(SHOP-2): part 2"})
}

func TestAHandFixIsCheckedAndNoImplementationIsPaidFor(t *testing.T) {
	r := oneStory(t)
	r.blockAtSecondSlice()
	r.commitByHand(storyBranch, files{"src/shop.txt": "broken\n"})
	r.reopen("SHOP-2")
	r.run().want(3, "the gate is red on the commits")
	r.commitByHand(storyBranch, files{"src/shop.txt": "shop\n", "src/SHOP-2-2.txt": "by hand\n"})
	r.reopen("SHOP-2")

	r.run().want(0, "SHOP-2 done")

	r.wantPaid("check " + lastCalls)
	contains(t, "what check is shown", r.last(work.PhaseCheck).Diff, "+by hand")
	contains(t, "the pull request", r.pull().text(), "ByHand:true")
}

func TestABlockedStoryIsPushedOnRequestAndRestartsUnderANewName(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.PushBlocked = true
	r.blockAtSecondSlice()
	contains(t, "the pushed attempt", r.originGit("log", "--patch", "--glob=refs/ralph/attempts"), "wrong in attempt 1")
	r.reopen("SHOP-2")

	r.story("SHOP-2", true).want(0)

	r.wantPaid(firstCalls + " " + lastCalls)
	equal(t, "the old branch", r.pushed(storyBranch), []string{"feat(SHOP-2): part 1"})
	equal(t, "the new branch", r.pushed(storyBranch+"-r2"), []string{sliceCommit})
}

func TestAnAttemptThatHoldsACredentialIsNeverPushed(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Attempts, r.settings.Loop.PushBlocked = 1, true
	r.script(honest(0, "echo "+secret+" >key.txt"))

	r.run().want(3)

	r.wantRefusals("the value of a credential")
	lacks(t, "the origin", r.originGit("log", "--all", "--patch"), secret)
}

func TestWithTheJournalLostTheCommitsSayWhatIsFinished(t *testing.T) {
	r := newRig(t)
	r.tracker.add("SHOP-1", "SHOP-2", "SHOP-3")
	r.script(rule{phase: work.PhaseImplement, task: "SHOP-3", stop: true})
	r.run().want(4)
	r.loseJournal()
	r.script()
	r.forgetPaid()

	r.run().want(0)

	r.wantPaid(firstCalls + " " + lastCalls)
	equal(t, "the commits", r.pushed(storyBranch), []string{sliceCommit, "feat(SHOP-3): build SHOP-3"})
	equal(t, "the slices in the pull request", len(r.pull().says.Built), 2)
	r.wantStatus("SHOP-2", work.StatusDone)
}
