package loop_test

import (
	"strings"
	"testing"

	"ralph/internal/work"
)

func TestAFixAndACleanUpAreCommittedOnlyWhenTheProofsHold(t *testing.T) {
	const switchOff, gutted = "echo 'exit 0' >tests/run.sh", "echo >" + sliceFile + "; echo true >" + sliceTest
	for name, c := range map[string]struct{ fix, deslop, whyNoFix, whyNoDeslop string }{
		"they are sound":       {fix: "echo fixed >>" + sliceFile, deslop: "echo tidy >>" + sliceFile},
		"they break the gate":  {"echo >" + sliceFile, "echo >" + sliceFile, "the green proof failed", "the green proof failed"},
		"they gut a test":      {gutted, gutted, "the kept-tests proof failed", "the kept-tests proof failed"},
		"they loosen the gate": {switchOff, switchOff, "(tests/run.sh)", "not the story's: tests/run.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			r := oneStory(t)
			findings := []work.Finding{{Severity: work.Medium, Text: "Rename the total.", Fixable: true}}
			r.script(reviewed(findings...), rule{phase: work.PhaseFix, shell: c.fix}, rule{phase: work.PhaseDeslop, shell: c.deslop})

			r.run().want(0)

			review := r.pull().says.Review
			if c.whyNoFix == "" {
				equal(t, "the delivered file", r.originGit("show", storyBranch+":"+sliceFile), "built\nfixed\ntidy")
				equal(t, "the changed findings", review.Changed, findings)
				equal(t, "the open findings", len(review.Open), 0)
				return
			}
			r.wantRefusals(c.whyNoFix, c.whyNoDeslop)
			r.wantHonestDelivery()
			equal(t, "the open findings", review.Open, findings)
			contains(t, "the remarks", strings.Join(review.Remarks, "\n"), "fix pass was reverted", "deslop pass was reverted")
		})
	}
}

func TestAReviewThatFailsWithNoFindingOrGivesNoAnswerMakesADraft(t *testing.T) {
	r := oneStory(t)
	r.tracker.add("SHOP-3", "SHOP-4")
	r.script(rule{phase: work.PhaseReview, task: "SHOP-1", answer: work.Review{Verdict: work.Fail}}, rule{phase: work.PhaseReview, failure: "it gave no answer"})

	r.run().want(3, "SHOP-1 draft", "SHOP-3 draft")

	contains(t, "the first pull request", r.forge.pulls[0].text(), "named no finding", "Draft:true")
	contains(t, "the second pull request", r.forge.pulls[1].text(), "not reviewed", "Draft:true")
	equal(t, "the reviews", len(r.calls(work.PhaseReview)), 1+3)
}
