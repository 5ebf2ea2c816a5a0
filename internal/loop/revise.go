package loop

import (
	"context"
	"fmt"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// reviser turns a pull request's feedback into slices on it.
type reviser struct {
	to     *pullRequests
	claim  *claim
	branch *branch
	story  *story
	prover *prover
	ready  *preparer
	// deliverer knows what the pull request has to say.
	deliverer *deliverer
	// rework plans and builds a task.
	rework   func(context.Context, ...*task) (outcome, error)
	resolver *resolver
	budget   roundBudget
}

// revise works through the claim's feedback, pushes, and answers each piece with what was done or why not.
func (r *reviser) revise(ctx context.Context) (outcome, error) {
	// A failed check may well mean a red gate, so that stops nothing here. But only a green head is pushed.
	green, err := r.prover.inherited(ctx)
	if err != nil {
		return done, err
	}
	c, end := r.claim, &revised{}
	answers := make([]string, len(c.Feedback))
	for i, feedback := range c.Feedback {
		var met bool
		if feedback.Is() == work.ConflictFeedback {
			answers[i], met, err = r.resolver.resolve(ctx, c.Feedback)
		} else {
			answers[i], met, err = r.address(ctx, requestTask(c.Story, feedback, i+1))
		}
		if err != nil {
			return done, err
		}
		end.unmet = end.unmet || !met
	}
	if green.Holds || len(r.story.built) > 0 {
		if out, err := r.to.pushBranch(ctx, c, r.branch.head, r.prover.final, r.stillOpen); stops(out, err) {
			return out, err
		}
		if err := c.log.Effect("pull-request-text", "update the pull request's text", func() error { return r.updateText(ctx) }); err != nil {
			return done, err
		}
	} else if c.Feedback[0].Is() == work.ConflictFeedback && !r.resolver.gaveUp { // the forge saw a conflict where this git has none
		answers[0], end.unmet = "Not done: "+r.resolver.baseName+" merges with no conflict here, but the gate then fails, so nothing was pushed.", true
	}
	for i, feedback := range c.Feedback {
		feedback.Round = digest(c.Feedback)
		answer := func() error { return r.to.forge.Answer(ctx, c.Pull, r.resolver.asAnswered(feedback), answers[i]) }
		if err := c.log.Effect(fmt.Sprintf("answer-%d", i+1), "answer "+feedback.Title, answer); err != nil {
			return done, err
		}
	}
	return end, nil
}

// stillOpen keeps commits off a branch whose pull request would never deliver them.
func (r *reviser) stillOpen(ctx context.Context) (outcome, error) {
	why, err := whyOver(ctx, r.to.forge, r.claim.Claim)
	if why == "" {
		return done, err
	}
	return &withdrawn{how: why, needsPerson: true}, nil
}

// whyOver says why a revision has lost its purpose, or returns "".
func whyOver(ctx context.Context, forge Forge, claim journal.Claim) (string, error) {
	pull, err := forge.Find(ctx, claim.Branch)
	if err != nil || pull.State == work.PullOpen {
		return "", err
	}
	return claim.Pull.URL + " was merged or closed before the revision was finished", nil
}

func (r *reviser) updateText(ctx context.Context) error {
	revision, err := r.deliverer.revision(ctx)
	if err != nil {
		return err
	}
	return r.to.forge.Revise(ctx, revision)
}

func requestTask(story work.Story, feedback work.Feedback, n int) *task {
	var title string
	switch feedback.Is() {
	case work.ThreadFeedback:
		title = "Answer the review thread on " + feedback.Title
	case work.CheckFeedback:
		title = "Make the CI check " + feedback.Title + " pass"
	case work.ReviewFeedback, work.CommentFeedback:
		title = "Answer " + feedback.Title
		feedback.Text = "If this asks for no change, decline it. Your reason is posted as the reply, so answer any question there.\n\n" + feedback.Text
	case work.ConflictFeedback:
		title = "Resolve " + feedback.Title
	}
	return &task{
		name: fmt.Sprintf("feedback-%d", n), request: true, lean: feedback.Is() == work.CommentFeedback,
		Task: work.Task{Key: story.Key, URL: story.URL, Title: title, Description: feedback.Text},
	}
}

// answerFor tells of a slice, with all that qualifies its proofs, so that a reviewer need not look further.
func answerFor(built work.Built) string {
	label := "Changed test"
	if built.IsMerge() {
		label = "The merge leaves out a part of"
	}
	lines := mapped(built.Declared(), func(_ int, d work.Declared) string {
		return fmt.Sprintf("%s: %s. Reason given: %s\n%s", label, d.Test, oneLine(d.Reason, 500), shorten(d.Diff, 1000))
	})
	if built.AlreadyMet {
		lines = append(lines, "Not changed: "+built.Summary)
	} else {
		lines = append(lines, fmt.Sprintf("Done in %.12s: %s", built.Commit, oneLine(built.Summary, 2000)))
	}
	for _, e := range built.Evidence {
		lines = append(lines, fmt.Sprintf("%s (%s). %s", e.Criterion, e.Result, strings.Join(e.Seen(code), "\n")))
	}
	return strings.Join(append(lines, built.Reservations()...), "\n")
}

// address plans and builds one piece of feedback, and returns the answer to it. Declining with a reason counts as meeting it.
func (r *reviser) address(ctx context.Context, t *task) (answer string, met bool, err error) {
	before := len(r.story.built)
	out, err := r.budget.blocks(r.rework(ctx, t))
	lines := mapped(r.story.built[before:], func(_ int, built work.Built) string {
		return answerFor(built)
	})
	var reason string
	if refusal, ok := out.(*declined); ok {
		reason, met, lines = refusal.reason, true, append(lines, "Not changed: "+refusal.reason)
	} else if wait, ok := out.(*waiting); ok {
		reason, lines = wait.question, append(lines, "Not done, since ralph has a question: "+wait.question)
	} else if stuck, ok := out.(*blocked); ok {
		reason, lines = stuck.reason, append(lines, "Not done: "+stuck.reply())
	}
	if err != nil || out == done {
		return strings.Join(lines, "\n\n"), true, err
	}
	r.ready.resetSite()
	return strings.Join(lines, "\n\n"), met, r.branch.revert(t.step(), &journal.AttemptFailed{Phase: work.PhaseImplement, Findings: []string{reason}})
}
