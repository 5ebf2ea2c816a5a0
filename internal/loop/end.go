package loop

import (
	"cmp"
	"context"
	"errors"
	"io"

	"ralph/internal/journal"
	"ralph/internal/proof"
)

// finisher ends a round, however it came out. No work is dropped on the way.
type finisher struct {
	claim  *claim
	branch *branch
	rules  *proof.Prover
	// pushBlocked, if set, gets the work on a blocked story.
	pushBlocked *pullRequests
}

// finish hands the story back to people, and records the outcome.
func (f *finisher) finish(ctx context.Context, out outcome) (*journal.Finished, error) {
	c := f.claim
	end := &journal.Finished{Title: c.Story.Title, Branch: c.Branch, Commit: f.branch.head, Outcome: journal.Delivered}
	var at journal.Step
	var err error
	if one, ok := out.(*blocked); ok {
		out = &stalled{blocked: []*blocked{one}}
	} else if one, ok := out.(*waiting); ok {
		out = &stalled{waiting: []*waiting{one}}
	}
	switch out := out.(type) {
	case *delivered:
		if end.Pull = out.pull; len(out.unfinished) > 0 {
			end.Outcome, end.Reason = journal.Draft, out.whyDraft
		} else if out.pull == nil && len(out.tasks) == 0 {
			end.Outcome, end.Reason = journal.Unchanged, "the branch "+c.Branch+" already contains all the work"
		}
	case *revised:
		if end.Pull = &c.Pull; out.unmet {
			at.Task, at.Slice = c.Story.Key, 1
			end.Outcome, end.Reason = journal.Blocked, "ralph could not do all that the feedback asks for; its replies on the pull request say why"
		} else if c.Pull.Draft {
			end.Reason = "it stays a draft, since a revision does not review the story again; if it is a draft because of open findings, the story's next run reviews it"
		}
	case *stalled:
		if end.Outcome, end.Reason = journal.Asking, out.reason(); len(out.blocked) > 0 {
			first := out.blocked[0]
			at.Task, at.Slice, end.Outcome, end.Findings = first.tasks[0], first.slice, journal.Blocked, first.lastFindings()
		}
		out.where, err = f.keepWork(ctx, out.attempts)
	case *planned:
		end.Outcome, end.Reason = journal.OnlyPlanned, "nothing is built; run the same command without --plan-only to build these plans"
	case *withdrawn:
		if end.Outcome, end.Reason = journal.Withdrawn, out.how; c.held {
			end.Reason += "; the work is kept on " + c.Branch
			_, _, err = f.branch.saveEdits("the unfinished attempt at " + c.Story.Key)
		}
	case *refused, *declined, *stuck, *blocked, *waiting, nil:
		err = errors.New("the work on " + c.Story.Key + " ended with no outcome")
	}
	left := c.Story
	if err == nil && c.held {
		left, err = c.claims.handBack(ctx, c, out, f.branch.head)
	}
	if err != nil {
		return nil, err
	}
	end.Digest = storyDigest(left)
	return end, journal.Once(c.log, at, "", end)
}

// keepWork saves the last attempt under a ref, pushes it and the earlier ones if the settings say so, and says where the work is.
func (f *finisher) keepWork(ctx context.Context, attempts []savedAttempt) (string, error) {
	c, push := f.claim, f.pushBlocked != nil
	place := func(pushed bool) string {
		if pushed {
			return ", pushed to " + code(f.pushBlocked.settings.Remote) + "."
		}
		return ", in the checkout " + code(c.Checkout) + "."
	}
	if push {
		overtaken, err := f.pushBlocked.pushBranch(ctx, c, f.branch.head)
		if push = overtaken == done; err != nil {
			return "", err
		}
	}
	where := "The commits so far are on the branch " + code(c.Branch) + place(push)
	ref, commit, err := f.branch.saveEdits("the last attempt at " + c.Story.Key)
	if err != nil {
		return "", err
	} else if ref != "" {
		attempts = append(attempts, savedAttempt{ref, commit})
	}
	for i, attempt := range attempts {
		pushed, step := push, "push-attempt"
		if i > 0 {
			step += "-" + attempt.commit
		}
		if pushed {
			pushed, err = f.mayLeave(attempt.commit)
		}
		if pushed && err == nil {
			err = f.pushBlocked.push(ctx, c, step, attempt.commit, attempt.ref)
		}
		if err != nil {
			return "", err
		}
		where += " The last attempt is in " + code(attempt.ref) + place(pushed)
	}
	return where, nil
}

// mayLeave keeps an attempt on this machine if it is too large or holds a credential.
func (f *finisher) mayLeave(commit string) (bool, error) {
	if excess, err := f.rules.Excess(f.claim.Story.Key, commit+"^", commit); err != nil || len(excess) > 0 {
		return false, err
	}
	leaks, err := f.rules.Leaks(commit+"^", commit, io.Discard)
	return !leaks, err
}

// endEarly records that a round is given up without being played.
func endEarly(log *journal.Replay, claim journal.Claim, why string) error {
	return journal.Once(log, journal.Step{}, "", &journal.Finished{
		Title: claim.Story.Title, Branch: claim.Branch, Outcome: journal.Withdrawn, Reason: why, Digest: storyDigest(claim.Story),
	})
}

// leave returns to the base and closes a finished round. It deletes the local branch if the pull request has all of it.
func (r *Run) leave(log *journal.Replay, past *journal.History) error {
	if journal.InRound[*journal.Branched](past) != nil {
		repo, claim, end := r.project.Checkout, past.Claim(), journal.InRound[*journal.Finished](past)
		base, err := repo.Tip(r.project.Settings.Loop.Base)
		if err != nil {
			return err
		}
		if repo.Private != nil {
			err = detach(r.ws, claim.Base)
		} else {
			err = switchToBase(r.ws, r.project.Settings.Loop.Base, cmp.Or(base, claim.Base))
		}
		if err != nil {
			return err
		}
		pushed, _ := journal.Last(past.Round(), func(h journal.Header, _ *journal.Effected) bool { return h.Name == "push" })
		tip, err := repo.Tip(claim.Branch)
		if err == nil && end.Pull != nil && tip == end.Commit && pushed != nil {
			var other string
			if other, err = repo.CheckedOutElsewhere(claim.Branch); err == nil && other == "" {
				err = repo.SetRef("refs/heads/"+claim.Branch, "")
			}
		}
		if err := errors.Join(err, dropProvisional(repo, past), repo.SetRef(r.ws.PinRef(), "")); err != nil {
			return err
		}
	}
	return journal.Once(log, journal.Step{}, "", &journal.Released{})
}
