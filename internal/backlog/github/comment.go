package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"ralph/internal/backlog/tracker"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// maxComment is in characters. Making a text inert at most doubles them, and GitHub takes 65,536.
const maxComment = 30000

const cutNote = "\n\n_Cut to fit GitHub's limit._"

type comment struct {
	ID, Body                     string
	CreatedAt                    time.Time
	IsMinimized, ViewerDidAuthor bool
	Author, Editor               actor
}

// note is a comment of ralph's other than a claim.
type note struct {
	comment
	digest string
	record
}

// record keeps, beyond the claim, in which story and from which words ralph has worked on an issue.
type record struct {
	Story    int       `json:"story,omitempty"`
	Approved time.Time `json:"approved,omitzero"`
}

// marked adds the last line by which ralph knows its comments. GitHub does not show it.
func marked(text, marker string, data any) string {
	encoded, _ := json.Marshal(data) // it is plain values, and a > is escaped
	return text + "\n\n<!-- " + marker + string(encoded) + " -->"
}

// marker returns what follows the marker in the comment's last line.
func (c comment) marker(marker string) (string, bool) {
	body := strings.TrimSpace(c.Body)
	rest, ok := strings.CutPrefix(body[strings.LastIndex(body, "\n")+1:], "<!-- "+marker)
	return strings.TrimSuffix(rest, " -->"), ok
}

// byRalphOrForClaims reports whether the comment is for the runner, and not for the agent.
func (c comment) byRalphOrForClaims() bool {
	_, isNote := c.marker(tracker.NoteMarker)
	_, isClaim := c.marker(tracker.ClaimMarker)
	return isNote || isClaim || tracker.Frees(c.Body)
}

// byWriter reports whether only people with write access have had a hand in the comment.
func (b *Backlog) byWriter(ctx context.Context, c comment) (bool, error) {
	if writer, err := b.isWriter(ctx, c.Author); !writer || c.Editor == (actor{}) {
		return writer, err
	}
	return b.isWriter(ctx, c.Editor)
}

// readMarks finds the claims and the notes among the comments. They count from this account and from people
// with write access. They also do from an app, which is what ralph is in a workflow, if ralph's words open the comment.
func (b *Backlog) readMarks(ctx context.Context, i *issue) error {
	var marks []claim
	for _, c := range i.comments {
		if !c.byRalphOrForClaims() {
			continue
		}
		writer, err := b.isWriter(ctx, c.Author)
		if err != nil {
			return err
		}
		if inWorkflow := c.Author.isApp() && strings.HasPrefix(c.Body, "ralph "); !writer && !c.ViewerDidAuthor && !inWorkflow {
			continue
		}
		if rest, ok := c.marker(tracker.NoteMarker); ok {
			n := note{comment: c}
			n.digest, rest, _ = strings.Cut(rest, " ")
			_ = json.Unmarshal([]byte(rest), &n.record) // a note counts without its record
			i.notes = append(i.notes, n)
		} else if mark, ok := c.claim(); ok {
			mark.trusted = writer || c.ViewerDidAuthor
			marks = append(marks, mark)
		} else if writer && tracker.Frees(c.Body) {
			marks = append(marks, claim{freesAll: true})
		}
	}
	for _, held := range tracker.Live(marks, func(c claim) tracker.Mark { return tracker.Mark{Checkout: c.Checkout, FreesAll: c.freesAll} }) {
		for _, repeat := range held[1:] {
			held[0].comments = append(held[0].comments, repeat.comments...)
		}
		i.claims = append(i.claims, held[0])
	}
	return nil
}

// lastRecord returns the newest that a note on the issue holds, or the zero value.
func (i issue) lastRecord() record {
	for _, n := range slices.Backward(i.notes) {
		if n.Story != 0 {
			return n.record
		}
	}
	return record{}
}

// writersComments returns what people with write access wrote on the issue and nobody has hidden, oldest first.
func (b *Backlog) writersComments(ctx context.Context, i issue) (found []work.Comment, err error) {
	for _, c := range i.comments {
		if c.IsMinimized || c.byRalphOrForClaims() {
			continue
		}
		if writer, err := b.byWriter(ctx, c); err != nil {
			return nil, err
		} else if writer {
			found = append(found, work.Comment{Author: c.Author.Login, Text: visible(c.Body), Time: c.CreatedAt})
		}
	}
	return found, nil
}

// questions returns those that ralph has posted on the issue, without the words around them.
func (i issue) questions() (found []work.Question) {
	for _, n := range i.notes {
		if strings.HasPrefix(n.Body, work.QuestionHeading) {
			found = append(found, work.Question{Task: i.key(), Text: firstCodeBlock(n.Body), Time: n.CreatedAt})
		}
	}
	return found
}

// Comment adds Markdown text to an issue, unless a comment with this id is there.
func (b *Backlog) Comment(ctx context.Context, key, id, text string) error {
	// It redacts before it cuts, since half a secret would not be recognised.
	text = b.gh.Redact(text)
	body := clip.Chars(text, maxComment)
	if body != text {
		body = closeFence(body) + cutNote
	}
	body, digest := inert(body), tracker.Digest(id)
	return unlessGone(b.change(ctx, key, "comment on", func(now issue) error {
		if slices.ContainsFunc(now.notes, func(n note) bool { return n.digest == digest }) {
			return nil
		}
		story, c, err := b.claimOver(ctx, now)
		if err != nil {
			return err
		}
		var from record
		if c.trusted {
			from = record{story.Number, c.Approved}
		}
		return b.post(ctx, now.Number, marked(body, tracker.NoteMarker+digest+" ", from))
	}))
}

func (b *Backlog) post(ctx context.Context, number int, body string) error {
	return b.gh.Write(ctx, http.MethodPost, fmt.Sprintf("issues/%d/comments", number), map[string]string{"body": body})
}
