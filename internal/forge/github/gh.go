package github

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

const (
	ghTimeout = 2 * time.Minute
	// maxReply bounds what is kept of gh's output. Of a longer log that is the end.
	maxReply = 8 << 20
	// maxPages ends a listing that never does.
	maxPages = 100
	// exitNoLogin is gh's exit code when it has no credential.
	exitNoLogin = 4
)

var quietEnv = []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "NO_COLOR=1"}

// ghError is a call that gh ended with a failure.
type ghError struct {
	text   string
	status int // the HTTP status, where gh names one
	// passing marks a failure that says nothing of whether a write happened, and may not recur.
	transient bool
	// limited marks a reply that asked for a pause.
	limited bool
}

func (e *ghError) Error() string { return e.text }

func statusOf(err error) int {
	if failed, ok := errors.AsType[*ghError](err); ok {
		return failed.status
	}
	return 0
}

var (
	httpStatus     = regexp.MustCompile(`\bHTTP (\d{3})\b`)
	transientWords = regexp.MustCompile(`(?i)something went wrong|\bEOF\b|timeout|connection|error connecting|dial |stream error|unexpected end of JSON`)
)

// response takes the output of `gh api --include`: a status line, the header, an empty line and the body.
type response struct {
	head   []byte
	inBody bool
	body   clip.Tail
}

func (r *response) Write(p []byte) (int, error) {
	rest := p
	if !r.inBody {
		r.head, rest, r.inBody = bytes.Cut(append(r.head, p...), []byte("\n\r\n"))
	}
	_, err := r.body.Write(rest)
	return len(p), err
}

func (r *response) header() http.Header {
	_, fields, _ := strings.Cut(string(r.head), "\n")
	header, _ := textproto.NewReader(bufio.NewReader(strings.NewReader(fields + "\n\n"))).ReadMIMEHeader() // what precedes a bad line still counts
	return http.Header(header)
}

// run makes one request and returns the reply's body. Every request is a `gh api`, the only command that shows the reply's header.
func (f *Forge) run(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	if err := f.awaitLimit(ctx); err != nil {
		return nil, err
	}
	reply, stderr := &response{body: clip.Tail{Limit: maxReply}}, &clip.Tail{Limit: 8000}
	result, err := f.opts.Sandbox.Run(ctx, job.Job{
		Kind: job.Tool, Label: "gh api", Argv: append([]string{"gh", "api", "--include"}, args...), Stdin: stdin,
		Env: slices.Concat(quietEnv, f.opts.Env), Secrets: []string{f.repo.tokenName()}, Limits: job.Limits{Timeout: ghTimeout},
	}, job.Streams{Stdout: reply, Stderr: stderr})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("run gh: %w", err)
	case result.Ended != "":
		return nil, &ghError{text: fmt.Sprintf("gh did not finish in %s", ghTimeout), transient: true}
	case result.ExitCode != 0:
		return nil, f.failure(result.ExitCode, f.renderer.redact(stderr.Words()), reply.header())
	}
	f.limit.inARow = 0
	return reply.body.Bytes(), nil
}

func (f *Forge) failure(exitCode int, stderr string, header http.Header) error {
	failed := &ghError{text: cmp.Or(stderr, fmt.Sprintf("gh exited with %d", exitCode))}
	if m := httpStatus.FindStringSubmatch(stderr); m != nil {
		failed.status, _ = strconv.Atoi(m[1])
	}
	switch {
	case exitCode == exitNoLogin:
		return work.Faultf(work.Usage, "%s is not set, and gh has no login for %s where it runs (a container never has yours): export %[1]s=$(gh auth token --hostname %[2]s), or use --no-pr",
			f.repo.tokenName(), f.repo.Host)
	case failed.status == http.StatusUnauthorized:
		return work.Faultf(work.Credential, "%s does not accept the credential (%s): set %s to a valid token",
			f.repo.Host, stderr, f.repo.tokenName())
	case strings.Contains(stderr, "Could not resolve to a Repository"):
		return work.Faultf(work.Usage, "the repository does not exist, or %s cannot see it: check github.repo", f.repo.tokenName())
	}
	failed.transient = failed.status >= http.StatusInternalServerError || transientWords.MatchString(stderr)
	f.noteLimit(failed, header)
	return failed
}

// api makes one request. A body goes as JSON on stdin, so that no text passes through gh's own field syntax.
func (f *Forge) api(ctx context.Context, method, path string, body any, flags ...string) ([]byte, error) {
	args := append([]string{"--hostname", f.repo.Host, "--method", method}, flags...)
	if body == nil {
		return f.run(ctx, nil, append(args, path)...)
	}
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return f.run(ctx, data, append(args, "--input", "-", path)...)
}

func (f *Forge) path(rest string) string {
	return "repos/" + f.repo.Owner + "/" + f.repo.Name + "/" + rest
}

// get reads a path below the repository.
func (f *Forge) get(ctx context.Context, path string, into any) error {
	return f.retry(ctx, func() error {
		out, err := f.api(ctx, http.MethodGet, f.path(path), nil)
		return cmp.Or(err, decode(out, into))
	})
}

// variables are those of all of ralph's GraphQL documents.
type variables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Branch string `json:"branch,omitempty"`
	Number int    `json:"number,omitempty"`
	After  string `json:"after,omitempty"`
	Thread string `json:"thread,omitempty"`
	Body   string `json:"body,omitempty"`
	// ID is a repository's or a pull request's.
	ID    string `json:"id,omitempty"`
	Base  string `json:"base,omitempty"`
	Title string `json:"title,omitempty"`
	Draft bool   `json:"draft,omitempty"`
}

func (f *Forge) graphQL(ctx context.Context, document string, vars variables) ([]byte, error) {
	return f.api(ctx, http.MethodPost, "graphql", struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{document, vars})
}

// query reads from the repository.
func (f *Forge) query(ctx context.Context, document string, vars variables, into any) error {
	vars.Owner, vars.Name = f.repo.Owner, f.repo.Name
	return f.retry(ctx, func() error {
		out, err := f.graphQL(ctx, document, vars)
		return cmp.Or(err, decode(out, &struct{ Data any }{into}))
	})
}

// connection is one page of a GraphQL list.
type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// all follows a list to its end. pick finds the list in a reply of type R.
func all[R, T any](ctx context.Context, f *Forge, document string, vars variables, pick func(R) connection[T]) ([]T, error) {
	var nodes []T
	for range maxPages {
		var reply R
		if err := f.query(ctx, document, vars, &reply); err != nil {
			return nil, err
		}
		page := pick(reply)
		if nodes = append(nodes, page.Nodes...); !page.PageInfo.HasNextPage {
			return nodes, nil
		}
		vars.After = page.PageInfo.EndCursor
	}
	return nil, fmt.Errorf("the list has not ended after %d pages", maxPages)
}

func decode(out []byte, into any) error {
	if err := json.Unmarshal(out, into); err != nil {
		return fmt.Errorf("gh's output is not JSON of at most %d MiB: %w", maxReply>>20, err)
	}
	return nil
}
