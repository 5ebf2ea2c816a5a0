package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
)

const (
	// reviewRounds bounds how often a PRD's work goes to its reviewer.
	reviewRounds = 3
	// largeReview is the number of changed files above which Opus reviews a PRD's work.
	largeReview = 20
)

// review has the story's diff reviewed, fixed and cleaned up, and returns what is left open.
func (s *round) review(ctx context.Context) (work.Reviewed, error) {
	// A review of this very commit stands, whichever round made it, unless a PRD asks for another.
	done, ok := last(s.history.events, journal.Reviewed, nil)
	asked := s.PRD && len(s.tasks) > 0 && !s.history.has(journal.Reviewed, "review")
	if ok && !asked && done.Commit == s.ws.Head().Commit {
		for _, e := range s.history.round() {
			if e.Kind == journal.Committed {
				s.replayCommit(e.Step)
			}
		}
		return *done.Review, nil
	}
	if len(s.tasks) == 0 { // a PRD whose branch says that all is built and approved
		return work.Reviewed{Verdict: work.Pass}, nil
	}
	if err := s.mayGoOn(); err != nil {
		return work.Reviewed{}, err
	}
	judge := s.reviewOnce
	if s.PRD {
		judge = s.reviewInRounds
	}
	var result work.Reviewed
	review, err := judge(ctx, &result)
	if err != nil {
		return result, err
	}
	result.Verdict, result.Summary, result.MergeNotes = review.Verdict, review.Summary, review.MergeNotes
	approved := !s.PRD || !rejects(review)
	if approved && !s.Settings.Loop.NoDeslop {
		if _, err := s.cleanUp(ctx, spot{name: "deslop"}, work.PhaseDeslop, nil, &result); err != nil {
			return result, err
		}
	}
	if approved {
		if err := s.recordReview(ctx, "review/record", review, nil); err != nil {
			return result, err
		}
	}
	done, err = s.log(journal.Event{Kind: journal.Reviewed, Step: "review", Commit: s.head, Review: &result})
	if err != nil {
		return result, err
	}
	return *done.Review, nil
}

// reviewOnce is Jira mode's review: one verdict, and one pass at what is mechanical.
func (s *round) reviewOnce(ctx context.Context, result *work.Reviewed) (work.Review, error) {
	review, err := s.askReview(ctx, 1, nil)
	if review.Verdict != work.Pass && len(review.Findings) == 0 {
		review.Findings = []work.Finding{{Severity: work.High, Text: "The review failed and named no finding. " + review.Summary}}
	}
	result.Rounds, result.Open = 1, review.Findings
	fixable := slices.DeleteFunc(slices.Clone(review.Findings), func(f work.Finding) bool { return !f.Fixable })
	if err != nil || len(fixable) == 0 {
		return review, err
	}
	fixed, err := s.cleanUp(ctx, spot{name: "fix"}, work.PhaseFix, fixable, result)
	if fixed {
		result.Fixed, result.Open = fixable, slices.DeleteFunc(slices.Clone(review.Findings), func(f work.Finding) bool { return f.Fixable })
	}
	return review, err
}

// reviewInRounds is PRD mode's review: a rejection reopens the stories that it names, and returns to the same reviewer.
func (s *round) reviewInRounds(ctx context.Context, result *work.Reviewed) (work.Review, error) {
	for n := 1; ; n++ {
		review, err := s.askReview(ctx, n, result.Open)
		result.Rounds, result.Open = n, review.Findings
		if err != nil || !rejects(review) {
			return review, err
		}
		at := spot{name: fmt.Sprintf("rework-%d", n)}
		reopened := s.reopen(at, review.Findings)
		if len(reopened) > 0 {
			if err := s.recordReview(ctx, at.step("record"), review, reopened); err != nil {
				return review, err
			}
		}
		if n == reviewRounds {
			review.Verdict = work.Fail
			return review, nil
		}
		if len(reopened) == 0 {
			_, err = s.cleanUp(ctx, at, work.PhaseFix, review.Findings, result)
		} else if err = s.plan(ctx, reopened); err == nil {
			err = s.build(ctx, reopened)
		}
		if err != nil {
			return review, err
		}
	}
}

func rejects(review work.Review) bool {
	return review.Verdict != work.Pass || slices.ContainsFunc(review.Findings, func(f work.Finding) bool { return f.Severity == work.High })
}

// reopen sends the tasks that the findings name back to be planned. Findings that name none go to each of them.
func (s *round) reopen(at spot, findings []work.Finding) []*task {
	var reopened []*task
	for _, t := range s.tasks {
		if !slices.ContainsFunc(findings, func(f work.Finding) bool { return f.Task == t.Key }) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(findings), func(f work.Finding) bool { return f.Task != t.Key && s.task(f.Task) != nil })
		t.Criteria = t.active()
		*t = task{Task: t.Task, name: at.step(t.Key), findings: findingLines(own)}
		reopened = append(reopened, t)
	}
	return reopened
}

// askReview returns the reviewer's answer. When there is none, that is a severe finding.
func (s *round) askReview(ctx context.Context, n int, earlier []work.Finding) (work.Review, error) {
	var unusable string
	for try := 1; try <= answerTries; try++ {
		at := spot{name: fmt.Sprintf("review-%d", n)}.try(try)
		at.attempt = n
		review, failed, err := ask[work.Review](ctx, s, at, work.PhaseReview, func(call *work.Call) error {
			call.Inputs.Findings = bullets(findingLines(earlier))
			changed, err := s.describeStory(&call.Inputs)
			if s.PRD {
				call.Critic, call.Model = s.Settings.PRD.Critic, s.reviewTier(changed)
			}
			return err
		})
		if unusable = failed; err != nil || failed == "" {
			return review, err
		}
	}
	return work.Review{Verdict: work.Fail, Findings: []work.Finding{{Severity: work.High, Text: "This work is not reviewed. The reviewer gave no usable answer: " + unusable}}}, nil
}

// reviewTier returns the model for a PRD's review, or "" when the configured one will do. It is never below Sonnet.
func (s *round) reviewTier(changed []string) string {
	configured := cmp.Or(s.Settings.Agent.Review.Model, s.Settings.Agent.Model)
	large := len(changed) > largeReview || slices.ContainsFunc(changed, func(path string) bool { return proof.Match(s.Settings.PRD.Sensitive, path) })
	small := strings.Contains(configured, "haiku")
	switch {
	case large && (small || strings.Contains(configured, "sonnet")):
		return "opus"
	case small:
		return "sonnet"
	}
	return ""
}

// recordReview commits a review's notes, and for a PRD which stories it approved or reopened.
func (s *round) recordReview(ctx context.Context, step string, review work.Review, reopened []*task) error {
	if s.replayCommit(step) || s.history.has(journal.Effected, step) {
		return nil
	}
	entry := work.Entry{Phase: work.PhaseReview, Notes: review.Notes, MergeNotes: review.MergeNotes, Refactorings: review.Refactorings}
	for _, t := range reopened {
		entry.Reopened = append(entry.Reopened, t.Key)
	}
	if s.PRD && len(reopened) == 0 {
		for _, t := range s.tasks {
			entry.Approved = append(entry.Approved, t.Key)
		}
	}
	if !s.PRD && len(entry.Notes)+len(entry.MergeNotes)+len(entry.Refactorings) == 0 {
		return nil
	}
	if err := s.writeRecords(ctx, step, entry); err != nil {
		return err
	}
	if err := s.commitRecords(step, work.Docs, "record the review"); err != nil {
		return err
	}
	return s.logOnce(journal.Event{Kind: journal.Effected, Step: step})
}
