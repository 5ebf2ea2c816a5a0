package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Anybody can open, edit and comment on a public issue, and what reaches the agent is an instruction to it.
// So an issue is built only if a person with write access has approved it, and in the words that it had then.

// approval says when an issue was approved, by GitHub's clock. With no time, refusal says why it was not.
type approval struct {
	at      time.Time
	refusal string
}

func (a approval) given() bool { return !a.at.IsZero() }

// or returns the later of two approvals.
func (a approval) or(at time.Time) approval {
	if at.After(a.at) {
		return approval{at: at}
	}
	return a
}

// isWriter is false for every app, since one may act on anybody's say, as a workflow that labels new issues does.
func (b *Backlog) isWriter(ctx context.Context, who actor) (bool, error) {
	if who.isApp() {
		return false, nil
	}
	return b.gh.MayWrite(ctx, who.Login)
}

// byLabel goes by who added the label last. A triager can add one, and an issue form adds it in its author's name.
func (b *Backlog) byLabel(ctx context.Context, i issue) (approval, error) {
	label := b.opts.Label
	if !i.labelled(label) {
		return approval{refusal: "it does not have the label " + label}, nil
	}
	again := fmt.Sprintf("; a person with write access can read the issue and then remove and add the label again, or run `ralph story %d`", i.Number)
	added, found := lastEvent(i.events, func(e event) bool { return strings.EqualFold(e.Label.Name, label) })
	if !found {
		return approval{refusal: "GitHub does not say who added its label " + label + again}, nil
	}
	if writer, err := b.isWriter(ctx, added.Actor); !writer {
		return approval{refusal: fmt.Sprintf("its label %s was added by %s, who is not a person with write access%s", label, added.Actor, again)}, err
	}
	return approval{at: added.CreatedAt}, nil
}

func lastEvent(events []event, fits func(event) bool) (event, bool) {
	for _, e := range slices.Backward(events) {
		if fits(e) {
			return e, true
		}
	}
	return event{}, false
}

// storyApproval is the latest of the label, the naming that a live claim has on record, and this command's naming.
func (b *Backlog) storyApproval(ctx context.Context, story issue) (approval, error) {
	approved, err := b.byLabel(ctx, story)
	if c := story.holder(); c.Named && c.trusted {
		approved = approved.or(c.Approved)
	}
	named, edited := b.namedAt[story.Number], story.LastEditedAt
	if err == nil && approved.given() && edited.After(approved.at) && edited.Before(named) {
		var writer bool
		if writer, err = b.isWriter(ctx, story.Editor); !writer && err == nil {
			b.warnf("%s was edited by %s after it was labelled; since you named the issue yourself, ralph builds the edited text", story.key(), story.Editor)
		}
	}
	return approved.or(named), err
}

// noteNaming settles which words the command has named, if it names the story or a sub-issue that ralph has worked on with it.
// To name an issue again is to go on with it: nobody reads it anew for that, so its words stay those on record.
func (b *Backlog) noteNaming(story issue, subIssues []issue) {
	if _, settled := b.namedAt[story.Number]; settled {
		return
	}
	recorded, present := approval{at: story.holder().Approved}, approval{}
	named := b.named == story.Number || slices.Contains(story.holder().Tasks, keyOf(b.named))
	for _, i := range append([]issue{story}, subIssues...) {
		if last := i.lastRecord(); last.Story == story.Number {
			recorded, named = recorded.or(last.Approved), named || b.named == i.Number
		}
		present = present.or(i.CreatedAt).or(i.LastEditedAt)
		for _, e := range i.events {
			present = present.or(e.CreatedAt)
		}
	}
	// Now is just after the last change that was seen, since this machine's clock is not GitHub's.
	now := present.at.Add(time.Millisecond)
	if named && recorded.given() && !b.opts.Afresh && recorded.at.Before(now) {
		b.namedAt[story.Number] = recorded.at
	} else if named {
		b.namedAt[story.Number] = now
	}
}

// taskApproval is a sub-issue's own label. Or it has the story's, if a person with write access made it a part of the story,
// or wrote it and it was a part when the story was approved.
func (b *Backlog) taskApproval(ctx context.Context, story issue, storyApproved time.Time, sub issue) (approval, error) {
	if own, err := b.byLabel(ctx, sub); own.given() || err != nil {
		return own, err
	}
	added, _ := lastEvent(story.events, func(e event) bool { return e.SubIssue == sub.identity })
	if other, _ := lastEvent(sub.events, func(e event) bool { return e.Parent == story.identity }); other.CreatedAt.After(added.CreatedAt) {
		added = other
	}
	approved := approval{at: storyApproved}.or(sub.CreatedAt)
	if writer, err := b.isWriter(ctx, added.Actor); writer || err != nil {
		return approved.or(added.CreatedAt), err
	}
	if writer, err := b.isWriter(ctx, sub.Author); writer && added.CreatedAt.Before(storyApproved) || err != nil {
		return approved, err
	}
	return approval{refusal: "no person with write access has added it to " + story.key() + " or given it the label " + b.opts.Label}, nil
}
