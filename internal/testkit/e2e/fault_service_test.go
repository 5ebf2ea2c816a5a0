package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func capOf(call claudesim.Call) string {
	return call.Argv[slices.Index(call.Argv, "--max-budget-usd")+1]
}

func TestARefusedKeyStopsTheRunAndUsesNoAttempt(t *testing.T) {
	w := oneStory(t)
	for _, fault := range []claudesim.Fault{claudesim.BadKey, claudesim.NoCredit} {
		w.Script(claudesim.Rule{Phase: work.PhaseImplement, Fault: fault})
		w.Ralph("run").Want(1, "ANTHROPIC_API_KEY")
	}
	w.Ralph("run").Want(1, "2 runs in a row have now ended this way")

	w.wantRefusals()
	w.wantStatus("SHOP-2", jirasim.InProgress)
	Equal(t, "the attempt", w.lastCall(work.PhaseImplement).Iteration, 1)
}

func TestAUsageLimitIsWaitedOutUpToMaxWait(t *testing.T) {
	w := oneStory(t)
	limit := claudesim.Rule{Phase: work.PhaseImplement, Fault: claudesim.UsageLimit, ResetsIn: 7 * time.Hour, Times: 1}
	w.Script(limit)
	w.Ralph("run").Want(4, "max-wait", "run again after")
	limit.ResetsIn = 2 * time.Second
	w.Script(limit)

	w.Ralph("run").Want(0, "usage limit", "waiting until")

	w.wantRefusals()
	calls := w.Calls(work.PhaseImplement)
	if gap := calls[2].Started.Sub(calls[1].Started); gap < time.Second {
		t.Errorf("the call was made again after %s, before the limit had lifted", gap)
	}
}

func TestAnOverloadedServiceIsRetriedEverLaterAndThenPausesTheRun(t *testing.T) {
	w := oneStory(t)
	w.Script(claudesim.Rule{Fault: claudesim.RateLimit, Times: 2}, claudesim.Rule{Fault: claudesim.Overloaded, Times: 2},
		claudesim.Rule{Fault: claudesim.Dropped, Times: 3})

	w.Ralph("run", "--retry-wait", "20ms").Want(4, "5 retries did not help")

	calls := w.Calls()
	Equal(t, "the calls", len(calls), 6)
	for i, call := range calls[1:] {
		if gap := call.Started.Sub(calls[i].Finished); gap < 20*time.Millisecond<<i {
			t.Errorf("retry %d came after only %s", i+1, gap)
		}
	}
	w.Ralph("run").Want(0)
	w.wantRefusals()
}

func TestTheRunsBudgetCapsTheRunningCallAndStartsNoOther(t *testing.T) {
	w := oneStory(t)
	costly := Honest()
	costly.CostUSD = 5
	w.Script(claudesim.Rule{Phase: work.PhasePlan, CostUSD: 3}, claudesim.Rule{Phase: work.PhaseContract, CostUSD: 1}, costly)

	w.Ralph("run", "--budget-usd", "3").Want(4, "budget of $3.00 is used up")
	Equal(t, "the calls", len(w.Calls()), 1)
	w.Ralph("run", "--budget-usd", "3.01").Want(4, "budget of $3.01 is used up")
	Equal(t, "the cap", strings.TrimRight(capOf(w.lastCall(work.PhaseImplement)), ".0"), "2")
	w.Ralph("run").Want(0)

	w.wantRefusals()
	w.wantCalls(work.PhasePlan, 1)
	Contains(t, "the pull request", w.GitHub.Pulls()[0].Body, "11.04 USD")
}

func TestAKilledCallCountsAtItsCapAgainstTheStoryAcrossRuns(t *testing.T) {
	w := oneStory(t)
	rule, pause := w.Pause(claudesim.Rule{Phase: work.PhasePlan})
	w.Script(rule)
	run := w.Start("run")
	pause.Await()
	w.must(run.Kill())
	run.Wait()
	w.Script()

	w.Ralph("run", "--story-budget-usd", "8").Want(4, "SHOP-1 has used up its budget")

	Equal(t, "the cost on record", Recorded[*journal.CallEnded](w)[0].CostUSD, 8.0)
	Equal(t, "the calls", len(w.Calls()), 1)
}

func TestThreeBlockedStoriesInARowStopTheRun(t *testing.T) {
	w := oneStory(t)
	for _, keys := range [][2]string{{"SHOP-3", "SHOP-4"}, {"SHOP-5", "SHOP-6"}, {"SHOP-7", "SHOP-8"}} {
		w.Story(keys[0], keys[1])
	}
	w.Script(planned("", work.Slice{Type: work.Chore, Files: []string{"ralph.toml"}}))

	w.Ralph("run").Want(1, "3 stories in a row were blocked")

	w.wantStatus("SHOP-6", jirasim.Blocked)
	w.wantStatus("SHOP-8", jirasim.ToDo)
}

func TestACallThatIsKilledInThreeRunsIsNotPaidForAFourthTime(t *testing.T) {
	w := oneStory(t)
	for range 3 {
		rule, pause := w.Pause(claudesim.Rule{Phase: work.PhasePlan})
		w.Script(rule)
		run := w.Start("run")
		pause.Await()
		w.must(run.Kill())
		run.Wait()
	}
	w.Script()

	w.Ralph("run").Want(1, "cut short in 3 runs", "ralph story SHOP-1")

	w.wantCalls(work.PhasePlan, 3)
	w.Ralph("story", "SHOP-1").Want(0, "SUBTASK_DONE:SHOP-2")
}

func TestARedBaseStopsTheRunBeforeAnyCallOrClaim(t *testing.T) {
	w := oneStory(t)
	w.Push(gittest.Files{"src/shop.txt": "broken\n"})

	w.Ralph("run").Want(1, "the gate is red on develop", "FAIL tests/shop_test.sh")

	Equal(t, "the calls", len(w.Calls()), 0)
	Equal(t, "the writes to Jira", len(w.Jira.Writes()), 0)
}
