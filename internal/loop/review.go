package loop

import (
	"context"
	"fmt"

	"ralph/internal/journal"
	"ralph/internal/work"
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
}

// review leaves its result in the story.
func (r *reviewer) review(ctx context.Context) (outcome, error) {
	switch {
	case r.earlier != nil && r.earlier.Commit == r.branch.head && r.policy.reuses(r.story):
		r.story.review = r.earlier.Review
		return done, nil
	case len(r.story.tasks) == 0: // the branch says that all is built and approved
		r.story.review = work.Reviewed{Verdict: work.Pass}
		return done, nil
	}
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
	if r.story.review = reviewed.Review; reviewed.Commit == r.branch.head {
		return done, nil
	}
	return done, r.branch.moveToCommit(reviewed.Commit)
}

// judge gets the n-th verdict. When the reviewer gives no usable answer, that is a severe finding.
func (r *reviewer) judge(ctx context.Context, n int) (review work.Review, out outcome, err error) {
	result := &r.story.review
	q := question{phase: work.PhaseReview, about: []string{taskInputs(r.story.tasks...)}, fill: func(call *work.Call) error {
		call.Inputs.Findings = bullets(findingLines(result.Open))
		changed, err := r.calls.describe.wholeStory(&call.Inputs)
		call.Critic, call.Model = r.policy.reviewer(changed)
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

// accept cleans the work up, and records the review with the tasks that it approves.
func (r *reviewer) accept(ctx context.Context, review work.Review, approved []string) (outcome, error) {
	if out, err := r.cleaner.deslop(ctx); stops(out, err) {
		return out, err
	}
	return done, r.record(ctx, journal.Step{Name: "review/record"}, review, work.Entry{Approved: approved})
}

// record commits a review's notes with the entry, unless there is nothing to say.
func (r *reviewer) record(ctx context.Context, at journal.Step, review work.Review, entry work.Entry) error {
	entry.Phase, entry.Notes, entry.MergeNotes, entry.Refactorings = work.PhaseReview, review.Notes, review.MergeNotes, review.Refactorings
	if len(entry.Notes)+len(entry.MergeNotes)+len(entry.Refactorings)+len(entry.Approved)+len(entry.Reopened) == 0 {
		return nil
	}
	return r.records.commit(at, work.Docs, "record the review", func() error { return r.records.write(ctx, at, entry) })
}
