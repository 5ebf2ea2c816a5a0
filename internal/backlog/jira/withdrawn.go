package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/backlog/tracker"
	"ralph/internal/work"
)

// Withdrawn says how a person has taken the claimed story, or one of its tasks, away:
// closed, moved, flagged, reassigned or unlabelled it, or freed the claim. It returns "" when nobody has.
func (b *Backlog) Withdrawn(ctx context.Context, story work.Story) (string, error) {
	var c claim
	for _, key := range tracker.Keys(story) {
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
				return "somebody released ralph's claim on " + key, nil
			}
		}
		if now.storyKey() != story.Key {
			return fmt.Sprintf("%s was moved to %s", key, now.storyKey()), nil
		}
		if how := b.withdrawal(now, c, tracker.IsTask(story, key)); how != "" {
			return key + " was " + how, nil
		}
	}
	return "", nil
}

// withdrawal compares an issue with what the claim says that ralph did to it.
func (b *Backlog) withdrawal(now issue, c claim, task bool) string {
	status := now.Fields.Status
	switch {
	case slices.Contains(c.Settled, now.Key) && (!b.flow.inProgress.has(status) || b.flagged(now) != "" || b.handedBack(now, c)):
		return ""
	case b.flow.closed(status):
		return fmt.Sprintf("closed (%s)", status.Name)
	case task && !now.labelled(b.cfg.Label):
		return "unlabelled"
	case b.flagged(now) != "":
		return b.flagged(now)
	case task && !now.Fields.Type.Subtask && !now.single():
		return "split into sub-tasks"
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

// handedBack reports whether the issue has the assignee again that it had before the claim.
func (b *Backlog) handedBack(now issue, c claim) bool {
	was, known := c.Was[now.Key]
	return known && !was.Mine && b.priorStateOf(now).Assignee == was.Assignee && !b.me.is(now.Fields.Assignee)
}

// reassigned reports whether a person took the issue from this account. A story
// that could not be assigned keeps whichever owner it had.
func (b *Backlog) reassigned(now issue, c claim) bool {
	if slices.Contains(c.Assigned, now.Key) {
		return !b.me.is(now.Fields.Assignee)
	}
	return now.foreign(b.me) && (now.Fields.Type.Subtask || c.Checkout == "")
}
