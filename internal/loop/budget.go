package loop

import (
	"context"
	"errors"
	"math"
	"time"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/work"
)

const (
	// minCallUSD is the least that a call is started with.
	minCallUSD = 0.01
	// unreportedShare is the part of budget-tokens that a call counts as, if it has no price and reports no tokens.
	unreportedShare = 0.1
	// maxRetries bounds the calls after an overload, and maxLimitWaits those after a usage limit, for one step.
	maxRetries, maxLimitWaits = 5, 10
)

// budget is the money, the tokens and the waiting time of one run.
type budget struct {
	config.Budget
	spentUSD    float64
	spentTokens int
	waited      time.Duration
}

// counted is what a call takes from the budgets. One that reported no cost counts as was noted at its start.
func counted(reply work.Reply, started *journal.CallStarted) (usd float64, tokens int) {
	if reply.CostUnknown {
		return max(reply.CostUSD, started.CapUSD), max(reply.Tokens, started.Tokens)
	}
	return reply.CostUSD, reply.Tokens
}

// tokensLeft returns what a call with no price may use, which is 0 if there is no limit, or the fault to stop with.
func (b *budget) tokensLeft() (int, error) {
	if b.RunTokens > 0 && b.spentTokens >= b.RunTokens {
		return 0, work.Faultf(work.Budget, "the run's budget of %s is used up; the work so far is kept, and the same command continues from here (budget-tokens sets the limit)", work.Tokens(b.RunTokens))
	}
	return max(0, b.RunTokens-b.spentTokens), nil
}

// allowance returns what a story's next call may spend. If that is all that the run
// or the story has left, usedUp is the fault to stop with when it is spent.
func (b *budget) allowance(key string, storySpentUSD float64) (usd float64, usedUp error) {
	run, story := b.RunUSD-b.spentUSD, b.StoryUSD-storySpentUSD
	usd = math.Floor(min(b.CallUSD, run, story)*1e4+1e-6) / 1e4
	switch {
	case b.CallUSD < min(run, story):
		return max(usd, minCallUSD), nil
	case run <= story:
		return usd, work.Faultf(work.Budget, "the run's budget of $%.2f is used up; the work so far is kept, and the same command continues from here (budget-usd sets the limit)", b.RunUSD)
	}
	return usd, work.Faultf(work.Budget, "%s %w of $%.2f; the work so far is kept; to go on, run again with a higher --story-budget-usd", key, errStoryBudget, b.StoryUSD)
}

var errStoryBudget = errors.New("has used up its budget")

// retryAt returns when a call that ended in fault is worth making again, or why the run stops.
func (b *budget) retryAt(now time.Time, fault error, retries int) (time.Time, error) {
	known, _ := errors.AsType[*work.Fault](fault)
	until := now.Add(b.RetryWait << min(retries, maxRetries))
	switch kind := work.KindOf(fault); {
	case kind == work.Transient && retries >= maxRetries:
		return until, work.Faultf(work.Transient, "%w; %d retries did not help, so run again later", fault, retries)
	case kind == work.Transient:
		return until, nil
	case kind != work.Limit:
		return until, fault
	case !known.Until.Before(now):
		until = known.Until
	}
	if b.waited += until.Sub(now); retries >= maxLimitWaits || b.waited > b.MaxWait {
		return until, work.Faultf(work.Limit, "%w; waiting for that would exceed max-wait (%s), so run again after %s",
			fault, b.MaxWait, until.Local().Format(time.DateTime))
	}
	return until, nil
}

// sleepUntil goes by the wall clock, which runs on while a laptop sleeps.
func sleepUntil(ctx context.Context, until time.Time, stopRequested func() bool) error {
	for until = until.Round(0); time.Now().Before(until); {
		if stopRequested() {
			return errStopRequested
		}
		if work.Wait(ctx, min(time.Until(until), time.Second)) != nil {
			return ctx.Err()
		}
	}
	return nil
}

var processStart = time.Now()

// machineSlept returns how long the machine has slept since the process began: the monotonic clock stands still meanwhile.
func machineSlept() time.Duration {
	return time.Since(processStart.Round(0)) - time.Since(processStart)
}
