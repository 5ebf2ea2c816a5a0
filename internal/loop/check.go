package loop

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/work"
)

// check has an attempt judged. An answer that is missing or leaves a criterion out is asked for again, and is never a pass.
func (b *builder) check(ctx context.Context, a *attempt) (outcome, error) {
	var problem string
	q := question{phase: work.PhaseCheck, about: []string{a.base, taskInputs(a.task)}, fill: func(call *work.Call) error {
		call.Inputs.Findings = problem
		return b.calls.describe.check(ctx, call, a)
	}}
	for n := 1; n <= answerTries; n++ {
		if q.at = a.at; n > 1 {
			q.at = a.at.Sub(fmt.Sprintf("again-%d", n))
		}
		a.check = work.Check{}
		out, err := ask(ctx, b.calls, q, &a.check)
		if problem = unusable(out); problem != "" {
			continue
		} else if stops(out, err) {
			return out, err
		}
		findings, missing := checkFindings(a.check, a.criteria(), !b.branch.edited())
		if len(findings) > 0 || len(missing) == 0 {
			return refuseFor(findings), nil
		}
		problem = "the answer gave no result for criteria " + numbers(missing)
	}
	return refuse("check gave no usable answer: " + problem), nil
}

// criteria returns the numbers of the slice's criteria that are in force.
func (a *attempt) criteria() []int {
	covers := slices.Compact(slices.Sorted(slices.Values(a.slice.Covers)))
	return slices.DeleteFunc(covers, func(n int) bool { return a.task.plan.Criteria[n-1] == "" })
}

// checkFindings returns why a check is no pass, and the criteria that it has no result for.
// When nothing changed, only a pass on every criterion shows that the work was there already.
func checkFindings(check work.Check, criteria []int, unchanged bool) (findings []string, missing []int) {
	findings = slices.Concat(objections("standards", check.Standards), objections("tech", check.Tech), objections("acceptance", check.Acceptance))
	for _, result := range check.Criteria {
		undecided := result.Result == work.Inconclusive
		if slices.Contains(criteria, result.N) && result.Result != work.Pass && (!undecided || unchanged) {
			findings = append(findings, fmt.Sprintf("criterion %d (%s): %s", result.N, result.Result, result.Evidence))
		}
	}
	if unchanged && (len(findings) > 0 || len(criteria) == 0) {
		findings = slices.Insert(findings, 0, "no file changed, and check did not find the criteria met already")
	}
	return findings, slices.DeleteFunc(slices.Clone(criteria), func(n int) bool {
		return slices.ContainsFunc(check.Criteria, func(result work.CriterionResult) bool { return result.N == n })
	})
}

func evidence(a *attempt) []work.Evidence {
	var all []work.Evidence
	for _, n := range a.criteria() {
		for _, result := range a.check.Criteria {
			if result.N == n {
				all = append(all, work.Evidence{N: n, Criterion: a.task.plan.Criteria[n-1], Result: result.Result, Proof: result.Evidence})
			}
		}
	}
	return all
}

// undecided returns the tasks that have a criterion whose newest result is inconclusive.
// A first slice begins a task anew, so the results of an earlier plan no longer count.
func undecided(built []work.Built) []string {
	open := map[string][]int{}
	for _, slice := range built {
		if slice.Slice == 1 {
			delete(open, slice.Task)
		}
		for _, e := range slice.Evidence {
			open[slice.Task] = slices.DeleteFunc(open[slice.Task], func(n int) bool { return n == e.N })
		}
		for _, e := range slice.Evidence {
			if e.Result == work.Inconclusive {
				open[slice.Task] = append(open[slice.Task], e.N)
			}
		}
	}
	var keys []string
	for key, criteria := range open {
		if len(criteria) > 0 {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
