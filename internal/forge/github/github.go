// Package github owns the pull request: its text, its state on GitHub, and what
// reviewers and checks say about it. It reaches GitHub through gh, in jobs that have no checkout.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// Options are what a Forge needs beside its settings.
type Options struct {
	Sandbox job.Sandbox
	// RemoteURL names the repository when github.repo does not.
	RemoteURL string
	// Files is the base's tree, from which pr.template is read.
	Files fs.FS
	// Redact is applied to all text that goes to GitHub.
	Redact func(string) string
	// Warn hears of what went wrong without stopping the work.
	Warn func(string)
	// Env holds further NAME=value pairs for gh.
	Env []string
	// RetryWait is the first pause between tries (default: one second). A rate limit that names no time takes sixty of them.
	RetryWait time.Duration
	// Sleep waits. It is set only by tests.
	Sleep func(context.Context, time.Duration) error
}

// Forge is one repository on GitHub. It makes one request at a time.
type Forge struct {
	repo     Repo
	pr       config.PR
	opts     Options
	renderer *Renderer
	limit    rateLimit
}

// New validates the settings and the template. It makes no request.
func New(cfg config.GitHub, pr config.PR, opts Options) (*Forge, error) {
	repo, err := FindRepo(cfg.Repo, opts.RemoteURL)
	if err != nil {
		return nil, err
	}
	renderer, err := NewRenderer(opts.Files, pr.Template, opts.Redact)
	if err != nil {
		return nil, err
	}
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	if opts.Sleep == nil {
		opts.Sleep = work.Wait
	}
	opts.RetryWait = cmp.Or(opts.RetryWait, time.Second)
	return &Forge{repo: repo, pr: pr, opts: opts, renderer: renderer}, nil
}

// Rights is what doctor shows of GitHub.
type Rights struct {
	Repo    string
	Account string
	// Permission is WRITE, MAINTAIN or ADMIN. It is empty for an app's token, of which GitHub does not tell.
	Permission string
	// UnknownLabels are those of pr.labels that the repository lacks.
	UnknownLabels []string
}

// Check verifies the credential and the repository. It changes nothing.
func (f *Forge) Check(ctx context.Context) error {
	_, err := f.access(ctx)
	return err
}

// Rights is Check with the details, and a look at the labels. A person is waiting for it, so it waits out only a short rate limit.
func (f *Forge) Rights(ctx context.Context) (Rights, error) {
	f.limit.waited = maxLimitWait - 10*time.Second
	rights, err := f.access(ctx)
	if err == nil {
		_, rights.UnknownLabels, err = f.labels(ctx)
	}
	return rights, err
}

const accessQuery = `query Access($owner: String!, $name: String!) {
	viewer { login }
	repository(owner: $owner, name: $name) { viewerPermission isArchived }
}`

func (f *Forge) access(ctx context.Context) (Rights, error) {
	var reply struct {
		Viewer     actor
		Repository struct {
			ViewerPermission string
			IsArchived       bool
		}
	}
	if err := f.query(ctx, accessQuery, variables{}, &reply); err != nil {
		return Rights{}, fmt.Errorf("check %s: %w", f.repo, err)
	}
	rights := Rights{Repo: f.repo.String(), Account: reply.Viewer.Login, Permission: reply.Repository.ViewerPermission}
	switch {
	case reply.Repository.IsArchived:
		return rights, work.Faultf(work.Usage, "%s is archived and takes no pull requests: check github.repo", f.repo)
	case !slices.Contains([]string{"", "WRITE", "MAINTAIN", "ADMIN"}, rights.Permission):
		return rights, work.Faultf(work.Credential, "%s has only %s access to %s: set %s to a token that may write to it",
			rights.Account, rights.Permission, f.repo, f.repo.tokenName())
	}
	return rights, nil
}

// labels sorts pr.labels by whether they exist. Adding an unknown one would create it, typing slip and all.
func (f *Forge) labels(ctx context.Context) (known, unknown []string, err error) {
	for _, label := range f.pr.Labels {
		switch err := f.get(ctx, "labels/"+escapeLabel(label), &struct{}{}); {
		case err == nil:
			known = append(known, label)
		case statusOf(err) == http.StatusNotFound:
			unknown = append(unknown, label)
		default:
			return nil, nil, fmt.Errorf("look up the label %q: %w", label, err)
		}
	}
	return known, unknown, nil
}

// escapeLabel also hides colons, since gh takes :owner, :repo and :branch in a path for its placeholders.
func escapeLabel(label string) string { return strings.ReplaceAll(url.PathEscape(label), ":", "%3A") }

const tries = 4

// retry repeats step while GitHub gives no reliable reply. A step that writes looks first whether it still has to.
func (f *Forge) retry(ctx context.Context, step func() error) error {
	for try := 0; ; try++ {
		err := step()
		failed, ok := errors.AsType[*ghError](err)
		// The last try's error is no longer a ghError, so that an outer retry does not multiply the tries.
		switch {
		case !ok || !failed.transient:
			return err
		case try == tries-1 && failed.limited:
			return f.limitFault()
		case try == tries-1:
			return work.Faultf(work.Broken, "%s gave no reliable reply in %d tries (%s): run again later", f.repo.Host, tries, failed.text)
		case failed.limited: // the next request waits by itself
		default:
			if err := f.opts.Sleep(ctx, f.opts.RetryWait<<(2*try)); err != nil {
				return err
			}
		}
	}
}
