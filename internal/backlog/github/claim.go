package github

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"ralph/internal/backlog/tracker"
	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

// claim is what a checkout has on record in a comment on the story.
type claim struct {
	Checkout string   `json:"checkout"`
	Tasks    []string `json:"tasks,omitempty"`
	// Approved is the time of the words that are built. Named says that a person's command approved them.
	Approved time.Time `json:"approved,omitzero"`
	Named    bool      `json:"named,omitempty"`
	// Labelled holds the issues that had the label. WasTaken says that the story was assigned to somebody else.
	Labelled []string `json:"labelled,omitempty"`
	WasTaken bool     `json:"was_taken,omitempty"`
	// HandingBack is set before ralph changes the labels again, so that after a kill that is not taken for a person's doing.
	HandingBack bool `json:"handing_back,omitempty"`

	comments []string // the ids of the comments that hold it, oldest first
	// trusted is false for another app's claim, which holds the story and approves nothing.
	trusted bool
	// freesAll makes it no claim, but the end of all before it.
	freesAll bool
}

func (c comment) claim() (found claim, ok bool) {
	data, ok := c.marker(tracker.ClaimMarker)
	found.comments = []string{c.ID}
	return found, ok && strings.HasPrefix(c.Body, tracker.ClaimOpening) && json.Unmarshal([]byte(data), &found) == nil && found.Checkout != ""
}

func (c claim) body() string { return marked(tracker.ClaimText(c.Checkout), tracker.ClaimMarker, c) }

// holder returns the claim that holds the story, or the zero value.
func (i issue) holder() claim {
	if len(i.claims) == 0 {
		return claim{}
	}
	return i.claims[0]
}

// claimOver returns the claim that holds an issue as a story or as a task, with its story.
func (b *Backlog) claimOver(ctx context.Context, i issue) (issue, claim, error) {
	if len(i.claims) > 0 || i.Parent == nil || !i.beside(i.Parent.identity) {
		return i, i.holder(), nil
	}
	story, err := b.read(ctx, i.Parent.Number)
	if err != nil || !slices.Contains(story.holder().Tasks, i.key()) {
		return i, claim{}, unlessGone(err)
	}
	return story, story.holder(), nil
}

// Claimed returns the keys of the stories on which the checkout has a live claim.
func (b *Backlog) Claimed(ctx context.Context, checkout string) (keys []string, err error) {
	b.checkout = checkout
	started, err := b.list(ctx, inProgressLabel)
	for _, i := range started {
		if parent, _ := i.openParent(); parent.labelled(inProgressLabel) && len(i.SubIssues.Nodes) == 0 {
			continue
		}
		story, err := b.read(ctx, i.Number)
		if unlessGone(err) != nil {
			return nil, err
		}
		if story.holder().Checkout == checkout {
			keys = append(keys, story.key())
		}
	}
	return keys, err
}

// Startable returns "", since GitHub has no workflow that could refuse a claim.
func (*Backlog) Startable(context.Context, work.Story) (string, error) { return "", nil }

// Claim takes the story for the checkout, and labels it and its tasks as in progress.
// Of several checkouts that try at once exactly one gets true.
func (b *Backlog) Claim(ctx context.Context, story work.Story, checkout string) (bool, error) {
	b.checkout = checkout
	rival := false
	err := b.change(ctx, story.Key, "claim", func(now issue) error {
		held := now.holder().Checkout
		if rival = held != "" && held != checkout; rival {
			return nil
		}
		return b.enter(ctx, now, story)
	})
	if err != nil || rival {
		return false, unlessGone(err)
	}
	// Another checkout may have been first, or have finished or blocked the story since it was read.
	latest, err := b.Story(ctx, story.Key)
	if err != nil {
		return false, err
	}
	if latest.Holder != checkout || latest.Skip != "" || slices.ContainsFunc(story.Tasks, func(t work.Task) bool { return !tracker.IsTask(latest, t.Key) }) {
		return false, b.Release(ctx, story, checkout)
	}
	err = b.change(ctx, story.Key, "label", func(now issue) error {
		for _, key := range tracker.Keys(story) {
			if o, ok := now.member(key); ok {
				if err := b.relabel(ctx, o, inProgressLabel, deliveredLabel); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return err == nil, err
}

// enter writes the checkout's claim, or brings up to date the one that it has from an interrupted run.
func (b *Backlog) enter(ctx context.Context, now issue, story work.Story) error {
	approved, err := b.storyApproval(ctx, now)
	if err != nil || !approved.given() {
		return err
	}
	old := now.holder()
	_, named := b.namedAt[now.Number]
	c := claim{
		Checkout: b.checkout, Tasks: work.Unique(old.Tasks, tracker.Keys(story)[1:]), Approved: approved.at, Named: named || old.Named && old.trusted,
		WasTaken: now.takenBy(b.me) != "" && (named || old.WasTaken), comments: old.comments,
	}
	for _, key := range tracker.Keys(story) {
		if o, _ := now.member(key); o.labelled(b.opts.Label) {
			c.Labelled = append(c.Labelled, key)
		}
	}
	switch {
	case old.Checkout == "":
		err = b.post(ctx, now.Number, c.body())
	case old.body() != c.body():
		err = b.rewrite(ctx, c)
	}
	if gh.IsRefused(err) && now.Locked {
		return work.Faultf(work.Usage, "%w: %s is locked, and the token may not comment on it; unlock it", work.ErrCannotStart, now.key())
	}
	return err
}

const (
	editMutation   = `mutation EditComment($id: ID!, $body: String!) { updateIssueComment(input: {id: $id, body: $body}) { clientMutationId } }`
	deleteMutation = `mutation DeleteComment($id: ID!) { deleteIssueComment(input: {id: $id}) { clientMutationId } }`
)

func (b *Backlog) rewrite(ctx context.Context, c claim) error {
	return unlessMissing(b.gh.Mutate(ctx, editMutation, gh.Variables{ID: c.comments[0], Body: c.body()}))
}

// unlessMissing drops the error of a comment or a label that a person has removed this instant.
func unlessMissing(err error) error {
	if gh.IsMissing(err) {
		return nil
	}
	return err
}

// Release ends the checkout's claim, and leaves no trace of it. Nothing is in progress afterwards, unless another checkout has a claim.
func (b *Backlog) Release(ctx context.Context, story work.Story, checkout string) error {
	return unlessGone(b.change(ctx, story.Key, "release", func(now issue) error {
		at := slices.IndexFunc(now.claims, func(c claim) bool { return c.Checkout == checkout })
		if at < 0 {
			return nil
		}
		for _, key := range slices.Backward(append([]string{now.key()}, now.claims[at].Tasks...)) {
			if o, ok := now.member(key); ok && at == 0 {
				if err := b.relabel(ctx, o, "", inProgressLabel); err != nil {
					return err
				}
			}
		}
		for _, id := range slices.Backward(now.claims[at].comments) {
			if err := unlessMissing(b.gh.Mutate(ctx, deleteMutation, gh.Variables{ID: id})); err != nil {
				return err
			}
		}
		return nil
	}))
}
