package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/text/clip"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// builder turns planned slices into commits.
type builder struct {
	log      *journal.Replay
	calls    *caller
	prover   *prover
	branch   *branch
	records  *storyRecords
	ready    *preparer
	story    *story
	settings config.Loop
	// replan gives a task that was stuck a new plan.
	replan func(context.Context, *task) (outcome, error)
}

// attempt is one try at a slice.
type attempt struct {
	at journal.Step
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
func (b *builder) build(tasks ...*task) step {
	return func(ctx context.Context) (outcome, error) {
		for _, t := range tasks {
			for t.committed < len(t.plan.Slices) {
				out, err := b.buildSlice(ctx, t)
				if gaveUp, ok := out.(*stuck); ok && err == nil {
					out, err = b.planAgain(ctx, t, gaveUp.reason)
				}
				if stops(out, err) {
					return out, err
				}
			}
			if err := journal.Once(b.log, t.step(), "", &journal.TaskDone{}); err != nil {
				return done, err
			}
		}
		return done, nil
	}
}

// buildSlice commits the task's next slice, once an attempt at it is accepted.
func (b *builder) buildSlice(ctx context.Context, t *task) (outcome, error) {
	at, out := t.sliceStep(t.committed+1), done
	made, err := b.branch.commit(at, func() (*message, error) {
		accepted, ended, err := b.attempts(ctx, at, t)
		if out = ended; stops(out, err) {
			return nil, err
		}
		return b.record(ctx, at, accepted)
	})
	if stops(out, err) {
		return out, err
	}
	t.adopt(made.Built.Amendments)
	t.committed, t.handFixBase, t.last, b.story.built = t.committed+1, "", lastAttempt{}, append(b.story.built, *made.Built)
	return done, nil
}

// attempts makes attempts until one is accepted. Each goes on from the last one's edits.
func (b *builder) attempts(ctx context.Context, at journal.Step, t *task) (a *attempt, out outcome, err error) {
	if err := b.ready.betweenSlices(); err != nil {
		return nil, done, err
	}
	slice := t.plan.Slices[t.committed]
	var missing []string
	if t.handFixBase != "" {
		a = &attempt{at: at.Sub("by-hand"), task: t, slice: slice, base: t.handFixBase, byHand: true}
		out, err = b.checkHandFix(ctx, a)
		refusal, ok := out.(*refused)
		if !ok {
			return a, out, err
		}
		missing = refusal.findings
	}
	failed := &blocked{tasks: []string{t.Key}, slice: at.Slice, reason: fmt.Sprintf("slice %d, %q, failed every attempt", at.Slice, slice.Title)}
	out, err = failed.retry(b.log, at, work.PhaseImplement, b.settings.Attempts, func(at journal.Step, findings []string) (outcome, error) {
		if at.Attempt == 1 {
			findings = missing
		} else {
			b.ready.resetSite()
			if err := b.takeBackForbidden(); err != nil {
				return done, err
			}
		}
		a = &attempt{at: at, task: t, slice: slice, base: b.branch.head}
		out, err := b.try(ctx, a, slices.Concat(t.findings, findings))
		if refusal, ok := out.(*refused); ok {
			if refusal.facts == nil {
				refusal.facts = refusal.findings
			}
			refusal.findings = slices.Concat(refusal.findings, lapsed(a.change))
		}
		return out, err
	})
	return a, out, err
}

// lapsed reminds the next attempt of what a refused one's answer held, and its files do not.
func lapsed(change work.Change) (findings []string) {
	if len(change.Amendments) > 0 {
		findings = append(findings, "the amendments that this attempt proposed are not in force; propose them again if they still hold")
	}
	if tests := mapped(change.ChangedTests, func(_ int, d work.TestChange) string { return d.Test }); len(tests) > 0 {
		findings = append(findings, "this attempt's changed_tests are not in force; declare them again if they still hold: "+workspace.List(tests))
	}
	return findings
}

// takeBackForbidden undoes what no later attempt could pass with: what makes the change too large, and edits of protected paths.
func (b *builder) takeBackForbidden() error {
	excess, err := b.prover.site.rules.Excess(b.story.Key, b.branch.head, b.branch.tree)
	if err != nil {
		return err
	}
	return b.branch.undo(func(paths []string) []string { return append(b.prover.protected(without(paths, excess)), excess...) })
}

// try makes one attempt: implement, the runner's proofs, check.
func (b *builder) try(ctx context.Context, a *attempt, findings []string) (out outcome, err error) {
	if out, err = b.implement(ctx, a, findings); stops(out, err) {
		return out, err
	}
	subject := proof.Subject{Listed: a.slice.Files, Type: a.slice.Type, Declared: a.change.ChangedTests, Merge: b.branch.merging}
	if checkOnly(b.story.contract, a.task, a.slice) {
		subject.CheckOnly = "the contract marks this slice check-only"
	}
	if a.proofs, out, err = b.prover.prove(ctx, a.at, subject); stops(out, err) {
		return out, err
	}
	return b.check(ctx, a)
}

func (b *builder) implement(ctx context.Context, a *attempt, findings []string) (outcome, error) {
	q := question{at: a.at, phase: work.PhaseImplement, about: []string{taskInputs(a.task)}, unusable: "implement gave no usable answer: "}
	q.fill = func(call *work.Call) error {
		b.calls.describe.attempt(&call.Inputs, a)
		call.Inputs.Findings, call.Grade = bullets(findings), work.Severity(a.slice.Grade)
		if a.at.Attempt == 1 && !a.task.last.kept {
			b.calls.describe.lastAttempt(&call.Inputs, a.task)
		}
		return nil
	}
	answered, out, err := askAt(ctx, b.calls, q, &a.change)
	if stops(out, err) {
		return out, err
	}
	if out, err := b.calls.waitFor(a.task.Key, a.change.WayOut, a.task); stops(out, err) {
		return out, err
	}
	if reason := shorten(strings.TrimSpace(a.change.Stuck), maxQuestion); reason != "" {
		return &stuck{reason}, journal.Once(b.log, a.at.Sub("stuck"), journal.InputsOf(reason), &journal.Stuck{Reason: reason})
	}
	a.slice.Type = cmp.Or(a.slice.Type, a.change.Type, work.Feat)
	if a.change.Declined != "" && a.task.request {
		return &declined{a.change.Declined}, nil
	}
	for i := range a.change.Amendments {
		a.change.Amendments[i].Authority, a.change.Amendments[i].Timestamp = work.AgentAuthority, answered.Format(time.RFC3339)
	}
	amended, wrong := a.task.amended(a.slice, a.change.Amendments)
	if wrong != nil {
		return refuse("an amendment was refused: " + wrong.Error()), nil //nolint:nilerr // the agent's mistake, not a fault
	}
	a.task = amended
	return refuseFor(declarationFindings(a.change.ChangedTests, amended.plan.Criteria)), nil
}

// checkHandFix asks check whether a person's commits have done the slice's work.
func (b *builder) checkHandFix(ctx context.Context, a *attempt) (outcome, error) {
	green, err := b.prover.inherited(ctx)
	if err != nil {
		return done, err
	}
	a.proofs = []work.Proof{green}
	return b.check(ctx, a)
}

// record adds an accepted attempt to the story's records, and returns the message of its commit.
func (b *builder) record(ctx context.Context, at journal.Step, a *attempt) (*message, error) {
	changes, err := b.branch.edits()
	if err != nil {
		return nil, err
	}
	t := a.task
	built := work.Built{
		Task: t.Key, Title: t.Title, TaskURL: t.URL, Slice: at.Slice, Summary: a.change.Summary, Attempts: a.at.Attempt,
		AlreadyMet: len(changes) == 0 && !a.byHand && b.branch.merging == nil, ByHand: a.byHand, Proofs: a.proofs, Evidence: b.evidence(a), Amendments: a.change.Amendments,
		Told: b.calls.told,
	}
	entry := work.Entry{
		Phase: work.PhaseImplement, Summary: a.change.Summary, Files: clip.Paths(git.Paths(changes), maxRecordedPaths),
		Notes: slices.Concat(a.change.Notes, a.check.Notes), Refactorings: a.change.Refactorings,
	}
	if !t.request {
		entry.Task, entry.Amendments, entry.Discovered = t.Key, a.change.Amendments, a.change.Discovered
		if at.Slice == len(t.plan.Slices) && !slices.Contains(undecided(append(b.story.built, built)), t.Key) {
			entry.Verified = append([]string{}, t.active()...)
		}
	}
	if err := b.records.write(ctx, at, entry); err != nil {
		return nil, err
	}
	m, err := b.records.message(cmp.Or(a.slice.Type, work.Feat), a.slice.Title, a.change.Summary)
	m.task, m.built, m.mark = t.Task, &built, sliceMark{task: t.Key, n: at.Slice, of: len(t.plan.Slices), digest: taskDigest(t.Task)}
	if b.branch.merging != nil { // a merge is no type of change, so it has no say in what `ralph prove` asks of the branch
		m.declared = a.change.ChangedTests
	} else if len(changes) == 0 {
		m.kind, m.subject = work.Chore, "confirm "+a.slice.Title
	} else if m.provenAs, m.declared = a.slice.Type, a.change.ChangedTests; checkOnly(b.story.contract, t, a.slice) {
		m.checkOnly = fmt.Sprintf("the contract marks slice %d of %s check-only", at.Slice, t.Key)
	}
	return m, err
}
