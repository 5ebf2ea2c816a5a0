// Package github owns the pull request: its text, its state on GitHub, and what
// reviewers and checks say about it.
package github

import (
	"context"
	"io/fs"

	"ralph/internal/config"
	"ralph/internal/forge/gh"
)

// Forge is one repository on GitHub.
type Forge struct {
	gh       *gh.Client
	pr       config.PR
	renderer *Renderer
	// refused holds the lists of results that the token has turned out not to read.
	refused map[resultList]bool
}

// New validates the template, which is read from files, the base's tree. It makes no request.
func New(client *gh.Client, pr config.PR, files fs.FS) (*Forge, error) {
	renderer, err := NewRenderer(files, pr.Template, client.Redact)
	if err != nil {
		return nil, err
	}
	return &Forge{gh: client, pr: pr, renderer: renderer, refused: map[resultList]bool{}}, nil
}

// Rights is what doctor shows of GitHub.
type Rights struct {
	gh.Access
	Repo string
	// UnknownLabels are those of pr.labels that the repository lacks.
	UnknownLabels []string
}

// Check verifies the credential and the repository. It changes nothing.
func (f *Forge) Check(ctx context.Context) error {
	_, err := f.gh.Access(ctx)
	return err
}

// Rights is Check with the details, and a look at the labels. A person is waiting for it, so it waits out only a short rate limit.
func (f *Forge) Rights(ctx context.Context) (rights Rights, err error) {
	f.gh.Hurry()
	rights.Repo = f.gh.Repo.String()
	if rights.Access, err = f.gh.Access(ctx); err == nil {
		_, rights.UnknownLabels, err = f.labels(ctx)
	}
	return rights, err
}

// labels sorts pr.labels by whether they exist. Adding an unknown one would create it, typing slip and all.
func (f *Forge) labels(ctx context.Context) (known, unknown []string, err error) {
	for _, label := range f.pr.Labels {
		switch exists, err := f.gh.HasLabel(ctx, label); {
		case err != nil:
			return nil, nil, err
		case exists:
			known = append(known, label)
		default:
			unknown = append(unknown, label)
		}
	}
	return known, unknown, nil
}
