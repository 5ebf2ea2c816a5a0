// Package jira owns the backlog in Jira Cloud: what is ready, who has claimed it,
// and the statuses and comments that tell people how it went. The rules are the same
// whether Jira is reached over REST or through acli; a driver only carries requests.
package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// Options are what a Backlog needs beside its settings.
type Options struct {
	Credentials config.Credentials
	// Sandbox runs acli. The REST driver does not use it.
	Sandbox job.Sandbox
	// Redact is applied to all text that goes to Jira.
	Redact func(string) string
	// Warn hears of what went wrong without stopping the work.
	Warn func(string)
	// Gateway replaces the address at which scoped tokens are accepted.
	Gateway string
	// RetryWait is the first pause between tries (default: one second).
	RetryWait time.Duration
}

// Backlog is one Jira project. It serves one goroutine at a time.
type Backlog struct {
	cfg  config.Jira
	opts Options
	site string
	jira driver
	// filter is jira.jql in brackets, or "".
	filter string

	// Check sets these.
	me     user
	flow   *workflow
	custom customFields

	queued map[string]bool   // the stories that Queue has named
	held   map[string]string // the checkout for which this process knows an issue to be claimed
	// checkout is the one that Claimed was asked about. After a restart, nothing else tells whose a freed claim was.
	checkout string
}

// driver carries requests to Jira. It retries reads, and makes each write at most once.
type driver interface {
	login(ctx context.Context) (user, error)
	// statuses returns the project's statuses. A driver that cannot list them all looks for the wanted names.
	statuses(ctx context.Context, project string, wanted []string) ([]Status, error)
	// fields lists the site's fields, or returns errors.ErrUnsupported.
	fields(ctx context.Context) ([]field, error)
	// search returns keys, in the query's order.
	search(ctx context.Context, jql string) ([]string, error)
	// first returns the key of any one issue that the query finds, or "".
	first(ctx context.Context, jql string) (string, error)
	// parents returns the keys of the stories that the query finds, or finds a sub-task of, each once.
	parents(ctx context.Context, jql string) ([]string, error)
	// issue reads by key, which never lags, with all comments and some more fields.
	issue(ctx context.Context, key string, more []string) (issue, error)
	// transitions returns the ways out of the issue's status. It is for drivers that list them.
	transitions(ctx context.Context, key string) ([]transition, error)
	listsTransitions() bool
	// download returns an attachment of at most limit bytes.
	download(ctx context.Context, id string, limit int) ([]byte, error)

	move(ctx context.Context, key string, by transition) error
	// assign takes nil for nobody.
	assign(ctx context.Context, key string, to *user) error
	flag(ctx context.Context, key, field string) error
	label(ctx context.Context, key string, present []string, added string) error
	addComment(ctx context.Context, key string, body adf.Node) error
	editComment(ctx context.Context, key, id string, body adf.Node) error
	deleteComment(ctx context.Context, key, id string) error
}

// What a driver's errors wrap.
var (
	errNotFound     = errors.New("not found")
	errRefused      = errors.New("refused")           // Jira understood, and said no
	errUnsure       = errors.New("no reliable reply") // a write may or may not have happened
	errNoTransition = fmt.Errorf("%w: no transition leads there", errRefused)
)

const (
	tries = 5
	// maxReply bounds one reply. A page of issues at Jira's own limits is far smaller.
	maxReply = 64 << 20
)

var (
	projectKey = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	issueKey   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*-[0-9]+$`)
)

// New validates the settings. It makes no request.
func New(cfg config.Jira, opts Options) (*Backlog, error) {
	site, err := url.Parse(cfg.URL)
	switch {
	case cfg.URL == "":
		return nil, work.Faultf(work.Usage, "jira.url is not set: name your Jira site in ralph.toml, or work from a PRD with --prd or --task")
	case err != nil || site.Host == "" || site.User != nil || site.Scheme != "https" && site.Scheme != "http":
		return nil, work.Faultf(work.Usage, "jira.url must be an address such as https://example.atlassian.net, with no password in it")
	case !projectKey.MatchString(cfg.Project):
		return nil, work.Faultf(work.Usage, "jira.project is %q: set it to the project's key, such as SHOP", cfg.Project)
	case len(strings.Fields(cfg.Label)) != 1:
		return nil, work.Faultf(work.Usage, "jira.label is %q: a label is one word", cfg.Label)
	case opts.Credentials.JiraEmail == "":
		return nil, work.Faultf(work.Usage, "%s is not set: export the address of your Atlassian account", config.JiraEmail)
	case opts.Credentials.JiraAPIToken == "":
		return nil, work.Faultf(work.Usage, "%s is not set: export an API token of your Atlassian account", config.JiraAPIToken)
	}
	if opts.Redact == nil {
		opts.Redact = func(text string) string { return text }
	}
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	opts.RetryWait = cmp.Or(opts.RetryWait, time.Second)
	cfg.Project, cfg.Label = strings.ToUpper(cfg.Project), strings.TrimSpace(cfg.Label)
	// People paste the address of a board, and Jira Cloud always lies at the root.
	site = &url.URL{Scheme: site.Scheme, Host: strings.ToLower(site.Host)}
	b := &Backlog{cfg: cfg, opts: opts, site: site.String(), queued: map[string]bool{}, held: map[string]string{}}
	if b.filter, err = bracketed(cfg.JQL); err != nil {
		return nil, err
	}
	switch cfg.Driver {
	case "rest":
		b.jira, err = newREST(site, opts)
	case "acli":
		b.jira = &acli{host: site.Host, opts: opts}
	default:
		err = work.Faultf(work.Usage, "jira.driver is %q: it must be rest or acli", cfg.Driver)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Name is the same for every Jira site, since a checkout works with one.
func (*Backlog) Name() string { return work.JiraBacklog }

// Check verifies the credentials and resolves the names of statuses and fields. It changes nothing.
func (b *Backlog) Check(ctx context.Context) error {
	me, err := b.jira.login(ctx)
	if err != nil {
		return err
	}
	wanted := []string{b.cfg.StatusInProgress, b.cfg.StatusDone, b.cfg.StatusBlocked, b.cfg.StatusReview}
	all, err := b.jira.statuses(ctx, b.cfg.Project, wanted)
	if errors.Is(err, errNotFound) {
		return work.Faultf(work.Usage, "%s has no project %s that %s can see: check jira.project", b.site, b.cfg.Project, me)
	} else if err != nil {
		return fmt.Errorf("read the statuses of %s: %w", b.cfg.Project, err)
	}
	flow, err := resolve(b.cfg, all)
	if err != nil {
		return err
	}
	if b.custom, err = b.resolveFields(ctx); err != nil {
		return err
	}
	b.me, b.flow = me, flow
	return nil
}

func (b *Backlog) connect(ctx context.Context) error {
	if b.flow != nil {
		return nil
	}
	return b.Check(ctx)
}

// read returns an issue as it is now.
func (b *Backlog) read(ctx context.Context, key string) (issue, error) {
	if !issueKey.MatchString(key) {
		return issue{}, work.Faultf(work.Usage, "%q is not an issue's key, such as %s-12", key, b.cfg.Project)
	}
	if err := b.connect(ctx); err != nil {
		return issue{}, err
	}
	found, err := b.jira.issue(ctx, strings.ToUpper(key), b.custom.wanted())
	if errors.Is(err, errNotFound) {
		return issue{}, work.Faultf(work.Usage, "issue %s: %w on %s, or %s may not see it", key, errNotFound, b.site, b.me)
	} else if err != nil {
		return issue{}, fmt.Errorf("read %s: %w", key, err)
	}
	return found, nil
}

// change reads an issue and lets write act on what it finds. When the reply to a write is
// lost it reads again, so that write sees whether there is anything left to do.
func (b *Backlog) change(ctx context.Context, key string, write func(issue) error) error {
	for try := 0; ; try++ {
		now, err := b.read(ctx, key)
		if err != nil {
			return err
		}
		if err = write(now); !errors.Is(err, errUnsure) || try == tries-1 {
			return err
		}
		if err := work.Wait(ctx, b.opts.RetryWait<<try); err != nil {
			return err
		}
	}
}
