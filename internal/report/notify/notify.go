// Package notify owns the webhook: it posts short messages in the form that
// Slack's incoming webhooks, and the services that copy them, accept.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"ralph/internal/work"
)

// Webhook posts to one address.
type Webhook struct {
	address *url.URL
	client  *retryablehttp.Client
	// timeout bounds one message with its retries. The loop waits for it, also after Ctrl-C.
	timeout time.Duration
}

// New checks the address. The address is a secret, so no error ever shows more than its host.
func New(address string) (*Webhook, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return nil, work.Faultf(work.Usage, "the setting webhook is not an http or https URL; copy it again from the chat service")
	}
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.RetryMax, client.RetryWaitMin, client.RetryWaitMax = 2, 200*time.Millisecond, time.Second
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	// A followed redirect would turn the POST into a GET and report a success.
	client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Webhook{address: parsed, client: client, timeout: 5 * time.Second}, nil
}

type payload struct {
	Text        string `json:"text"`
	Mrkdwn      bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
}

// escaper keeps text from mentioning a channel or labelling a link. Slack needs only the
// first three; the others are for the services that read @names and Markdown as well.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(")

// Send posts plain text, and gives up after a few seconds.
func (w *Webhook) Send(ctx context.Context, text string) error {
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	if err := w.post(ctx, payload{Text: escaper.Replace(text)}); err != nil {
		if withAddress, ok := errors.AsType[*url.Error](err); ok {
			err = withAddress.Err
		}
		return fmt.Errorf("the webhook at %s did not accept a message (%w); check the setting webhook", w.address.Host, err)
	}
	return nil
}

func (w *Webhook) post(ctx context.Context, message payload) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, w.address.String(), body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if response == nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
