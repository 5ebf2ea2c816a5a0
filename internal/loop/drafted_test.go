package loop_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/backlog/prd"
	"ralph/internal/loop"
	"ralph/internal/work"
)

const totalWords = "Add a total\n\nRound it to cents, and never log " + secret

var (
	totalBranch = prd.DraftBranch(totalWords)
	twoStories  = rule{phase: work.PhaseDraft, answer: work.Draft{Project: "Shop", Description: "A total", Stories: []work.NewTask{
		{Title: "Add up", Criteria: []string{"It adds up", "It has 16 rows"}}, {Title: "Show it", Criteria: []string{"It shows"}},
	}}}
)

func (r *rig) draftOptions() prd.Options {
	options := r.prdOptions()
	options.Drafts, options.NoRecords, options.PlanOnly = r.home.Path("prds"), r.settings.PRD.NoRecords, r.settings.Loop.PlanOnly
	options.Redact = r.project().Redactor.String
	return options
}

// useDraft finds or drafts the PRD for totalWords as the command line does: with --task, or if bare is set without.
func (r *rig) useDraft(bare bool) {
	r.flow = func(ctx context.Context, run *loop.Run) (loop.Flow, error) {
		r.must(run.Recover())
		find := prd.Kept
		if bare {
			find = prd.OnBranch
		}
		file, err := find(totalBranch, r.draftOptions())
		r.must(err)
		if file == nil {
			draft, err := run.Draft(ctx, totalWords)
			r.must(err)
			file, err = prd.FromDraft("", totalWords, draft, r.draftOptions())
			r.must(err)
		}
		file, err = file.ForBuilding()
		return loop.FileFlow(file, file, r.settings), err
	}
}

func withDraft(t *testing.T) *rig {
	r := newRig(t)
	r.settings.Loop.NoPR, r.settings.Loop.NoDeslop = true, true
	r.useDraft(false)
	return r
}

func (r *rig) keptPath() string {
	file, err := prd.Kept(totalBranch, r.draftOptions())
	r.must(err)
	return file.Path()
}

func TestTheUsersOwnWordsReachPlanCheckAndReviewAfterABareResume(t *testing.T) {
	r := withDraft(t)
	r.script(twoStories, rule{phase: work.PhasePlan, then: kill})
	r.run().want(killed)
	r.script()
	r.useDraft(true)

	r.run().want(0)

	for _, phase := range []work.Phase{work.PhasePlan, work.PhaseCheck, work.PhaseReview} {
		contains(t, "the story in "+string(phase), r.last(phase).Story, ": A total\n", "The user's own words: Add a total\n\nRound it to cents")
	}
	lacks(t, "the committed PRD", r.git("show", totalBranch+":prd.json"), secret)
}

func TestNoRecordsHoldsAfterAKillAndWithoutTheSetting(t *testing.T) {
	r := withDraft(t)
	r.settings.PRD.NoRecords = true
	r.script(twoStories, rule{phase: work.PhaseCheck, task: "US-002", then: kill})
	r.run().want(killed)
	r.settings.PRD.NoRecords = false
	r.script()
	r.useDraft(true)
	r.run().want(0)
	r.forgetPaid()
	r.useDraft(false)

	r.run().want(0)

	r.wantPaid("")
	equal(t, "the drafts", len(r.calls(work.PhaseDraft)), 1)
	equal(t, "the committed files", r.git("diff", "--name-only", "develop", totalBranch, "--", ":!src", ":!tests"), "")
	equal(t, "the commits", r.git("rev-list", "--count", "develop.."+totalBranch), "2")
	r.wantStories(r.read(r.keptPath()), "US-001:done US-002:done")
	contains(t, "the later story's notes", r.last(work.PhaseImplement).Notes, "src/US-001-1.txt")
	r.wantAtRest()
}

func TestADraftThatEndedAsADraftIsNotPaidForAgainUntilItChanges(t *testing.T) {
	t.Parallel()
	for name, noRecords := range map[string]bool{"committed": false, "kept out": true} {
		t.Run(name, func(t *testing.T) {
			r := withDraft(t)
			r.settings.PRD.NoRecords = noRecords
			amends := rule{phase: work.PhaseImplement, task: "US-001", build: "built", answer: work.Change{Summary: "Done", Amendments: []work.Amendment{fewerRows}}}
			r.script(twoStories, amends, rejection(0, ""))
			r.run().want(3)
			r.forgetPaid()

			for _, bare := range []bool{false, true} {
				r.useDraft(bare)
				r.run().want(0, "its draft waits for a person")
			}

			r.wantPaid("")
			r.script()
			r.commitByHand(totalBranch, files{"NOTES.md": "It rounds now.\n"})
			r.run().want(0)
			r.wantPaid("review")
			contains(t, "what the review is told", r.last(work.PhaseReview).Findings, "It rounds wrongly")
		})
	}
}

func TestTheGateRunsOnceOnTheBaseOfADraft(t *testing.T) {
	r := newRig(t)
	seen := filepath.Join(t.TempDir(), "seen")
	r.settings.Proofs.Gate, r.settings.Loop.Lean = []string{"echo $(ls src tests) >>" + seen + "; " + gate}, true
	r.script(twoStories)
	r.useDraft(false)

	r.run().want(0, "delivered")

	if runs := r.read(seen); strings.Count(runs, "src: shop.txt tests: run.sh shop_test.sh\n") != 1 {
		t.Errorf("the gate saw:\n%s", runs)
	}
}
