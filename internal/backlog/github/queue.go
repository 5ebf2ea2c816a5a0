package github

import (
	"context"
	"fmt"

	"ralph/internal/forge/gh"
)

// A list, unlike search, does not lag and has no limit of 1,000.
const listQuery = `query Issues($owner: String!, $name: String!, $label: String!, $after: String) {
	repository(owner: $owner, name: $name) {
		issues(labels: [$label], states: [OPEN], first: 100, after: $after, orderBy: {field: CREATED_AT, direction: ASC}) {
			nodes { ` + outlineFields + ` parent { ` + outlineFields + ` } subIssues(first: 1) { nodes { number } } }
			` + pageFields + `
		}
	}
}`

type listed struct {
	outline
	SubIssues struct{ Nodes []identity }
}

// list returns the open issues that have a label, oldest first.
func (b *Backlog) list(ctx context.Context, label string) ([]listed, error) {
	if err := b.Check(ctx); err != nil {
		return nil, err
	}
	type reply struct {
		Repository struct{ Issues gh.Connection[listed] }
	}
	issues, err := gh.All(ctx, b.gh, listQuery, gh.Variables{Label: label}, func(r reply) gh.Connection[listed] { return r.Repository.Issues })
	return issues, b.explain(err, fmt.Sprintf("list the issues of %s that have the label %s", b.gh.Repo, label))
}

// Queue returns the keys of the open issues that have the label, oldest first, without those that are delivered or are another's task.
// Who added the label is looked up when a story's turn comes.
func (b *Backlog) Queue(ctx context.Context) (keys []string, err error) {
	issues, err := b.list(ctx, b.opts.Label)
	for _, i := range issues {
		parent, _ := i.openParent()
		// A delivered story may have gained a sub-issue, or had one sent back.
		if len(i.SubIssues.Nodes) > 0 || !i.labelled(deliveredLabel) && !parent.labelled(b.opts.Label) {
			keys, b.queued[i.Number] = append(keys, i.key()), true
		}
	}
	return keys, err
}
