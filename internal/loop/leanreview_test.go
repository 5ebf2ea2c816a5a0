package loop_test

import (
	"testing"

	"ralph/internal/work"
)

func TestALeanStoryIsReviewedOnceAndFixedOnlyWhenThereIsSomethingToFix(t *testing.T) {
	t.Parallel()
	for calls, rules := range map[string][]rule{
		"review":            nil,
		"review fix":        {finds(typo), notesOnly},
		"review fix review": {finds(injection), notesOnly, confirms(work.Pass, mended)},
	} {
		t.Run(calls, func(t *testing.T) {
			r := oneStory(t)
			r.settings.Loop.Lean = true
			r.script(rules...)

			r.run().want(0, "SHOP-1 delivered")

			equal(t, "the calls", r.afterCheck(), calls)
		})
	}
}

func TestALeanReviewApprovesOnlyThePRDsStoriesThatAreLeftWithNoSevereFinding(t *testing.T) {
	t.Parallel()
	second := work.Finding{Severity: work.High, Text: "SQL injection", Task: "US-002", Fixable: true}
	for name, c := range map[string]struct {
		rules          []rule
		code           int
		calls, stories string
	}{
		"a pass":             {nil, 0, "review", "US-001:done US-002:done"},
		"a confirmed fix":    {[]rule{finds(second), notesOnly, confirms(work.Pass, mended)}, 0, "review fix review", "US-001:done US-002:done"},
		"an unconfirmed fix": {[]rule{finds(second), notesOnly}, 3, "review fix review", "US-001:done US-002:built"},
		"a finding on all":   {[]rule{rejection(0, "")}, 3, "review", "US-001:built US-002:built"},
		"a failure with a mild finding": {
			[]rule{{phase: work.PhaseReview, answer: work.Review{Verdict: work.Fail, Findings: []work.Finding{{Severity: work.Low, Text: "Hm."}}}}},
			3, "review", "US-001:built US-002:built",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := withDraft(t)
			r.settings.Loop.Lean, r.settings.Loop.NoDeslop, r.settings.PRD.NoRecords = true, false, true
			r.script(append(c.rules, twoStories)...)

			r.run().want(c.code)
			r.run().want(0)

			equal(t, "the calls of both runs", r.afterCheck(), c.calls)
			r.wantStories(r.read(r.keptPath()), c.stories)
		})
	}
}
