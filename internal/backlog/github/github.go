// Package github owns the backlog in GitHub Issues: what is ready, whose words may reach
// the agent, who has claimed a story, and the labels and comments that tell people how it went.
package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/backlog/tracker"
	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

// The labels that stand where Jira has statuses.
const (
	inProgressLabel = "ralph-in-progress"
	blockedLabel    = tracker.BlockedLabel
	deliveredLabel  = "ralph-delivered"
)

// Options say what is to be built.
type Options struct {
	// Label marks the issues that are ready.
	Label string
	// Named is the issue that a person has named in the command, if any. That approves it as the label would.
	Named string
	// Afresh has the naming approve the issue's present words, also where ralph has worked from earlier ones.
	Afresh bool
}

// Backlog is one repository's issues. It serves one goroutine at a time.
type Backlog struct {
	gh    *gh.Client
	opts  Options
	named int

	// Check sets these.
	me, defaultBranch string

	// checkout is the one that Claimed or Claim was asked about.
	checkout string
	queued   map[int]bool
	// namedAt holds, for a story, the time of the words that were named. It is set at the first look.
	namedAt map[int]time.Time
	// labels holds those of ralph's own that are known to exist.
	labels map[string]bool
	warned map[string]bool
}

// New validates the options. It makes no request.
func New(client *gh.Client, opts Options) (b *Backlog, err error) {
	opts.Label = strings.TrimSpace(opts.Label)
	if slices.Contains([]string{inProgressLabel, blockedLabel, deliveredLabel}, strings.ToLower(opts.Label)) {
		return nil, work.Faultf(work.Usage, "github.label is %s, which ralph sets itself; choose another", opts.Label)
	}
	b = &Backlog{gh: client, opts: opts, queued: map[int]bool{}, namedAt: map[int]time.Time{}, labels: map[string]bool{}, warned: map[string]bool{}}
	if opts.Named != "" {
		b.named, err = b.number(opts.Named)
	}
	return b, err
}

// Name is the same for every repository, since a checkout works with one.
func (*Backlog) Name() string { return work.GitHubBacklog }

const settingsQuery = `query IssueSettings($owner: String!, $name: String!) {
	repository(owner: $owner, name: $name) { hasIssuesEnabled defaultBranchRef { name } }
}`

// Check verifies that the repository has issues, and that the token may write to it. It changes nothing.
func (b *Backlog) Check(ctx context.Context) error {
	if b.me != "" {
		return nil
	}
	access, err := b.gh.Access(ctx)
	if err != nil {
		return err
	}
	var reply struct {
		Repository struct {
			HasIssuesEnabled bool
			DefaultBranchRef struct{ Name string }
		}
	}
	if err := b.gh.Query(ctx, settingsQuery, gh.Variables{}, &reply); err != nil {
		return fmt.Errorf("check %s: %w", b.gh.Repo, err)
	}
	if !reply.Repository.HasIssuesEnabled {
		return work.Faultf(work.Usage, "%s has its issues switched off: switch them on in its settings, or check github.repo", b.gh.Repo)
	}
	b.me, b.defaultBranch = access.Account, reply.Repository.DefaultBranchRef.Name
	return nil
}

// Inspection is what doctor shows of the issues.
type Inspection struct {
	Repo, Label string
	HasLabel    bool
	Queue       []string
	// DefaultBranch is the only one on which GitHub itself lets a pull request close an issue.
	DefaultBranch string
}

// Inspect is Check with a look at the label and the queue. A person is waiting for it, so it waits out only a short rate limit.
func (b *Backlog) Inspect(ctx context.Context) (found Inspection, err error) {
	b.gh.Hurry()
	if found.Queue, err = b.Queue(ctx); err == nil {
		found.HasLabel, err = b.gh.HasLabel(ctx, b.opts.Label)
	}
	found.Repo, found.Label, found.DefaultBranch = b.gh.Repo.String(), b.opts.Label, b.defaultBranch
	return found, err
}

// Unblocking says what a person does to a blocked task to have it taken again.
func (*Backlog) Unblocking() string { return "remove its label `" + blockedLabel + "`" }

// Attachments returns none: GitHub's API does not hand out the files on an issue, whose links stay in its text.
func (*Backlog) Attachments(context.Context, work.Story) ([]work.Attachment, error) { return nil, nil }

// warnf says a thing once, however often its issue is read.
func (b *Backlog) warnf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !b.warned[text] {
		b.warned[text] = true
		b.gh.Warn(text)
	}
}

// explain says what to do about a token that may not work with issues.
func (b *Backlog) explain(err error, doing string) error {
	if gh.IsRefused(err) {
		return work.Faultf(work.Credential, "%s: %w; give %s read and write access to issues", doing, err, b.gh.Repo.TokenName())
	} else if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
