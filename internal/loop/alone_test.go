package loop_test

import (
	"context"
	"strings"
	"testing"

	"ralph/internal/loop"
	"ralph/internal/work"
)

func (r *rig) phase(phase work.Phase, key string) (answer loop.PhaseResult, res result) {
	r.t.Helper()
	res = r.drive(func(ctx context.Context, run *loop.Run, flow loop.Flow) (err error) {
		answer, err = run.Phase(ctx, flow, phase, key)
		return err
	})
	return answer, res
}

func TestEveryPhaseRunsAloneAndTheLoopWorksAfterwards(t *testing.T) {
	r := oneStory(t)
	for _, phase := range work.Phases() {
		answer, res := r.phase(phase, "SHOP-2")
		res.want(0)
		equal(t, "whether "+string(phase)+" passed", answer.Passed, true)
		r.wantPaid(string(phase))
	}
	equal(t, "implement's edit", r.read(sliceFile), "built\n")
	equal(t, "the commits", r.git("rev-parse", "HEAD"), r.originGit("rev-parse", "develop"))
	equal(t, "the writes to the tracker", r.tracker.writes, 0)
	r.git("clean", "--quiet", "--force")

	r.run().want(0)

	r.wantHonestDelivery()
}

func TestAPhaseAloneJudgesTheWorkingTreeAndChangesNothing(t *testing.T) {
	r := newRig(t)
	r.flow = func(context.Context, *loop.Run) (loop.Flow, error) { return loop.NoBacklog(r.hub()), nil }
	r.write(files{"src/shop.txt": "shop\nwith a cart\n"})
	refs := r.git("for-each-ref")

	for finding, refusal := range map[string]rule{
		"criterion 1 (fail)": checked(work.Fail), "no result for criteria 1": checked(), "Nothing shows the sum.": contractRefused(0),
		"It rounds wrongly": rejection(0, ""), "no reason given": {phase: work.PhaseReview, answer: work.Review{Verdict: work.Fail}},
	} {
		r.script(refusal)
		answer, res := r.phase(refusal.phase, "")
		res.want(0)
		equal(t, "whether it passed", answer.Passed, false)
		contains(t, "the findings", strings.Join(answer.Findings, "\n"), finding)
		contains(t, "the diff", r.last(refusal.phase).Diff, "+with a cart")
	}
	r.script(rule{failure: "it was silent"})
	_, res := r.phase(work.PhaseCheck, "")
	res.want(1, "check gave no usable answer: it was silent")

	equal(t, "the refs", r.git("for-each-ref"), refs)
	equal(t, "the edit, which is not staged", r.git("status", "--porcelain"), " M src/shop.txt")
}

func TestAPhaseAloneTakesTheInterruptedSliceWithItsPlanAndContract(t *testing.T) {
	r := oneStory(t)
	r.script(twoSlices, rule{phase: work.PhaseCheck, slice: 2, stop: true})
	r.run().want(4)
	before := r.snapshot()

	call, err := r.project().PhaseCall(t.Context(), loop.NoBacklog(r.hub()), work.PhaseCheck, "")

	r.must(err)
	equal(t, "the task and the slice", call.Inputs.TaskKey+" "+call.Inputs.SliceNum, "SHOP-2 2")
	equal(t, "the changed files", call.Inputs.Changed, "src/SHOP-2-2.txt\ntests/SHOP-2-2_test.sh")
	contains(t, "the plan and the contract", call.Inputs.Plan+call.Inputs.Contract, "part 2", "A test shows it.")
	equal(t, "the queue", r.queue(), "resume SHOP-1\n")
	equal(t, "all afterwards", r.snapshot(), before)
}
