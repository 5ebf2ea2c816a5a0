package gh

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
)

// Variables are those of all of ralph's GraphQL documents.
type Variables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Branch string `json:"branch,omitempty"`
	Number int    `json:"number,omitempty"`
	After  string `json:"after,omitempty"`
	Thread string `json:"thread,omitempty"`
	Body   string `json:"body,omitempty"`
	// ID is a repository's, a pull request's or a comment's.
	ID    string `json:"id,omitempty"`
	Base  string `json:"base,omitempty"`
	Title string `json:"title,omitempty"`
	Draft bool   `json:"draft,omitempty"`
	Label string `json:"label,omitempty"`
	// These are the cursors of the lists that are read with an issue or a pull request.
	Reviews   string `json:"reviews,omitempty"`
	Comments  string `json:"comments,omitempty"`
	Events    string `json:"events,omitempty"`
	SubIssues string `json:"subIssues,omitempty"`
	Blockers  string `json:"blockers,omitempty"`
}

type graphQLRequest struct {
	Query     string    `json:"query"`
	Variables Variables `json:"variables"`
}

const graphQLPath = "graphql"

// Mutate makes one request.
func (c *Client) Mutate(ctx context.Context, document string, vars Variables) error {
	if err := c.pace(ctx); err != nil {
		return err
	}
	_, err := c.Send(ctx, http.MethodPost, graphQLPath, graphQLRequest{document, vars})
	return err
}

// Query reads from the repository.
func (c *Client) Query(ctx context.Context, document string, vars Variables, into any) error {
	vars.Owner, vars.Name = c.Repo.Owner, c.Repo.Name
	return c.Retry(ctx, func() error {
		out, err := c.Send(ctx, http.MethodPost, graphQLPath, graphQLRequest{document, vars})
		return cmp.Or(err, decode(out, &struct{ Data any }{into}))
	})
}

// Connection is one page of a GraphQL list.
type Connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// AddTo adds the page to a list, moves the cursor past it, and reports whether another follows.
func (page Connection[T]) AddTo(list *[]T, cursor *string) bool {
	*list, *cursor = append(*list, page.Nodes...), cmp.Or(page.PageInfo.EndCursor, *cursor)
	return page.PageInfo.HasNextPage
}

// Pages repeats a query for as long as take, which moves its cursors, asks for more.
func Pages[R any](ctx context.Context, c *Client, document string, vars Variables, take func(R, *Variables) (more bool)) error {
	for range MaxPages {
		var reply R
		if err := c.Query(ctx, document, vars, &reply); err != nil || !take(reply, &vars) {
			return err
		}
	}
	return fmt.Errorf("the list has not ended after %d pages", MaxPages)
}

// All follows a list to its end. pick finds the list in a reply of type R.
func All[R, T any](ctx context.Context, c *Client, document string, vars Variables, pick func(R) Connection[T]) (nodes []T, err error) {
	err = Pages(ctx, c, document, vars, func(reply R, vars *Variables) bool { return pick(reply).AddTo(&nodes, &vars.After) })
	return nodes, err
}
