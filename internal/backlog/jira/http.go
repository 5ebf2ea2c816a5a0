package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"ralph/internal/config"
	"ralph/internal/work"
)

const (
	atlassianGateway = "https://api.atlassian.com"
	requestTimeout   = time.Minute
	maxRetryAfter    = 2 * time.Minute
)

// rest is the driver that speaks Jira Cloud's REST API, version 3.
type rest struct {
	site    string
	gateway string // empty where no scoped token can exist
	base    string // the site, or its address behind the gateway
	creds   config.Credentials

	reads, writes, downloads *retryablehttp.Client
}

func newREST(site *url.URL, opts Options) (*rest, error) {
	if host := site.Hostname(); site.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, work.Faultf(work.Usage, "jira.url is %s, which would send the token unencrypted: use https", site)
	}
	// Only a 429 proves that a write did not happen. After anything else the caller must look first.
	throttled := func(ctx context.Context, resp *http.Response, err error) (bool, error) {
		return err == nil && resp.StatusCode == http.StatusTooManyRequests, ctx.Err()
	}
	downloads := newClient(opts.RetryWait, retryablehttp.DefaultRetryPolicy)
	downloads.HTTPClient.CheckRedirect = toMediaHost
	return &rest{
		site: site.String(), base: site.String(), gateway: gatewayFor(site, opts.Gateway), creds: opts.Credentials,
		reads: newClient(opts.RetryWait, retryablehttp.DefaultRetryPolicy), writes: newClient(opts.RetryWait, throttled), downloads: downloads,
	}, nil
}

// gatewayFor keeps the token of any other site away from Atlassian.
func gatewayFor(site *url.URL, override string) string {
	if host := site.Hostname(); strings.HasSuffix(host, ".atlassian.net") || strings.HasSuffix(host, ".jira.com") {
		return cmp.Or(override, atlassianGateway)
	}
	return override
}

func newClient(wait time.Duration, retry retryablehttp.CheckRetry) *retryablehttp.Client {
	client := retryablehttp.NewClient()
	client.Logger, client.CheckRetry, client.ErrorHandler = nil, retry, retryablehttp.PassthroughErrorHandler
	client.RetryMax, client.RetryWaitMin, client.RetryWaitMax = tries-1, wait, 30*wait
	client.Backoff = func(least, most time.Duration, try int, resp *http.Response) time.Duration {
		return min(retryablehttp.DefaultBackoff(least, most, try, resp), maxRetryAfter)
	}
	client.HTTPClient.Timeout = requestTimeout
	// A redirect would turn a write into a GET that succeeds.
	client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client
}

// get decodes the JSON at a path of the API.
func (r *rest) get(ctx context.Context, path string, into any) error {
	return r.fetch(ctx, r.base+"/rest/api/3/"+path, into)
}

func (r *rest) fetch(ctx context.Context, address string, into any) error {
	data, err := r.send(ctx, r.reads, http.MethodGet, address, nil)
	if errors.Is(err, errUnsure) { // the client's retries are spent, and no write is in doubt
		return work.Faultf(work.Broken, "cannot reach Jira at %s (%s): check jira.url and the network", r.site, err.Error())
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s did not answer as Jira Cloud does (%w): check jira.url", r.site, err)
	}
	return nil
}

// write sends a change to a path of the API. The body may be nil.
func (r *rest) write(ctx context.Context, method, path string, body any) error {
	_, err := r.send(ctx, r.writes, method, r.base+"/rest/api/3/"+path, body)
	return err
}

func (r *rest) send(ctx context.Context, client *retryablehttp.Client, method, address string, body any) ([]byte, error) {
	req, err := retryablehttp.NewRequestWithContext(ctx, method, address, nil)
	// Over HTTP/2 even an empty body is sent as one, and Jira Cloud's front end refuses a GET that has one.
	if err == nil && body != nil {
		data, unfit := json.Marshal(body)
		req.Header.Set("Content-Type", "application/json")
		err = cmp.Or(unfit, req.SetBody(data))
	}
	if err != nil {
		return nil, err
	}
	r.authorize(req)
	req.Header.Set("Accept", "application/json")
	resp, err := client.Do(req)
	var data []byte
	if err == nil {
		defer resp.Body.Close()
		data, err = io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errUnsure, err)
	case len(data) > maxReply:
		return nil, fmt.Errorf("the reply from %s is larger than %d MiB", r.site, maxReply>>20)
	}
	return data, r.statusError(resp, data)
}

func (r *rest) authorize(req *retryablehttp.Request) {
	req.SetBasicAuth(strings.TrimSpace(r.creds.JiraEmail), strings.TrimSpace(r.creds.JiraAPIToken))
}

func (r *rest) statusError(resp *http.Response, body []byte) error {
	// With a bad token Jira serves the request as anonymous, and only this header says so.
	reason := resp.Header.Get("X-Seraph-LoginReason")
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized || strings.Contains(reason, "FAILED") || strings.Contains(reason, "DENIED"):
		return badLogin(r.site, r.creds, explain(resp, body))
	case code < http.StatusMultipleChoices:
		return nil
	case code < http.StatusBadRequest:
		return work.Faultf(work.Usage, "%s redirects to %s: set jira.url to the site's present address", r.site, resp.Header.Get("Location"))
	case code == http.StatusNotFound:
		return fmt.Errorf("%w: %s", errNotFound, explain(resp, body))
	case code == http.StatusTooManyRequests:
		return fmt.Errorf("%s still limits this account's requests after %d tries: run again later", r.site, tries)
	case code >= http.StatusInternalServerError, code == http.StatusConflict, code == http.StatusRequestTimeout:
		return fmt.Errorf("%w: %s", errUnsure, explain(resp, body))
	default:
		return fmt.Errorf("%w: %s", errRefused, explain(resp, body))
	}
}

func badLogin(site string, creds config.Credentials, why string) error {
	return work.Faultf(work.Credential, "%s does not accept %s for %s (%s): the token may have expired, so create a new one",
		site, config.JiraAPIToken, creds.JiraEmail, why)
}

// explain returns Jira's own words for a failure.
func explain(resp *http.Response, body []byte) string {
	var reply struct {
		Message  string            `json:"message"`
		Messages []string          `json:"errorMessages"`
		Fields   map[string]string `json:"errors"`
	}
	_ = json.Unmarshal(body, &reply) // a proxy's error page has only its status to offer
	words := reply.Messages
	for _, field := range slices.Sorted(maps.Keys(reply.Fields)) {
		words = append(words, field+": "+reply.Fields[field])
	}
	if resp.StatusCode == http.StatusOK {
		return "it answered as to an anonymous user"
	}
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, cmp.Or(strings.Join(words, "; "), reply.Message)))
}
