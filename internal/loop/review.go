package loop

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// The steps that follow the last verdict, in their order.
const (
	fixStep     = "fix"
	deslopStep  = "deslop"
	confirmStep = "confirm"
	recordStep  = "review/record"
)

// reviewer has the story's diff judged, mended and cleaned up.
type reviewer struct {
	log     *journal.Replay
	calls   *caller
	branch  *branch
	records *storyRecords
	story   *story
	cleaner *cleaner
	policy  reviewPolicy
	// rework plans and builds reopened tasks.
	rework func(context.Context, ...*task) (outcome, error)
	// earlier is the last review of an earlier round, or nil.
	earlier *journal.Reviewed
	// unanswered are the findings of a later one, whose round stopped before it had another verdict.
	unanswered []work.Finding
}

// review leaves its result in the story.
func (r *reviewer) review(ctx context.Context) (outcome, error) {
	switch {
	case r.earlier != nil && r.earlier.Commit == r.branch.head && r.policy.reuses(r.story):
		r.story.review = r.earlier.Review.Settled()
		return done, nil
	case len(r.story.tasks) == 0: // the branch says that all is built and approved
		r.story.review = work.Reviewed{Verdict: work.Pass}
		return done, nil
	}
	if idle, err := r.nothingToReview(); idle || err != nil {
		r.story.tasks, r.story.review = nil, work.Reviewed{Summary: "The tasks passed already and no code has changed, so nothing was reviewed."}
		return done, err
	}
	if r.earlier != nil { // the first verdict hears what was left open
		r.story.review.Open = severe(r.earlier.Review.Settled().Open)
	}
	r.story.review.Open = append(r.story.review.Open, r.unanswered...)
	out := done
	reviewed, err := journal.Do(r.log, journal.Step{Name: "review"}, journal.InputsOf(r.branch.head), func() (_ *journal.Reviewed, err error) {
		if err := r.calls.ready.betweenSlices(); err != nil {
			return nil, err
		}
		if out, err = r.policy.run(ctx, r); stops(out, err) {
			return nil, err
		}
		return &journal.Reviewed{Commit: r.branch.head, Review: r.story.review}, nil
	})
	if stops(out, err) {
		return out, err
	}
	if r.story.review = reviewed.Review.Settled(); reviewed.Commit == r.branch.head {
		return done, nil
	}
	return done, r.branch.moveToCommit(reviewed.Commit)
}

// nothingToReview reports whether every task came as built, and the branch changes nothing but the records.
// A person who names the story has it reviewed all the same.
func (r *reviewer) nothingToReview() (bool, error) {
	openAtClaim := slices.ContainsFunc(r.story.Tasks, func(t work.Task) bool { return !t.Built })
	if r.calls.insist || r.log.Began("review-1") || openAtClaim || slices.ContainsFunc(r.story.tasks, func(t *task) bool { return !t.Built }) {
		return false, nil
	}
	changes, err := r.branch.repo.Changes(r.branch.base, r.branch.headTree)
	own := r.records.records.Files()
	if err != nil || slices.ContainsFunc(changes, func(c git.Change) bool { return !slices.Contains(own, work.OwnFile{Path: c.Path}) }) {
		return false, err
	}
	r.calls.journal.Note(nothingBuilt(r.calls.command.of(r.story.Key)))
	return true, nil
}

func nothingBuilt(command string) string {
	return "its tasks pass already and its branch changes no code, so there is nothing to review; " + command + " reviews the code as it is"
}

// judge gets the n-th verdict. When the reviewer gives no usable answer, that is a severe finding.
func (r *reviewer) judge(ctx context.Context, n int) (review work.Review, out outcome, err error) {
	result := &r.story.review
	q := question{phase: work.PhaseReview, about: []string{taskInputs(r.story.tasks...)}, fill: func(call *work.Call) error {
		call.Inputs.Findings = bullets(findingLines(result.Open))
		changed, err := r.calls.describe.wholeStory(&call.Inputs)
		call.Critic, call.Scrutiny = r.policy.reviewer(changed)
		return err
	}}
	for try := 1; try <= answerTries; try++ {
		q.at = journal.Step{Name: fmt.Sprintf("review-%d", n)}.Try(try)
		q.at.Attempt, review = n, work.Review{}
		if out, err = ask(ctx, r.calls, q, &review); unusable(out) == "" {
			break
		}
		text := "This work is not reviewed. The reviewer gave no usable answer: " + unusable(out)
		review, out = work.Review{Verdict: work.Fail, Findings: []work.Finding{{Severity: work.High, Text: text}}}, done
	}
	result.Rounds, result.Open = n, review.Findings
	result.Verdict, result.Summary, result.MergeNotes = review.Verdict, review.Summary, review.MergeNotes
	return review, out, err
}

// mend makes one pass at the open findings that are mechanical, cleans up if asked to, and has the fixes of severe findings confirmed.
func (r *reviewer) mend(ctx context.Context, deslop bool) (outcome, error) {
	result, judged := &r.story.review, r.branch.head
	found := result.Open
	fixable := slices.DeleteFunc(slices.Clone(found), func(f work.Finding) bool { return !f.Fixable })
	if len(fixable) > 0 && r.isDue(fixStep, deslopStep, recordStep) {
		complete, out, err := r.cleaner.fix(ctx, journal.Step{Name: fixStep}, fixable)
		if stops(out, err) {
			return out, err
		}
		if complete {
			result.Changed = slices.DeleteFunc(slices.Clone(fixable), isSevere)
			result.Open = except(found, result.Changed)
		}
	}
	changed := r.branch.head != judged
	if deslop {
		if out, err := r.cleaner.deslop(ctx, found); stops(out, err) {
			return out, err
		}
	}
	if doubted := severe(fixable); changed && len(doubted) > 0 && r.isDue(confirmStep, recordStep) {
		return r.confirm(ctx, judged, doubted)
	}
	return done, nil
}

// isDue is false when an earlier release, which lacked the step, has gone on to a later one.
func (r *reviewer) isDue(step string, later ...string) bool {
	return r.log.Began(step) || !r.log.Began(later...)
}

// approve records the review with the tasks that it approves.
func (r *reviewer) approve(ctx context.Context, review work.Review, approved []string) error {
	return r.record(ctx, journal.Step{Name: recordStep}, review, work.Entry{Approved: approved})
}

// record commits a review's notes with the entry, unless there is nothing to say.
func (r *reviewer) record(ctx context.Context, at journal.Step, review work.Review, entry work.Entry) error {
	entry.Phase, entry.Notes, entry.MergeNotes, entry.Refactorings = work.PhaseReview, review.Notes, review.MergeNotes, review.Refactorings
	if len(entry.Notes)+len(entry.MergeNotes)+len(entry.Refactorings)+len(entry.Approved)+len(entry.Reopened) == 0 {
		return nil
	}
	return r.records.commit(at, work.Docs, "record the review", func() error { return r.records.write(ctx, at, entry) })
}
