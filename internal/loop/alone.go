package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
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
func (r *Run) Phase(ctx context.Context, flow Flow, phase work.Phase, key string) (result PhaseResult, err error) {
	r.ws.Story = ""
	if r.project.Checkout.Private == nil || len(r.journal.Live()) > 0 {
		return r.phase(ctx, flow, phase, key, phase.Writes())
	}
	err = r.onOwnersWork("your working tree with the edits of "+string(phase), func() (err error) {
		result, err = r.phase(ctx, flow, phase, key, false)
		return err
	})
	return result, err
}

func (r *Run) phase(ctx context.Context, flow Flow, phase work.Phase, key string, saveFirst bool) (PhaseResult, error) {
	alone, err := r.project.newAlone(ctx, flow, r.ws, key)
	if err != nil {
		return PhaseResult{}, err
	}
	if saveFirst && alone.describe.branch.edited() {
		if _, err := r.ws.Rescue("the working tree before " + string(phase) + " ran alone on it"); err != nil {
			return PhaseResult{}, err
		}
	}
	past := &journal.History{}
	calls := r.newCaller(alone.describe, &claim{log: r.journal.Replay(past), claims: noClaims{}}, past)
	var answer json.RawMessage
	out, err := ask(ctx, calls, alone.question(ctx, phase), &answer)
	if why := unusable(out); why != "" {
		err = work.Faultf(work.Broken, "%s gave no usable answer: %s", phase, why)
	}
	if err != nil {
		return PhaseResult{}, err
	}
	findings, err := alone.judge(phase, answer)
	return PhaseResult{Answer: answer, Passed: len(findings) == 0, Findings: findings}, err
}

// PhaseCall returns the call that Phase would make.
func (p *Project) PhaseCall(ctx context.Context, flow Flow, phase work.Phase, key string) (work.Call, error) {
	alone, err := p.newAlone(ctx, flow, p.Workspace(), key)
	if err != nil {
		return work.Call{}, err
	}
	return alone.describe.call(ctx, alone.question(ctx, phase))
}

// alone is a phase outside any round, on the checkout as it is.
type alone struct {
	describe *describer
	attempt  *attempt
	review   reviewPolicy
	// words are the task that a draft is for.
	words string
}

func (p *Project) newAlone(ctx context.Context, flow Flow, ws *workspace.Workspace, key string) (*alone, error) {
	state, err := p.Home.State()
	if err != nil {
		return nil, err
	}
	ws.SetLoose(p.guarded(flow.records))
	if err := ws.Adopt(len(state.Live()) > 0); err != nil {
		return nil, err
	}
	fork, _ := p.Checkout.MergeBase(p.Settings.Loop.Base, ws.Head().Commit) // with none, only what is uncommitted counts
	describe := p.newDescriber(flow, ws, journal.Claim{Base: cmp.Or(fork, ws.Head().Commit)})
	describe.branch.adoptCheckout()
	t, slice := &task{Task: work.Task{Title: "The change in the working tree"}}, 1
	if key != "" || len(state.Live()) > 0 {
		if t, slice, err = p.findTask(ctx, flow, describe.story, key, state); err != nil {
			return nil, err
		}
	}
	if len(t.plan.Slices) == 0 {
		criteria := t.Criteria
		if len(criteria) == 0 {
			criteria = []string{"The change does what it sets out to do, completely, and its tests show that."}
		}
		t.plan = withGivenCriteria(work.Plan{Slices: []work.Slice{{Title: t.Title, Type: work.Feat}}}, criteria)
	}
	describe.story.tasks, slice = []*task{t}, min(max(slice, 1), len(t.plan.Slices))
	a := &attempt{at: journal.Step{Name: "alone", Task: t.Key, Slice: slice}, task: t, slice: t.plan.Slices[slice-1], base: describe.branch.head}
	if !describe.branch.edited() { // with nothing uncommitted, the work is the branch's commits
		a.base = describe.branch.base
	}
	return &alone{describe: describe, attempt: a, review: flow.review, words: cmp.Or(p.Settings.PRD.Task, t.Title)}, nil
}

// findTask returns the named task, or the interrupted one, with the plan and the slice that the journal has for it. It fills in the story.
func (p *Project) findTask(ctx context.Context, flow Flow, s *story, key string, state journal.State) (t *task, slice int, err error) {
	if key == "" {
		s.Key = state.Live()[0]
	} else if s.Story, err = flow.backlog.Story(ctx, key); err != nil {
		return nil, 0, err
	}
	past, err := p.Home.History(state, s.Key)
	if err != nil {
		return nil, 0, err
	}
	if key == "" {
		s.Story = past.Claim().Story
	}
	tasks, events := slices.Concat(s.Tasks, past.Claim().Story.Tasks), past.All()
	if len(tasks) == 0 {
		return nil, 0, work.Faultf(work.Usage, "%s has no open task to run a phase on", cmp.Or(key, s.Key))
	}
	fits := func(h journal.Header, _ *journal.CallStarted) bool {
		return h.Task != "" && (h.Task == key || key == "" || key == s.Key)
	}
	if _, newest := journal.Last(events, fits); newest >= 0 {
		key, slice = events[newest].Task, events[newest].Slice
	}
	t = &task{Task: tasks[max(0, slices.Index(taskKeys(tasks), key))]}
	if planned, _ := journal.Last(events, func(h journal.Header, _ *journal.Planned) bool { return h.Task == t.Key }); planned != nil {
		t.plan = planned.Plan
	}
	if agreed, _ := journal.Last[*journal.Contracted](events, nil); agreed != nil {
		s.contract = agreed.Contract
	}
	return t, slice, nil
}

func (a *alone) question(ctx context.Context, phase work.Phase) question {
	return question{at: a.attempt.at, phase: phase, fill: func(call *work.Call) (err error) {
		switch phase {
		case work.PhaseDraft:
			call.Inputs.Task = a.words
		case work.PhasePlan:
			describeTask(&call.Inputs, &task{Task: a.attempt.task.Task})
		case work.PhaseImplement:
			a.describe.attempt(&call.Inputs, a.attempt)
		case work.PhaseCheck:
			err = a.describe.check(ctx, call, a.attempt)
		case work.PhaseReview:
			call.Critic, _ = a.review.reviewer(nil)
			fallthrough
		default:
			_, err = a.describe.wholeStory(&call.Inputs)
		}
		return err
	}}
}

// judge returns why an answer refuses the work, if its phase judges.
func (a *alone) judge(phase work.Phase, answer json.RawMessage) ([]string, error) {
	switch phase {
	case work.PhaseCheck:
		var check work.Check
		err := json.Unmarshal(answer, &check)
		findings, missing := checkFindings(check, a.attempt.criteria(), false)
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
		} else if len(review.Findings) == 0 {
			return []string{"the review failed, with no reason given"}, nil
		}
		return findingLines(review.Findings), nil
	default:
		return nil, nil
	}
}
