package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/backlog/tracker"
	"ralph/internal/work"
)

// Withdrawn says how a person has taken the claimed story, or one of its tasks, away: closed, moved, blocked,
// assigned or unlabelled it, or freed the claim. It returns "" when nobody has. An edit withdraws nothing.
func (b *Backlog) Withdrawn(ctx context.Context, story work.Story) (string, error) {
	now, err := b.readKey(ctx, story.Key)
	if errors.Is(err, errNotFound) {
		return story.Key + " was deleted", nil
	} else if err != nil {
		return "", err
	}
	c := now.holder()
	if c.Checkout == "" || c.Checkout != cmp.Or(b.checkout, story.Holder, c.Checkout) {
		return "somebody released ralph's claim on " + story.Key, nil
	}
	if tracker.IsTask(story, story.Key) && now.hasOpenSubIssues() {
		return story.Key + " was split into sub-issues", nil
	}
	for _, key := range tracker.Keys(story) {
		o, ok := now.member(key)
		if !ok {
			return fmt.Sprintf("%s was taken out of %s", key, story.Key), nil
		}
		if how := b.withdrawal(o, c, key == story.Key); how != "" {
			return key + " was " + how, nil
		}
	}
	return "", nil
}

// withdrawal compares an issue with what the claim says of it.
func (b *Backlog) withdrawal(o outline, c claim, isStory bool) string {
	switch who := o.takenBy(b.me); {
	case o.closed():
		return "closed"
	case slices.Contains(c.Labelled, o.key()) && !o.labelled(b.opts.Label):
		return "unlabelled"
	case who != "" && (!isStory || !c.WasTaken):
		return "reassigned to " + who
	case c.HandingBack:
		return ""
	case o.labelled(blockedLabel):
		return "labelled " + blockedLabel
	case !o.labelled(inProgressLabel):
		return "taken out of progress: its label " + inProgressLabel + " was removed"
	}
	return ""
}
