package loop_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/work"
)

// when has a rule apply to the task whose text holds a part.
func when(text string, r rule) rule {
	r.text = text
	return r
}

func TestARevisionAnswersEachPieceOfFeedbackOnce(t *testing.T) {
	r := oneStory(t)
	r.revise("SHOP-1").want(1, "has no open pull request")
	r.run().want(0)
	r.push(files{"src/other.txt": "other\n"})
	pull, writes := r.pull(), r.tracker.writes
	for _, text := range []string{"Please greet.", "Use dollars.", "Do the impossible."} {
		pull.thread(text)
	}
	pull.feedback = append(pull.feedback, work.Feedback{ID: "lint", Title: "lint", Text: "a licence is missing"})
	r.script(when("Please greet.", builds("greeting")), when("Make the CI check lint pass\n\na licence is missing", builds("licence")),
		rule{phase: work.PhaseImplement, text: "Use dollars.", write: files{"stray.txt": "stray"}, answer: work.Change{Summary: "Left.", Declined: "The hub asks for euros."}},
		rule{phase: work.PhaseImplement, text: "Do the impossible.", write: files{"src/shop.txt": "broken\n"}})
	r.settings.Loop.Attempts = 1

	r.revise("SHOP-1").want(3, "could not do all that the feedback asks for")

	for id, answer := range map[string]string{
		"Please greet.": "Done in ", "Use dollars.": "Not changed: The hub asks for euros.", "Do the impossible.": "Not done: ", "lint": "Done in ",
	} {
		equal(t, "the answers to "+id, len(pull.answers[id]), 1)
		contains(t, "the answer", strings.Join(pull.answers[id], "\n"), answer)
	}
	contains(t, "the answer", pull.answers["lint"][0], "Only the model judged this.")
	equal(t, "the delivered files", r.delivered(),
		[]string{sliceFile, "src/greeting.txt", "src/licence.txt", sliceTest, "tests/greeting_test.sh", "tests/licence_test.sh"})
	equal(t, "the base's new file", r.originGit("show", storyBranch+":src/other.txt"), "other")
	equal(t, "the writes to the tracker", r.tracker.writes, writes)
	r.wantAtRest()
	equal(t, "the updates of the text", len(pull.revisions), 1)
	added, whole := pull.revisions[0].Added, pull.revisions[0].Whole
	equal(t, "the slices added, and in all", []int{len(added.Built), len(whole.Built)}, []int{2, 3})
	equal(t, "the first delivery's part", []any{whole.Story, whole.Review, whole.Built[0]}, []any{pull.says.Story, pull.says.Review, pull.says.Built[0]})
	equal(t, "the calls in all", whole.Calls, pull.says.Calls+added.Calls)

	before := r.snapshot()
	r.revise("SHOP-1").want(0, "no open review thread")
	pull.thread("One more thing.")
	closeOrigin(r)
	r.revise("SHOP-1").want(1, "closed for the release")
	equal(t, "all after two more runs", r.snapshot(), before)
}

func TestARevisionKeepsLocalCommitsThatItCouldNotPush(t *testing.T) {
	r := oneStory(t)
	r.run().want(0)
	r.git("branch", storyBranch, r.pull().Head)
	r.commitByHand(storyBranch, files{"src/shop.txt": "red, by hand\n"})
	r.pull().thread("Please greet.")
	r.script(stopAt(work.PhaseImplement))
	r.revise("SHOP-1").want(4)
	r.settings.Loop.NoPR = true
	r.run().want(2, "ralph revise SHOP-1")
	r.revise("SHOP-1").want(2, "--no-pr")
	r.settings.Loop.NoPR, r.settings.Loop.Attempts = false, 1
	r.script(builds("greeting"))

	r.revise("SHOP-1").want(3)

	equal(t, "the pushed commits", r.pushed(storyBranch), []string{sliceCommit})
	equal(t, "the person's commit", r.git("show", storyBranch+":src/shop.txt"), "red, by hand")
}

func TestACommentThatAsksForNothingCostsOneCall(t *testing.T) {
	r := oneStory(t)
	r.run().want(0)
	r.must(os.RemoveAll(filepath.Dir(r.home.Log()))) // as on a workflow's runner
	pull, calls := r.pull(), len(r.agent.calls)
	pull.feedback = append(pull.feedback, work.Feedback{ID: "chat", Kind: work.CommentFeedback, Title: "the comment by anna", Text: "I look at it on Monday."})
	r.script(rule{phase: work.PhaseImplement, text: "on Monday", answer: work.Change{Summary: "Left.", Declined: "It asks for nothing."}})

	r.revise("SHOP-1").want(0)

	equal(t, "the calls", len(r.agent.calls)-calls, 1)
	equal(t, "the answers", pull.answers["chat"], []string{"Not changed: It asks for nothing."})
	equal(t, "whether it offered a whole new text", pull.revisions[0].Whole != nil, false)
}
