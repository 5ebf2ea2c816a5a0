package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/work"
)

// Settle moves an issue on. One that is no longer in progress for ralph stays as it is.
func (b *Backlog) Settle(ctx context.Context, key string, to work.Status) error {
	if to == work.StatusInReview && b.cfg.StatusReview == "" {
		return nil
	}
	err := b.change(ctx, key, func(now issue) error {
		target, task := b.flow.target(to), now.Fields.Type.Subtask
		if !b.flow.inProgress.has(now.Fields.Status) || len(target) == 0 || target.has(now.Fields.Status) ||
			task && (to == work.StatusInReview || !now.labelled(b.cfg.Label)) {
			return nil
		}
		story := now
		if task {
			var err error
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
		if c.Checkout != "" && !slices.Contains(c.Settled, now.Key) {
			c.Settled = append(c.Settled, now.Key)
			if err := b.rewrite(ctx, story.Key, c); err != nil {
				return err
			}
		}
		return b.move(ctx, now, target)
	})
	if errors.Is(err, errNotFound) || to == work.StatusOpen && errors.Is(err, errRefused) {
		return nil // a ready sub-task is picked up in progress too
	}
	return err
}

func (b *Backlog) move(ctx context.Context, now issue, to statusSet) error {
	err := b.jira.move(ctx, now.Key, to)
	if errors.Is(err, errRefused) {
		return work.Faultf(work.Usage, "move %s from %s to %s: %w; change the workflow, or the jira.status settings",
			now.Key, now.Fields.Status.Name, to, err)
	} else if err != nil {
		return fmt.Errorf("move %s to %s: %w", now.Key, to, err)
	}
	return nil
}

// Withdrawn says how a person has taken the claimed story, or one of its tasks, away:
// closed, moved, reassigned or unlabelled it, or freed the claim. It returns "" when nobody has.
func (b *Backlog) Withdrawn(ctx context.Context, story work.Story) (string, error) {
	var c claim
	for _, key := range issueKeys(story) {
		now, err := b.read(ctx, key)
		if errors.Is(err, errNotFound) {
			return key + " was deleted", nil
		} else if err != nil {
			return "", err
		}
		if key == story.Key {
			c = holder(now)
			if held := cmp.Or(b.held[key], b.checkout, story.Holder); held != "" && held != c.Checkout {
				b.held[key] = held // so that Settle leaves the story alone too
				return "the claim on " + key + " was freed", nil
			}
		}
		if now.storyKey() != story.Key {
			return fmt.Sprintf("%s was moved to %s", key, now.storyKey()), nil
		}
		if how := b.withdrawal(now, c); how != "" {
			return key + " was " + how, nil
		}
	}
	return "", nil
}

// withdrawal compares an issue with what the claim says that ralph did to it.
func (b *Backlog) withdrawal(now issue, c claim) string {
	status, task := now.Fields.Status, now.Fields.Type.Subtask
	switch {
	case slices.Contains(c.Settled, now.Key) && !b.flow.inProgress.has(status):
		return ""
	case b.flow.closed(status):
		return fmt.Sprintf("closed (%s)", status.Name)
	case task && !now.labelled(b.cfg.Label):
		return "unlabelled"
	case b.reassigned(now, c) && now.Fields.Assignee == nil:
		return "unassigned"
	case b.reassigned(now, c):
		return fmt.Sprintf("reassigned to %s", now.Fields.Assignee)
	case b.flow.blocked.has(status), task && b.flow.done.has(status),
		slices.Contains(c.Started, now.Key) && !b.flow.inProgress.has(status):
		return "moved to " + status.Name
	}
	return ""
}

// reassigned reports whether a person took the issue from this account. A story
// that could not be assigned keeps whichever owner it had.
func (b *Backlog) reassigned(now issue, c claim) bool {
	if slices.Contains(c.Assigned, now.Key) {
		return !b.me.is(now.Fields.Assignee)
	}
	return now.foreign(b.me) && (now.Fields.Type.Subtask || c.Checkout == "")
}
