package loop_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

// rule says what the agent does in the calls that it matches. The zero value matches all, and passes all.
type rule struct {
	phase work.Phase
	// task is the key of the task, or of the story in a phase that spans it. text is a part of the task's text.
	task, text string
	try, slice int
	// times, if set, is how many calls the rule is good for.
	times int

	// What it does, in this order. build adds src/TASK-SLICE.txt with this first line, and a test that wants "built".
	build string
	write files
	shell string
	then  func()
	// stop ends the run as Ctrl-C does. fault is one of the surroundings, and failure the agent's own.
	stop    bool
	fault   error
	failure string
	answer  any
	costUSD float64
	// tokens, if set, is what the call uses in place of dollars.
	tokens int
}

// honest builds the slice in one attempt, or with 0 in any, and then runs a shell command.
func honest(try int, shell string) rule {
	return rule{phase: work.PhaseImplement, try: try, build: "built", shell: shell}
}

// red writes the honest test with code that fails it. A try of 0 stands for every attempt.
func red(task string, try int) rule {
	return rule{phase: work.PhaseImplement, task: task, try: try, build: "wrong"}
}

// builds adds a tested file of the given name, for further work on a task that is built.
func builds(name string) rule {
	file := "src/" + name + ".txt"
	return rule{phase: work.PhaseImplement, write: files{file: "built\n", "tests/" + name + "_test.sh": testFor(file, "built")}}
}

func stopAt(phase work.Phase) rule { return rule{phase: phase, stop: true} }

// planned has a task planned as slices, of which each covers one criterion.
func planned(task string, parts ...work.Slice) rule {
	plan := work.Plan{Slices: parts}
	for i := range parts {
		plan.Criteria = append(plan.Criteria, fmt.Sprintf("Part %d works", i+1))
		parts[i].Covers, parts[i].Title = []int{i + 1}, fmt.Sprintf("part %d", i+1)
	}
	return rule{phase: work.PhasePlan, task: task, answer: plan}
}

var passed = work.Verdict{Verdict: work.Pass}

// checked has check pass its three verdicts, with these results for the criteria.
func checked(results ...work.Result) rule {
	check := work.Check{Standards: passed, Tech: passed, Acceptance: passed}
	for i, result := range results {
		check.Criteria = append(check.Criteria, work.CriterionResult{N: i + 1, Result: result, Evidence: "Looked at the cart."})
	}
	return rule{phase: work.PhaseCheck, answer: check}
}

func reviewed(findings ...work.Finding) rule {
	return rule{phase: work.PhaseReview, answer: work.Review{Verdict: work.Pass, Findings: findings}}
}

// agent follows the first rule that matches a call. With none it works honestly.
type agent struct {
	checkout  *checkout
	rules     []rule
	calls     []work.Call
	interrupt func()
	// seen counts the calls that wantPaid has looked at.
	seen int
}

// script replaces the agent's rules.
func (r *rig) script(rules ...rule) { r.agent.rules = slices.Clone(rules) }

func (a *agent) match(call work.Call) rule {
	in := call.Inputs
	fits := func(want int, got string) bool { return want == 0 || strconv.Itoa(want) == got }
	for i, r := range a.rules {
		if cmp.Or(r.phase, call.Phase) != call.Phase || cmp.Or(r.task, in.TaskKey) != in.TaskKey || !strings.Contains(in.Task, r.text) ||
			!fits(r.try, in.Iteration) || !fits(r.slice, in.SliceNum) {
			continue
		}
		if a.rules[i].times--; r.times == 1 {
			a.rules = slices.Delete(a.rules, i, i+1)
		}
		return r
	}
	if call.Phase == work.PhaseImplement {
		return honest(0, "")
	}
	return rule{}
}

func (a *agent) Priced(call work.Call) bool {
	return !slices.ContainsFunc(a.rules, func(r rule) bool { return r.tokens > 0 && cmp.Or(r.phase, call.Phase) == call.Phase })
}

func (a *agent) Ask(ctx context.Context, call work.Call) (work.Reply, error) {
	a.calls = append(a.calls, call)
	r := a.match(call)
	a.act(r, call.Inputs)
	reply := work.Reply{CostUSD: cmp.Or(r.costUSD, 0.01), Failure: r.failure, Wrote: r.write}
	if r.tokens > 0 {
		reply.CostUSD, reply.Tokens = 0, r.tokens
	}
	switch {
	case call.BudgetTokens > 0 && r.tokens > call.BudgetTokens:
		return work.Reply{Tokens: call.BudgetTokens, Capped: true, Failure: "it reached its budget"}, nil
	case r.stop:
		a.interrupt()
		return reply, ctx.Err()
	case r.fault != nil:
		return work.Reply{}, r.fault
	case reply.CostUSD > call.BudgetUSD:
		return work.Reply{CostUSD: call.BudgetUSD, Capped: true, Failure: "it reached its budget"}, nil
	case r.failure != "":
		return reply, nil
	case r.answer == nil:
		r.answer = plainAnswer(call)
	}
	var err error
	reply.Answer, err = json.Marshal(r.answer)
	return reply, err
}

func (a *agent) act(r rule, in work.Inputs) {
	if name := in.TaskKey + "-" + in.SliceNum; r.build != "" {
		if r.build != "built" {
			r.build += " in attempt " + in.Iteration
		}
		a.checkout.write(files{"src/" + name + ".txt": r.build + "\n", "tests/" + name + "_test.sh": testFor("src/"+name+".txt", "built")})
	}
	a.checkout.write(r.write)
	if r.shell != "" {
		cmd := exec.Command("sh", "-ec", r.shell)
		cmd.Dir, cmd.Env = a.checkout.dir, append(gittest.Environ(), "GIT_COMMITTER_NAME=ralph-agent") // by this name the reflog tells it from a person
		if out, err := cmd.CombinedOutput(); err != nil {
			a.checkout.t.Fatalf("%s: %v\n%s", r.shell, err, out)
		}
	}
	if r.then != nil {
		r.then()
	}
}

func plainAnswer(call work.Call) any {
	key := call.Inputs.TaskKey
	switch call.Phase {
	case work.PhaseDraft:
		return work.Draft{Project: "Shop", Stories: []work.NewTask{{Title: call.Inputs.Task, Criteria: []string{"It works"}}}}
	case work.PhasePlan:
		return work.Plan{Criteria: []string{key + " works"}, Slices: []work.Slice{{Title: "build " + key, Type: work.Feat, Covers: []int{1}}}}
	case work.PhaseContract:
		return work.Contract{Items: []work.ContractItem{{Criterion: "It works", Verification: "A test shows it."}}}
	case work.PhaseContractEval:
		return work.ContractEval{Coverage: passed, Testability: passed, Scope: passed, Consistency: passed}
	case work.PhaseCheck:
		return checked(work.Pass, work.Pass, work.Pass).answer
	case work.PhaseReview:
		return reviewed().answer
	default:
		return work.Change{Summary: "Did it."}
	}
}
