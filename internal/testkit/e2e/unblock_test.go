package e2e

import (
	"fmt"
	"os"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

// blockAtSecondSlice leaves SHOP-2 blocked with one of two slices committed.
func (w *World) blockAtSecondSlice(flags ...string) {
	w.t.Helper()
	plan, red := planned("", work.Slice{Type: work.Feat}, work.Slice{Type: work.Feat}), Red("SHOP-2", 0)
	red.Slice = 2
	w.Script(plan, red)
	w.Ralph(append([]string{"run", "--attempts", "1"}, flags...)...).Want(3, "SUBTASK_BLOCKED:SHOP-2:slice2")
	w.Script(plan)
}

// commitByHand has a person commit files on the story's branch, and return to the base.
func (w *World) commitByHand(files gittest.Files) {
	w.t.Helper()
	w.Repo.Git("switch", "--quiet", storyBranch)
	w.Repo.Commit("A person's commit", files)
	w.Repo.Git("switch", "--quiet", "develop")
}

func TestAnUnblockedSubTaskGoesOnWithPeoplesCommentsAndTheNewBase(t *testing.T) {
	w := oneStory(t)
	w.blockAtSecondSlice()
	before := len(w.Calls())
	w.Ralph("story", "SHOP-1").Want(0, "SHOP-2 is blocked")
	w.Jira.Say("SHOP-2", jirasim.Colleague, "Use the price in cents.")
	w.reopenTask()
	w.Push(gittest.Files{"src/other.txt": "other\n"})

	w.Ralph("run").Want(0)

	next := w.Calls()[before]
	Equal(t, "the next call", fmt.Sprint(next.Phase, " ", next.Slice, next.Iteration), "implement 2 1")
	Contains(t, "its task", next.Input("TASK"), "Use the price in cents.")
	Equal(t, "the commits", w.Pushed("SHOP-1"), []string{"feat(SHOP-2): part 1", "Merge develop into " + storyBranch, "feat(SHOP-2): part 2"})
}

func TestAHandFixIsCheckedAndNoImplementationIsPaidFor(t *testing.T) {
	w := oneStory(t)
	w.blockAtSecondSlice()
	w.commitByHand(gittest.Files{"src/shop.txt": "broken\n"})
	w.reopenTask()
	w.Ralph("run").Want(3, "the gate is red on the commits")
	w.commitByHand(gittest.Files{"src/shop.txt": "shop\n", "src/SHOP-2-2.txt": "by hand\n"})
	w.reopenTask()

	w.Ralph("run").Want(0, "SUBTASK_DONE:SHOP-2")

	w.wantCalls(work.PhaseImplement, 2)
	Contains(t, "what check is shown", w.lastCall(work.PhaseCheck).Input("DIFF"), "+by hand")
}

func TestAdviceInAPRDsNotesIsNotTakenForAFix(t *testing.T) {
	t.Parallel()
	const prd = `{"branchName": "feature/SHOP-1", "userStories": [{"id": "US-1", "title": "Cart", "acceptanceCriteria": ["It shows"], "notes": %q}]}`
	w := New(t, Options{Files: gittest.Files{"prd.json": fmt.Sprintf(prd, "")}})
	w.Script(Red("US-1", 0))
	w.Ralph("run", "--prd", "prd.json", "--attempts", "1").Want(3)
	w.commitByHand(gittest.Files{"prd.json": fmt.Sprintf(prd, "Mind the tax.")})
	w.Script()

	w.Ralph("run", "--prd", "prd.json").Want(0)

	w.wantCalls(work.PhaseImplement, 2)
	Contains(t, "the prompt", w.lastCall(work.PhaseImplement).Prompt, "Mind the tax.")
}

func TestABlockedStoryIsPushedOnRequestAndRestartsUnderANewName(t *testing.T) {
	w := oneStory(t)
	w.blockAtSecondSlice("--push-blocked")
	Equal(t, "the pushed commits", w.Pushed("SHOP-1"), []string{"feat(SHOP-2): part 1"})
	Contains(t, "the pushed attempt", w.OriginGit("log", "--patch", "--glob=refs/ralph/attempts"), "wrong in attempt 1")
	w.reopenTask()
	w.Script()

	w.Ralph("story", "SHOP-1", "--restart").Want(0)

	Equal(t, "the old branch", w.Pushed("SHOP-1"), []string{"feat(SHOP-2): part 1"})
	Equal(t, "the new branch", w.Pushed("SHOP-1-r2"), []string{sliceCommit})
}

func TestAnAttemptThatHoldsACredentialIsNeverPushed(t *testing.T) {
	w := oneStory(t)
	w.Script(inAttempt(0, `echo "$ANTHROPIC_API_KEY" >key.txt`))

	w.Ralph("run", "--attempts", "1", "--push-blocked").Want(3)

	w.wantRefusals("the value of a credential")
	lacks(t, "the origin", w.OriginGit("log", "--all", "--patch"), ModelKey)
}

func TestWithTheJournalLostTheCommitsSayWhatIsFinished(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2", "SHOP-3")
	w.Script(claudesim.Rule{Phase: work.PhaseImplement, Task: "SHOP-3", Fault: claudesim.NoCredit})
	w.Ralph("run").Want(1)
	w.must(os.RemoveAll(string(w.Home())))
	w.Script()
	before := len(w.Calls())

	w.Ralph("run").Want(0)

	next := w.Calls()[before]
	Equal(t, "the next call", string(next.Phase)+" "+next.Task, "plan SHOP-3")
	Equal(t, "the commits", w.Pushed("SHOP-1"), []string{sliceCommit, "feat(SHOP-3): build SHOP-3"})
	w.wantStatus("SHOP-2", jirasim.Done)
}

func TestSeveralClaimsStopTheRunAndAnotherCheckoutLeavesThemAlone(t *testing.T) {
	w := oneStory(t)
	w.Story("SHOP-3", "SHOP-4")
	w.Script(stopAt(work.PhasePlan))
	for _, key := range []string{"SHOP-1", "SHOP-3"} {
		w.Ralph("story", key).Want(1, "ANTHROPIC_API_KEY")
		w.must(os.RemoveAll(string(w.Home())))
	}
	w.Script()

	w.Ralph("run").Want(1, "several stories (SHOP-1, SHOP-3)")
	w.Clone().Ralph("run").Want(0, "is at work on it")

	Equal(t, "the calls", len(w.Calls()), 2)
	w.Ralph("story", "SHOP-1").Want(0, "SUBTASK_DONE:SHOP-2")
}
