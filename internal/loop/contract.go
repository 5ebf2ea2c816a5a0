package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// contractTries is the first try and three retries.
const contractTries = 4

// agree has a contract written for the tasks, and judged, until one passes.
func (s *round) agree(ctx context.Context, tasks []*task, batch int) error {
	at := spot{name: fmt.Sprintf("contract-%d", batch)}
	// After a block, the contract still holds for the plans that it was written for.
	earlier, ok := last(s.history.earlier(), journal.Contracted, nil)
	if ok && !slices.ContainsFunc(tasks, func(t *task) bool { return t.done == 0 }) {
		s.contract.Items = append(s.contract.Items, earlier.Contract.Items...)
		return nil
	}
	stuck := &blocked{tasks: tasks, slice: 1, reason: "no contract for the story was accepted"}
	for n := 1; n <= contractTries; n++ {
		contract, findings, err := s.tryContract(ctx, at.try(n), tasks, stuck.lastFindings())
		if err != nil {
			return err
		}
		if len(findings) == 0 {
			s.contract.Items = append(s.contract.Items, contract.Items...)
			return s.logOnce(journal.Event{Kind: journal.Contracted, Step: at.name, Contract: &contract})
		}
		if err := s.fail(stuck, at.try(n), work.PhaseContract, failure{findings: findings}); err != nil {
			return err
		}
	}
	return stuck
}

func (s *round) tryContract(ctx context.Context, at spot, tasks []*task, earlier []string) (work.Contract, []string, error) {
	contract, failed, err := ask[work.Contract](ctx, s, at, work.PhaseContract, func(call *work.Call) error {
		describeTasks(&call.Inputs, tasks)
		call.Inputs.Findings = bullets(earlier)
		return nil
	})
	if err != nil || failed != "" {
		return contract, []string{failed}, err
	}
	eval, failed, err := ask[work.ContractEval](ctx, s, at, work.PhaseContractEval, func(call *work.Call) error {
		describeTasks(&call.Inputs, tasks)
		call.Inputs.Contract = contractText(contract.Items)
		return nil
	})
	if err != nil || failed != "" {
		return contract, []string{"the contract could not be judged: " + failed}, err
	}
	return contract, contractFindings(eval), nil
}

func contractFindings(eval work.ContractEval) []string {
	return slices.Concat(refusal("coverage", eval.Coverage), refusal("testability", eval.Testability),
		refusal("scope", eval.Scope), refusal("consistency", eval.Consistency))
}

// refusal returns a verdict's findings, at least one, unless it is a pass.
func refusal(name string, verdict work.Verdict) []string {
	if verdict.Verdict == work.Pass {
		return nil
	}
	if len(verdict.Findings) == 0 {
		return []string{name + ": failed, with no reason given"}
	}
	findings := make([]string, len(verdict.Findings))
	for i, finding := range verdict.Findings {
		findings[i] = name + ": " + finding
	}
	return findings
}

// checkOnly reports whether the contract says of each of the slice's criteria that no test can show it.
func checkOnly(contract work.Contract, t *task, slice work.Slice) bool {
	for _, n := range slice.Covers {
		if !slices.ContainsFunc(contract.Items, func(item work.ContractItem) bool {
			same := item.Task == t.Key && item.N == n || (item.Task == "" || item.Task == t.Key) && item.Criterion == t.plan.Criteria[n-1]
			return same && (item.CheckOnly || strings.HasPrefix(strings.ToLower(item.Verification), "check-only"))
		}) {
			return false
		}
	}
	return len(slice.Covers) > 0
}
