package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

const maxSlices = 3

// planner gives tasks their criteria and slices.
type planner struct {
	log    *journal.Replay
	calls  *caller
	prover *prover
	// lean makes each task one slice, with no call. planOnly ends the round before anything is built.
	lean, planOnly bool
}

// plan passes over a task that has its plan from an earlier round.
func (p *planner) plan(tasks ...*task) step {
	return func(ctx context.Context) (outcome, error) {
		for _, t := range tasks {
			if len(t.plan.Slices) > 0 {
				continue
			}
			if (p.lean || t.lean) && !t.needsPlan {
				if err := p.adopt(t.step(), t, oneSlice(t), true); err != nil {
					return done, err
				}
				continue
			}
			stuck := &blocked{tasks: []string{t.Key}, slice: 1, reason: "no usable plan was found for it"}
			out, err := stuck.retry(p.log, t.step(), work.PhasePlan, answerTries, func(at journal.Step, findings []string) (outcome, error) {
				return p.try(ctx, at, t, findings)
			})
			if stops(out, err) {
				return out, err
			}
		}
		return done, nil
	}
}

func (p *planner) try(ctx context.Context, at journal.Step, t *task, findings []string) (outcome, error) {
	var plan work.Plan
	q := question{at: at, phase: work.PhasePlan, about: append([]string{taskDigest(t.Task)}, t.findings...), fill: func(call *work.Call) error {
		describeTask(&call.Inputs, t)
		call.Inputs.Findings = bullets(slices.Concat(t.findings, findings))
		if len(t.active()) > 0 { // else a contract could only be an earlier plan's
			call.Inputs.Contract = p.calls.describe.contractOf(t)
		}
		p.calls.describe.lastAttempt(&call.Inputs, t)
		return p.calls.describe.commits(&call.Inputs)
	}}
	if out, err := ask(ctx, p.calls, q, &plan); stops(out, err) {
		return out, err
	}
	if out, err := p.calls.waitFor(t.Key, plan.WayOut, t); stops(out, err) {
		return out, err
	}
	plan = withGivenCriteria(plan, t.active())
	if problems := planProblems(plan); len(problems) > 0 {
		return refuse(problems...), nil
	}
	if err := p.adopt(at, t, plan, false); err != nil {
		return done, err
	}
	var files []string
	for _, slice := range plan.Slices {
		files = append(files, slice.Files...)
	}
	if protected := p.prover.protected(files); len(protected) > 0 {
		return &blocked{tasks: []string{t.Key}, slice: 1, reason: fmt.Sprintf(
			`its plan needs protected paths (%s). Make that change by hand, or allow it with allow = ["%s:%s"] in ralph.toml`,
			workspace.List(protected), p.calls.key, protected[0])}, nil
	}
	return done, nil
}

func (p *planner) adopt(at journal.Step, t *task, plan work.Plan, lean bool) error {
	t.plan, at.Name = plan, t.name
	return journal.Once(p.log, at, journal.InputsOf(taskInputs(t)), &journal.Planned{Title: t.Title, Plan: plan, Digest: taskDigest(t.Task), Lean: lean})
}

// oneSlice is the plan of a lean round. Implement says what type of change it is.
func oneSlice(t *task) work.Plan {
	criteria := t.Criteria
	if len(criteria) == 0 {
		criteria = []string{"All that this task asks for is done: " + oneLine(t.Title, 200)}
	}
	return withGivenCriteria(work.Plan{Slices: []work.Slice{{Title: t.Title}}}, criteria)
}

func (p *planner) stopIfPlanOnly(context.Context) (outcome, error) {
	if p.planOnly {
		return &planned{}, nil
	}
	return done, nil
}

// withGivenCriteria holds a plan to the criteria that the backlog fixes. One that no slice covers goes to the last.
func withGivenCriteria(plan work.Plan, given []string) work.Plan {
	if len(given) == 0 || len(plan.Slices) == 0 {
		return plan
	}
	plan.Criteria = slices.Clone(given)
	final := &plan.Slices[len(plan.Slices)-1]
	final.Covers = append(final.Covers, uncovered(plan)...)
	return plan
}

func uncovered(plan work.Plan) []int {
	var numbers []int
	for n := 1; n <= len(plan.Criteria); n++ {
		if !slices.ContainsFunc(plan.Slices, func(slice work.Slice) bool { return slices.Contains(slice.Covers, n) }) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func planProblems(plan work.Plan) []string {
	var problems []string
	add := func(wrong bool, format string, args ...any) {
		if wrong {
			problems = append(problems, fmt.Sprintf(format, args...))
		}
	}
	add(len(plan.Criteria) == 0, "the plan has no criteria")
	add(slices.ContainsFunc(plan.Criteria, func(text string) bool { return strings.TrimSpace(text) == "" }), "a criterion is empty")
	add(len(plan.Slices) == 0 || len(plan.Slices) > maxSlices, "the plan has %d slices; it needs 1 to %d", len(plan.Slices), maxSlices)
	for i, slice := range plan.Slices {
		add(strings.TrimSpace(slice.Title) == "", "slice %d has no title", i+1)
		add(!slices.Contains([]work.SliceType{work.Feat, work.Fix, work.Refactor, work.Docs, work.Test, work.Chore}, slice.Type),
			"slice %d has the unknown type %q", i+1, slice.Type)
		for _, n := range slice.Covers {
			add(n < 1 || n > len(plan.Criteria), "slice %d covers criterion %d, which does not exist", i+1, n)
		}
	}
	for _, n := range uncovered(plan) {
		add(true, "no slice covers criterion %d", n)
	}
	return problems
}
