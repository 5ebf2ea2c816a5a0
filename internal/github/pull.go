package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"ralph/internal/work"
)

const findQuery = `query BranchPulls($owner: String!, $name: String!, $branch: String!, $after: String) {
	repository(owner: $owner, name: $name) {
		pullRequests(headRefName: $branch, first: 100, after: $after, orderBy: {field: CREATED_AT, direction: DESC}) {
			nodes { number url state isDraft headRefOid isCrossRepository viewerDidAuthor }
			pageInfo { hasNextPage endCursor }
		}
	}
}`

type pullNode struct {
	Number                                      int
	URL, State, HeadRefOid                      string
	IsDraft, IsCrossRepository, ViewerDidAuthor bool
}

// Find returns the branch's open pull request, else its newest, else the zero value.
func (f *Forge) Find(ctx context.Context, branch string) (work.PullRequest, error) {
	type reply struct {
		Repository struct{ PullRequests connection[pullNode] }
	}
	nodes, err := all(ctx, f, findQuery, variables{Branch: branch}, func(r reply) connection[pullNode] { return r.Repository.PullRequests })
	if err != nil {
		return work.PullRequest{}, fmt.Errorf("find the pull request for %s in %s: %w", branch, f.repo, err)
	}
	var found work.PullRequest
	for _, n := range nodes {
		pull := work.PullRequest{
			Number: n.Number, URL: n.URL, State: work.PullState(strings.ToLower(n.State)),
			Draft: n.IsDraft, Head: n.HeadRefOid, Mine: n.ViewerDidAuthor,
		}
		switch {
		case n.IsCrossRepository: // a fork's branch of the same name
		case pull.State == work.PullOpen:
			return pull, nil
		case found.Number == 0:
			found = pull
		}
	}
	return found, nil
}

// Deliver opens the pull request for a pushed branch, or updates the open one.
func (f *Forge) Deliver(ctx context.Context, delivery work.Delivery) (work.PullRequest, error) {
	text, err := f.renderer.Render(delivery)
	if err != nil {
		return work.PullRequest{}, err
	}
	var pull work.PullRequest
	err = f.retry(ctx, func() (err error) {
		if pull, err = f.Find(ctx, delivery.Branch); err != nil {
			return err
		}
		if pull.State == work.PullOpen {
			pull, err = f.update(ctx, pull, delivery.Draft, text)
		} else {
			pull, err = f.create(ctx, delivery, text)
		}
		return err
	})
	if err != nil {
		return work.PullRequest{}, fmt.Errorf("deliver %s to %s: %w", delivery.Branch, f.repo, err)
	}
	f.decorate(ctx, pull)
	return pull, ctx.Err()
}

func (f *Forge) create(ctx context.Context, delivery work.Delivery, text Text) (work.PullRequest, error) {
	args := []string{
		"pr", "create", "-R", f.repo.String(), "--base=" + delivery.Base, "--head=" + delivery.Branch,
		"--title=" + text.Title, "--body-file", "-",
	}
	if delivery.Draft || f.pr.Draft {
		args = append(args, "--draft")
	}
	// gh can fail with the pull request made, so its exit code does not decide.
	_, createErr := f.run(ctx, []byte(text.Body), args...)
	pull, err := f.Find(ctx, delivery.Branch)
	switch {
	case err != nil || pull.State == work.PullOpen:
		return pull, err
	case createErr == nil:
		return pull, &ghError{text: "the new pull request is not listed", passing: true}
	case strings.Contains(createErr.Error(), "not permitted to create"):
		return pull, errors.Join(createErr, errors.New("allow that under Settings > Actions > General, or use another token"))
	}
	return pull, createErr
}

func (f *Forge) update(ctx context.Context, pull work.PullRequest, draft bool, text Text) (work.PullRequest, error) {
	number := strconv.Itoa(pull.Number)
	if _, err := f.api(ctx, http.MethodPatch, f.path("pulls/"+number), text); err != nil {
		return pull, err
	}
	// With pr.draft it is for a person to call the pull request ready.
	if draft == pull.Draft || !draft && f.pr.Draft {
		return pull, nil
	}
	args := []string{"pr", "ready", "-R", f.repo.String()}
	if draft {
		args = append(args, "--undo")
	}
	_, err := f.run(ctx, nil, append(args, number)...)
	pull.Draft = draft
	return pull, err
}

// decorate adds the labels and asks for reviews. Neither is worth failing a finished story for.
func (f *Forge) decorate(ctx context.Context, pull work.PullRequest) {
	add := func(path, field string, values ...string) {
		err := f.retry(ctx, func() error {
			_, err := f.api(ctx, http.MethodPost, f.path(fmt.Sprintf(path, pull.Number)), map[string][]string{field: values})
			return err
		})
		if err != nil {
			f.opts.Warn(fmt.Sprintf("could not add %s to the %s of %s: %v", strings.Join(values, ", "), field, pull.URL, err))
		}
	}
	known, unknown, err := f.labels(ctx)
	if err != nil {
		f.opts.Warn(fmt.Sprintf("%s has no labels: %v", pull.URL, err))
	}
	for _, label := range unknown {
		f.opts.Warn(fmt.Sprintf("%s has no label %q: create it, or take it out of pr.labels", f.repo, label))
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
