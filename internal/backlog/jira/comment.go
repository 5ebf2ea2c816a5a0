package jira

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/backlog/tracker"
	"ralph/internal/work"
)

// maxComment leaves room under Jira's 32,767, which may count the serialised document.
const maxComment = 32000

// Comment adds Markdown text to an issue, unless a comment with this id is there.
func (b *Backlog) Comment(ctx context.Context, key, id, text string) error {
	marker := tracker.NoteMarker + tracker.Digest(id)
	body := b.markedBody(text, marker)
	err := b.change(ctx, key, func(now issue) error {
		if slices.ContainsFunc(now.Fields.Comment.Comments, func(c comment) bool { return c.marker() == marker }) {
			return nil
		}
		return b.jira.addComment(ctx, now.Key, body)
	})
	if err != nil {
		return fmt.Errorf("comment on %s: %w", key, err)
	}
	return nil
}

// markedBody redacts before it cuts, since half a secret would not be recognised.
func (b *Backlog) markedBody(text, marker string) adf.Node {
	return adf.Fit(b.opts.Redact(text), maxComment, adf.Line(marker, "code"))
}

// marker returns ralph's mark on the comment, or "" when a person wrote it.
func (c comment) marker() string {
	if len(c.Body.Content) == 0 {
		return ""
	}
	last := c.Body.Content[len(c.Body.Content)-1]
	if text := last.Plain(); last.Type == "paragraph" && (strings.HasPrefix(text, tracker.NoteMarker) || strings.HasPrefix(text, tracker.ClaimMarker)) {
		return text
	}
	return ""
}

// peoplesComments returns what people wrote on the issue for all to read, oldest first.
func peoplesComments(i issue) []work.Comment {
	var found []work.Comment
	for _, c := range i.Fields.Comment.Comments {
		if c.marker() != "" || c.releasesClaims() || c.restricted() {
			continue
		}
		found = append(found, work.Comment{Author: c.Author.String(), Text: adf.Markdown(c.Body), Time: c.created()})
	}
	return found
}

// questions returns those that ralph has posted on the issue, without the words around them.
func questions(i issue) []work.Question {
	var found []work.Question
	for _, c := range i.Fields.Comment.Comments {
		if parts := c.Body.Content; c.marker() != "" && len(parts) > 2 && strings.HasPrefix(parts[0].Plain(), work.QuestionHeading) {
			found = append(found, work.Question{Task: i.Key, Text: parts[1].Plain(), Time: c.created()})
		}
	}
	return found
}

func (c comment) created() time.Time {
	created, _ := time.Parse("2006-01-02T15:04:05.999-0700", c.Created) // the text matters, with or without its time
	return created
}
