package loop_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

var (
	injection = work.Finding{Severity: work.High, Text: "SQL injection", Fixable: true}
	typo      = work.Finding{Severity: work.Low, Text: "A typo", Fixable: true}
	mended    = work.FixVerdict{N: 1, Fixed: true, Evidence: "Line 2 binds the value."}
	notesOnly = rule{phase: work.PhaseFix, write: files{"NOTES.md": "Mind the query.\n"}}
)

// finds has the next review give these findings, and fail if the first is severe.
func finds(findings ...work.Finding) rule {
	review := work.Review{Verdict: work.Pass, Findings: findings}
	if findings[0].Severity == work.High {
		review.Verdict = work.Fail
	}
	return rule{phase: work.PhaseReview, times: 1, answer: review}
}

func confirms(verdict work.Result, fixes ...work.FixVerdict) rule {
	return rule{phase: work.PhaseReview, answer: work.Review{Verdict: verdict, Fixes: fixes}}
}

// afterCheck returns the phases that were called since the last check.
func (r *rig) afterCheck() string {
	var phases []string
	for _, call := range r.agent.calls {
		if phases = append(phases, string(call.Phase)); call.Phase == work.PhaseCheck {
			phases = nil
		}
	}
	return strings.Join(phases, " ")
}

func TestASevereFindingStaysOpenUnlessItsFixIsClearlyConfirmed(t *testing.T) {
	t.Parallel()
	for why, second := range map[string]rule{
		"did not mention it":       reviewed(),
		"The query is as it was.":  confirms(work.Fail, work.FixVerdict{N: 1, Evidence: "The query is as it was."}),
		"gave no evidence":         confirms(work.Pass, work.FixVerdict{N: 1, Fixed: true}),
		"gave no reason":           confirms(work.Fail, mended),
		"found it again":           {phase: work.PhaseReview, answer: work.Review{Verdict: work.Pass, Findings: []work.Finding{injection}, Fixes: []work.FixVerdict{mended}}},
		"reviewer did not mention": {phase: work.PhaseReview, failure: "it gave no answer"},
	} {
		t.Run(why, func(t *testing.T) {
			r := oneStory(t)
			r.settings.Loop.NoDeslop = true
			r.script(finds(injection), notesOnly, second)

			r.run().want(3, "SHOP-1 draft")

			review := r.pull().says.Review
			equal(t, "the open findings", review.Open, []work.Finding{injection})
			equal(t, "the mended findings", len(review.Fixed)+len(review.Changed), 0)
			contains(t, "the remarks", strings.Join(review.Remarks, "\n"), "is not confirmed", why)
		})
	}
}

func TestAConfirmedFixIsDeliveredAndSurvivesKills(t *testing.T) {
	r := oneStory(t)
	r.script(finds(injection, typo), rule{phase: work.PhaseFix, shell: "echo bound >>" + sliceFile},
		rule{phase: work.PhaseReview, times: 1, then: kill}, confirms(work.Pass, mended))
	r.run().want(killed)
	r.killAt("call-ended", "confirm/try-1/review")
	r.run().want(killed)

	r.run().want(0, "SHOP-1 delivered")

	equal(t, "the calls", r.afterCheck(), "review fix deslop review review")
	review, asked := r.pull().says.Review, r.last(work.PhaseReview)
	equal(t, "the confirmed, changed and open findings", [][]work.Finding{review.Fixed, review.Changed, append([]work.Finding{}, review.Open...)},
		[][]work.Finding{{injection}, {typo}, {}})
	equal(t, "what is to be confirmed", asked.Confirm, "1. (high) SQL injection")
	equal(t, "the files that the confirming call is shown", asked.Changed, sliceFile)
	contains(t, "deslop's findings", r.last(work.PhaseDeslop).Findings, injection.Text, typo.Text)
}

func TestEachSevereFindingIsConfirmedByItselfAndHarmFromTheFixIsOpen(t *testing.T) {
	r := oneStory(t)
	lost, harm := work.Finding{Severity: work.High, Text: "Orders are lost", Fixable: true}, work.Finding{Severity: work.High, Text: "Now it crashes"}
	r.script(finds(injection, lost), rule{phase: work.PhaseFix, write: notesOnly.write, answer: work.Change{Summary: "One of two.", Declined: "The other needs a decision."}},
		rule{phase: work.PhaseReview, answer: work.Review{Verdict: work.Fail, Findings: []work.Finding{harm}, Fixes: []work.FixVerdict{mended}}})

	r.run().want(3)

	equal(t, "the fixed findings", r.pull().says.Review.Fixed, []work.Finding{injection})
	equal(t, "the open findings", r.pull().says.Review.Open, []work.Finding{lost, harm})
}

func TestAFixThatChangesNothingIsNotPutToTheReviewer(t *testing.T) {
	r := oneStory(t)
	r.script(finds(injection), confirms(work.Pass, mended))

	r.run().want(3)

	equal(t, "the calls", r.afterCheck(), "review fix deslop")
}

func TestAPRDGetsAPassingReviewsFindingsFixed(t *testing.T) {
	r := withCommittedCart(t)
	r.settings.Loop.NoPR = false
	r.script(finds(typo), notesOnly)
	r.killAt("committed", "fix")
	r.run().want(killed)

	r.run().want(0)

	equal(t, "the calls", r.afterCheck(), "review fix deslop")
	equal(t, "the changed findings", r.pull().says.Review.Changed, []work.Finding{typo})
	r.wantStories(r.originGit("show", cartBranch+":prd.json"), "US-1:done")
}

// restoreAltered cuts a run of the first release after an event, as if the reviewer had answered otherwise.
func (r *rig) restoreAltered(name string, kind journal.Kind, step, old, altered string) {
	stored := readStoredRun(r.t, "testdata/75049c9/"+name)
	stored.restore(r, 1+slices.IndexFunc(stored.events, func(e journal.Event) bool { return e.Kind == kind && e.Name == step }))
	log, err := os.ReadFile(r.home.Log())
	r.must(err)
	contains(r.t, "the stored run", string(log), old)
	r.must(os.WriteFile(r.home.Log(), bytes.ReplaceAll(log, []byte(old), []byte(altered)), 0o600))
}

func TestASevereFindingThatTheFirstReleaseCalledFixedIsOpen(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind       journal.Kind
		step, paid string
	}{{"committed", "fix", "deslop review"}, {"committed", "review/record", ""}, {"reviewed", "review", ""}} {
		t.Run(c.step, func(t *testing.T) {
			r := newRig(t)
			r.restoreAltered("two-stories", c.kind, c.step, `"severity":"low"`, `"severity":"high"`)
			r.settings.Loop.Max = 1

			r.run().want(3, "SHOP-1 draft")

			r.wantPaid(c.paid)
			review := r.pull().says.Review
			equal(t, "the open findings", review.Open, []work.Finding{{Severity: work.High, Text: "A typo", Fixable: true}})
			equal(t, "the mended findings", len(review.Fixed)+len(review.Changed), 0)
		})
	}
}

func TestAPRDThatTheFirstReleaseHasCleanedUpGetsNoFixBeforeThat(t *testing.T) {
	r := newRig(t)
	r.restoreAltered("a-PRD", "committed", "review/record", `"findings":[],"summary"`, `"findings":[{"severity":"low","text":"A typo","fixable":true}],"summary"`)

	r.run().want(0)

	r.wantPaid("")
	equal(t, "the open findings", r.pull().says.Review.Open, []work.Finding{typo})
}

func TestAPRDWhoseStoriesAllPassIsReviewedOnlyWhenAPersonNamesIt(t *testing.T) {
	r := withCart(t, "prd.json")
	r.push(files{"prd.json": strings.Replace(cartPRD, "false", "true", 1)})

	r.run().want(0, "nothing to review")
	r.run().want(0, "nothing to review")

	r.wantPaid("")
	r.wantStories(r.onCart("prd.json"), "US-1:built")
	r.story("US-1", false).want(0)
	r.wantPaid("review")
	r.wantStories(r.onCart("prd.json"), "US-1:done")
}
