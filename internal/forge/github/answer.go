package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

const replyMutation = `mutation Reply($thread: ID!, $body: String!) {
	addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) { comment { id } }
}`

// ralph often runs under a developer's own account, so its answers are known by their hidden last lines.
// These name the revision, which the first release did not, and the feedback.
var answerEnd = regexp.MustCompile(`(?:^|\n)(?:<!-- ralph:round ([0-9a-f]+) -->\s+)?<!-- ralph:answer ([0-9a-f]+) -->\s*$`)

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// marks returns the digests at the end of an answer, or nothing for any other comment.
func (c commentNode) marks() (round, feedback string) {
	if m := answerEnd.FindStringSubmatch(c.Body[max(0, len(c.Body)-200):]); m != nil {
		return m[1], m[2]
	}
	return "", ""
}

func (c commentNode) isAnswer() bool {
	_, feedback := c.marks()
	return feedback != ""
}

func (c commentNode) answers(id string) bool {
	_, feedback := c.marks()
	return feedback == digest(id)
}

func answered(comments []commentNode, id string) bool {
	return slices.ContainsFunc(comments, func(c commentNode) bool { return c.answers(id) })
}

// rounds counts the revisions that have answered. All answers that name none count as one.
func (d discussion) rounds() int {
	seen := map[string]bool{}
	for _, c := range d.all() {
		if round, feedback := c.marks(); feedback != "" {
			seen[round] = true
		}
	}
	return len(seen)
}

// Answer replies to a thread, or comments on the pull request for any other kind, once for each Feedback.ID.
func (f *Forge) Answer(ctx context.Context, pull work.PullRequest, to work.Feedback, text string) error {
	body := fmt.Sprintf("%s%s\n\n<!-- ralph:round %s -->\n<!-- ralph:answer %s -->", f.opening(to), f.renderer.comment(text), digest(to.Round), digest(to.ID))
	err := f.gh.Retry(ctx, func() error {
		d, err := f.discussion(ctx, pull.Number)
		switch {
		case err != nil || answered(d.all(), to.ID):
			return err
		case to.Is() != work.ThreadFeedback:
			return f.gh.Write(ctx, http.MethodPost, fmt.Sprintf("issues/%d/comments", pull.Number), map[string]string{"body": body})
		case slices.ContainsFunc(d.threads, func(t threadNode) bool { return t.ID == to.Thread }):
			return f.gh.Mutate(ctx, replyMutation, gh.Variables{Thread: to.Thread, Body: body})
		}
		return nil // a person has deleted the thread
	})
	if err != nil {
		return fmt.Errorf("answer %s on %s: %w", to.Title, pull.URL, err)
	}
	return nil
}

// opening says what an answer outside a thread is to.
func (f *Forge) opening(to work.Feedback) string {
	title := f.renderer.comment(to.Title)
	switch to.Is() {
	case work.CheckFeedback:
		return "On the failed check " + title + ":<br>"
	case work.ReviewFeedback, work.CommentFeedback:
		return "On " + link(title, to.URL) + ":<br>"
	case work.ConflictFeedback:
		return "On " + title + ":<br>"
	default:
		return ""
	}
}
