package e2e

import (
	"os"
	"strings"
	"testing"

	"ralph/internal/backlog/prd"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

const (
	cartBranch = "ralph/cart"
	cartPRD    = `{"project": "Shop", "branchName": "ralph/cart", "owner": "editors", "userStories": [
  {"id": "US-1", "title": "Show a total", "acceptanceCriteria": ["It adds up", "It has 16 rows"], "passes": false}
]}`
)

// withCart returns a project whose base has cartPRD.
func withCart(t *testing.T) *World {
	t.Parallel()
	return New(t, Options{Files: gittest.Files{"prd.json": cartPRD}})
}

func (w *World) runPRD(flags ...string) Result {
	w.t.Helper()
	return w.Ralph(append([]string{"run", "--prd", "prd.json", "--no-pr"}, flags...)...)
}

// wantStories compares a PRD's stories, written as "US-1:done US-2:open".
func wantStories(t *testing.T, source, want string) {
	t.Helper()
	d, err := prd.Parse("the PRD", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range d.Stories {
		got = append(got, s.ID+":"+string(s.State))
	}
	Equal(t, "the stories", strings.Join(got, " "), want)
}

func (w *World) onCart(name string) string { return w.Repo.Git("show", cartBranch+":"+name) }

func TestAnUntrackedPRDIsBuiltReviewedByItsCriticAndThenDone(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Repo.Write(gittest.Files{"prd.json": cartPRD})

	w.Ralph("run", "--prd", "prd.json", "--critic", "codex").Want(0)

	wantStories(t, w.Repo.Read("prd.json"), "US-1:done")
	Equal(t, "the reviewer", w.lastCall(work.PhaseReview).Program, "codex")
	Equal(t, "the pull request's branch", w.GitHub.Pulls()[0].Branch, cartBranch)
	w.runPRD().Want(0, "Every task of the PRD is done")
	w.Ralph("doctor", "--prd", "prd.json", "--no-pr").Want(0, "the working tree is clean")
}

func TestAKilledTaskIsCalledStaleAndResumedBesideAnotherPRD(t *testing.T) {
	w := withCart(t)
	rule, pause := w.Pause(claudesim.Rule{Phase: work.PhasePlan})
	w.Script(rule)
	run := w.Start("run", "--task", "Add a total", "--no-pr")
	pause.Await()
	run.End(os.Kill)
	w.Script(stopAt(work.PhaseImplement))

	w.Ralph("run", "--task", "Add a total", "--no-pr").Want(1, "its last run ended abnormally", "continuing from the last run", "ANTHROPIC_API_KEY")

	w.wantCalls(work.PhaseDraft, 1)
	Contains(t, "the new files", w.Repo.Git("diff", "--name-only", "--diff-filter=A", "develop", prd.DraftBranch("Add a total")), "prd-")
}

func TestAReconciledStoryIsStillReviewed(t *testing.T) {
	t.Parallel()
	const checks = `"reconciliation": {"staleAfterMs": 1, "observableChecks": {"US-1": [{"type": "fileExists", "path": "src/shop.txt"}]}}, "owner"`
	w := New(t, Options{Files: gittest.Files{"prd.json": strings.Replace(cartPRD, `"owner"`, checks, 1)}})
	w.runPRD().Want(0, "(stale): 1 of 1 tasks are open")
	Equal(t, "the builds and reviews", []int{len(w.Calls(work.PhaseImplement)), len(w.Calls(work.PhaseReview))}, []int{0, 1})
	wantStories(t, w.onCart("prd.json"), "US-1:done")
	Contains(t, "the audit log", w.onCart("prd-reconciliation.jsonl"), `"decision":"reconciled"`)
}

func TestAnActiveGoalOrAnInvalidPRDRunsNothing(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Ralph("run", "--goal", "Ship it", "--no-pr").Want(2, "goal-policy is refuse")
	w.Ralph("run", "--goal", "Ship it", "--goal-policy", "artifact_only", "--no-pr").Want(0, "nothing runs")
	wantStories(t, w.Repo.Read("prd.json"), "US-001:open")
	Contains(t, "progress.txt", w.Repo.Read("progress.txt"), "Ship it")
	w.Repo.Write(gittest.Files{"prd.json": strings.Replace(cartPRD, "false", `"no"`, 1)})
	w.runPRD().Want(2, "prd.json: line 2: task US-1: passes")
	Equal(t, "the calls, of which one drafted", len(w.Calls()), 1)
}

func TestPeopleAmendByCommand(t *testing.T) {
	w := withCart(t)
	grounds := []string{"--reason", "Miscounted", "--evidence", "wc counts 12"}
	w.Ralph("prd", "amend", "US-1", "--original", "2", "--replacement", "It has 12 rows").Want(2, "a reason and evidence")
	Equal(t, "the PRD after a refusal", w.Repo.Read("prd.json"), cartPRD)
	w.Ralph(append([]string{"prd", "amend", "US-1", "--original", "2", "--replacement", "It has 12 rows"}, grounds...)...).Want(0)
	w.Ralph(append([]string{"prd", "supersede", "US-1", "--original", "It adds up"}, grounds...)...).Want(0)
	w.Ralph(append([]string{"prd", "supersede", "US-1", "--original", "1"}, grounds...)...).Want(2, "no criterion left")
	w.Ralph("prd", "validate").Want(0, "1 open")
	w.Ralph("prd", "status", "--json").Want(0, `"original": "It has 16 rows"`, `"kind": "superseded"`)
	w.Ralph("prd", "reconcile").Want(0, "not stale")
}

func TestACommittedPlanIsTickedOnItsBranchByAPrivateRun(t *testing.T) {
	t.Parallel()
	const name, plan = "docs/plans/cart.md", "# Plan: Cart\n\n### Task 1: Show a total\n- [ ] It adds up\n\n## Success criteria\n- [ ] People like it"
	w := New(t, Options{Settings: privateSettings, Files: gittest.Files{name: plan, "docs/plans/spec.md": "# Cart\n"}})

	w.Ralph("run", "--prd", name, "--no-pr").Want(0, "is read as ralphex plan", "line 7: open checkboxes", "1 delivered")

	branch := strings.TrimSuffix(strings.Fields(w.Ralph("prd", "status", name).Want(0, "as that branch has it", "1 done").Stdout)[3], ")")
	Equal(t, "the plan", w.Repo.Git("show", branch+":"+name), strings.Replace(plan, "[ ]", "[x]", 1))
	Equal(t, "the records", w.Repo.Git("diff", "--name-only", "develop", branch, "--", "docs"), name+"\ndocs/plans/progress.txt")
	Equal(t, "the checkout's plan", w.Repo.Read(name), plan)
}
