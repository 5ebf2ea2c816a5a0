package gh

import (
	"context"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"ralph/internal/work"
)

// maxLimitWait is how long a run waits for GitHub in all. The hourly limit lifts within it.
const maxLimitWait = 65 * time.Minute

var limitWords = regexp.MustCompile(`(?i)rate limit|submitted too quickly|abuse detection`)

// askedWait returns how long a failed reply asks its client to stay away, and whether it asks that at all.
// The wait is zero for a limit that names no time. Times count by GitHub's clock, not this machine's.
func askedWait(failed *ghError, header http.Header) (wait time.Duration, asked bool) {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Nanosecond), true
	}
	if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(until.Sub(now), time.Second), true
	}
	if !failed.limited {
		return 0, false
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second, true
	}
	return 0, true
}

// rateLimit keeps every request of a Client back for as long as GitHub has asked.
type rateLimit struct {
	until time.Time
	// waited counts towards maxLimitWait, and inARow doubles a wait for which GitHub names no time.
	waited time.Duration
	inARow int
	// writes holds the times of the last writesInAMinute writes, oldest first.
	writes []time.Time
}

// writesInAMinute stays under the 80 at which GitHub's secondary limit sets in.
const writesInAMinute = 60

// pace returns when the next write may go out. A story with many sub-issues makes many.
func (c *Client) pace(ctx context.Context) (err error) {
	if writes := c.limit.writes; len(writes) == writesInAMinute {
		if wait := time.Until(writes[0].Add(60 * c.RetryWait)); wait > 0 {
			err = c.Sleep(ctx, wait)
		}
		c.limit.writes = writes[1:]
	}
	c.limit.writes = append(c.limit.writes, time.Now())
	return err
}

// Hurry has the client wait out only a short rate limit from now on, since a person is waiting.
func (c *Client) Hurry() { c.limit.waited = maxLimitWait - 10*time.Second }

func (c *Client) noteLimit(failed *ghError, header http.Header) {
	wait, asked := askedWait(failed, header)
	if !asked {
		return
	}
	if wait == 0 {
		wait = 60 * c.RetryWait << min(c.limit.inARow, 10)
	}
	c.limit.until, c.limit.inARow = time.Now().Add(wait), c.limit.inARow+1
	failed.transient, failed.limited = true, true
}

// awaitLimit returns when the next request may go out.
func (c *Client) awaitLimit(ctx context.Context) error {
	wait := time.Until(c.limit.until)
	if wait <= 0 {
		return nil
	}
	if c.limit.waited+wait > maxLimitWait {
		return c.limitFault()
	}
	c.Warn(c.Repo.Host + " asks for a pause; waiting until " + c.limit.until.Format(time.TimeOnly))
	if err := c.Sleep(ctx, wait); err != nil {
		return err
	}
	c.limit.until, c.limit.waited = time.Time{}, c.limit.waited+wait
	return nil
}

func (c *Client) limitFault() error {
	return work.Faultf(work.Limit, "%s limits the token's requests until %s: run again then", c.Repo.Host, c.limit.until.Format(time.DateTime))
}
