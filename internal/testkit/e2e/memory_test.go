package e2e

import (
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

func TestLessonsNotesAndFindsReachTheirReaders(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	w.Ralph("hub", "check", "SHOP-1").Want(0, "/cart | Open the cart | SHOP-1 can be seen")
	w.Ralph("lesson", "Prices need two decimals").Want(0)
	w.Push(gittest.Files{"docs/stories/SHOP-9.md": "# No plan\n"})
	w.Ralph("hub", "check").Want(1, "docs/stories/SHOP-9.md: it has no section")

	rule := Honest()
	rule.Answer = claudesim.JSON(work.Change{Summary: "Built", Notes: []string{"The cache is per user"}, Refactorings: []string{"Split the cart class"}})
	w.Script(rule)
	w.Ralph("run").Want(0)
	Contains(t, "check's prompt", w.Calls(work.PhaseCheck)[0].Prompt, "Prices need two decimals")
	Contains(t, "review's prompt", w.Calls(work.PhaseReview)[0].Prompt, "The cache is per user")

	w.Repo.Git("pull", "--quiet", "--no-rebase", "origin", "feature/SHOP-1")
	w.Ralph("hub", "pool").Want(0, "Split the cart class")
	w.Ralph("hub", "pool", "--collect").Want(0)
	Contains(t, "the pool", w.Repo.Read("docs/refactoring-pool.html"), "Split the cart class")
}
