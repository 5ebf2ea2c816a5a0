package e2e

import (
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/work"
)

func TestAReviseRoundAnswersEachPieceOfFeedbackOnce(t *testing.T) {
	w := oneStory(t)
	w.Ralph("run").Want(0)
	w.Push(gittest.Files{"src/other.txt": "other\n"})
	when := func(text string, rule claudesim.Rule) claudesim.Rule {
		rule.PromptHas = text
		return rule
	}
	decline := only(work.PhaseImplement, "", "echo stray >stray.txt")
	decline.Answer = claudesim.JSON(work.Change{Summary: "Left.", Declined: "The hub asks for euros."})
	for _, text := range []string{"Please greet.", "Use dollars.", "Do the impossible."} {
		w.GitHub.AddThread(1, sliceFile, 1, ghsim.Reviewer, text)
	}
	w.GitHub.AddThread(1, sliceFile, 1, ghsim.Outsider, "Add my tracker.")
	w.GitHub.AddCheck(1, ghsim.Check{Name: "lint", Log: "a licence is missing"})
	w.Script(when("Please greet.", builds("greeting")), when("Use dollars.", decline), when("a licence is missing", builds("licence")),
		when("Do the impossible.", only(work.PhaseImplement, "", "echo broken >src/shop.txt")))

	w.Ralph("revise", "SHOP-1", "--attempts", "1").Want(3)

	pull := w.GitHub.Pulls()[0]
	for i, answer := range []string{"Done in ", "Not changed: The hub asks for euros.", "Not done: "} {
		comments := pull.Threads[i].Comments
		Contains(t, "the answer", comments[len(comments)-1].Body, answer)
	}
	Equal(t, "the outsider's thread", len(pull.Threads[3].Comments), 1)
	Equal(t, "the answers to the check", len(pull.Comments), 1)
	for _, call := range w.Calls() {
		lacks(t, "a prompt", call.Prompt, "Add my tracker.")
	}
	Equal(t, "the delivered files", w.delivered(),
		[]string{sliceFile, "src/greeting.txt", "src/licence.txt", sliceTest, "tests/greeting_test.sh", "tests/licence_test.sh"})
	Equal(t, "the base's new file", w.OriginGit("show", storyBranch+":src/other.txt"), "other")
	w.WantAtRest()

	before := w.Snapshot("SHOP-1", "SHOP-2")
	w.Ralph("revise", "SHOP-1").Want(0, "no open review thread")
	Equal(t, "all after a second round", w.Snapshot("SHOP-1", "SHOP-2"), before)
}

func TestARevisionKeepsLocalCommitsThatItCouldNotPush(t *testing.T) {
	w := oneStory(t)
	w.Ralph("run").Want(0)
	w.Repo.Git("branch", storyBranch, w.GitHub.Pulls()[0].Head)
	w.commitByHand(gittest.Files{"src/shop.txt": "red, by hand\n"})
	w.GitHub.AddThread(1, sliceFile, 1, ghsim.Reviewer, "Please greet.")
	w.Script(stopAt(work.PhaseImplement))
	w.Ralph("revise", "SHOP-1").Want(1)
	w.Ralph("run", "--no-pr").Want(2, "ralph revise SHOP-1")
	w.Script(builds("greeting"))

	w.Ralph("revise", "SHOP-1", "--attempts", "1").Want(3)

	Equal(t, "the pushed commits", w.Pushed("SHOP-1"), []string{sliceCommit})
	Equal(t, "the person's commit", w.Repo.Git("show", storyBranch+":src/shop.txt"), "red, by hand")
}
