package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// round is one stretch of work on a story, from its claim to its release. It may span several runs.
type round struct {
	*Runner
	key     string
	history *history
	claim   journal.Claim

	// head is the commit that the steps so far have reached, and tree the files as they left them.
	// While finished steps are replayed the checkout is further on.
	head, headTree, tree string
	// inherited are the commits that the branch had when the round began.
	inherited []git.Commit
	tasks     []*task
	contract  work.Contract
	brief     *work.Brief
	files     []work.Attachment // nil until they are fetched
	pending   pending
}

func (r *Runner) newRound(key string, past *history) *round {
	r.round = &round{Runner: r, key: key, history: past, claim: past.claim()}
	r.ws.Story = key
	return r.round
}

func (s *round) log(e journal.Event) (journal.Event, error) {
	e.Story = s.key
	return s.record(e)
}

// logOnce leaves out an event that the round has recorded in an earlier run.
func (s *round) logOnce(e journal.Event) error {
	if s.history.has(e.Kind, e.Step) {
		return nil
	}
	_, err := s.log(e)
	return err
}

// begin records the intent to claim, which opens the round.
func (s *round) begin(claim journal.Claim) error {
	e, err := s.log(journal.Event{Kind: journal.Claiming, Title: claim.Story.Title, Branch: claim.Branch, Claim: &claim})
	if err == nil {
		s.claim = *e.Claim
	}
	return err
}

// play takes the round to its end, and reports whether the story was this checkout's to work on.
func (s *round) play(ctx context.Context) (bool, error) {
	if !s.history.has(journal.Finished, "") {
		err := s.work(ctx)
		if stuck, ok := errors.AsType[*blocked](err); ok {
			err = s.block(ctx, stuck)
		} else if taken, ok := errors.AsType[withdrawn](err); ok {
			err = s.withdraw(ctx, string(taken))
		}
		if err != nil {
			return false, err
		}
	}
	end, _ := s.history.step(journal.Finished, "")
	s.attention = s.attention || end.Outcome == journal.Blocked || end.Outcome == journal.Draft
	if end.Outcome == journal.Blocked {
		s.blockedInARow++
	} else if end.Outcome != journal.Withdrawn {
		s.blockedInARow = 0
	}
	return s.history.has(journal.Claimed, ""), s.close(ctx)
}

// work is the way of a story from its claim to its pull request.
func (s *round) work(ctx context.Context) error {
	if err := s.takeClaim(ctx); err != nil {
		return err
	}
	if err := s.enter(ctx); err != nil {
		return err
	}
	if len(s.claim.Feedback) > 0 {
		return s.revise(ctx)
	}
	// Building a PRD's stories can add to them, so the work goes in batches.
	for batch := 1; ; batch++ {
		tasks, err := s.survey(ctx, batch)
		if err != nil {
			return err
		}
		if len(tasks) == 0 {
			break
		}
		if err := s.plan(ctx, tasks); err != nil {
			return err
		}
		if err := s.agree(ctx, tasks, batch); err != nil {
			return err
		}
		if err := s.build(ctx, tasks); err != nil {
			return err
		}
	}
	review, err := s.review(ctx)
	if err != nil {
		return err
	}
	return s.deliver(ctx, review)
}

func (s *round) takeClaim(ctx context.Context) error {
	if s.history.has(journal.Claimed, "") {
		return nil
	}
	if len(s.claim.Feedback) == 0 { // a revise round leaves the backlog alone
		won, err := s.Backlog.Claim(ctx, s.claim.Story, s.id)
		if errors.Is(err, work.ErrCannotStart) {
			_, logErr := s.log(journal.Event{Kind: journal.Skipped, Title: s.claim.Story.Title, Text: err.Error()})
			return cmp.Or[error](logErr, withdrawn(err.Error()))
		} else if err != nil {
			return err
		}
		if !won {
			return withdrawn("another checkout took it first")
		}
	}
	return s.logOnce(journal.Event{Kind: journal.Claimed})
}

// enter checks the story's branch out, merges the base into it and opens its records.
func (s *round) enter(ctx context.Context) (err error) {
	resumed := s.history.has(journal.Branched, "")
	s.pending = pending{hold: true, site: true, newStory: true}
	if !resumed {
		if err := s.branch(); err != nil {
			return err
		}
	}
	s.head = s.claim.Start
	if s.headTree, err = s.Checkout.TreeOf(s.head); err != nil {
		return err
	}
	s.tree = s.headTree
	if s.inherited, err = s.Checkout.Log(s.claim.Base, s.head); err != nil {
		return err
	}
	if err := s.mergeBase(); err != nil {
		return err
	}
	if !s.replayCommit("open") && !s.history.has(journal.Surveyed, "survey/1") && len(s.claim.Feedback) == 0 {
		if err := s.Records.Open(ctx, s.claim.Story); err != nil {
			return err
		}
		if err := s.commitRecords("open", work.Chore, "record the PRD"); err != nil {
			return err
		}
	}
	if len(s.inherited) > 0 && len(s.claim.Feedback) == 0 {
		if err := s.proveInherited(ctx); err != nil {
			return err
		}
	}
	s.pending.gate = resumed && len(s.claim.Feedback) == 0
	return nil
}

func (s *round) branch() error {
	old, err := s.Checkout.Tip(s.claim.Branch)
	if err != nil {
		return err
	}
	if kept, err := s.Checkout.Contains(s.claim.Start, old); err != nil {
		return err
	} else if old != "" && !kept {
		if err := s.ws.RescueCommit(old, "the branch "+s.claim.Branch+" before it started afresh"); err != nil {
			return err
		}
	}
	if err := s.ws.Switch(s.claim.Branch, s.claim.Start); err != nil {
		return err
	}
	return s.logOnce(journal.Event{Kind: journal.Branched, Branch: s.claim.Branch, Commit: s.claim.Start})
}

func (s *round) mergeBase() error {
	const step = "merge"
	if s.replayCommit(step) {
		return nil
	}
	if current, err := s.Checkout.Contains(s.head, s.claim.Base); err != nil || current {
		return err
	}
	tree, _, err := s.Checkout.MergeTree(s.head, s.claim.Base) // pick has seen that there is no conflict
	if err != nil {
		return err
	}
	subject := fmt.Sprintf("Merge %s into %s", s.Settings.Loop.Base, s.claim.Branch)
	commit, err := s.committer.Commit(tree, subject+"\n", s.head, s.claim.Base)
	if err != nil {
		return err
	}
	if _, err := s.log(journal.Event{Kind: journal.Committed, Step: step, Commit: commit, Tree: tree, Text: subject}); err != nil {
		return err
	}
	s.replayCommit(step)
	return s.ws.Switch(s.claim.Branch, commit)
}

// effect does something outside, once in the round. Should the run be killed
// between the intent and its record, do is repeated, and reads the present state first.
func (s *round) effect(step, what string, do func() error) error {
	if s.history.has(journal.Effected, step) {
		return nil
	}
	if _, err := s.log(journal.Event{Kind: journal.Intended, Step: step, Text: what}); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return s.logOnce(journal.Event{Kind: journal.Effected, Step: step})
}

// finish records how the round came out.
func (s *round) finish(end journal.Event) error {
	end.Kind, end.Title, end.Branch, end.Commit = journal.Finished, s.claim.Story.Title, s.claim.Branch, s.head
	if end.Digest == "" {
		end.Digest = storyDigest(s.claim.Story)
	}
	return s.logOnce(end)
}

// close gives up the claim and leaves the story's branch.
func (s *round) close(ctx context.Context) error {
	if len(s.claim.Feedback) == 0 && !s.PRD {
		if err := s.effect("release", "release the claim", func() error { return s.Backlog.Release(ctx, s.claim.Story, s.id) }); err != nil {
			return err
		}
	}
	return s.leave()
}

// leave returns to the base, and deletes the local branch if the pull request has all of it.
func (s *round) leave() error {
	if s.history.has(journal.Branched, "") {
		base, err := s.Checkout.Tip(s.Settings.Loop.Base)
		if err != nil {
			return err
		}
		if err := s.switchToBase(cmp.Or(base, s.claim.Base)); err != nil {
			return err
		}
		end, _ := s.history.step(journal.Finished, "")
		tip, err := s.Checkout.Tip(s.claim.Branch)
		if err == nil && end.Pull != nil && tip == end.Commit && s.history.has(journal.Effected, "push") {
			err = s.Checkout.SetRef("refs/heads/"+s.claim.Branch, "")
		}
		if err := errors.Join(err, s.Checkout.SetRef(s.ws.PinRef(), "")); err != nil {
			return err
		}
	}
	return s.logOnce(journal.Event{Kind: journal.Released})
}
