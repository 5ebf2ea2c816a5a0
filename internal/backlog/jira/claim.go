package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"ralph/internal/backlog/tracker"
	"ralph/internal/work"
)

// Claimed returns the keys of the stories on which the checkout has a live claim.
// Search may not show a new claim yet; Story's Holder always does.
func (b *Backlog) Claimed(ctx context.Context, checkout string) ([]string, error) {
	if err := b.connect(ctx); err != nil {
		return nil, err
	}
	b.checkout = checkout
	found, err := b.jira.search(ctx, b.inProject("comment ~ "+quote(searchWord(checkout))+byRank))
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

// Startable says why the workflow is sure to refuse a claim on the story, or returns "". It changes nothing.
func (b *Backlog) Startable(ctx context.Context, story work.Story) (string, error) {
	if !b.jira.listsTransitions() {
		return "", nil
	}
	for _, key := range tracker.Keys(story) {
		now, err := b.read(ctx, key)
		if err == nil && b.mustMove(story, now) {
			err = b.predictWalk(ctx, now, b.flow.toStart())
		}
		if isStuck(err) {
			return cannotStart(err).Error(), nil
		} else if err != nil && !errors.Is(err, errNotFound) {
			return "", err
		}
	}
	return "", nil
}

func cannotStart(why error) error {
	return work.Faultf(work.Usage, "%w: %w; change the issue, the workflow or jira.status-in-progress", work.ErrCannotStart, why)
}

// Claim takes the story for the checkout, assigns it and its tasks, and moves them to
// in-progress. Of several checkouts that try at once exactly one gets true.
// When the workflow refuses, all is put back and the error wraps work.ErrCannotStart.
func (b *Backlog) Claim(ctx context.Context, story work.Story, checkout string) (bool, error) {
	c, won, err := b.enterClaim(ctx, story, checkout)
	if err == nil && won {
		err = b.start(ctx, story, c)
	}
	if isStuck(err) {
		stuck := cannotStart(err)
		if err = b.undoClaim(ctx, story, checkout); err == nil {
			return false, stuck
		}
	} else if err == nil && !won {
		err = b.drop(ctx, story.Key, checkout)
	}
	if err != nil {
		return false, fmt.Errorf("claim %s: %w", story.Key, err)
	}
	if won {
		for _, key := range tracker.Keys(story) {
			b.held[key] = checkout
		}
	}
	return won, nil
}

// enterClaim enters a claim, unless the story is visibly taken, and reports whether it holds.
func (b *Backlog) enterClaim(ctx context.Context, story work.Story, checkout string) (c claim, won bool, err error) {
	err = b.change(ctx, story.Key, func(now issue) error {
		if c = holder(now); c.Checkout != "" {
			return nil
		}
		return b.jira.addComment(ctx, story.Key, b.claimBody(claim{Checkout: checkout}))
	})
	if err != nil || c.Checkout != "" && c.Checkout != checkout {
		return claim{}, false, err
	}
	// Another checkout may have finished or blocked the story since it was read. These
	// reads also give a rival's older comment the time to show before the deciding one.
	fresh, was := len(c.Started) == 0 && len(c.Was) == 0, map[string]priorState{}
	for _, key := range slices.Backward(tracker.Keys(story)) {
		now, err := b.read(ctx, key)
		if err != nil && (key == story.Key || !errors.Is(err, errNotFound)) {
			return claim{}, false, err
		}
		if fresh && !b.takeable(story, key, now) {
			return claim{}, false, nil
		}
		if key == story.Key {
			c = holder(now)
		}
		was[key] = b.priorStateOf(now)
	}
	if c.Checkout != checkout {
		return claim{}, false, nil
	}
	maps.DeleteFunc(was, func(key string, _ priorState) bool { return slices.Contains(c.Started, key) })
	maps.Copy(was, c.Was)
	c.Was = was
	return c, true, b.record(ctx, story.Key, checkout, func(c *claim) { c.Was = was })
}

func (b *Backlog) priorStateOf(now issue) priorState {
	was := priorState{Status: Status{ID: now.Fields.Status.ID, Name: now.Fields.Status.Name}, Mine: b.me.is(now.Fields.Assignee)}
	if now.foreign(b.me) {
		was.Assignee = now.Fields.Assignee.ID
	}
	return was
}

// takeable reports whether an issue of the story is still as pickable as when the story was read.
func (b *Backlog) takeable(story work.Story, key string, now issue) bool {
	if !tracker.IsTask(story, key) {
		return b.flagged(now) == ""
	}
	return b.ready(now) && (key == story.Key || !now.foreign(b.me))
}

// start takes up the issues that the claim has not started yet, or has itself put back.
// The others stay as people have left them.
func (b *Backlog) start(ctx context.Context, story work.Story, c claim) error {
	var started, assigned, stuck []string
	var refusal error
	for _, key := range tracker.Keys(story) {
		settled := slices.Contains(c.Settled, key)
		if slices.Contains(c.Started, key) && !settled {
			continue
		}
		var mine, moved bool
		err := b.change(ctx, key, func(now issue) (err error) {
			putBack := slices.Concat(b.flow.open, b.flow.inProgress, c.Via[key], statusSet{c.Was[key].Status})
			if b.flow.closed(now.Fields.Status) || settled && !putBack.has(now.Fields.Status) || !b.takeable(story, key, now) {
				return nil
			}
			// The move comes first, so that a workflow which refuses it leaves less to undo.
			if moved, err = b.begin(ctx, story, now, c.Checkout); err != nil {
				return err
			}
			mine, err = b.assign(ctx, now)
			return err
		})
		if isStuck(err) {
			stuck, refusal = []string{key}, err
			break
		} else if err != nil {
			return err
		}
		if moved {
			started = append(started, key)
		}
		if mine {
			assigned = append(assigned, key)
		}
	}
	return cmp.Or(b.record(ctx, story.Key, c.Checkout, func(c *claim) {
		c.Started, c.Assigned = work.Unique(c.Started, started), work.Unique(c.Assigned, assigned)
		c.Settled = slices.DeleteFunc(c.Settled, func(key string) bool { return slices.Contains(started, key) })
		c.Settled = work.Unique(c.Settled, stuck) // a walk that was cut off may have left it on the way
	}), refusal)
}

// mustMove reports whether work cannot start unless the issue is moved. A story in review that gets more work need not have a way back.
func (b *Backlog) mustMove(story work.Story, now issue) bool {
	return !b.flow.inProgress.has(now.Fields.Status) && (tracker.IsTask(story, now.Key) || now.Fields.Status.Category.Key == "new")
}

// begin reports whether the issue is in progress afterwards.
func (b *Backlog) begin(ctx context.Context, story work.Story, now issue, checkout string) (bool, error) {
	err := b.walk(ctx, now, b.flow.toStart(), b.recordVia(ctx, now, checkout))
	if isStuck(err) && !b.mustMove(story, now) {
		return false, nil
	}
	return err == nil, err
}

// undoClaim puts the issues back after the workflow has refused one of them.
func (b *Backlog) undoClaim(ctx context.Context, story work.Story, checkout string) error {
	b.held[story.Key] = checkout
	for _, key := range slices.Backward(tracker.Keys(story)) {
		if err := b.Settle(ctx, key, work.StatusOpen); err != nil {
			return err
		}
	}
	return b.Release(ctx, story, checkout)
}

// assign reports whether the issue is this account's afterwards. The claim holds without it.
func (b *Backlog) assign(ctx context.Context, now issue) (bool, error) {
	if b.me.is(now.Fields.Assignee) {
		return true, nil
	}
	err := b.jira.assign(ctx, now.Key, &b.me)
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
	for _, key := range tracker.Keys(story) {
		delete(b.held, key)
	}
	return nil
}
