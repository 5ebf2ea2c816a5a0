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

// contractor settles how each criterion will be verified.
type contractor struct {
	log   *journal.Replay
	calls *caller
	story *story
	// earlier is the last contract of an earlier round, or nil.
	earlier *journal.Contracted
	// lean leaves the contract out, but for a task that has been stuck.
	lean bool
}

// agree has a contract written for the tasks, and judged, until one passes.
func (c *contractor) agree(tasks []*task, batch int) step {
	return func(ctx context.Context) (outcome, error) {
		if c.earlier != nil && !slices.ContainsFunc(tasks, c.outgrown) {
			c.story.contract.Items = append(c.story.contract.Items, c.earlier.Contract.Items...)
			return done, nil
		}
		return c.write(ctx, journal.Step{Name: fmt.Sprintf("contract-%d", batch)}, tasks)
	}
}

// agreeAlone returns the step that gives a task a contract of its own, if it is one of those named.
func (c *contractor) agreeAlone(named []*task) func(...*task) step {
	return func(tasks ...*task) step {
		return func(ctx context.Context) (outcome, error) {
			if !slices.Contains(named, tasks[0]) {
				return done, nil
			}
			return c.write(ctx, tasks[0].step().Sub("contract"), tasks)
		}
	}
}

// outgrown reports whether the earlier contract will not do for a task. It does for a plan that is under way, and for criteria that were not yet tried.
func (c *contractor) outgrown(t *task) bool {
	return t.committed == 0 && (len(t.findings) > 0 && t.last.tree != "" || !slices.Contains(c.earlier.Covers, covered(t)))
}

func covered(t *task) string {
	return digest(append([]string{t.Key, taskDigest(t.Task)}, t.active()...))
}

// agreeIfMissing gives a task that was stuck the contract that a lean round has left out. It may be what no test can show.
func (c *contractor) agreeIfMissing(t *task) step {
	return func(ctx context.Context) (outcome, error) {
		if !c.lean {
			return done, nil
		}
		return c.write(ctx, t.step().Sub("contract"), []*task{t})
	}
}

func (c *contractor) write(ctx context.Context, at journal.Step, tasks []*task) (outcome, error) {
	if c.lean {
		if tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !t.needsPlan }); len(tasks) == 0 {
			return done, nil
		}
	}
	if out, err := c.calls.describe.talk.stillWaits(c.story.Key, tasks...); stops(out, err) {
		return out, err
	}
	var contract work.Contract
	stuck := &blocked{tasks: keysOf(tasks), slice: 1, reason: "no contract for the story was accepted"}
	out, err := stuck.retry(c.log, at, work.PhaseContract, contractTries, func(at journal.Step, findings []string) (outcome, error) {
		contract = work.Contract{}
		return c.try(ctx, at, tasks, findings, &contract)
	})
	if stops(out, err) {
		return out, err
	}
	c.story.contract.Items = append(c.story.contract.Items, contract.Items...)
	agreed := &journal.Contracted{Contract: contract, Covers: mapped(tasks, func(_ int, t *task) string { return covered(t) })}
	return done, journal.Once(c.log, at, journal.InputsOf(contractText(contract.Items)), agreed)
}

func (c *contractor) try(ctx context.Context, at journal.Step, tasks []*task, findings []string, contract *work.Contract) (outcome, error) {
	q := question{at: at, phase: work.PhaseContract, about: []string{taskInputs(tasks...)}, fill: func(call *work.Call) error {
		describeTasks(&call.Inputs, tasks)
		call.Inputs.Contract, call.Inputs.Findings = contractText(contract.Items), bullets(findings)
		return nil
	}}
	if out, err := ask(ctx, c.calls, q, contract); stops(out, err) {
		return out, err
	}
	if out, err := c.calls.waitFor(c.story.Key, contract.WayOut, tasks...); stops(out, err) {
		return out, err
	}
	var eval work.ContractEval
	q.phase, q.about, q.unusable = work.PhaseContractEval, append(q.about, contractText(contract.Items)), "the contract could not be judged: "
	findings = nil // the judge sees each contract afresh
	if out, err := ask(ctx, c.calls, q, &eval); stops(out, err) {
		return out, err
	}
	return refuseFor(contractFindings(eval)), nil
}

func contractFindings(eval work.ContractEval) []string {
	return slices.Concat(objections("coverage", eval.Coverage), objections("testability", eval.Testability),
		objections("scope", eval.Scope), objections("consistency", eval.Consistency))
}

// objections returns a verdict's findings, at least one, unless it is a pass.
func objections(name string, verdict work.Verdict) []string {
	if verdict.Verdict == work.Pass {
		return nil
	}
	if len(verdict.Findings) == 0 {
		return []string{name + ": failed, with no reason given"}
	}
	return mapped(verdict.Findings, func(_ int, finding string) string { return name + ": " + finding })
}

// checkOnly reports whether the contract says of each of the slice's criteria that no test can show it.
func checkOnly(contract work.Contract, t *task, slice work.Slice) bool {
	for _, n := range slice.Covers {
		if !slices.ContainsFunc(contract.Items, func(item work.ContractItem) bool {
			same := item.Task == t.Key && item.N == n || (item.Task == "" || item.Task == t.Key) && item.Criterion == t.plan.Criteria[n-1]
			return same && isCheckOnly(item)
		}) {
			return false
		}
	}
	return len(slice.Covers) > 0
}

func isCheckOnly(item work.ContractItem) bool {
	return item.CheckOnly || strings.HasPrefix(strings.ToLower(item.Verification), "check-only")
}
