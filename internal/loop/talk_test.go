package loop_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

const whichTax = "Which tax rate applies?"

// asks has one call of a phase answer with a question.
func asks(phase work.Phase, task string) rule {
	return rule{phase: phase, task: task, times: 1, answer: work.WayOut{Question: whichTax}}
}

func getsStuck(task string, times int) rule {
	return rule{phase: work.PhaseImplement, task: task, times: times, write: files{"src/half.txt": "half\n"}, answer: work.Change{Stuck: "The API has no such call."}}
}

func (r *rig) tell(story, task, text string) {
	r.t.Helper()
	r.must(r.home.Tell(work.Decision{Story: story, Task: task, Text: text, Time: time.Now()}))
}

// lastStory returns the key of the story that was claimed last.
func (r *rig) lastStory() string {
	claims := recorded[*journal.Claiming](r)
	return claims[len(claims)-1].Claim.Story.Key
}

// withStories returns a rig on a committed PRD. Each story is "ID", or "ID:ID" with the one that it depends on.
func withStories(t *testing.T, stories ...string) *rig {
	r := withCart(t, "prd.json")
	for i, story := range stories {
		id, after, _ := strings.Cut(story, ":")
		stories[i] = fmt.Sprintf(`{"id": %q, "title": "Part %[1]s", "acceptanceCriteria": ["It works"], "dependsOn": %q}`, id, strings.Fields(after))
	}
	r.push(files{"prd.json": `{"branchName": "ralph/cart", "userStories": [` + strings.Join(stories, ",") + `]}`})
	r.settings.Loop.NoDeslop = true
	return r
}

func TestAQuestionWaitsAtNoCostUntilSomebodyReplies(t *testing.T) {
	r := oneStory(t)
	r.tracker.add("SHOP-3", "SHOP-4")
	r.settings.Loop.Attempts, r.settings.Loop.NoDeslop = 1, true
	question := asks(work.PhaseImplement, "SHOP-2")
	question.write = files{"src/half.txt": "half\n"}
	r.script(question)

	r.run().want(3, "SHOP-1 waiting: SHOP-2 has a question", "SHOP-3 delivered")

	r.wantRefusals()
	r.wantStatus("SHOP-2", work.StatusOpen)
	contains(t, "the comment", r.comments("SHOP-2"), whichTax, "refs/ralph/attempts/")
	r.forgetPaid()
	r.run().want(3, "SHOP-2 waits for an answer", whichTax)
	r.story("SHOP-1", false).want(3, whichTax)
	elsewhere := r.clone()
	elsewhere.run().want(3, whichTax)
	r.wantPaid("")
	elsewhere.wantPaid("")

	r.tracker.issue("SHOP-2").say("19 per cent.")
	r.run().want(0, "SHOP-1 delivered")

	r.wantPaid("plan implement check review")
	contains(t, "the decisions", r.last(work.PhaseImplement).Decisions, whichTax, "A colleague replied on the issue:\n19 per cent.")
	contains(t, "the last attempt", r.last(work.PhasePlan).Diff, "+half")
}

func TestTellAnswersEachPhaseThatMayAsk(t *testing.T) {
	for phase, c := range map[work.Phase]struct{ task, before, after string }{
		work.PhasePlan:     {"SHOP-2", "plan", "plan contract contract-eval implement check review"},
		work.PhaseContract: {"", "plan contract", "plan contract contract-eval implement check review"},
	} {
		t.Run(string(phase), func(t *testing.T) {
			r := oneStory(t)
			r.settings.Loop.NoDeslop = true
			r.script(asks(phase, ""))
			r.run().want(3, "has a question")
			r.wantPaid(c.before)
			r.push(files{"src/other.txt": "The base moves on.\n"})
			r.run().want(3)
			r.wantPaid("")

			r.tell("SHOP-1", c.task, "Take 19.")
			r.run().want(0, "SHOP-1 delivered")

			r.wantPaid(c.after)
			contains(t, "the decisions", r.last(phase).Decisions, whichTax, "Take 19.")
		})
	}
}

func TestADraftMayAskToo(t *testing.T) {
	r := newRig(t)
	r.settings.Loop.NoPR, r.settings.Loop.Lean = true, true
	r.useTask("Add tax")
	r.script(asks(work.PhaseDraft, ""))
	r.run().want(3, "ralph tell draft-", whichTax)
	_, key, _ := strings.Cut(r.run().want(3).text, "ralph tell ")
	r.wantPaid("draft")

	r.tell(strings.Fields(key)[0], "", "Take 19.")
	r.run().want(0, "delivered")

	contains(t, "the decisions", r.last(work.PhaseDraft).Decisions, whichTax, "Take 19.")
	contains(t, "what the review is told", r.last(work.PhaseReview).Story, "Take 19.")
	equal(t, "the drafts", len(r.calls(work.PhaseDraft)), 2)
}

func TestADecisionReachesTheNextCallAndReopensWhatIsBuilt(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (*rig, string){
		"a tracker":        func(t *testing.T) (*rig, string) { return oneStory(t), "SHOP-2" },
		"a tracked PRD":    func(t *testing.T) (*rig, string) { return withCommittedCart(t), "US-1" },
		"an untracked PRD": func(t *testing.T) (*rig, string) { return withCart(t, "prd.json"), "US-1" },
	} {
		t.Run(name, func(t *testing.T) {
			r, task := start(t)
			r.settings.Loop.NoPR, r.settings.Loop.NoDeslop = true, true
			r.script(rule{phase: work.PhasePlan, times: 1, then: func() { r.tell(r.lastStory(), task, "Round up.") }})
			r.run().want(0, "delivered")
			contains(t, "the decisions", r.last(work.PhaseImplement).Decisions, "Round up.")
			r.forgetPaid()
			r.run().want(0)
			r.wantPaid("")

			r.tell(r.lastStory(), "", "Round down after all.")
			r.script(builds("rounding"))
			r.run().want(0, "delivered")

			contains(t, "the decisions", r.last(work.PhaseCheck).Decisions, "Round up.", "Round down after all.")
			equal(t, "the task", r.last(work.PhaseCheck).TaskKey, task)
			equal(t, "the reviews", len(r.calls(work.PhaseReview)), 2)
			r.forgetPaid()
			r.run().want(0)
			r.wantPaid("")
		})
	}
}

func TestADecisionAfterAStopBeforeTheReviewIsBuiltByTheNextRun(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Lean = true
	r.script(stopAt(work.PhaseReview))
	r.run()
	r.forgetPaid()

	r.tell("SHOP-1", "", "Round down.")
	r.script(builds("rounding"))
	r.run().want(0, "delivered")

	r.wantPaid("implement check review")
	contains(t, "the decisions", r.last(work.PhaseImplement).Decisions, "Round down.")
}

func TestAStuckTaskIsPlannedOnceMoreWithItsCode(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.NoDeslop = true
	r.script(getsStuck("", 1), rule{phase: work.PhaseCheck, times: 1, stop: true})
	r.run().want(4)
	r.wantPaid("plan contract contract-eval implement plan implement check")

	r.run().want(0, "SHOP-1 delivered")

	r.wantPaid("check review")
	again := r.last(work.PhasePlan)
	contains(t, "the second plan's inputs", again.Findings+again.Diff, "The API has no such call.", "in the working tree", "+half")
	contains(t, "the delivered files", strings.Join(r.delivered(), " "), "src/half.txt")
}

func TestStuckTwiceBlocksAndTheNextPlanKnowsWhy(t *testing.T) {
	r := oneStory(t)
	r.script(getsStuck("", 2))

	r.run().want(3, "SHOP-1 blocked: it is stuck, also with a second plan: The API has no such call.")

	contains(t, "the comment", r.comments("SHOP-2"), "The API has no such call.")
	r.reopen("SHOP-2")
	r.script(red("", 0))
	r.run().want(3, "failed every attempt")
	contains(t, "the plan after being stuck", r.last(work.PhasePlan).Findings, "The API has no such call.")

	r.reopen("SHOP-2")
	r.script()
	r.run().want(0)
	plan := r.last(work.PhasePlan)
	contains(t, "the plan after a block", plan.Findings+plan.Diff, "the green proof failed", "no longer in the working tree", "+wrong in attempt 3")
}

func TestAPRDGoesOnPastTasksThatNeedAPerson(t *testing.T) {
	r := withStories(t, "US-1", "US-2:US-1", "US-3:US-2", "US-4", "US-5")
	r.settings.Loop.Attempts = 1
	r.script(red("US-1", 0), asks(work.PhaseImplement, "US-4"), rule{phase: work.PhaseCheck, times: 1, stop: true})
	r.run().want(4)

	r.run().want(3, "US-1: slice 1", "US-4 has a question", "US-2, US-3")

	r.wantPaid("contract contract-eval plan implement plan implement plan implement check check")
	r.wantStories(r.onCart("prd.json"), "US-1:open US-2:open US-3:open US-4:open US-5:built")
	lacks(t, "the branch", r.git("ls-tree", "-r", "--name-only", cartBranch), "US-1")

	r.script()
	r.run().want(3, "US-4 has a question")
	r.wantStories(r.onCart("prd.json"), "US-1:built US-2:built US-3:built US-4:open US-5:built")
	r.forgetPaid()
	r.run().want(3, whichTax)
	r.wantPaid("")

	r.tell(r.lastStory(), "US-4", "Take 19.")
	r.run().want(0, "delivered")
	r.wantStories(r.onCart("prd.json"), "US-1:done US-2:done US-3:done US-4:done US-5:done")
}

func TestARejectionOutlastsAQuestion(t *testing.T) {
	r := withStories(t, "US-1")
	rejected := reviewed(work.Finding{Task: "US-1", Severity: work.High, Text: "It loses money."})
	rejected.times, rejected.then = 1, func() { r.script(asks(work.PhaseImplement, "")) }
	r.script(rejected)
	r.run().want(3, "The review sends the work back: (high US-1) It loses money.")

	r.tell(r.lastStory(), "US-1", "Take 19.")
	r.script(builds("money"))
	r.run().want(0)

	for _, phase := range []work.Phase{work.PhasePlan, work.PhaseImplement, work.PhaseReview} {
		contains(t, "the findings for "+string(phase), r.last(phase).Findings, "It loses money.")
	}
}

func TestASpentBudgetLeavesCommits(t *testing.T) {
	r := withStories(t, "US-1", "US-2", "US-3", "US-4", "US-5", "US-6")
	r.settings.Budget.RunUSD = 0.06

	r.run().want(4, "US-1 done")

	r.wantPaid("contract contract-eval plan implement check plan")
	contains(t, "the commits that the second plan sees", r.last(work.PhasePlan).Commits, "US-1")
}

func TestPlanOnlyBuildsNothingAndItsPlansAreKept(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *rig{
		"a tracker": func(t *testing.T) *rig {
			r := newRig(t)
			r.tracker.add("SHOP-1", "SHOP-2", "SHOP-3")
			return r
		},
		"a PRD": func(t *testing.T) *rig { return withStories(t, "US-1", "US-2") },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			r.settings.Loop.PlanOnly, r.settings.Loop.NoDeslop = true, true
			r.run().want(0, "planned: nothing is built")
			r.run().want(0, "planned")
			r.wantPaid("plan plan")

			r.settings.Loop.PlanOnly = false
			r.run().want(0, "delivered")

			r.wantPaid("contract contract-eval implement check implement check review")
		})
	}
}

func TestLeanMakesTwoCallsForEachTaskWithEveryProof(t *testing.T) {
	r := withStories(t, "US-1", "US-2", "US-3")
	r.settings.Loop.Lean = true
	r.script(
		rule{phase: work.PhaseImplement, task: "US-1", try: 1, write: files{"src/untested.txt": "new\n"}},
		rule{phase: work.PhaseImplement, task: "US-2", write: files{"src/shop.txt": "shop\ntidy\n"}, answer: work.Change{Type: work.Refactor}},
		rule{phase: work.PhaseCheck, task: "US-2", times: 1, stop: true}, getsStuck("US-3", 1),
	)
	r.run().want(4)
	r.wantPaid("implement implement check implement check")
	r.wantRefusals("no test was added")

	r.settings.Loop.Lean = false // the round keeps the steps that it began with
	r.run().want(0, "delivered")

	r.wantPaid("check implement plan contract contract-eval implement check review")
	contains(t, "the commits", r.git("log", "--format=%s", cartBranch), "feat(US-1): Part US-1", "refactor(US-2): Part US-2")
}
