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

const (
	// answerTries bounds the calls of a phase that only reads, when its answers are unusable.
	answerTries = 3
	maxSlices   = 3
)

// plan gives each task that has none its criteria and slices.
func (s *round) plan(ctx context.Context, tasks []*task) error {
	for _, t := range tasks {
		if len(t.plan.Slices) > 0 {
			continue
		}
		if err := s.planTask(ctx, t); err != nil {
			return err
		}
		var files []string
		for _, slice := range t.plan.Slices {
			files = append(files, slice.Files...)
		}
		if forbidden := s.prover(false).Forbidden(s.key, s.head, files); len(forbidden) > 0 {
			return &blocked{tasks: []*task{t}, slice: 1, reason: fmt.Sprintf(
				`its plan needs protected paths (%s). Make that change by hand, or allow it with allow = ["%s:%s"] in ralph.toml`,
				workspace.List(forbidden), s.key, forbidden[0])}
		}
	}
	return nil
}

func (s *round) planTask(ctx context.Context, t *task) error {
	stuck := &blocked{tasks: []*task{t}, slice: 1, reason: "no usable plan was found for it"}
	for n := 1; n <= answerTries; n++ {
		at := t.spot().try(n)
		plan, failed, err := ask[work.Plan](ctx, s, at, work.PhasePlan, func(call *work.Call) error {
			describeTask(&call.Inputs, t)
			call.Inputs.Findings = bullets(slices.Concat(t.findings, stuck.lastFindings()))
			return s.describeCommits(&call.Inputs)
		})
		if err != nil {
			return err
		}
		problems := []string{failed}
		if failed == "" {
			plan = withGivenCriteria(plan, t.Criteria)
			problems = planProblems(plan)
		}
		if len(problems) == 0 {
			t.plan = plan
			return s.logOnce(at.event(journal.Event{Kind: journal.Planned, Step: t.name, Title: t.Title, Plan: &plan, Digest: taskDigest(t.Task)}))
		}
		if err := s.fail(stuck, at, work.PhasePlan, failure{findings: problems}); err != nil {
			return err
		}
	}
	return stuck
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
