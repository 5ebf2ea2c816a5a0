package loop_test

import (
	"strings"
	"testing"

	"ralph/internal/work"
)

const (
	planName = "specs/cart/tasks.md"
	cartPlan = "# Tasks: Cart\r\n\r\n- [X] T001 Set up\r\n- [ ] T002 Show a total\r\n- [ ] T003 Round it\r\n  - [ ] It rounds\r\n"
)

var tickedPlan = strings.ReplaceAll(cartPlan, "[ ]", "[X]")

func withPlan(t *testing.T) *rig {
	r := newRig(t)
	r.settings.Loop.NoPR = true
	r.write(files{planName: cartPlan})
	r.usePRD(planName)
	return r
}

func TestAPlanIsBuiltAndTickedAndATaskWithNoCriteriaGetsThemFromItsPlan(t *testing.T) {
	r := withPlan(t)
	r.push(files{"specs/cart/spec.md": "# Cart\n"})
	branch := r.backlog(planName).Branch
	r.script(rule{phase: work.PhaseImplement, task: "T003", build: "built", then: kill})
	r.run().want(killed)
	r.script(rejection(1, "T002"), rule{phase: work.PhaseImplement, task: "T003", build: "built"}, builds("rounding"))

	r.run().want(0)

	r.wantPaid("contract contract-eval plan contract contract-eval implement check plan implement implement check review plan implement check " + lastCalls)
	contains(t, "the contract of the planned task", r.last(work.PhaseContract).Criteria, "### T002", "1. ")
	contains(t, "what the agent is told", r.last(work.PhaseImplement).Story, "specs/cart/spec.md")
	equal(t, "the plan", r.git("show", branch+":"+planName), strings.TrimSuffix(tickedPlan, "\n"))
	equal(t, "the records", r.git("diff", "--name-only", "develop", branch, "--", "specs"), "specs/cart/progress.txt\n"+planName)
	r.run().want(0, "waits to be merged")
	r.wantAtRest()
}

func TestTheAgentCanNeitherTickALoosePlanNorApproveIt(t *testing.T) {
	r := withPlan(t)
	r.script(
		rule{phase: work.PhaseImplement, task: "T002", try: 1, build: "built", write: files{planName: tickedPlan}},
		rule{phase: work.PhaseImplement, task: "T003", try: 1, build: "built", shell: "rm " + planName + ".ralph.json"},
	)

	r.run().want(0)

	r.wantRefusals("tasks.md", "tasks.md.ralph.json")
	contains(t, "what the review reads", r.last(work.PhaseReview).Task, "T002", "T003")
	equal(t, "the plan", r.read(planName), tickedPlan)
	equal(t, "the queue", r.queue(), "")
}
