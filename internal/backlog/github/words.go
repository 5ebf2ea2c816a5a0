package github

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ralph/internal/forge/gh"
)

// words are an issue's title and text as they may reach the agent.
type words struct{ title, body string }

// approvedWords returns the words that an issue had when it was approved. Later edits count up to the first by somebody
// without write access, since each one after that would carry it along. Where they cannot be known, lost says so.
// GitHub's times have whole seconds, and an edit in the second of the approval counts as later.
func (b *Backlog) approvedWords(ctx context.Context, i issue, at time.Time) (w words, lost string, err error) {
	anew := fmt.Sprintf("read the issue, then remove the label %s and add it again", b.opts.Label)
	if i.Number == b.named {
		anew += fmt.Sprintf(" or run `ralph story %d --restart`", i.Number)
	}
	title, err := b.approvedTitle(ctx, i, at)
	if err != nil {
		return w, "", err
	}
	body, known, err := b.approvedBody(ctx, i, at)
	if err != nil || !known {
		return w, i.key() + " was edited after it was approved, and GitHub no longer has the text that was approved; " + anew, err
	}
	if title != i.Title || body != i.Body {
		b.warnf("%s was edited by somebody without write access after it was approved, so ralph builds the earlier text. To approve the new text, %s", i.key(), anew)
	}
	return words{tagCharacters.ReplaceAllString(title, ""), visible(body)}, "", nil
}

func (b *Backlog) approvedTitle(ctx context.Context, i issue, at time.Time) (string, error) {
	for _, e := range i.events {
		if e.PreviousTitle == "" || e.CreatedAt.Before(at) {
			continue
		}
		if writer, err := b.isWriter(ctx, e.Actor); !writer {
			return e.PreviousTitle, err
		}
	}
	return i.Title, nil
}

const historyQuery = `query IssueHistory($owner: String!, $name: String!, $number: Int!, $after: String) {
	repository(owner: $owner, name: $name) { issue(number: $number) {
		userContentEdits(first: 100, after: $after) { nodes { editedAt deletedAt diff editor ` + actorFields + ` } ` + pageFields + ` }
	} }
}`

// revision is one state of an issue's text. Despite its name, Diff holds all of the text.
type revision struct {
	EditedAt, DeletedAt time.Time
	Diff                *string
	Editor              actor
}

// fullHistory is the length at which GitHub begins to drop the revisions that follow the first.
const fullHistory = 100

func (b *Backlog) approvedBody(ctx context.Context, i issue, at time.Time) (body string, known bool, err error) {
	if i.LastEditedAt.Before(at) {
		return i.Body, true, nil
	}
	type reply struct {
		Repository struct {
			Issue struct{ UserContentEdits gh.Connection[revision] }
		}
	}
	history, err := gh.All(ctx, b.gh, historyQuery, gh.Variables{Number: i.Number}, func(r reply) gh.Connection[revision] {
		return r.Repository.Issue.UserContentEdits
	})
	if err != nil {
		return "", false, b.explain(err, "read the edits of "+i.key())
	}
	approved, later := split(history, i, at)
	if approved == nil {
		// Only its author and people with write access can edit an issue.
		if known, err = b.isWriter(ctx, i.Author); known {
			known, err = b.isWriter(ctx, i.Editor)
		}
		return i.Body, known, err
	}
	for _, next := range later {
		if writer, err := b.isWriter(ctx, next.Editor); err != nil {
			return "", false, err
		} else if !writer {
			break
		}
		approved = &next
	}
	if approved.Diff == nil || !approved.DeletedAt.IsZero() {
		return "", false, nil
	}
	return *approved.Diff, true, nil
}

// split takes the revisions as GitHub lists them, newest first. It returns the one that was approved and those after it,
// oldest first. With a history that is not whole, or does not end in the issue's text, it returns none.
func split(history []revision, i issue, at time.Time) (approved *revision, later []revision) {
	slices.Reverse(history)
	slices.SortStableFunc(history, func(a, b revision) int { return a.EditedAt.Compare(b.EditedAt) })
	if n := len(history); n == 0 || history[n-1].Diff == nil || lineEnds.Replace(*history[n-1].Diff) != lineEnds.Replace(i.Body) {
		return nil, nil
	}
	before := 0
	for before < len(history) && history[before].EditedAt.Before(at) {
		before++
	}
	if before == 0 && len(history) > 1 && history[0].EditedAt.Equal(i.CreatedAt) { // it was approved as it was opened
		before = 1
	}
	if before == 0 || before == 1 && len(history) >= fullHistory {
		return nil, nil
	}
	return &history[before-1], history[before:]
}
