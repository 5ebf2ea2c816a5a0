// Package gh owns the way to one repository on GitHub, which pull requests and issues share: requests
// through gh in jobs that have no checkout, their retries and rate limits, and who has write access.
package gh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// Options are what a Client needs beside its repository.
type Options struct {
	Sandbox job.Sandbox
	// Redact is applied to all text that goes to GitHub, and to gh's errors.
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

// Client makes one request at a time. A run has one, so that all of its requests heed the same limits.
type Client struct {
	Options
	Repo Repo

	limit   rateLimit
	writers map[string]lookup
}

// New makes no request.
func New(repo Repo, opts Options) *Client {
	if opts.Redact == nil {
		opts.Redact = func(text string) string { return text }
	}
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	if opts.Sleep == nil {
		opts.Sleep = work.Wait
	}
	opts.RetryWait = cmp.Or(opts.RetryWait, time.Second)
	return &Client{Options: opts, Repo: repo, writers: map[string]lookup{}}
}

// Access is what the token may do in the repository.
type Access struct {
	Account string
	// Permission is WRITE, MAINTAIN or ADMIN. It is empty for an app's token, of which GitHub does not tell.
	Permission string
}

const accessQuery = `query Access($owner: String!, $name: String!) {
	viewer { login }
	repository(owner: $owner, name: $name) { viewerPermission isArchived }
}`

// Access verifies that the token may write to the repository.
func (c *Client) Access(ctx context.Context) (Access, error) {
	var reply struct {
		Viewer     struct{ Login string }
		Repository struct {
			ViewerPermission string
			IsArchived       bool
		}
	}
	if err := c.Query(ctx, accessQuery, Variables{}, &reply); err != nil {
		return Access{}, fmt.Errorf("check %s: %w", c.Repo, err)
	}
	access := Access{Account: reply.Viewer.Login, Permission: reply.Repository.ViewerPermission}
	switch {
	case reply.Repository.IsArchived:
		return access, work.Faultf(work.Usage, "%s is archived and takes no pull requests: check github.repo", c.Repo)
	case !slices.Contains([]string{"", "WRITE", "MAINTAIN", "ADMIN"}, access.Permission):
		return access, work.Faultf(work.Credential, "%s has only %s access to %s: set %s to a token that may write to it",
			access.Account, access.Permission, c.Repo, c.Repo.TokenName())
	}
	return access, nil
}

// lookupLife is how long it takes at most until a run sees that somebody's access has changed.
const lookupLife = 10 * time.Minute

type lookup struct {
	mayWrite bool
	at       time.Time
}

// MayWrite reports whether an account has write access. Anybody can write on a public
// repository, and what reaches the agent is an instruction to it. A deleted account has no login.
func (c *Client) MayWrite(ctx context.Context, login string) (bool, error) {
	if known := c.writers[login]; login == "" || time.Since(known.at) < lookupLife {
		return known.mayWrite, nil
	}
	var reply struct{ Permission string } // maintain is given as write, and triage as read
	if err := c.Get(ctx, "collaborators/"+url.PathEscape(login)+"/permission", &reply); err != nil && !IsMissing(err) {
		return false, fmt.Errorf("look up the access of %s: %w", login, err)
	}
	c.writers[login] = lookup{reply.Permission == "write" || reply.Permission == "admin", time.Now()}
	return c.writers[login].mayWrite, nil
}

// HasLabel reports whether the repository has a label.
func (c *Client) HasLabel(ctx context.Context, label string) (bool, error) {
	err := c.Get(ctx, LabelPath(label), &struct{}{})
	if err != nil && StatusOf(err) != http.StatusNotFound {
		return false, fmt.Errorf("look up the label %q: %w", label, err)
	}
	return err == nil, nil
}

// LabelPath also hides colons, since gh takes :owner, :repo and :branch in a path for its placeholders.
func LabelPath(label string) string {
	return "labels/" + strings.ReplaceAll(url.PathEscape(label), ":", "%3A")
}

const tries = 4

// Retry repeats step while GitHub gives no reliable reply. A step that writes looks first whether it still has to.
func (c *Client) Retry(ctx context.Context, step func() error) error {
	for try := 0; ; try++ {
		err := step()
		failed, ok := errors.AsType[*ghError](err)
		// The last try's error is no longer a ghError, so that an outer retry does not multiply the tries.
		switch {
		case !ok || !failed.transient:
			return err
		case try == tries-1 && failed.limited:
			return c.limitFault()
		case try == tries-1:
			return work.Faultf(work.Broken, "%s gave no reliable reply in %d tries (%s): run again later", c.Repo.Host, tries, failed.text)
		case failed.limited: // the next request waits by itself
		default:
			if err := c.Sleep(ctx, c.RetryWait<<(2*try)); err != nil {
				return err
			}
		}
	}
}
