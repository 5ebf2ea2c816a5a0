package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/proof"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// check has an attempt judged. An answer that is missing or leaves a criterion or a declared test out is asked for again, and is never a pass.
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
		denied, unjudged := confirmationFindings(a.check, a.change.ChangedTests)
		switch findings = append(findings, denied...); {
		case len(findings) > 0 || len(missing)+len(unjudged) == 0:
			return refuseFor(findings), nil
		case len(missing) > 0:
			problem = "the answer gave no result for criteria " + numbers(missing)
		default:
			problem = "the answer's changed_tests neither confirmed nor denied " + strings.Join(unjudged, ", ")
		}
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

// declarationFindings returns what is wrong with the form of an attempt's declarations.
func declarationFindings(declared []work.TestChange, criteria []string) (findings []string) {
	for _, d := range declared {
		if strings.TrimSpace(d.Test) == "" || strings.TrimSpace(d.Reason) == "" {
			findings = append(findings, "each entry of changed_tests needs a test and a reason")
		} else if d.Criterion < 1 || d.Criterion > len(criteria) || criteria[d.Criterion-1] == "" {
			findings = append(findings, fmt.Sprintf("changed_tests gives criterion %d for %s, and no such criterion is in force", d.Criterion, d.Test))
		}
	}
	return findings
}

// confirmationFindings returns why check denied declared tests, and the tests that it has not judged.
func confirmationFindings(check work.Check, declared []work.TestChange) (findings, unjudged []string) {
	for _, d := range declared {
		judged := slices.DeleteFunc(slices.Clone(check.ChangedTests), func(c work.Confirmation) bool { return clip.Line(c.Test) != clip.Line(d.Test) })
		if i := slices.IndexFunc(judged, func(c work.Confirmation) bool { return !c.Confirmed }); i >= 0 {
			findings = append(findings, fmt.Sprintf("criterion %d does not call for the change to %s: %s", d.Criterion, d.Test, judged[i].Reason))
		} else if len(judged) == 0 {
			unjudged = append(unjudged, d.Test)
		}
	}
	return findings, unjudged
}

// evidence returns check's results, with what the runner saw of the tests that it named.
func (b *builder) evidence(a *attempt) []work.Evidence {
	proved := proofsStep(a.at)
	if a.byHand {
		proved = inheritedStep
	}
	_, dir := b.log.Proofs(proved)
	tests := proof.EvidenceIn(dir)
	var all []work.Evidence
	for _, n := range a.criteria() {
		for _, result := range a.check.Criteria {
			if result.N == n {
				all = append(all, work.Evidence{
					N: n, Criterion: a.task.plan.Criteria[n-1], Result: result.Result, Proof: result.Evidence, Tests: tests.Seen(result.Tests),
				})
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
