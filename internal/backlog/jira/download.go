package jira

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/hashicorp/go-retryablehttp"
)

const maxRedirects = 5

// toMediaHost lets a download follow Jira's redirect. The new address is signed, and must not get the account's token.
func toMediaHost(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Authorization")
	if len(earlier) > maxRedirects || next.URL.Scheme != "https" && earlier[0].URL.Scheme == "https" {
		return http.ErrUseLastResponse
	}
	return nil
}

func (r *rest) download(ctx context.Context, id string, limit int) ([]byte, error) {
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, r.base+"/rest/api/3/attachment/content/"+url.PathEscape(id), nil)
	if err != nil {
		return nil, err
	}
	r.authorize(req)
	resp, err := r.downloads.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // without the signed address
	} else if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered HTTP %d", resp.Request.URL.Host, resp.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1))
	if len(data) > limit {
		return nil, errors.New("it is larger than Jira said")
	}
	return data, err
}
