package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// PhaseResult is what a phase that ran alone answered.
type PhaseResult struct {
	Answer json.RawMessage
	// Passed is false when a judging phase refused the work, and Findings say why.
	Passed   bool
	Findings []string
}

// Phase runs one phase alone: on the named task, else on the interrupted one, else on the working tree's
// diff. It commits nothing and writes nothing to the backlog. A phase that writes leaves its edits.
func (r *Runner) Phase(ctx context.Context, phase work.Phase, key string) (PhaseResult, error) {
	s, a, err := r.alone(ctx, key)
	if err != nil {
		return PhaseResult{}, err
	}
	if phase.Writes() && s.tree != s.headTree {
		if _, err := s.ws.Rescue("the working tree before " + string(phase) + " ran alone on it"); err != nil {
			return PhaseResult{}, err
		}
	}
	answer, failed, err := ask[json.RawMessage](ctx, s, a.spot, phase, func(call *work.Call) error { return s.describeAlone(ctx, call, a) })
	if err == nil && failed != "" {
		err = work.Faultf(work.Broken, "%s gave no usable answer: %s", phase, failed)
	}
	if err != nil {
		return PhaseResult{}, err
	}
	findings, err := judgeAlone(phase, answer, a)
	return PhaseResult{Answer: answer, Passed: len(findings) == 0, Findings: findings}, err
}

// PhaseCall returns the call that Phase would make.
func (r *Runner) PhaseCall(ctx context.Context, phase work.Phase, key string) (work.Call, error) {
	r.ws = r.newWorkspace()
	s, a, err := r.alone(ctx, key)
	if err != nil {
		return work.Call{}, err
	}
	return s.newCall(a.spot, phase, func(call *work.Call) error { return s.describeAlone(ctx, call, a) })
}

// alone returns a round with no claim, on the checkout as it is, and the slice that a phase would be at.
func (r *Runner) alone(ctx context.Context, key string) (*round, *attempt, error) {
	state, err := r.state()
	if err != nil {
		return nil, nil, err
	}
	r.setLoose()
	if err := r.ws.Adopt(len(state.Live()) > 0); err != nil {
		return nil, nil, err
	}
	s, head := r.newRound("", &history{}), r.ws.Head()
	s.head, s.headTree, s.tree, s.claim.Base = head.Commit, head.Tree, r.ws.Tree(), head.Commit
	if fork, err := r.Checkout.MergeBase(r.Settings.Loop.Base, head.Commit); err == nil {
		s.claim.Base = fork
	}
	t := &task{Task: work.Task{Title: "The change in the working tree"}}
	slice := 1
	if live := state.Live(); key != "" || len(live) > 0 {
		if t, slice, err = s.findTask(ctx, key, state); err != nil {
			return nil, nil, err
		}
	}
	if len(t.plan.Slices) == 0 {
		t.plan = withGivenCriteria(work.Plan{Slices: []work.Slice{{Title: t.Title, Type: work.Feat}}},
			slices.Clone(firstFilled(t.Criteria, []string{"The change does what it sets out to do, completely, and its tests show that."})))
	}
	s.tasks, slice = []*task{t}, min(max(slice, 1), len(t.plan.Slices))
	a := &attempt{spot: spot{name: "alone", task: t.Key, slice: slice}, task: t, slice: t.plan.Slices[slice-1], base: s.head}
	if s.tree == s.headTree { // with nothing uncommitted, the work is the branch's commits
		a.base = s.claim.Base
	}
	return s, a, nil
}

func firstFilled(lists ...[]string) []string {
	return lists[slices.IndexFunc(lists, func(list []string) bool { return len(list) > 0 })]
}

// findTask returns the named task, or the interrupted one, with the plan and the slice that the journal has for it.
func (s *round) findTask(ctx context.Context, key string, state journal.State) (*task, int, error) {
	storyKey := ""
	if key == "" {
		storyKey = state.Live()[0]
	} else if s.Backlog == nil {
		return nil, 0, work.Faultf(work.Usage, "--key needs a backlog: set jira.url, or name a PRD with --prd")
	} else {
		story, err := s.Backlog.Story(ctx, key)
		if err != nil {
			return nil, 0, err
		}
		s.claim.Story, storyKey = story, story.Key
	}
	past, err := s.historyOf(storyKey)
	if err != nil {
		return nil, 0, err
	}
	if key == "" {
		s.claim.Story = past.claim().Story
	}
	tasks := slices.Concat(s.claim.Story.Tasks, past.claim().Story.Tasks)
	if len(tasks) == 0 {
		return nil, 0, work.Faultf(work.Usage, "%s has no open sub-task to run a phase on", cmp.Or(key, storyKey))
	}
	newest, _ := last(past.events, journal.CallStarted, func(e journal.Event) bool { return e.Task != "" && (e.Task == key || key == "" || key == storyKey) })
	t := &task{Task: tasks[max(0, slices.IndexFunc(tasks, func(t work.Task) bool { return t.Key == cmp.Or(newest.Task, key) }))]}
	if planned, ok := last(past.events, journal.Planned, func(e journal.Event) bool { return e.Task == t.Key }); ok {
		t.plan = *planned.Plan
	}
	if agreed, ok := last(past.events, journal.Contracted, nil); ok {
		s.contract = *agreed.Contract
	}
	return t, newest.Slice, nil
}

func (s *round) describeAlone(ctx context.Context, call *work.Call, a *attempt) error {
	switch call.Phase {
	case work.PhaseDraft:
		call.Inputs.Task = cmp.Or(s.Settings.PRD.Task, a.task.Title)
	case work.PhasePlan:
		describeTask(&call.Inputs, &task{Task: a.task.Task})
	case work.PhaseImplement:
		s.describeAttempt(&call.Inputs, a)
	case work.PhaseCheck:
		return s.describeCheck(ctx, call, a)
	default:
		if call.Phase == work.PhaseReview && s.PRD {
			call.Critic = s.Settings.PRD.Critic
		}
		_, err := s.describeStory(&call.Inputs)
		return err
	}
	return nil
}

func judgeAlone(phase work.Phase, answer json.RawMessage, a *attempt) ([]string, error) {
	switch phase {
	case work.PhaseCheck:
		var check work.Check
		err := json.Unmarshal(answer, &check)
		findings, missing := checkFindings(check, a.criteria(), false)
		if len(missing) > 0 {
			findings = append(findings, "the answer gave no result for criteria "+numbers(missing))
		}
		return findings, err
	case work.PhaseContractEval:
		var eval work.ContractEval
		err := json.Unmarshal(answer, &eval)
		return contractFindings(eval), err
	case work.PhaseReview:
		var review work.Review
		if err := json.Unmarshal(answer, &review); err != nil || !rejects(review) {
			return nil, err
		}
		return firstFilled(findingLines(review.Findings), []string{"the review failed, with no reason given"}), nil
	}
	return nil, nil
}
