package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

func TestASamplePRDRunsToItsPullRequest(t *testing.T) {
	sample, err := os.ReadFile("../../../../shared/prd-samples/snarktank-example.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the samples are other people's work, and do not lie beside this checkout")
	}
	t.Parallel()
	w := New(t, Options{Files: gittest.Files{"prd.json": string(sample)}})
	w.Ralph("run", "--prd", "prd.json").Want(0)
	wantStories(t, w.OriginGit("show", "ralph/task-priority:prd.json"), "US-001:done US-002:done US-003:done US-004:done")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
	Contains(t, "the last story's notes", w.Calls(work.PhaseImplement)[3].Input("NOTES"), "src/US-001-1.txt")
	w.Ralph("prd", "status").Want(0, "as that branch has it", "4 done")
	w.WantAtRest()
}

func TestATaskInWordsNeedsNoRemoteAndIsPaidForOnce(t *testing.T) {
	OnBothRuntimes(t, Options{Files: gittest.Files{"ralph.toml": ""}}, func(t *testing.T, w *World) {
		w.Repo.Git("remote", "remove", "origin")
		command := []string{"run", "--task", "Add a total", "--gate", "sh tests/run.sh", "--no-pr", "--no-prd"}
		w.Ralph(command...).Want(0, ": 1 delivered. $", "git diff HEAD..."+prd.DraftBranch("Add a total"))
		wantStories(t, w.Repo.Git("show", prd.DraftBranch("Add a total")+":prd.json"), "US-001:done")
		before := w.Snapshot()
		w.Ralph(command...).Want(0)
		Equal(t, "a second run's effect", w.Snapshot(), before)
		w.Ralph("prd", "status").Want(0, "1 done")
		w.WantAtRest()
	})
}

func TestALoosePRDIsUpdatedInPlaceAndNeverCommitted(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"untracked", "ignored", "outside"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := New(t, Options{Files: gittest.Files{".gitignore": "/ignored.json\n"}})
			name := filepath.Join(w.Repo.Dir, kind+".json")
			if kind == "outside" {
				name = filepath.Join(t.TempDir(), "prd.json")
			}
			w.must(os.WriteFile(name, []byte(cartPRD), 0o644))
			cheat := Honest()
			cheat.Iteration, cheat.Shell = 1, []string{fmt.Sprintf("rm '%s'", name)}
			w.Script(cheat)
			w.Ralph("run", "--prd", name, "--no-pr").Want(0)
			source, err := os.ReadFile(name)
			w.must(err)
			wantStories(t, string(source), "US-1:done")
			Equal(t, "the attempts", len(w.Calls(work.PhaseImplement)), 2)
			Equal(t, "the committed files", w.Repo.Git("diff", "--name-only", "develop", cartBranch), "src/US-1-1.txt\ntests/US-1-1_test.sh")
			w.Ralph("run", "--prd", name, "--no-pr").Want(0, "Every story of the PRD is done")
			w.Ralph("doctor", "--prd", name, "--no-pr").Want(0, "the working tree is clean")
		})
	}
}

func TestAnAgentThatEditsThePRDGetsNowhere(t *testing.T) {
	w := withCart(t)
	ticks, weakens, deletes := Honest(), Honest(), Honest()
	ticks.Iteration, ticks.Write["prd.json"] = 1, strings.Replace(cartPRD, "false", "true", 1)
	weakens.Iteration, weakens.Write["prd.json"] = 2, strings.Replace(cartPRD, `, "It has 16 rows"`, "", 1)
	deletes.Delete = []string{"prd.json"}
	w.Script(ticks, weakens, deletes)
	w.runPRD().Want(3)
	Equal(t, "the checks paid for", len(w.Calls(work.PhaseCheck)), 0)
	Equal(t, "the PRD", w.Repo.Read("prd.json"), cartPRD)
	w.Ralph("prd", "status").Want(0, "1 open")
	w.WantAtRest()
}

func rejection(times int) claudesim.Rule {
	finding := work.Finding{Severity: work.High, Text: "It rounds wrongly", Task: "US-1"}
	return claudesim.Rule{Phase: work.PhaseReview, Times: times, Answer: claudesim.JSON(work.Review{Verdict: work.Fail, Findings: []work.Finding{finding}})}
}

// rework builds something new at every call.
func rework() claudesim.Rule {
	return claudesim.Rule{Phase: work.PhaseImplement, Shell: []string{
		`n=$(ls src | wc -l | tr -d ' '); echo built > src/$n.txt; echo "grep -q built src/$n.txt" > tests/${n}_test.sh`,
	}}
}

func TestARejectionReopensItsStoryForTheSameReviewer(t *testing.T) {
	w := withCart(t)
	w.Script(rejection(1), rework())
	w.runPRD("--critic", "codex").Want(0)
	wantStories(t, w.onCart("prd.json"), "US-1:done")
	Contains(t, "progress.txt", w.onCart("progress.txt"), "The review reopened US-1", "The review approved US-1")
	Contains(t, "the second implement call", w.Calls(work.PhaseImplement)[1].Prompt, "It rounds wrongly")
	reviews := w.Calls(work.PhaseReview)
	Equal(t, "the reviewers", []string{reviews[0].Program, reviews[len(reviews)-1].Program}, []string{"codex", "codex"})
}

func TestThreeRejectionsLeaveADraft(t *testing.T) {
	w := withCart(t)
	w.Script(rejection(0), rework())
	w.Ralph("run", "--prd", "prd.json").Want(3)
	Equal(t, "the reviews and clean-ups", []int{len(w.Calls(work.PhaseReview)), len(w.Calls(work.PhaseDeslop))}, []int{3, 0})
	Equal(t, "it is a draft", w.GitHub.Pulls()[0].Draft, true)
	wantStories(t, w.OriginGit("show", cartBranch+":prd.json"), "US-1:open")
}

func TestAmendmentsAndDiscoveredStoriesReachThePRDAndTheReviewer(t *testing.T) {
	w := withCart(t)
	first := Honest()
	first.Task, first.Write["src/auth/login.txt"] = "US-1", "sensitive\n"
	first.Answer = claudesim.JSON(work.Change{
		Summary:    "Added the total",
		Amendments: []work.Amendment{{Kind: work.Replaced, Original: "It has 16 rows", Replacement: "It has 12 rows", Reason: "Miscounted", Evidence: "wc counts 12"}},
		Discovered: []work.NewTask{{Title: "Round it", Criteria: []string{"It rounds"}}, {Title: "Too much", Criteria: []string{"More"}}},
	})
	w.Script(first)
	w.Ralph("run", "--prd", "prd.json", "--max-discovered", "1").Want(0)
	source := w.OriginGit("show", cartBranch+":prd.json")
	wantStories(t, source, "US-1:done US-002:done")
	Contains(t, "the PRD", source, `"original": "It has 16 rows"`, `"owner": "editors"`)
	review := w.Calls(work.PhaseReview)[0]
	Contains(t, "the review's prompt", review.Prompt, "wc counts 12", "It rounds")
	Equal(t, "the reviewer of a sensitive path", review.Model, "opus")
	Contains(t, "the pull request", w.GitHub.Pulls()[0].Body, "wc counts 12")
}

func TestAReconciledStoryIsStillReviewed(t *testing.T) {
	t.Parallel()
	const checks = `"reconciliation": {"staleAfterMs": 1, "observableChecks": {"US-1": [{"type": "fileExists", "path": "src/shop.txt"}]}}, "owner"`
	w := New(t, Options{Files: gittest.Files{"prd.json": strings.Replace(cartPRD, `"owner"`, checks, 1)}})
	w.runPRD().Want(0, "is stale: 1 of 1 stories are open")
	Equal(t, "the builds and reviews", []int{len(w.Calls(work.PhaseImplement)), len(w.Calls(work.PhaseReview))}, []int{0, 1})
	wantStories(t, w.onCart("prd.json"), "US-1:done")
	Contains(t, "the audit log", w.onCart("prd-reconciliation.jsonl"), `"decision":"reconciled"`)
}

func TestAKilledTaskIsCalledStaleAndResumed(t *testing.T) {
	w := withCart(t)
	rule, pause := w.Pause(Honest())
	w.Script(rule)
	run := w.Start("run", "--task", "Add a total", "--no-pr")
	pause.Await()
	run.End(os.Kill)
	pause.Release()
	w.Ralph("run", "--task", "Add a total", "--no-pr").Want(0, "its last run ended abnormally")
	Equal(t, "the drafts", len(w.Calls(work.PhaseDraft)), 1)
	Contains(t, "the new files", w.Repo.Git("diff", "--name-only", "--diff-filter=A", "develop", prd.DraftBranch("Add a total")), "prd-", "progress.txt")
	w.WantAtRest()
}

func TestAnActiveGoalOrAnInvalidPRDRunsNothing(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Ralph("run", "--goal", "Ship it", "--no-pr").Want(2, "goal-policy is refuse")
	w.Ralph("run", "--goal", "Ship it", "--goal-policy", "artifact_only", "--no-pr").Want(0, "nothing runs")
	wantStories(t, w.Repo.Read("prd.json"), "US-001:open")
	Contains(t, "progress.txt", w.Repo.Read("progress.txt"), "Ship it")
	w.Repo.Write(gittest.Files{"prd.json": strings.Replace(cartPRD, "false", `"no"`, 1)})
	w.runPRD().Want(2, "prd.json: story US-1: passes")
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

func TestAReopenedStoryOfALoosePRDIsDoneAgainWithNoChange(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Repo.Write(gittest.Files{"prd.json": cartPRD})
	w.runPRD().Want(0)
	w.Script(claudesim.Rule{Phase: work.PhaseImplement, Answer: claudesim.JSON(work.Change{Summary: "It holds already"})})
	for _, rows := range []string{"It has 12 rows", "It has 13 rows"} {
		w.Ralph("prd", "amend", "US-1", "--original", "2", "--replacement", rows, "--reason", "Miscounted", "--evidence", "wc counts them").Want(0)
		w.runPRD().Want(0, "change empty")
		wantStories(t, w.Repo.Read("prd.json"), "US-1:done")
	}
}
