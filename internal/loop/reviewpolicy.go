package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
)

// reviewPolicy is how a flow has a story reviewed.
type reviewPolicy interface {
	run(ctx context.Context, r *reviewer) (outcome, error)
	// reviewer returns the critic for a review of the changed paths, and how much hangs on it.
	reviewer(changed []string) (critic string, scrutiny work.Scrutiny)
	// reuses reports whether an earlier round's review of the same commit will do.
	reuses(s *story) bool
	// rejectsAll reports whether the result leaves every task unfinished.
	rejectsAll(result work.Reviewed) bool
	// lean returns the policy for a lean round: one verdict, and no clean-up.
	lean() reviewPolicy
}

// singleReview is one verdict, and one pass at the findings that are mechanical.
type singleReview struct{ noDeslop bool }

func (singleReview) reviewer([]string) (string, work.Scrutiny) { return "", 0 }
func (singleReview) reuses(*story) bool                        { return true }
func (singleReview) rejectsAll(work.Reviewed) bool             { return false }
func (singleReview) lean() reviewPolicy                        { return singleReview{noDeslop: true} }

func (p singleReview) run(ctx context.Context, r *reviewer) (outcome, error) {
	review, out, err := judgeOnce(ctx, r, !p.noDeslop)
	if stops(out, err) {
		return out, err
	}
	return done, r.approve(ctx, review, nil)
}

// judgeOnce gets one verdict and mends what it can.
func judgeOnce(ctx context.Context, r *reviewer, deslop bool) (work.Review, outcome, error) {
	review, out, err := r.judge(ctx, 1)
	if stops(out, err) {
		return review, out, err
	}
	if review.Verdict != work.Pass && len(review.Findings) == 0 {
		r.story.review.Open = []work.Finding{{Severity: work.High, Text: "The review failed and named no finding. " + review.Summary}}
	}
	out, err = r.mend(ctx, deslop)
	return review, out, err
}

// oneRound is the lean form of reviewInRounds. A task that it does not approve stays built, and awaits the next review.
type oneRound struct{ reviewInRounds }

// rejectsAll is true for a failed verdict that no severe finding explains, since then a criterion is unmet.
func (oneRound) rejectsAll(result work.Reviewed) bool {
	return result.Verdict != work.Pass && len(result.Fixed)+len(severe(result.Open)) == 0
}

func (p oneRound) run(ctx context.Context, r *reviewer) (outcome, error) {
	review, out, err := judgeOnce(ctx, r, false)
	if stops(out, err) {
		return out, err
	}
	return done, r.approve(ctx, review, without(keysOf(r.story.tasks), rejected(p, r.story)))
}

// rejected returns the tasks that the review leaves unfinished. A severe finding that names no task holds for all.
func rejected(policy reviewPolicy, s *story) (keys []string) {
	for _, t := range s.tasks {
		concerns := func(f work.Finding) bool { return f.Task == t.Key || s.task(f.Task) == nil }
		if policy.rejectsAll(s.review) || slices.ContainsFunc(severe(s.review.Open), concerns) {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

const (
	// reviewRounds bounds how often work goes to its reviewer.
	reviewRounds = 3
	// largeReview is the number of changed files above which a review gets close scrutiny.
	largeReview = 20
)

// reviewInRounds lets a rejection reopen the tasks that it names, and returns to the same reviewer.
type reviewInRounds struct {
	critic    string
	sensitive []string
}

func newReviewInRounds(s config.Settings) reviewInRounds {
	return reviewInRounds{critic: s.PRD.Critic, sensitive: s.PRD.Sensitive}
}

// reuses is false while the file has tasks that await approval.
func (reviewInRounds) reuses(s *story) bool                 { return len(s.tasks) == 0 }
func (reviewInRounds) rejectsAll(result work.Reviewed) bool { return result.Verdict != work.Pass }
func (p reviewInRounds) lean() reviewPolicy                 { return oneRound{p} }

func (p reviewInRounds) reviewer(changed []string) (string, work.Scrutiny) {
	if len(changed) > largeReview || slices.ContainsFunc(changed, func(path string) bool { return proof.Match(p.sensitive, path) }) {
		return p.critic, work.CloseScrutiny
	}
	return p.critic, work.FinalScrutiny
}

func (reviewInRounds) run(ctx context.Context, r *reviewer) (outcome, error) {
	for n := 1; ; n++ {
		review, out, err := r.judge(ctx, n)
		if stops(out, err) {
			return out, err
		}
		if !rejects(review) {
			if out, err := r.mend(ctx, true); stops(out, err) {
				return out, err
			}
			return done, r.approve(ctx, review, keysOf(r.story.tasks))
		}
		at := journal.Step{Name: fmt.Sprintf("rework-%d", n)}
		said := &journal.Note{Text: "The review sends the work back: " + oneLine(strings.Join(findingLines(review.Findings), "; "), 2000)}
		if err := journal.Once(r.log, at.Sub("why"), "", said); err != nil {
			return done, err
		}
		reopened := reopen(r.story, at, review.Findings)
		if len(reopened) > 0 {
			if err := r.record(ctx, at.Sub("record"), review, work.Entry{Reopened: keysOf(reopened)}); err != nil {
				return done, err
			}
		}
		switch {
		case n == reviewRounds:
			r.story.review.Verdict = work.Fail
			return done, nil
		case len(reopened) > 0:
			out, err = r.rework(ctx, reopened...)
		default:
			_, out, err = r.cleaner.fix(ctx, at, review.Findings)
		}
		if stops(out, err) {
			return out, err
		}
	}
}

func rejects(review work.Review) bool {
	return review.Verdict != work.Pass || slices.ContainsFunc(review.Findings, isSevere)
}

// reopen sends the tasks that the findings name back to be planned. Findings that name none go to each of them.
func reopen(s *story, at journal.Step, findings []work.Finding) []*task {
	var reopened []*task
	for _, t := range s.tasks {
		if !slices.ContainsFunc(findings, func(f work.Finding) bool { return f.Task == t.Key }) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(findings), func(f work.Finding) bool { return f.Task != t.Key && s.task(f.Task) != nil })
		t.Criteria = t.active()
		*t = task{Task: t.Task, name: at.Sub(t.Key).Name, findings: findingLines(own)}
		reopened = append(reopened, t)
	}
	return reopened
}
