package e2e

import (
	"os"
	"strings"
	"testing"

	"ralph/internal/backlog/prd"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

func TestATaskWithNoRecordsIsResumedAfterAKillAndFoundByThePRDCommands(t *testing.T) {
	scenario := func(t *testing.T, w *World) {
		rule, pause := w.Pause(claudesim.Rule{Phase: work.PhaseCheck})
		w.Script(rule)
		run := w.Start("run", "--task", "Add a total", "--no-pr", "--no-records")
		pause.Await()
		run.End(os.Kill)
		w.Script()
		w.Ralph("prd", "status").Want(0, w.Home().Path("prds"), "open   US-001")

		w.Ralph("run", "--no-pr", "--jira-url=", "--jira-project=").Want(0, "continuing from the last run")

		w.Ralph("run", "--task", "Add a total", "--no-records").Want(0, "git push origin "+prd.DraftBranch("Add a total")+" && gh pr create",
			"Every task of the PRD is done", w.Home().Path("prds"))
		w.Ralph("prd", "amend", "US-001", "--original", "1", "--replacement", "It rounds", "--reason", "Cents", "--evidence", "0.1 + 0.2").Want(0)
		w.Ralph("prd", "validate").Want(0, "1 open")
		w.wantCalls(work.PhaseDraft, 1)
		Equal(t, "the committed files", w.Repo.Git("diff", "--name-only", "develop", prd.DraftBranch("Add a total"), "--", ":!src", ":!tests"), "")
		w.WantAtRest()
	}
	t.Parallel()
	t.Run("in the checkout", func(t *testing.T) { onSampledRuntimes(t, Options{Bridge: true}, scenario) })
	t.Run("in a private worktree", func(t *testing.T) { onSampledRuntimes(t, Options{Settings: privateSettings}, scenario) })
}

func TestABlockedPRDWithNoCommitIsNotCalledMerged(t *testing.T) {
	w := withCart(t)
	w.Script(claudesim.Rule{Phase: work.PhasePlan, Answer: claudesim.JSON(work.Plan{Criteria: []string{}, Slices: []work.Slice{}})})
	blocked := w.runPRD().Want(3)
	w.Repo.Git("commit", "--allow-empty", "--message", "The base moves on")

	for _, result := range []Result{blocked, w.Ralph("prd", "status").Want(0)} {
		Equal(t, "whether it is called stale", strings.Contains(result.Output(), "(stale)"), false)
	}
}
