package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/backlog/tracker"
)

// claim is what a checkout has on record in a story's comments. It lists ralph's own
// changes, since on a shared account Jira's history cannot tell them from a person's.
type claim struct {
	Checkout string `json:"checkout"`
	// Started holds the issues that were moved to in-progress, and Assigned those that could be assigned.
	Started  []string `json:"started,omitempty"`
	Assigned []string `json:"assigned,omitempty"`
	// Settled holds the issues that ralph has moved on, or is about to.
	Settled []string `json:"settled,omitempty"`
	// Was holds the issues as they were before the claim. A claim of an earlier release has none.
	Was map[string]priorState `json:"was,omitempty"`
	// Via holds the statuses that ralph has moved an issue through, or is about to.
	Via map[string]statusSet `json:"via,omitempty"`
	// Ended is written where the account may not delete its comments.
	Ended bool `json:"ended,omitempty"`

	comments []string // the ids of the comments that hold it, oldest first
}

// priorState is what is needed to put an issue back as it was.
type priorState struct {
	Status Status `json:"status"`
	// Assignee is the id of somebody else's account. Mine says that the issue was this account's already.
	Assignee string `json:"assignee,omitempty"`
	Mine     bool   `json:"mine,omitempty"`
}

// recordVia returns a function that adds each status of a walk to the claim, so that after a kill the move is not taken for a person's.
func (b *Backlog) recordVia(ctx context.Context, moved issue, checkout string) func(Status) error {
	return func(s Status) error {
		return b.record(ctx, moved.storyKey(), checkout, func(c *claim) {
			if c.Via == nil {
				c.Via = map[string]statusSet{}
			}
			if !c.Via[moved.Key].has(s) {
				c.Via[moved.Key] = append(c.Via[moved.Key], Status{ID: s.ID, Name: s.Name})
			}
		})
	}
}

// leftUnassigned reports whether ralph started an issue without the right to assign it.
func (c claim) leftUnassigned(key string) bool {
	return slices.Contains(c.Started, key) && !slices.Contains(c.Assigned, key)
}

// claims returns the story's live claims, oldest first.
func claims(story issue) []claim {
	// Ids are decimal numbers of any length.
	comments := slices.SortedStableFunc(slices.Values(story.Fields.Comment.Comments), func(a, b comment) int {
		return cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
	})
	var live []claim
	for _, held := range tracker.Live(comments, comment.mark) {
		record, _ := held[len(held)-1].claim()
		for _, c := range held {
			record.comments = append(record.comments, c.ID)
		}
		live = append(live, record)
	}
	return live
}

func (c comment) mark() tracker.Mark {
	if record, ok := c.claim(); ok {
		return tracker.Mark{Checkout: record.Checkout, Ended: record.Ended}
	}
	return tracker.Mark{FreesAll: c.releasesClaims()}
}

// holder returns the claim that holds the story, or the zero value.
func holder(story issue) claim {
	if live := claims(story); len(live) > 0 {
		return live[0]
	}
	return claim{}
}

// claimOf returns the checkout's live claim, whether it holds the story or lost to another.
func claimOf(story issue, checkout string) (claim, bool) {
	for _, c := range claims(story) {
		if c.Checkout == checkout {
			return c, true
		}
	}
	return claim{}, false
}

func (c comment) releasesClaims() bool { return tracker.Frees(adf.Markdown(c.Body)) }

func (c comment) claim() (claim, bool) {
	rest, ok := strings.CutPrefix(c.marker(), tracker.ClaimMarker)
	_, data, _ := strings.Cut(rest, " ")
	var record claim
	ok = ok && json.Unmarshal([]byte(data), &record) == nil && record.Checkout != ""
	return record, ok
}

// searchWord stands for the checkout in Jira's text search, which finds only whole words.
func searchWord(checkout string) string { return "ralph" + tracker.Digest(checkout) }

func (c claim) marker() string {
	data, _ := json.Marshal(c) // strings always encode
	return tracker.ClaimMarker + searchWord(c.Checkout) + " " + string(data)
}

func (b *Backlog) claimBody(c claim) adf.Node {
	text := tracker.ClaimText(c.Checkout)
	if c.Ended {
		text = fmt.Sprintf("ralph is no longer working on this story in `%s`.", c.Checkout)
	}
	return b.markedBody(text, c.marker())
}

// record changes the checkout's claim, if it still has one.
func (b *Backlog) record(ctx context.Context, story, checkout string, update func(*claim)) error {
	return b.change(ctx, story, func(now issue) error {
		c, live := claimOf(now, checkout)
		before := c.marker()
		if update(&c); !live || c.marker() == before {
			return nil
		}
		return b.rewrite(ctx, story, c)
	})
}

// rewrite edits the claim's comment. An account that may not adds another, which supersedes it.
func (b *Backlog) rewrite(ctx context.Context, story string, c claim) error {
	err := b.jira.editComment(ctx, story, c.comments[len(c.comments)-1], b.claimBody(c))
	switch {
	case errors.Is(err, errRefused):
		return b.jira.addComment(ctx, story, b.claimBody(c))
	case errors.Is(err, errNotFound): // a person freed it this instant
		return nil
	}
	return err
}

// drop ends the checkout's claim and, where it may, leaves no trace of it.
func (b *Backlog) drop(ctx context.Context, story, checkout string) error {
	return b.change(ctx, story, func(now issue) error {
		c, _ := claimOf(now, checkout)
		for _, id := range c.comments {
			err := b.jira.deleteComment(ctx, story, id)
			if errors.Is(err, errRefused) {
				return b.rewrite(ctx, story, claim{Checkout: checkout, Ended: true, comments: c.comments})
			} else if err != nil && !errors.Is(err, errNotFound) {
				return err
			}
		}
		return nil
	})
}
