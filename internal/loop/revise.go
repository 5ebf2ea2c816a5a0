package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// Revise turns the review threads and failed checks of a story's open pull request into slices on it.
func (r *Runner) Revise(ctx context.Context, key string) error {
	if r.Forge == nil {
		return work.Faultf(work.Usage, "revise works on a pull request, so it cannot go with --no-pr")
	}
	story, err := r.openFor(ctx, key)
	if err != nil {
		return err
	}
	past, err := r.historyOf(story.Key)
	if err != nil {
		return err
	}
	s := r.newRound(story.Key, past)
	if past.live() && len(s.claim.Feedback) == 0 {
		return work.Faultf(work.Broken, "%s is unfinished in this checkout; finish it first with `ralph story %[1]s`", story.Key)
	}
	if resumable, err := s.resumable(); err != nil {
		return err
	} else if !past.live() || !resumable {
		claim, err := r.claimForRevision(ctx, story, past)
		if err != nil {
			return err
		}
		if len(claim.Feedback) == 0 {
			return s.skip(ctx, Candidate{Story: story, Skip: claim.Pull.URL + " has no open review thread and no failed check"})
		}
		if err := r.CheckDelivery(ctx, claim.Branch); err != nil {
			return err
		}
		if err := s.begin(claim); err != nil {
			return err
		}
	} else if err := r.CheckDelivery(ctx, s.claim.Branch); err != nil {
		return err
	}
	_, err = s.play(ctx)
	return err
}

func (r *Runner) claimForRevision(ctx context.Context, story work.Story, past *history) (journal.Claim, error) {
	branch, err := r.inspectBranch(ctx, story, past)
	if err != nil {
		return journal.Claim{}, err
	}
	if branch.pull.State != work.PullOpen {
		return journal.Claim{}, work.Faultf(work.Broken, "%s has no open pull request from %s to revise", story.Key, branch.name)
	}
	claim, refusal := branch.decide(false)
	claim.Story, claim.Checkout, claim.PRD, claim.Pull = story, r.id, r.PRD, branch.pull
	if story.Holder != "" && story.Holder != r.id {
		refusal = r.unfit(story)
	}
	if refusal == "" {
		if refusal, err = r.obstacle(claim); err != nil {
			return claim, err
		}
	}
	if refusal != "" {
		return claim, work.Faultf(work.Broken, "cannot revise %s: %s", story.Key, refusal)
	}
	claim.Feedback, err = r.Forge.Feedback(ctx, branch.pull)
	return claim, err
}

// declined ends the work on a piece of feedback, with the agent's reason.
type declined string

func (d declined) Error() string { return string(d) }

// revise works through the claim's feedback, pushes, and answers each piece with what was done or why not.
func (s *round) revise(ctx context.Context) error {
	// A failed check may well mean a red gate, so that stops nothing here. But only a green head is pushed.
	green, err := s.headIsGreen(ctx, "inherited")
	if err != nil {
		return err
	}
	start, end := s.head, journal.Event{Outcome: journal.Delivered, Pull: &s.claim.Pull}
	answers := make([]string, len(s.claim.Feedback))
	for i, feedback := range s.claim.Feedback {
		var solved bool
		if answers[i], solved, err = s.address(ctx, feedbackTask(s.claim.Story, feedback, i+1)); err != nil {
			return err
		}
		if !solved {
			end.Outcome, end.Task, end.Slice, end.Text = journal.Blocked, s.key, 1, "some of the feedback could not be met; its answers say why"
		}
	}
	if green.Holds || s.head != start {
		if err := s.pushBranch(ctx); err != nil {
			return err
		}
	}
	for i, feedback := range s.claim.Feedback {
		answer := func() error { return s.Forge.Answer(ctx, s.claim.Pull, feedback, answers[i]) }
		if err := s.effect(fmt.Sprintf("answer-%d", i+1), "answer "+feedback.Title, answer); err != nil {
			return err
		}
	}
	return s.finish(end)
}

func feedbackTask(story work.Story, feedback work.Feedback, n int) *task {
	title := "Answer the review thread on " + feedback.Title
	if feedback.Thread == "" {
		title = "Make the CI check " + feedback.Title + " pass"
	}
	return &task{name: fmt.Sprintf("feedback-%d", n), Task: work.Task{Key: story.Key, URL: story.URL, Title: title, Description: feedback.Text}}
}

// address plans and builds one piece of feedback, and returns the answer to it. Declining with a reason counts as solving it.
func (s *round) address(ctx context.Context, t *task) (answer string, solved bool, err error) {
	if err = s.plan(ctx, []*task{t}); err == nil {
		err = s.build(ctx, []*task{t})
	}
	var lines []string
	for n := 1; n <= t.done; n++ {
		done, _ := s.history.step(journal.Committed, t.spot().step(fmt.Sprintf("slice-%d", n)))
		if done.Built.AlreadyMet {
			lines = append(lines, "Nothing had to change: "+done.Built.Summary)
		} else {
			lines = append(lines, fmt.Sprintf("Done in %.12s: %s", done.Commit, done.Built.Summary))
		}
	}
	reason, isDeclined := errors.AsType[declined](err)
	stuck, isBlocked := errors.AsType[*blocked](err)
	switch {
	case isDeclined:
		lines = append(lines, "Not changed: "+string(reason))
	case isBlocked:
		lines = append(lines, "Not done: "+stuck.reason+". "+clip(strings.Join(stuck.lastFindings(), "\n"), 3000))
	default:
		return strings.Join(lines, "\n\n"), true, err
	}
	return strings.Join(lines, "\n\n"), isDeclined, s.revert(t.spot(), work.PhaseImplement, err.Error())
}
