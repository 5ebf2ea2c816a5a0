package loop

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
)

// attempt is one try at a slice.
type attempt struct {
	spot
	// task has the amendments that the attempt proposes.
	task  *task
	slice work.Slice
	// base is the commit that the slice's diff starts from.
	base   string
	byHand bool
	change work.Change
	proofs []work.Proof
	check  work.Check
}

// build commits the tasks' open slices, one after the other.
func (s *round) build(ctx context.Context, tasks []*task) error {
	for _, t := range tasks {
		for ; t.done < len(t.plan.Slices); t.done++ {
			if err := s.buildSlice(ctx, t); err != nil {
				return err
			}
		}
		t.finished = true
		if err := s.logOnce(journal.Event{Kind: journal.TaskDone, Step: t.name, Task: t.Key}); err != nil {
			return err
		}
	}
	return nil
}

// buildSlice makes attempts at a task's next slice until one is committed. Each goes on from the last one's edits.
func (s *round) buildSlice(ctx context.Context, t *task) error {
	at := t.spot()
	at.slice = t.done + 1
	at.name = at.step(fmt.Sprintf("slice-%d", at.slice))
	if done, ok := s.history.step(journal.Committed, at.name); ok {
		t.adopt(done.Built.Amendments)
		s.replayCommit(at.name)
		return nil
	}
	if err := s.mayGoOn(); err != nil {
		return err
	}
	handed, err := s.checkHandFix(ctx, at, t)
	if err != nil || s.history.has(journal.Committed, at.name) {
		return err
	}
	stuck := &blocked{tasks: []*task{t}, slice: at.slice, reason: fmt.Sprintf("slice %d, %q, failed every attempt", at.slice, t.plan.Slices[t.done].Title)}
	for n := 1; n <= s.Settings.Loop.Attempts; n++ {
		a := &attempt{spot: at.try(n), task: t, slice: t.plan.Slices[t.done], base: s.head}
		failed, err := s.try(ctx, a, slices.Concat(t.findings, handed, stuck.lastFindings()))
		if err != nil {
			return err
		}
		if failed == nil {
			*t = *a.task
			return s.commitSlice(ctx, at, a)
		}
		if len(a.change.Amendments) > 0 {
			failed.findings = append(failed.findings, "the amendments that this attempt proposed are not in force; propose them again if they still hold")
		}
		if err := s.fail(stuck, a.spot, work.PhaseImplement, *failed); err != nil {
			return err
		}
		if n < s.Settings.Loop.Attempts {
			if err := s.restoreProtected(); err != nil {
				return err
			}
		}
		handed, s.pending.site = nil, true
	}
	return stuck
}

// mayGoOn stands between slices: it heeds a request to stop, and has the next job look whether the story is still ralph's.
func (s *round) mayGoOn() error {
	if s.stopRequested() {
		return errStopRequested
	}
	s.pending.hold = true
	return nil
}

// try makes one attempt: implement, the runner's proofs, check. It returns nil when all three pass.
func (s *round) try(ctx context.Context, a *attempt, findings []string) (*failure, error) {
	change, failed, err := ask[work.Change](ctx, s, a.spot, work.PhaseImplement, func(call *work.Call) error {
		s.describeAttempt(&call.Inputs, a)
		call.Inputs.Findings, call.Model = bullets(findings), s.modelFor(a.slice.Grade)
		return nil
	})
	if err != nil || failed != "" {
		return &failure{findings: []string{"implement gave no usable answer: " + failed}}, err
	}
	if change.Declined != "" && len(s.claim.Feedback) > 0 {
		return nil, declined(change.Declined)
	}
	a.change = change
	for i := range change.Amendments {
		change.Amendments[i].Authority = "proposed by ralph's implement phase, accepted by its check phase"
		change.Amendments[i].Timestamp = s.answered(a.step(string(work.PhaseImplement))).Format(time.RFC3339)
	}
	if a.task, err = a.task.amended(a.slice, change.Amendments); err != nil {
		return &failure{findings: []string{"an amendment was refused: " + err.Error()}}, nil //nolint:nilerr // the agent's mistake, not a fault
	}
	a.proofs, err = s.prove(ctx, a.spot, proof.Subject{
		Listed: a.slice.Files, NeedsRed: a.slice.Type == work.Feat || a.slice.Type == work.Fix, CheckOnly: checkOnly(s.contract, a.task, a.slice),
	})
	if refused := proof.Failed(a.proofs); err != nil || len(refused) > 0 {
		return proofFailure(refused), err
	}
	return s.check(ctx, a)
}

func (s *round) answered(step string) time.Time {
	end, _ := s.history.step(journal.CallEnded, step)
	return end.Time
}

func (s *round) modelFor(grade string) string {
	settings := s.Settings.Loop
	return map[string]string{"low": settings.ModelLow, "medium": settings.ModelMedium, "high": settings.ModelHigh}[grade]
}

// commitSlice commits the proven tree, with the runner's own records added.
func (s *round) commitSlice(ctx context.Context, at spot, a *attempt) error {
	changes, err := s.Checkout.Changes(s.headTree, s.tree)
	if err != nil {
		return err
	}
	t := a.task
	built := work.Built{
		Task: t.Key, Title: t.Title, TaskURL: t.URL, Slice: at.slice, Summary: a.change.Summary, Attempts: a.attempt,
		AlreadyMet: len(changes) == 0 && !a.byHand, ByHand: a.byHand, Proofs: a.proofs, Evidence: evidence(a), Amendments: a.change.Amendments,
	}
	entry := work.Entry{
		Task: t.Key, Phase: work.PhaseImplement, Summary: a.change.Summary, Files: git.Paths(changes),
		Notes: slices.Concat(a.change.Notes, a.check.Notes), Refactorings: a.change.Refactorings,
		Amendments: a.change.Amendments, Discovered: a.change.Discovered,
	}
	if len(s.claim.Feedback) > 0 {
		entry.Task, entry.Amendments, entry.Discovered = "", nil, nil
	} else if at.slice == len(t.plan.Slices) && !s.inconclusive(t, built) {
		entry.Verified = append([]string{}, t.active()...)
	}
	if err := s.writeRecords(ctx, at.name, entry); err != nil {
		return err
	}
	m := message{kind: a.slice.Type, task: t.Task, subject: a.slice.Title, body: a.change.Summary,
		mark: sliceMark{task: t.Key, n: at.slice, of: len(t.plan.Slices), digest: taskDigest(t.Task)}}
	if len(changes) == 0 {
		m.kind, m.subject = work.Chore, "confirm "+a.slice.Title
	}
	at.attempt = a.attempt
	return s.commit(at, m, &built)
}

// inconclusive reports whether check left a criterion of the task undecided, in this slice or an earlier one.
func (s *round) inconclusive(t *task, newest work.Built) bool {
	var all []work.Built
	for _, e := range s.history.round() {
		if e.Built != nil {
			all = append(all, *e.Built)
		}
	}
	return slices.Contains(undecided(append(all, newest)), t.Key)
}
