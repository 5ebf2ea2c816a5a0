package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

const findQuery = `query BranchPulls($owner: String!, $name: String!, $branch: String!, $after: String) {
	repository(owner: $owner, name: $name) {
		pullRequests(headRefName: $branch, first: 100, after: $after, orderBy: {field: CREATED_AT, direction: DESC}) {
			nodes { id number url state isDraft headRefOid isCrossRepository viewerDidAuthor body }
			pageInfo { hasNextPage endCursor }
		}
	}
}`

type pullNode struct {
	Number                                      int
	ID, URL, State, HeadRefOid, Body            string
	IsDraft, IsCrossRepository, ViewerDidAuthor bool
}

// Find returns the branch's open pull request, else its newest, else the zero value.
func (f *Forge) Find(ctx context.Context, branch string) (work.PullRequest, error) {
	pull, err := f.find(ctx, branch)
	return pull.request(), err
}

func (f *Forge) find(ctx context.Context, branch string) (pullNode, error) {
	type reply struct {
		Repository struct{ PullRequests gh.Connection[pullNode] }
	}
	nodes, err := gh.All(ctx, f.gh, findQuery, gh.Variables{Branch: branch}, func(r reply) gh.Connection[pullNode] { return r.Repository.PullRequests })
	if err != nil {
		return pullNode{}, fmt.Errorf("find the pull request for %s in %s: %w", branch, f.gh.Repo, err)
	}
	var newest pullNode
	for _, n := range nodes {
		switch {
		case n.IsCrossRepository: // a fork's branch of the same name
		case n.request().State == work.PullOpen:
			return n, nil
		case newest.Number == 0:
			newest = n
		}
	}
	return newest, nil
}

func (n pullNode) request() work.PullRequest {
	return work.PullRequest{
		Number: n.Number, URL: n.URL, State: work.PullState(strings.ToLower(n.State)), Draft: n.IsDraft, Head: n.HeadRefOid, Mine: n.ViewerDidAuthor,
	}
}

// Deliver opens the pull request for a pushed branch, or updates the open one.
func (f *Forge) Deliver(ctx context.Context, delivery work.Delivery) (work.PullRequest, error) {
	var pull work.PullRequest
	err := f.gh.Retry(ctx, func() error {
		existing, err := f.find(ctx, delivery.Branch)
		if err != nil {
			return err
		}
		if existing.request().State == work.PullOpen {
			pull, err = f.update(ctx, existing, delivery)
		} else {
			pull, err = f.create(ctx, delivery)
		}
		return err
	})
	if err != nil {
		return work.PullRequest{}, fmt.Errorf("deliver %s to %s: %w", delivery.Branch, f.gh.Repo, err)
	}
	f.addLabelsAndReviewers(ctx, pull)
	return pull, ctx.Err()
}

const (
	idQuery = `query RepositoryID($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }`

	createMutation = `mutation Create($id: ID!, $base: String!, $branch: String!, $title: String!, $body: String, $draft: Boolean = false) {
	createPullRequest(input: {repositoryId: $id, baseRefName: $base, headRefName: $branch, title: $title, body: $body, draft: $draft}) { pullRequest { id } }
}`
	readyMutation = `mutation Ready($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { id } } }`
	draftMutation = `mutation Draft($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { id } } }`
)

func (f *Forge) create(ctx context.Context, delivery work.Delivery) (work.PullRequest, error) {
	text, err := f.renderer.rewrite(description{}, delivery)
	if err != nil {
		return work.PullRequest{}, err
	}
	var reply struct{ Repository struct{ ID string } }
	if err := f.gh.Query(ctx, idQuery, gh.Variables{}, &reply); err != nil {
		return work.PullRequest{}, err
	}
	// The request can fail with the pull request made, so its reply does not decide.
	createErr := f.gh.Mutate(ctx, createMutation, gh.Variables{
		ID: reply.Repository.ID, Base: delivery.Base, Branch: delivery.Branch, Title: text.Title, Body: text.Body, Draft: delivery.Draft || f.pr.Draft,
	})
	pull, err := f.Find(ctx, delivery.Branch)
	switch {
	case err != nil || pull.State == work.PullOpen:
		return pull, err
	case createErr == nil:
		return pull, gh.Unsure("GitHub accepted the new pull request, but does not list it yet")
	case strings.Contains(createErr.Error(), "not permitted to create"):
		return pull, errors.Join(createErr, errors.New("let GitHub Actions create pull requests under Settings > Actions > General, or use another token"))
	}
	return pull, createErr
}

func (f *Forge) update(ctx context.Context, existing pullNode, delivery work.Delivery) (work.PullRequest, error) {
	pull, draft := existing.request(), delivery.Draft
	text, err := f.renderer.rewrite(readDescription(existing.Body), delivery)
	if err := f.edit(ctx, existing, text, err); err != nil {
		return pull, err
	}
	// With pr.draft it is for a person to call the pull request ready.
	if draft == pull.Draft || !draft && f.pr.Draft {
		return pull, nil
	}
	mutation := readyMutation
	if draft {
		mutation = draftMutation
	}
	err = f.gh.Mutate(ctx, mutation, gh.Variables{ID: existing.ID})
	pull.Draft = draft
	return pull, err
}

// Revise brings the open pull request's text up to date. It leaves the title, and whether it is a draft.
func (f *Forge) Revise(ctx context.Context, revision work.Revision) error {
	err := f.gh.Retry(ctx, func() error {
		existing, err := f.find(ctx, revision.Added.Branch)
		if err != nil || existing.request().State != work.PullOpen {
			return err
		}
		body, err := f.renderer.revise(existing.Body, revision)
		if err == nil && body == existing.Body {
			return nil
		}
		return f.edit(ctx, existing, Text{Body: body}, err)
	})
	if err != nil {
		return fmt.Errorf("update the pull request for %s in %s: %w", revision.Added.Branch, f.gh.Repo, err)
	}
	return nil
}

// edit saves a text unless writing it has failed. Want of room is not worth failing pushed work for.
func (f *Forge) edit(ctx context.Context, pull pullNode, text Text, failed error) error {
	if errors.Is(failed, errNoRoom) {
		f.gh.Warn(fmt.Sprintf("the text of %s was not updated: %v", pull.URL, failed))
		return nil
	} else if failed != nil {
		return failed
	}
	return f.gh.Write(ctx, http.MethodPatch, fmt.Sprintf("pulls/%d", pull.Number), text)
}

// addLabelsAndReviewers adds the labels and asks for reviews. Neither is worth failing a finished story for.
func (f *Forge) addLabelsAndReviewers(ctx context.Context, pull work.PullRequest) {
	add := func(path, field string, values ...string) {
		err := f.gh.Retry(ctx, func() error {
			return f.gh.Write(ctx, http.MethodPost, fmt.Sprintf(path, pull.Number), map[string][]string{field: values})
		})
		if err != nil {
			f.gh.Warn(fmt.Sprintf("could not add %s to the %s of %s: %v", strings.Join(values, ", "), field, pull.URL, err))
		}
	}
	known, unknown, err := f.labels(ctx)
	if err != nil {
		f.gh.Warn(fmt.Sprintf("could not add the labels to %s: %v", pull.URL, err))
	}
	for _, label := range unknown {
		f.gh.Warn(fmt.Sprintf("%s has no label %q: create it, or take it out of pr.labels", f.gh.Repo, label))
	}
	if len(known) > 0 {
		add("issues/%d/labels", "labels", known...)
	}
	// One at a time, since GitHub refuses all for one that it cannot ask, such as the author.
	for _, name := range f.pr.Reviewers {
		if _, team, ok := strings.Cut(name, "/"); ok {
			add("pulls/%d/requested_reviewers", "team_reviewers", team)
		} else {
			add("pulls/%d/requested_reviewers", "reviewers", strings.TrimPrefix(name, "@"))
		}
	}
}
