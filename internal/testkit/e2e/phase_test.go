package e2e

import (
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

func TestCheckAloneJudgesTheWorkingTreeAndChangesNothing(t *testing.T) {
	OnBothRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.Setenv(config.JiraAPIToken, "")
		w.Setenv(config.GHToken, "")
		w.Repo.Write(gittest.Files{"src/shop.txt": "shop\nwith a cart\n"})
		refs := w.Repo.Git("for-each-ref")

		w.Ralph("phase", "--name", "check").Want(0, "standards: pass", "tech: pass", "acceptance: pass")

		Contains(t, "the prompt", w.Calls()[0].Prompt, "+with a cart")
		Equal(t, "the refs", w.Repo.Git("for-each-ref"), refs)
		Equal(t, "the edit", w.Repo.Read("src/shop.txt"), "shop\nwith a cart\n")
	})
}

func TestAPhaseThatRefusesTheWorkExitsWithThree(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Script(claudesim.Rule{Answer: claudesim.JSON(work.Check{
		Standards: claudesim.Passed(), Tech: claudesim.Failed("The cart is slow."), Acceptance: claudesim.Passed(),
		Criteria: []work.CriterionResult{{N: 1, Result: work.Pass, Evidence: "Seen."}},
	})})

	w.Ralph("phase", "--name=check").Want(3, "tech: fail", "The cart is slow.")
}

func TestAPhaseOnANamedTaskLeavesJiraAlone(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	before, issue := w.Snapshot("SHOP-1", "SHOP-2"), w.Jira.Issue("SHOP-2")

	w.Ralph("phase", "--name", "plan", "--key", "SHOP-2", "--dry-run").Want(0, "Build SHOP-2.", "RALPH_PHASE=plan")
	Equal(t, "all after the dry run", w.Snapshot("SHOP-1", "SHOP-2"), before)
	w.Ralph("phase", "--name", "plan", "--key", "SHOP-2").Want(0, `"title": "build SHOP-2"`)
	Equal(t, "the issue", w.Jira.Issue("SHOP-2"), issue)
}
