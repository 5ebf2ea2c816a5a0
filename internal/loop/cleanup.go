package loop

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// cleaner makes the passes after a review: fix and deslop. Each is committed if the proofs hold, and reverted if not.
type cleaner struct {
	calls    *caller
	prover   *prover
	branch   *branch
	records  *storyRecords
	story    *story
	noDeslop bool
}

// pass is one call of fix or deslop.
type pass struct {
	at       journal.Step
	phase    work.Phase
	findings []work.Finding
	// scope, if set, holds the only files that it may change.
	scope   []string
	kind    work.SliceType
	subject string
}

// fix reports whether all the findings were acted on.
func (c *cleaner) fix(ctx context.Context, at journal.Step, findings []work.Finding) (bool, outcome, error) {
	return c.run(ctx, pass{at: at, phase: work.PhaseFix, findings: findings, kind: work.Fix, subject: "address the review's findings"})
}

// deslop cleans up the files that the story has added or changed, without the protected ones, such as its records.
func (c *cleaner) deslop(ctx context.Context, findings []work.Finding) (outcome, error) {
	if c.noDeslop {
		return done, nil
	}
	changes, err := c.branch.repo.Changes(c.branch.base, c.branch.headTree)
	scope := git.Paths(slices.DeleteFunc(changes, func(c git.Change) bool { return c.Status == 'D' }))
	if scope = without(scope, c.prover.protected(scope)); err != nil || len(scope) == 0 {
		return done, err
	}
	_, out, err := c.run(ctx, pass{
		at: journal.Step{Name: deslopStep}, phase: work.PhaseDeslop, findings: findings, scope: scope, kind: work.Refactor, subject: "clean up the changed files",
	})
	return out, err
}

func (c *cleaner) run(ctx context.Context, p pass) (complete bool, out outcome, err error) {
	var change work.Change
	q := question{at: p.at, phase: p.phase, fill: func(call *work.Call) error {
		_, err := c.calls.describe.wholeStory(&call.Inputs)
		if call.Inputs.Findings = bullets(findingLines(p.findings)); p.scope != nil {
			call.Inputs.Changed = pathLines(p.scope)
		}
		return err
	}}
	if p.phase == work.PhaseFix { // a clean-up holds whatever the review found
		q.about = findingLines(p.findings)
	}
	if out, err = ask(ctx, c.calls, q, &change); !stops(out, err) {
		if !c.branch.edited() {
			return false, done, nil
		}
		_, err = c.branch.commit(p.at, func() (_ *message, err error) {
			if out, err = c.prove(ctx, p); stops(out, err) {
				return nil, err
			}
			return c.record(ctx, p, change)
		})
	}
	remarks := &c.story.review.Remarks
	if refusal, ok := out.(*refused); ok && err == nil {
		why := strings.Join(refusal.findings, "; ")
		*remarks = append(*remarks, "The "+string(p.phase)+" pass was reverted: "+work.Relabel(why))
		c.calls.ready.resetSite()
		return false, done, c.branch.revert(p.at, &journal.AttemptFailed{Phase: p.phase, Findings: []string{why}})
	}
	*remarks = append(*remarks, strings.TrimSpace("The "+string(p.phase)+" pass is committed: "+change.Summary+" "+change.Declined))
	proofs, _ := c.prover.log.Proofs(proofsStep(p.at))
	for _, made := range proofs {
		for _, remark := range made.Shown {
			if remark.Kind != work.RemarkExitCodes && remark.Kind != work.RemarkFailing { // each slice has said that
				*remarks = append(*remarks, "In the "+string(p.phase)+" pass: "+remark.Text)
			}
		}
	}
	return change.Declined == "", out, err
}

func (c *cleaner) prove(ctx context.Context, p pass) (outcome, error) {
	if p.scope != nil {
		changes, err := c.branch.edits()
		if outside := without(git.Paths(changes), p.scope); err != nil || len(outside) > 0 {
			return refuse("it changed files that are not the story's: " + workspace.List(outside)), err
		}
	}
	subject := proof.Subject{Type: work.Refactor}
	if slices.ContainsFunc(c.story.contract.Items, isCheckOnly) {
		subject.CheckOnly = "the contract marks a part of this story check-only"
	}
	_, out, err := c.prover.prove(ctx, p.at, subject)
	return out, err
}

func (c *cleaner) record(ctx context.Context, p pass, change work.Change) (*message, error) {
	if len(change.Notes)+len(change.Refactorings) > 0 {
		if err := c.records.write(ctx, p.at, work.Entry{Phase: work.PhaseReview, Notes: change.Notes, Refactorings: change.Refactorings}); err != nil {
			return nil, err
		}
	}
	return c.records.message(p.kind, p.subject, change.Summary)
}

func without(list, unwanted []string) []string {
	drop := map[string]bool{}
	for _, item := range unwanted {
		drop[item] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return drop[item] })
}
