package loop

import (
	"context"
	"errors"
	"math"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

const (
	// minCallUSD is the least that a call is started with.
	minCallUSD = 0.01
	// maxRetries bounds the calls after an overload, and maxLimitWaits those after a usage limit, for one step.
	maxRetries, maxLimitWaits = 5, 10
	// maxBreakdowns is in how many runs one step may be paid for and cut short.
	maxBreakdowns = 3
)

// counted is what a call takes from the budgets. One that reported no cost counts at its cap.
func counted(reply work.Reply, capUSD float64) float64 {
	if reply.CostUnknown {
		return max(reply.CostUSD, capUSD)
	}
	return reply.CostUSD
}

// allowance returns what the next call may spend. If that is all that the run or
// the story has left, spent is the fault to stop with when it is used up.
func (s *round) allowance() (usd float64, spent error) {
	budget := s.Settings.Budget
	run, story := budget.RunUSD-s.spentUSD, budget.StoryUSD-s.history.spentUSD
	usd = math.Floor(min(budget.CallUSD, run, story)*1e4+1e-6) / 1e4
	switch {
	case budget.CallUSD < min(run, story):
		return max(usd, minCallUSD), nil
	case run <= story:
		return usd, work.Faultf(work.Budget, "the run's budget of $%.2f is used up; the work so far is kept, and the same command goes on from here (budget-usd sets the limit)", budget.RunUSD)
	}
	return usd, work.Faultf(work.Budget, "%s has used up its budget of $%.2f; the work so far is kept; to go on, run again with a higher --story-budget-usd", s.key, budget.StoryUSD)
}

// outwait waits until a call that ended in fault is worth making again, or returns why the run stops.
func (s *round) outwait(ctx context.Context, fault error, retries int) error {
	budget := s.Settings.Budget
	now := time.Now().Round(0) // by the wall clock, which goes on while a laptop sleeps
	var until time.Time
	switch known, _ := errors.AsType[*work.Fault](fault); work.KindOf(fault) {
	case work.Transient:
		if retries >= maxRetries {
			return work.Faultf(work.Transient, "%w; %d retries did not help, so run again later", fault, retries)
		}
		until = now.Add(budget.RetryWait << retries)
	case work.Limit:
		if until = known.Until; until.Before(now) {
			until = now.Add(budget.RetryWait << min(retries, maxRetries))
		}
		if retries >= maxLimitWaits || s.waited+until.Sub(now) > budget.MaxWait {
			return work.Faultf(work.Limit, "%w; waiting for that would exceed max-wait (%s), so run again after %s",
				fault, budget.MaxWait, until.Local().Format(time.DateTime))
		}
		s.waited += until.Sub(now)
	default:
		return fault
	}
	if _, err := s.log(journal.Event{Kind: journal.Waiting, Until: until, Fault: work.KindOf(fault), Text: fault.Error()}); err != nil {
		return err
	}
	for s.pending.hold = true; time.Now().Before(until); {
		if s.stopRequested() {
			return errStopRequested
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Until(until), time.Second)):
		}
	}
	return nil
}

var errStopRequested = work.Faultf(work.Paused, "stopped as asked; the work so far is kept, and the same command goes on from here")

var processStart = time.Now()

// slept tells sleep by the gap between the wall clock and the monotonic one, which stands still during it.
func (r *Runner) slept() time.Duration {
	if r.Slept != nil {
		return r.Slept()
	}
	return time.Since(processStart.Round(0)) - time.Since(processStart)
}
