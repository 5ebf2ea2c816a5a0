package loop_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/backlog/prd"
	"ralph/internal/work"
)

const (
	cartBranch = "ralph/cart"
	cartPRD    = `{"project": "Shop", "branchName": "ralph/cart", "owner": "editors", "userStories": [
  {"id": "US-1", "title": "Show a total", "acceptanceCriteria": ["It adds up", "It has 16 rows"], "notes": "", "passes": false}
]}`
)

// withCart returns a rig that works from cartPRD in a file that git does not have yet, and opens no pull request.
func withCart(t *testing.T, name string) *rig {
	r := newRig(t)
	r.settings.Loop.NoPR = true
	r.write(files{name: cartPRD})
	r.usePRD(name)
	return r
}

func withCommittedCart(t *testing.T) *rig {
	r := withCart(t, "prd.json")
	r.push(nil)
	return r
}

func (r *rig) onCart(name string) string { return r.git("show", cartBranch+":"+name) }

// wantStories compares a PRD's stories, written as "US-1:done US-2:open".
func (r *rig) wantStories(source, want string) {
	r.t.Helper()
	d, err := prd.Parse("the PRD", []byte(source))
	r.must(err)
	var got []string
	for _, s := range d.Stories {
		got = append(got, s.ID+":"+string(s.State))
	}
	equal(r.t, "the stories", strings.Join(got, " "), want)
}

var fewerRows = work.Amendment{Kind: work.Replaced, Original: "It has 16 rows", Replacement: "It has 12 rows", Reason: "Miscounted", Evidence: "wc counts 12"}

func TestATaskInWordsIsDraftedOnceAndNeedsNoRemote(t *testing.T) {
	r := newRig(t)
	r.git("remote", "remove", "origin")
	r.settings.Loop.NoPR = true
	r.useTask("Add a total")
	r.script(rule{phase: work.PhaseDraft, answer: work.Draft{}})
	r.run().want(1, "no usable PRD was drafted (the draft has no stories)")
	r.wantPaid("draft draft draft")
	r.script(rule{phase: work.PhaseImplement, build: "built", then: kill})
	r.run().want(killed)
	r.script()

	r.run().want(0, "US-001 done")
	r.run().want(0)

	r.wantPaid("draft contract contract-eval plan implement implement check " + lastCalls)
	r.wantStories(r.git("show", prd.DraftBranch("Add a total")+":prd.json"), "US-001:done")
	r.wantAtRest()
}

func TestTheAgentCanNeitherTickNorWeakenNorDeleteThePRD(t *testing.T) {
	r := withCommittedCart(t)
	edits := func(try int, old, replacement string) rule {
		return rule{phase: work.PhaseImplement, try: try, build: "built", write: files{"prd.json": strings.Replace(cartPRD, old, replacement, 1)}}
	}
	r.script(edits(1, "false", "true"), edits(2, `, "It has 16 rows"`, ""), honest(3, "rm prd.json"))

	r.run().want(3)

	r.wantRefusals("prd.json", "prd.json", "prd.json")
	equal(t, "the checks", len(r.calls(work.PhaseCheck)), 0)
	equal(t, "the PRD", r.read("prd.json"), cartPRD)
	equal(t, "the PRD on its branch", r.onCart("prd.json"), cartPRD)
	r.wantAtRest()
}

func TestALoosePRDIsProtectedUpdatedInPlaceAndNeverCommitted(t *testing.T) {
	t.Parallel()
	for kind, name := range map[string]string{"untracked": "prd.json", "ignored": "ignored.json", "outside": filepath.Join(t.TempDir(), "prd.json")} {
		t.Run(kind, func(t *testing.T) {
			r := withCart(t, name)
			r.script(honest(1, "rm '"+name+"'"), rule{phase: work.PhaseImplement, try: 2, write: files{name: strings.Replace(cartPRD, "false", "true", 1)}})

			r.run().want(0)

			r.wantRefusals(filepath.Base(name), filepath.Base(name))
			r.wantStories(r.read(name), "US-1:done")
			equal(t, "the committed files", r.git("diff", "--name-only", "develop", cartBranch), "src/US-1-1.txt\ntests/US-1-1_test.sh")
			equal(t, "the queue", r.queue(), "")
		})
	}
}

func TestAReopenedStoryOfALoosePRDIsDoneAgainWithNoChange(t *testing.T) {
	r := withCart(t, "prd.json")
	r.run().want(0)
	r.script(rule{phase: work.PhaseImplement})
	for _, rows := range [][2]string{{"16 rows", "12 rows"}, {"12 rows", "13 rows"}} {
		r.write(files{"prd.json": strings.Replace(r.read("prd.json"), rows[0], rows[1], 1)})
		r.wantStories(r.read("prd.json"), "US-1:open")

		r.run().want(0, "US-1 done")

		r.wantStories(r.read("prd.json"), "US-1:done")
	}
}

func rejection(times int, task string) rule {
	finding := work.Finding{Severity: work.High, Text: "It rounds wrongly", Task: task}
	return rule{phase: work.PhaseReview, times: times, answer: work.Review{Verdict: work.Fail, Findings: []work.Finding{finding}}}
}

func TestARejectionReopensTheStoryThatItNamesOrIsFixedForTheSameReviewer(t *testing.T) {
	r := withCommittedCart(t)
	r.settings.PRD.Critic = "codex"
	r.script(rejection(1, "US-1"), rejection(1, ""), rule{phase: work.PhaseImplement, times: 1, build: "built"}, builds("rounding"),
		rule{phase: work.PhaseFix, write: files{"src/rounding.txt": "built\nfixed\n"}})

	r.run().want(0)

	r.wantPaid(firstCallsInTurn + " review plan implement check review fix " + lastCalls)
	r.wantStories(r.onCart("prd.json"), "US-1:done")
	contains(t, "progress.txt", r.onCart("progress.txt"), "The review reopened US-1", "The review approved US-1")
	contains(t, "the findings for the rework", r.last(work.PhaseImplement).Findings, "It rounds wrongly")
	for _, review := range r.calls(work.PhaseReview) {
		equal(t, "the reviewer", review.Critic, "codex")
	}
}

func TestThreeRejectionsLeaveADraft(t *testing.T) {
	r := withCommittedCart(t)
	r.settings.Loop.NoPR = false
	r.script(rejection(0, "US-1"))

	r.run().want(3, "the review did not approve US-1")

	r.wantPaid(firstCallsInTurn + strings.Repeat(" review plan implement check", 2) + " review")
	equal(t, "whether it is a draft", r.pull().Draft, true)
	r.wantStories(r.originGit("show", cartBranch+":prd.json"), "US-1:open")
}

func TestAmendmentsAndDiscoveredStoriesReachThePRDAndTheReviewer(t *testing.T) {
	r := withCommittedCart(t)
	r.settings.Loop.NoPR, r.settings.PRD.MaxDiscovered = false, 1
	r.script(rule{phase: work.PhaseImplement, task: "US-1", build: "built", write: files{"src/auth/login.txt": "sensitive\n"}, answer: work.Change{
		Summary: "Added the total", Amendments: []work.Amendment{fewerRows},
		Discovered: []work.NewTask{{Title: "Round it", Criteria: []string{"It rounds"}}, {Title: "Too much", Criteria: []string{"More"}}},
	}})

	r.run().want(0)

	source := r.originGit("show", cartBranch+":prd.json")
	r.wantStories(source, "US-1:done US-002:done")
	contains(t, "the PRD", source, `"original": "It has 16 rows"`, `"owner": "editors"`)
	contains(t, "the later story's notes", r.last(work.PhaseImplement).Notes, "src/US-1-1.txt")
	review := r.calls(work.PhaseReview)[0]
	contains(t, "what the review reads", review.Inputs.Amendments+review.Inputs.Criteria, "wc counts 12", "It rounds")
	equal(t, "the scrutiny of a sensitive path", review.Scrutiny, work.CloseScrutiny)
	contains(t, "the pull request", r.pull().text(), "wc counts 12")
	r.run().want(0, "waits to be merged")
}

func TestAPRDThatStaysBlockedIsNotPaidForAgainUntilAPersonAdvises(t *testing.T) {
	r := withCommittedCart(t)
	r.script(planned("", work.Slice{Type: work.Chore, Files: []string{"ralph.toml"}}))
	for range 3 {
		r.run().want(3)
	}
	r.run().want(1, "ended blocked in the last 3 runs")
	r.wantPaid("contract contract-eval plan plan plan")
	r.commitByHand(cartBranch, files{"prd.json": strings.Replace(cartPRD, `"notes": ""`, `"notes": "Mind the tax."`, 1)})
	r.script()

	r.run().want(0)

	r.wantPaid("plan implement check " + lastCalls) // advice is no fix, so check is not asked first
	contains(t, "the task", r.last(work.PhaseImplement).Task, "Mind the tax.")
}

func TestASamplePRDRunsToItsPullRequest(t *testing.T) {
	sample, err := os.ReadFile("../../../shared/prd-samples/snarktank-example.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the samples are other people's work, and do not lie beside this checkout")
	}
	r := newRig(t)
	r.push(files{"prd.json": string(sample)})
	r.usePRD("prd.json")
	r.script(checked(slices.Repeat([]work.Result{work.Pass}, 10)...))

	r.run().want(0)

	r.wantStories(r.originGit("show", r.pull().says.Branch+":prd.json"), "US-001:done US-002:done US-003:done US-004:done")
	r.wantAtRest()
}
