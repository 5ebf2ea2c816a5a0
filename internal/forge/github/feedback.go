package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

// A thread of more than 100 comments is read by its last 100.
const (
	threadsQuery = `query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
	repository(owner: $owner, name: $name) { pullRequest(number: $number) {
		reviewThreads(first: 25, after: $after) {
			nodes { id isResolved path line originalLine comments(last: 100) { nodes { id url body state viewerDidAuthor author { login } } } }
			pageInfo { hasNextPage endCursor }
		}
	} }
}`
	commentsQuery = `query Comments($owner: String!, $name: String!, $number: Int!, $after: String) {
	repository(owner: $owner, name: $name) { pullRequest(number: $number) {
		comments(first: 100, after: $after) {
			nodes { id url body viewerDidAuthor author { login } }
			pageInfo { hasNextPage endCursor }
		}
	} }
}`
	replyMutation = `mutation Reply($thread: ID!, $body: String!) {
	addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) { comment { id } }
}`
)

type actor struct{ Login string }

type commentNode struct {
	ID, URL, Body, State string
	ViewerDidAuthor      bool
	Author               actor
}

type threadNode struct {
	ID, Path           string
	IsResolved         bool
	Line, OriginalLine int
	Comments           gh.Connection[commentNode]
}

type pullReply struct {
	Repository struct {
		PullRequest struct {
			ReviewThreads gh.Connection[threadNode]
			Comments      gh.Connection[commentNode]
		}
	}
}

func (f *Forge) threads(ctx context.Context, number int) ([]threadNode, error) {
	return gh.All(ctx, f.gh, threadsQuery, gh.Variables{Number: number}, func(r pullReply) gh.Connection[threadNode] {
		return r.Repository.PullRequest.ReviewThreads
	})
}

func (f *Forge) comments(ctx context.Context, number int) ([]commentNode, error) {
	return gh.All(ctx, f.gh, commentsQuery, gh.Variables{Number: number}, func(r pullReply) gh.Connection[commentNode] {
		return r.Repository.PullRequest.Comments
	})
}

// Feedback returns the threads and failed checks that ralph has not answered.
func (f *Forge) Feedback(ctx context.Context, pull work.PullRequest) ([]work.Feedback, error) {
	threads, err := f.threadFeedback(ctx, pull)
	if err != nil {
		return nil, fmt.Errorf("read the review threads of %s: %w", pull.URL, err)
	}
	checks, err := f.checkFeedback(ctx, pull)
	if err != nil {
		return nil, fmt.Errorf("read the checks of %s: %w", pull.URL, err)
	}
	return append(threads, checks...), nil
}

func (f *Forge) threadFeedback(ctx context.Context, pull work.PullRequest) ([]work.Feedback, error) {
	threads, err := f.threads(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	var found []work.Feedback
	for _, thread := range threads {
		if thread.IsResolved {
			continue
		}
		comments, err := f.trusted(ctx, thread.Comments.Nodes)
		if err != nil {
			return nil, err
		}
		if feedback := summarise(thread, comments); feedback.ID != "" && !answered(comments, feedback.ID) {
			found = append(found, feedback)
		}
	}
	return found, nil
}

// summarise names a thread after its last comment by a person. Without one the ID is empty.
func summarise(thread threadNode, comments []commentNode) work.Feedback {
	feedback := work.Feedback{Thread: thread.ID, Path: thread.Path, Title: thread.Path}
	for _, line := range []int{thread.OriginalLine, thread.Line} { // an outdated thread has only the first
		if line > 0 {
			feedback.Title = fmt.Sprintf("%s:%d", thread.Path, line)
		}
	}
	var parts []string
	for _, c := range comments {
		if mark := markerPattern.FindString(c.Body); mark != "" {
			parts = append(parts, "ralph answered:\n"+strings.TrimSuffix(c.Body, mark))
			continue
		}
		parts = append(parts, c.Author.Login+" wrote:\n"+c.Body)
		feedback.ID, feedback.URL = "thread-"+c.ID, c.URL
	}
	feedback.Text = strings.Join(parts, "\n\n")
	return feedback
}

// trusted keeps the submitted comments of this account and of people with write access.
func (f *Forge) trusted(ctx context.Context, comments []commentNode) (kept []commentNode, err error) {
	for _, c := range comments {
		trusted := c.ViewerDidAuthor
		if !trusted {
			if trusted, err = f.gh.MayWrite(ctx, c.Author.Login); err != nil {
				return nil, err
			}
		}
		if trusted && c.State != "PENDING" {
			kept = append(kept, c)
		}
	}
	return kept, nil
}

// ralph often runs under a developer's own account, so its answers are known by their last line.
var markerPattern = regexp.MustCompile(`\s*<!-- ralph:answer [0-9a-f]+ -->\s*$`)

func marker(id string) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("<!-- ralph:answer %x -->", sum[:8])
}

func answered(comments []commentNode, id string) bool {
	return slices.ContainsFunc(comments, func(c commentNode) bool { return strings.HasSuffix(strings.TrimSpace(c.Body), marker(id)) })
}

// Answer replies to a thread, or comments on the pull request for a check, once for each Feedback.ID.
func (f *Forge) Answer(ctx context.Context, pull work.PullRequest, to work.Feedback, text string) error {
	if to.Thread == "" {
		text = "On the failed check " + to.Title + ":\n" + text
	}
	body := f.renderer.comment(text) + "\n\n" + marker(to.ID)
	err := f.gh.Retry(ctx, func() error {
		comments, exists, err := f.discussion(ctx, pull, to.Thread)
		if err != nil || !exists {
			return err
		}
		if comments, err = f.trusted(ctx, comments); err != nil || answered(comments, to.ID) {
			return err
		}
		if to.Thread == "" {
			err = f.gh.Write(ctx, http.MethodPost, fmt.Sprintf("issues/%d/comments", pull.Number), map[string]string{"body": body})
		} else {
			err = f.gh.Mutate(ctx, replyMutation, gh.Variables{Thread: to.Thread, Body: body})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("answer %s on %s: %w", to.Title, pull.URL, err)
	}
	return nil
}

// discussion returns a thread's comments or, for no thread, the pull request's. A person may have deleted the thread.
func (f *Forge) discussion(ctx context.Context, pull work.PullRequest, thread string) (comments []commentNode, exists bool, err error) {
	if thread == "" {
		comments, err = f.comments(ctx, pull.Number)
		return comments, true, err
	}
	threads, err := f.threads(ctx, pull.Number)
	for _, t := range threads {
		if t.ID == thread {
			return t.Comments.Nodes, true, nil
		}
	}
	return nil, false, err
}
