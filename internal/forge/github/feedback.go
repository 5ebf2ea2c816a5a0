package github

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// Feedback returns the threads, reviews, comments and failed checks that ralph has not answered.
func (f *Forge) Feedback(ctx context.Context, pull work.PullRequest) ([]work.Feedback, error) {
	d, checks, err := f.read(ctx, pull)
	if err != nil {
		return nil, err
	}
	for _, review := range d.approvalsWithWords() {
		f.gh.Warn(fmt.Sprintf("ralph does not act on what %s wrote in an approval (%s); if it asks for a change, repeat that in a comment", review.Author.Login, review.URL))
	}
	found := d.unanswered()
	for _, check := range checks.failed {
		log, err := f.log(ctx, check)
		if err != nil {
			return nil, fmt.Errorf("read the log of %s on %s: %w", check.Name, pull.URL, err)
		}
		found = append(found, work.Feedback{ID: checkID(pull, check), Kind: work.CheckFeedback, Title: check.Name, URL: check.URL, Text: f.renderer.redact(log)})
	}
	return found, ctx.Err()
}

// read returns a pull request's discussion, and the failed checks that have no answer in it.
func (f *Forge) read(ctx context.Context, pull work.PullRequest) (discussion, ci, error) {
	d, err := f.discussion(ctx, pull.Number)
	if err != nil {
		return d, ci{}, fmt.Errorf("read the reviews and comments of %s: %w", pull.URL, err)
	}
	checks, err := f.checks(ctx, pull.Head)
	if err != nil {
		return d, ci{}, fmt.Errorf("read the checks of %s: %w", pull.URL, err)
	}
	checks.failed = slices.DeleteFunc(checks.failed, func(check checkRun) bool { return answered(d.comments, checkID(pull, check)) })
	return d, checks, nil
}

func checkID(pull work.PullRequest, check checkRun) string {
	return "check-" + pull.Head + "-" + check.Name
}

// unanswered returns what people ask for. Threads come first, since a review's summary often only points at them.
func (d discussion) unanswered() (found []work.Feedback) {
	for _, thread := range d.threads {
		if feedback := thread.feedback(); feedback.ID != "" && !thread.IsResolved && !answered(thread.Comments.Nodes, feedback.ID) {
			found = append(found, feedback)
		}
	}
	talk := slices.DeleteFunc(slices.Concat(d.reviews, d.comments), func(c commentNode) bool { return c.IsMinimized || !c.isAnswer() && !asks(c) })
	slices.SortStableFunc(talk, func(a, b commentNode) int { return a.written().Compare(b.written()) })
	for i, c := range talk {
		feedback := work.Feedback{Kind: work.ReviewFeedback, URL: c.URL}
		if c.State == "" {
			feedback.Kind = work.CommentFeedback
		}
		feedback.ID = fmt.Sprintf("%s-%s-%s", feedback.Kind, c.ID, wordsDigest(c.Body))
		if c.isAnswer() || d.withdrawn(c) || answered(d.comments, feedback.ID) {
			continue
		}
		feedback.Title = fmt.Sprintf(`the %s by %s ("%s")`, feedback.Kind, c.Author.Login, clip.Chars(clip.Line(c.Body), 40))
		feedback.Text = c.quoted() + background(talk[:i])
		found = append(found, feedback)
	}
	return found
}

// feedback names a thread after its last comment by a person. Without one the ID is empty.
func (t threadNode) feedback() work.Feedback {
	feedback := work.Feedback{Kind: work.ThreadFeedback, Thread: t.ID, Path: t.Path, Title: t.Path}
	for _, line := range []int{t.OriginalLine, t.Line} { // an outdated thread has only the first
		if line > 0 {
			feedback.Title = fmt.Sprintf("%s:%d", t.Path, line)
		}
	}
	var parts []string
	for _, c := range t.Comments.Nodes {
		if c.isAnswer() {
			parts = append(parts, c.quoted())
		} else if !c.IsMinimized {
			parts, feedback.ID, feedback.URL = append(parts, c.quoted()), t.idOf(c), c.URL
		}
	}
	feedback.Text = strings.Join(parts, "\n\n")
	return feedback
}

// idOf tells an edited comment from the one that was answered. An answer that names no round is older than that rule, and holds for the edits before it.
func (t threadNode) idOf(c commentNode) string {
	id := "thread-" + c.ID
	if c.LastEditedAt.IsZero() || slices.ContainsFunc(t.Comments.Nodes, func(answer commentNode) bool {
		round, _ := answer.marks()
		return round == "" && answer.answers(id) && answer.CreatedAt.After(c.LastEditedAt)
	}) {
		return id
	}
	return id + "-" + wordsDigest(c.Body)
}

// wordsDigest stays the same when a person only ticks a box, or GitHub's editor changes the ends of lines.
func wordsDigest(text string) string {
	return digest(strings.Join(strings.Fields(unticked(text)), " "))
}

func (c commentNode) quoted() string {
	if c.isAnswer() {
		return "ralph answered:\n" + strings.TrimSpace(answerEnd.ReplaceAllString(c.Body, ""))
	}
	return c.Author.Login + " wrote:\n" + c.Body
}

// background gives the last few comments, without which "yes, do that" means nothing.
func background(earlier []commentNode) (text string) {
	const comments, chars = 4, 2000
	for _, c := range earlier[max(0, len(earlier)-comments):] {
		text += "\n\n" + clip.Chars(c.quoted(), chars)
	}
	if text == "" {
		return ""
	}
	return "\n\nThis came before it on the pull request. It is background, and no part of this task." + text
}

var (
	// praise is a text of nothing but signs and these words.
	praise = regexp.MustCompile(`(?i)^(?:[^\pL\pN]|\+1|:\w+:|lgtm|looks good(?: to me)?|thanks?(?: you)?|thx|nice|great|(?:good|nice|great) (?:work|job)|ship it)*$`)
	// byTools is an order to a tool such as "/deploy staging", or a report that a tool posts from a person's account and finds again by a hidden mark.
	byTools = regexp.MustCompile(`^/[\w-]+(?: +\S+){0,2}$|^<!--|(?:^|\n)<!--[^\n]*-->$`)
)

// asks reports whether a review or a comment outside threads may ask for something. Only the agent can tell that it does.
func asks(c commentNode) bool { return !c.closesReview() && saysSomething(c) }

func saysSomething(c commentNode) bool {
	text := strings.TrimSpace(c.Body)
	return !praise.MatchString(text) && !byTools.MatchString(text)
}

// approvalsWithWords returns the approvals that hold more than praise, and that no comment has followed.
func (d discussion) approvalsWithWords() []commentNode {
	return slices.DeleteFunc(slices.Clone(d.reviews), func(review commentNode) bool {
		return review.State != "APPROVED" || review.IsMinimized || !saysSomething(review) ||
			slices.ContainsFunc(d.comments, func(c commentNode) bool { return c.written().After(review.written()) })
	})
}

// closesReview holds for a dismissed review too: that may be an approval which a push has made stale.
func (c commentNode) closesReview() bool { return c.State == "APPROVED" || c.State == "DISMISSED" }

// withdrawn reports whether the author has approved since.
func (d discussion) withdrawn(c commentNode) bool {
	return slices.ContainsFunc(d.reviews, func(later commentNode) bool {
		return later.closesReview() && later.Author == c.Author && later.SubmittedAt.After(c.written())
	})
}
