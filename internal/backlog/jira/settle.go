package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/work"
)

// Settle moves an issue on, or hands it back as it was. One that is no longer in progress for ralph stays where it is.
// A workflow that refuses is no error: the issue is flagged where it must not be taken again, and a warning says why.
func (b *Backlog) Settle(ctx context.Context, key string, to work.Status) error {
	if to == work.StatusInReview && b.cfg.StatusReview == "" {
		return nil
	}
	err := b.change(ctx, key, func(now issue) (err error) {
		story := now
		if now.Fields.Type.Subtask {
			if to == work.StatusInReview || !now.labelled(b.cfg.Label) {
				return nil
			}
			if story, err = b.read(ctx, now.storyKey()); err != nil {
				return err
			}
		}
		c := holder(story)
		held := cmp.Or(b.held[key], b.held[story.Key])
		if c.Checkout != "" {
			held = cmp.Or(held, b.checkout)
		}
		if held != "" && held != c.Checkout || b.reassigned(now, c) {
			return nil
		}
		return settling{b, now, c}.settle(ctx, to)
	})
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

// settling is an issue that Settle moves, with the claim on its story.
type settling struct {
	*Backlog
	now   issue
	claim claim
}

func (s settling) settle(ctx context.Context, to work.Status) error {
	key, status := s.now.Key, s.now.Fields.Status
	begun := slices.Contains(s.claim.Settled, key)
	switch {
	case s.flow.inProgress.has(status), begun && s.claim.Via[key].has(status):
		if !begun && s.claim.Checkout != "" {
			s.claim.Settled = append(s.claim.Settled, key)
			if err := s.rewrite(ctx, s.now.storyKey(), s.claim); err != nil {
				return err
			}
		}
		if err := s.move(ctx, to); err != nil {
			return err
		}
	case begun: // a run was cut off after the move
	case to != work.StatusOpen || s.flow.closed(status) || s.claim.Was[key].Assignee == "":
		return nil // a person has moved it, and nobody waits to get it back
	}
	if to == work.StatusOpen || to == work.StatusBlocked {
		return s.restoreAssignee(ctx)
	}
	return nil
}

func (s settling) move(ctx context.Context, to work.Status) error {
	switch to {
	case work.StatusOpen:
		return s.moveBack(ctx)
	case work.StatusBlocked:
		return s.block(ctx)
	case work.StatusDone:
		return s.finish(ctx)
	default:
		return s.warnIfStuck(s.walkTo(ctx, s.flow.onward(s.flow.review)))
	}
}

func (s settling) walkTo(ctx context.Context, to destination) error {
	if len(to.goal) == 0 {
		return nil
	}
	return s.walk(ctx, s.now, to, s.recordVia(ctx, s.now, s.claim.Checkout))
}

func (s settling) warnIfStuck(err error) error {
	if isStuck(err) {
		s.opts.Warn(err.Error())
		return nil
	}
	return err
}

// moveBack returns the issue to the status that it had, or else to any in which work waits. It is picked up in progress too.
func (s settling) moveBack(ctx context.Context) error {
	if was, known := s.claim.Was[s.now.Key]; known {
		err := s.walkTo(ctx, s.flow.backward(was.Status, s.claim.Via[s.now.Key]))
		if !isStuck(err) || !s.flow.inProgress.has(s.now.Fields.Status) {
			return s.warnIfStuck(err)
		}
		s.opts.Warn(err.Error())
		if s.now, err = s.read(ctx, s.now.Key); err != nil {
			return err
		}
	}
	if err := s.walkTo(ctx, destination{goal: s.flow.open}); !isStuck(err) {
		return err
	}
	return nil
}

// block moves the issue to the blocked status. Where there is none, or no way to it, the issue is flagged and goes back.
func (s settling) block(ctx context.Context) error {
	stuck := s.walkTo(ctx, destination{goal: s.flow.blocked})
	if s.HasBlockedStatus() && !isStuck(stuck) {
		return stuck
	}
	_ = s.warnIfStuck(stuck) // it is nil otherwise
	undo, err := s.flag(ctx, s.now)
	if err == nil && undo != s.Unblocking() {
		err = s.tell(ctx, "ralph could not mark this issue as blocked in the usual way. To have it taken up again, "+undo+".")
	}
	if err != nil {
		return err
	}
	return s.moveBack(ctx)
}

// finish moves a task to done. One that cannot get there is flagged, or the next run would take it for reopened.
func (s settling) finish(ctx context.Context) error {
	stuck := s.walkTo(ctx, s.flow.onward(s.flow.delivered(s.now)))
	if !isStuck(stuck) {
		return stuck
	}
	s.opts.Warn(stuck.Error() + "; move the issue yourself")
	undo, err := s.flag(ctx, s.now)
	if err != nil {
		return err
	}
	return s.tell(ctx, fmt.Sprintf("ralph has built this, but %v.\n\nMove the issue to that status yourself. If you only %s and do not move it, ralph will build it again.", stuck, undo))
}

// tell comments once for each claim.
func (s settling) tell(ctx context.Context, text string) error {
	id := "flagged"
	if len(s.claim.comments) > 0 {
		id += s.claim.comments[0]
	}
	return s.Comment(ctx, s.now.Key, id, text)
}

func (s settling) restoreAssignee(ctx context.Context) error {
	was, known := s.claim.Was[s.now.Key]
	if !known || was.Mine || !s.me.is(s.now.Fields.Assignee) {
		return nil
	}
	var to *user
	if was.Assignee != "" {
		to = &user{ID: was.Assignee}
	}
	err := s.jira.assign(ctx, s.now.Key, to)
	if errors.Is(err, errRefused) {
		s.opts.Warn(fmt.Sprintf("%s could not be given back its earlier assignee: %v", s.now.Key, err))
		return nil
	}
	return err
}
