package github

import (
	"context"
	"slices"
	"time"

	"ralph/internal/forge/gh"
)

const (
	commentFields = `id url body createdAt lastEditedAt isMinimized viewerDidAuthor author { __typename login }`

	// A thread of more than 100 comments is read by its last 100.
	discussionQuery = `query Discussion($owner: String!, $name: String!, $number: Int!, $after: String, $comments: String, $reviews: String) {
	repository(owner: $owner, name: $name) { pullRequest(number: $number) {
		reviewThreads(first: 25, after: $after) {
			nodes { id isResolved path line originalLine comments(last: 100) { nodes { state ` + commentFields + ` } } }
			pageInfo { hasNextPage endCursor }
		}
		comments(first: 100, after: $comments) { nodes { ` + commentFields + ` } pageInfo { hasNextPage endCursor } }
		reviews(first: 100, after: $reviews) { nodes { state submittedAt ` + commentFields + ` } pageInfo { hasNextPage endCursor } }
	} }
}`
)

type actor struct {
	Login string
	Type  string `json:"__typename"`
}

func (a actor) isApp() bool { return a.Type == "Bot" }

// commentNode is a comment in a thread or outside one, or a review.
type commentNode struct {
	ID, URL, Body, State                 string
	CreatedAt, SubmittedAt, LastEditedAt time.Time
	IsMinimized, ViewerDidAuthor         bool
	Author                               actor
}

// written is when it got its present text. A review is created when its first comment is drafted.
func (c commentNode) written() time.Time {
	return slices.MaxFunc([]time.Time{c.CreatedAt, c.SubmittedAt, c.LastEditedAt}, time.Time.Compare)
}

type threadNode struct {
	ID, Path           string
	IsResolved         bool
	Line, OriginalLine int
	Comments           gh.Connection[commentNode]
}

// discussion is what people with write access have submitted on a pull request, and ralph's answers.
type discussion struct {
	threads           []threadNode
	comments, reviews []commentNode
}

func (f *Forge) discussion(ctx context.Context, number int) (d discussion, err error) {
	type reply struct {
		Repository struct {
			PullRequest struct {
				ReviewThreads     gh.Connection[threadNode]
				Comments, Reviews gh.Connection[commentNode]
			}
		}
	}
	err = gh.Pages(ctx, f.gh, discussionQuery, gh.Variables{Number: number}, func(r reply, vars *gh.Variables) bool {
		p := r.Repository.PullRequest
		more := []bool{p.ReviewThreads.AddTo(&d.threads, &vars.After), p.Comments.AddTo(&d.comments, &vars.Comments), p.Reviews.AddTo(&d.reviews, &vars.Reviews)}
		return slices.Contains(more, true)
	})
	lists := []*[]commentNode{&d.comments, &d.reviews}
	for i := range d.threads {
		lists = append(lists, &d.threads[i].Comments.Nodes)
	}
	for _, list := range lists {
		if err == nil {
			*list, err = f.trusted(ctx, *list)
		}
	}
	return d, err
}

// trusted leaves out what is pending, and what strangers and apps wrote. A workflow's ralph answers as an app, so such an answer stays.
// Its words do not, unless they are this account's: an app may repeat what a stranger wrote.
func (f *Forge) trusted(ctx context.Context, comments []commentNode) (kept []commentNode, err error) {
	for _, c := range comments {
		trusted := c.ViewerDidAuthor
		if c.Author.isApp() {
			if trusted = c.isAnswer(); !c.ViewerDidAuthor {
				c.Body = answerEnd.FindString(c.Body)
			}
		} else if !trusted {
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

// all returns the comments in threads and outside them.
func (d discussion) all() []commentNode {
	all := slices.Clone(d.comments)
	for _, thread := range d.threads {
		all = append(all, thread.Comments.Nodes...)
	}
	return all
}
