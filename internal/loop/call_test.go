package loop_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func TestARefusedKeyStopsEachRunAndUsesNoAttempt(t *testing.T) {
	r := oneStory(t)
	r.script(rule{phase: work.PhaseImplement, fault: work.Faultf(work.Credential, "the key is refused")})

	r.run().want(1, "the key is refused")
	r.run().want(1, "2 runs in a row have now ended this way")

	r.wantPaid("plan contract contract-eval implement implement")
	r.wantRefusals()
	r.wantStatus("SHOP-2", inProgress)
	equal(t, "the attempt", r.last(work.PhaseImplement).Iteration, "1")
}

func TestAUsageLimitIsWaitedOutUpToMaxWait(t *testing.T) {
	r := oneStory(t)
	limit := &work.Fault{Kind: work.Limit, Until: time.Now().Add(7 * time.Hour), Err: errors.New("a usage limit")}
	r.script(rule{fault: limit})
	r.run().want(4, "max-wait", "run again after")
	var again time.Time
	r.script(rule{times: 1, fault: limit, then: func() { limit.Until = time.Now().Add(200 * time.Millisecond) }}, rule{stop: true, then: func() { again = time.Now() }})

	r.run().want(4, "stopped")

	r.wantPaid("plan plan plan")
	r.wantRefusals()
	if again.Before(limit.Until) {
		t.Errorf("the call was made again at %s, and the limit lifted at %s", again, limit.Until)
	}

	limit.Until = time.Now().Add(time.Hour)
	r.script(rule{fault: limit})
	r.hooks.StopRequested = func() bool { return len(r.agent.calls) > 3 }
	r.run().want(4, "stopped as asked")
}

func TestAnOverloadedServiceIsRetriedEverLaterAndThenPausesTheRun(t *testing.T) {
	r := oneStory(t)
	r.settings.Budget.RetryWait = 10 * time.Millisecond
	var times []time.Time
	r.script(rule{fault: work.Faultf(work.Transient, "overloaded"), then: func() { times = append(times, time.Now()) }})

	r.run().want(4, "5 retries did not help")

	equal(t, "the calls", len(times), 6)
	for i, wait := range recorded[*journal.Waiting](r) {
		if wait.Until.Sub(times[i]) < 10*time.Millisecond<<i || times[i+1].Before(wait.Until) {
			t.Errorf("call %d came at %s, the next was due at %s and came at %s", i+1, times[i], wait.Until, times[i+1])
		}
	}
	equal(t, "the waits", len(recorded[*journal.Waiting](r)), 5)
	r.wantRefusals()
}

func TestACallThatFailsWhileTheMachineSleepsUsesNoAttempt(t *testing.T) {
	r := oneStory(t)
	var slept time.Duration
	r.hooks.Slept = func() time.Duration { return slept }
	r.script(rule{phase: work.PhasePlan, times: 1, failure: "it timed out", then: func() { slept += time.Hour }}, stopAt(work.PhaseContract))

	r.run().want(4)

	r.wantPaid("plan plan contract")
	r.wantRefusals()
}

func TestTheRunsBudgetCapsTheRunningCallAndStartsNoOther(t *testing.T) {
	r := oneStory(t)
	r.script(rule{phase: work.PhasePlan, costUSD: 3}, rule{phase: work.PhaseContract, costUSD: 1}, rule{phase: work.PhaseImplement, build: "built", costUSD: 5})

	r.settings.Budget.RunUSD = 3
	r.run().want(4, "budget of $3.00 is used up")
	r.wantPaid("plan")
	r.settings.Budget.RunUSD = 3.01
	r.run().want(4, "budget of $3.01 is used up")
	r.wantPaid("contract contract-eval implement")
	equal(t, "the cap", r.calls(work.PhaseImplement)[0].BudgetUSD, 2)
	r.settings.Budget.RunUSD = 100
	r.run().want(0)

	r.wantPaid("implement check " + lastCalls)
	r.wantRefusals()
	equal(t, "the cost in the pull request", fmt.Sprintf("%.2f", r.pull().says.CostUSD), "11.04")
}

func TestCallsWithNoPriceCountInTokens(t *testing.T) {
	r := oneStory(t)
	r.settings.Budget.RunTokens = 1000
	r.script(rule{phase: work.PhasePlan, tokens: 1, then: kill})
	r.run().want(killed)
	r.wantPaid("plan")
	r.script(rule{phase: work.PhasePlan, tokens: 600}, rule{phase: work.PhaseImplement, build: "built", tokens: 700})

	r.run().want(4, "budget of 1000 tokens is used up")
	r.wantPaid("plan contract contract-eval implement")
	equal(t, "the cap", r.calls(work.PhaseImplement)[0].BudgetTokens, 400)
	r.run().want(0)

	r.wantRefusals()
	equal(t, "the tokens in the pull request", r.pull().says.Tokens, 100+600+400+700)
	equal(t, "the other calls' cost", fmt.Sprintf("%.2f", r.pull().says.CostUSD), "0.05")
}

func TestAKilledCallCountsAtItsCapAndIsNotPaidForAFourthTimeUnasked(t *testing.T) {
	r := oneStory(t)
	r.script(rule{phase: work.PhasePlan, then: kill})
	r.run().want(killed)

	r.settings.Budget.StoryUSD = 8
	r.run().want(4, "SHOP-1 has used up its budget")
	equal(t, "the cost on record", recorded[*journal.CallEnded](r)[0].CostUSD, 8)
	r.settings.Budget.StoryUSD = 100
	r.run().want(killed)
	r.run().want(killed)
	r.script(stopAt(work.PhaseContract))

	r.run().want(1, "cut short in 3 runs", "ralph story SHOP-1")

	r.wantPaid("plan plan plan")
	r.story("SHOP-1", false).want(4)
	r.wantPaid("plan contract")
}
