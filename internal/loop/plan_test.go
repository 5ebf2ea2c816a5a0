package loop_test

import (
	"strings"
	"testing"

	"ralph/internal/work"
)

func contractRefused(times int) rule {
	refusal := work.Verdict{Verdict: work.Fail, Findings: []string{"Nothing shows the sum."}}
	return rule{phase: work.PhaseContractEval, times: times, answer: work.ContractEval{Coverage: passed, Testability: refusal, Scope: passed, Consistency: passed}}
}

func TestARefusedPlanOrContractIsMendedAndReachesImplementAndCheck(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.NoDeslop = true
	r.script(
		rule{phase: work.PhasePlan, try: 1, failure: "it gave no answer"}, rule{phase: work.PhasePlan, try: 2, answer: work.Plan{}},
		planned("", work.Slice{Type: work.Feat, Grade: "high"}), contractRefused(1),
		rule{phase: work.PhaseContract, try: 2, answer: work.Contract{Items: []work.ContractItem{{Criterion: "It sums", Verification: "A test adds two prices."}}}})

	r.run().want(0)

	r.wantPaid("plan plan plan contract contract-eval contract contract-eval implement check review")
	r.wantRefusals("it gave no answer", "the plan has no criteria", "Nothing shows the sum.")
	contains(t, "the plan's findings", r.last(work.PhasePlan).Findings, "the plan has no criteria")
	contains(t, "the contract's findings", r.last(work.PhaseContract).Findings, "Nothing shows the sum.")
	equal(t, "what the contract's judge is told", r.last(work.PhaseContractEval).Findings, "")
	for _, phase := range []work.Phase{work.PhaseImplement, work.PhaseCheck} {
		contains(t, "the contract", r.last(phase).Contract, "A test adds two prices.")
	}
	equal(t, "the slice's grade", r.calls(work.PhaseImplement)[0].Grade, work.High)
}

func TestWithNoPlanItsTaskIsBlockedAndWithNoContractEveryTask(t *testing.T) {
	r := oneStory(t)
	r.tracker.add("SHOP-3", "SHOP-4", "SHOP-9")
	r.script(rule{task: "SHOP-2", failure: "the model refused"}, contractRefused(0))

	r.run().want(3, "SHOP-1 blocked: no usable plan", "SHOP-3 blocked: no contract")

	r.wantPaid("plan plan plan plan plan" + strings.Repeat(" contract contract-eval", 4))
	for key, why := range map[string]string{"SHOP-2": "the model refused", "SHOP-4": "Nothing shows the sum.", "SHOP-9": "Nothing shows the sum."} {
		r.wantStatus(key, work.StatusBlocked)
		contains(t, "the comment", r.comments(key), why)
	}
}

func TestAPlanThatNeedsAProtectedPathWaitsForAPersonToAllowIt(t *testing.T) {
	r := oneStory(t)
	r.script(planned("", work.Slice{Type: work.Chore, Files: []string{"AGENTS.md"}}), rule{phase: work.PhaseImplement, write: files{"AGENTS.md": "Rules\n"}})

	r.run().want(3)

	r.wantPaid("plan")
	contains(t, "the comment", r.comments("SHOP-2"), `allow = ["SHOP-1:AGENTS.md"]`)
	r.settings.Proofs.Allow = []string{"SHOP-1:AGENTS.md"}
	r.reopen("SHOP-2")

	r.run().want(0)

	contains(t, "what the agent is told", r.last(work.PhaseImplement).Protected, "this story may change AGENTS.md")
	equal(t, "the delivered files", r.delivered(), []string{"AGENTS.md"})
	r.wantStatus("SHOP-2", work.StatusDone)
}
