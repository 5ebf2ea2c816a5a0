package gh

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
	// maxLog bounds what is kept of a plain read. Of a longer log that is the end.
	maxLog = 8 << 20
	// maxReply bounds any other reply. A page of the longest comments that anybody can post is smaller.
	maxReply = 64 << 20
	// MaxPages ends a listing that never does.
	MaxPages = 100
	// exitNoLogin is gh's exit code when it has no credential.
	exitNoLogin = 4
)

var quietEnv = []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "NO_COLOR=1"}

// ghError is a call that gh ended with a failure.
type ghError struct {
	text   string
	status int // the HTTP status, where gh names one
	// transient marks a failure that says nothing of whether a write happened, and may not recur.
	transient bool
	// limited marks a reply that asked for a pause.
	limited bool
	// missing says that what was asked for does not exist, or no longer.
	missing bool
	// forbidden is a 403, or GraphQL's error for one, which comes in a 200.
	forbidden bool
}

func (e *ghError) Error() string { return e.text }

// Unsure returns an error on which Retry tries again.
func Unsure(text string) error { return &ghError{text: text, transient: true} }

// IsMissing reports whether GitHub said that what was asked for does not exist.
func IsMissing(err error) bool {
	failed, ok := errors.AsType[*ghError](err)
	return ok && failed.missing
}

// IsRefused reports whether GitHub said that the token may not do that.
func IsRefused(err error) bool {
	failed, ok := errors.AsType[*ghError](err)
	return ok && failed.forbidden && !failed.limited
}

// StatusOf returns the HTTP status of a failed request, or 0.
func StatusOf(err error) int {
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

// errorType returns the type of a GraphQL reply's first error, or "".
func (r *response) errorType() string {
	var reply struct{ Errors []struct{ Type string } }
	if json.Unmarshal(r.body.Bytes(), &reply) != nil || len(reply.Errors) == 0 {
		return ""
	}
	return reply.Errors[0].Type
}

// run makes one request and returns the reply's body. Every request is a `gh api`, the only command that shows the reply's header.
func (c *Client) run(ctx context.Context, stdin []byte, limit int, args ...string) ([]byte, error) {
	if err := c.awaitLimit(ctx); err != nil {
		return nil, err
	}
	reply, stderr := &response{body: clip.Tail{Limit: limit}}, &clip.Tail{Limit: 8000}
	result, err := c.Sandbox.Run(ctx, job.Job{
		Kind: job.Tool, Label: "gh api", Argv: append([]string{"gh", "api", "--include"}, args...), Stdin: stdin,
		Env: slices.Concat(quietEnv, c.Env), Secrets: []string{c.Repo.TokenName()}, Limits: job.Limits{Timeout: ghTimeout},
	}, job.Streams{Stdout: reply, Stderr: stderr})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("run gh: %w", err)
	case result.Ended != "":
		return nil, &ghError{text: fmt.Sprintf("gh did not finish in %s", ghTimeout), transient: true}
	case result.ExitCode != 0:
		return nil, c.failure(result.ExitCode, c.Redact(stderr.Words()), reply)
	}
	c.limit.inARow = 0
	return reply.body.Bytes(), nil
}

func (c *Client) failure(exitCode int, stderr string, reply *response) error {
	failed := &ghError{text: cmp.Or(stderr, fmt.Sprintf("gh exited with %d", exitCode))}
	if m := httpStatus.FindStringSubmatch(stderr); m != nil {
		failed.status, _ = strconv.Atoi(m[1])
	}
	switch {
	case exitCode == exitNoLogin:
		return work.Faultf(work.Usage, "%s is not set, and gh has no login for %s where it runs (a container never has yours): export %[1]s=$(gh auth token --hostname %[2]s), or use --no-pr",
			c.Repo.TokenName(), c.Repo.Host)
	case failed.status == http.StatusUnauthorized:
		return work.Faultf(work.Credential, "%s does not accept the credential (%s): set %s to a valid token",
			c.Repo.Host, stderr, c.Repo.TokenName())
	case strings.Contains(stderr, "Could not resolve to a Repository"):
		return work.Faultf(work.Usage, "the repository does not exist, or %s cannot see it: check github.repo", c.Repo.TokenName())
	}
	failed.transient = failed.status >= http.StatusInternalServerError || transientWords.MatchString(stderr)
	kind := reply.errorType()
	failed.missing = failed.status == http.StatusNotFound || failed.status == http.StatusGone || kind == "NOT_FOUND" || strings.Contains(stderr, "Could not resolve to")
	failed.forbidden = failed.status == http.StatusForbidden || kind == "FORBIDDEN"
	failed.limited = failed.status == http.StatusTooManyRequests || strings.HasPrefix(kind, "RATE_LIMIT") || limitWords.MatchString(stderr)
	c.noteLimit(failed, reply.header())
	return failed
}

// Send makes one request. A body goes as JSON on stdin, so that no text passes through gh's own field syntax.
func (c *Client) Send(ctx context.Context, method, path string, body any, flags ...string) ([]byte, error) {
	args := append([]string{"--hostname", c.Repo.Host, "--method", method}, flags...)
	if body == nil {
		return c.run(ctx, nil, maxLog, append(args, path)...)
	}
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return c.run(ctx, data, maxReply, append(args, "--input", "-", path)...)
}

// Path returns a path below the repository.
func (c *Client) Path(rest string) string {
	return "repos/" + c.Repo.Owner + "/" + c.Repo.Name + "/" + rest
}

// Get reads a path below the repository.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	return c.Retry(ctx, func() error {
		out, err := c.Send(ctx, http.MethodGet, c.Path(path), nil)
		return cmp.Or(err, decode(out, into))
	})
}

// Write makes one request that changes a path below the repository.
func (c *Client) Write(ctx context.Context, method, path string, body any) error {
	if err := c.pace(ctx); err != nil {
		return err
	}
	_, err := c.Send(ctx, method, c.Path(path), body)
	return err
}

func decode(out []byte, into any) error {
	if err := json.Unmarshal(out, into); err != nil {
		return fmt.Errorf("gh's output is not JSON, or is too long: %w", err)
	}
	return nil
}
