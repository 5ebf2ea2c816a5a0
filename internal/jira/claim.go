package jira

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/work"
)

// Claimed returns the keys of the stories on which the checkout has a live claim.
// Search may not show a new claim yet; Story's Holder always does.
func (b *Backlog) Claimed(ctx context.Context, checkout string) ([]string, error) {
	if err := b.connect(ctx); err != nil {
		return nil, err
	}
	b.checkout = checkout
	found, err := b.jira.search(ctx, b.inProject("comment ~ "+quote(searchWord(checkout))+" ORDER BY Rank ASC"))
	if err != nil {
		return nil, fmt.Errorf("search %s for this checkout's claims: %w", b.cfg.Project, err)
	}
	var keys []string
	for _, key := range found {
		story, err := b.read(ctx, key)
		if err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
		if holder(story).Checkout == checkout {
			keys, b.held[key] = append(keys, key), checkout
		}
	}
	return keys, nil
}

// Claim takes the story for the checkout, assigns it and its tasks, and moves them to
// in-progress. Of several checkouts that try at once exactly one gets true.
func (b *Backlog) Claim(ctx context.Context, story work.Story, checkout string) (bool, error) {
	c, won, err := b.contend(ctx, story, checkout)
	if err == nil && won {
		err = b.start(ctx, story, c)
	}
	// A workflow that refuses will refuse again, and must not keep the story from others.
	if err == nil && !won || errors.Is(err, errRefused) && len(c.Started) == 0 {
		err = errors.Join(err, b.drop(ctx, story.Key, checkout))
	}
	if err != nil {
		return false, fmt.Errorf("claim %s: %w", story.Key, err)
	}
	if won {
		for _, key := range issueKeys(story) {
			b.held[key] = checkout
		}
	}
	return won, nil
}

// contend enters a claim, unless the story is visibly taken, and reports whether it holds.
func (b *Backlog) contend(ctx context.Context, story work.Story, checkout string) (c claim, won bool, err error) {
	err = b.change(ctx, story.Key, func(now issue) error {
		if c = holder(now); c.Checkout != "" {
			return nil
		}
		return b.jira.addComment(ctx, story.Key, b.claimBody(claim{Checkout: checkout}))
	})
	if err != nil || c.Checkout != "" && c.Checkout != checkout {
		return claim{}, false, err
	}
	if len(c.Started) > 0 {
		return c, true, nil
	}
	// Another checkout may have finished or blocked the story since it was read. These
	// reads also give a rival's older comment the time to show before the deciding one.
	for _, task := range story.Tasks {
		now, err := b.read(ctx, task.Key)
		if err != nil && !errors.Is(err, errNotFound) {
			return claim{}, false, err
		}
		if !b.ready(now) || now.foreign(b.me) {
			return claim{}, false, nil
		}
	}
	now, err := b.read(ctx, story.Key)
	c = holder(now)
	return c, c.Checkout == checkout, err
}

// start takes up the issues that the claim has not started yet, or has itself put back.
// The others stay as people have left them.
func (b *Backlog) start(ctx context.Context, story work.Story, c claim) error {
	var started, assigned []string
	for _, key := range issueKeys(story) {
		settled := slices.Contains(c.Settled, key)
		if slices.Contains(c.Started, key) && !settled {
			continue
		}
		var mine, moved bool
		err := b.change(ctx, key, func(now issue) (err error) {
			if b.flow.closed(now.Fields.Status) || settled && !b.flow.open.has(now.Fields.Status) ||
				key != story.Key && (!b.ready(now) || now.foreign(b.me)) {
				return nil
			}
			// The move comes first, so that a workflow which refuses it leaves nothing to undo.
			if moved, err = b.begin(ctx, now); err != nil {
				return err
			}
			mine, err = b.assign(ctx, now)
			return err
		})
		if err != nil {
			return err
		}
		if moved {
			started = append(started, key)
		}
		if mine {
			assigned = append(assigned, key)
		}
	}
	return b.record(ctx, story.Key, c.Checkout, func(c *claim) {
		c.Started, c.Assigned = unique(append(c.Started, started...)), unique(append(c.Assigned, assigned...))
		c.Settled = slices.DeleteFunc(c.Settled, func(key string) bool { return slices.Contains(started, key) })
	})
}

// begin reports whether the issue is in progress afterwards.
func (b *Backlog) begin(ctx context.Context, now issue) (bool, error) {
	if b.flow.inProgress.has(now.Fields.Status) {
		return true, nil
	}
	err := b.move(ctx, now, b.flow.inProgress)
	// A story in review that gets more work need not have a way back.
	if errors.Is(err, errRefused) && !now.Fields.Type.Subtask && now.Fields.Status.Category.Key != "new" {
		return false, nil
	}
	return err == nil, err
}

// assign reports whether the issue is this account's afterwards. The claim holds without it.
func (b *Backlog) assign(ctx context.Context, now issue) (bool, error) {
	if b.me.is(now.Fields.Assignee) {
		return true, nil
	}
	err := b.jira.assign(ctx, now.Key, b.me)
	if errors.Is(err, errRefused) {
		b.opts.Warn(fmt.Sprintf("%s could not be assigned to %s: %v", now.Key, b.me, err))
		return false, nil
	}
	return err == nil, err
}

// Release ends the checkout's claim. It changes no status.
func (b *Backlog) Release(ctx context.Context, story work.Story, checkout string) error {
	if err := b.drop(ctx, story.Key, checkout); err != nil && !errors.Is(err, errNotFound) {
		return fmt.Errorf("release %s: %w", story.Key, err)
	}
	for _, key := range issueKeys(story) {
		delete(b.held, key)
	}
	return nil
}

// issueKeys returns the story's key and then its tasks'.
func issueKeys(story work.Story) []string {
	keys := []string{story.Key}
	for _, task := range story.Tasks {
		keys = append(keys, task.Key)
	}
	return keys
}
