package github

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
	if failed.status != http.StatusTooManyRequests && !limitWords.MatchString(failed.text) {
		return 0, false
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second, true
	}
	return 0, true
}

// rateLimit keeps every request of a Forge back for as long as GitHub has asked.
type rateLimit struct {
	until time.Time
	// waited counts towards maxLimitWait, and inARow doubles a wait for which GitHub names no time.
	waited time.Duration
	inARow int
}

func (f *Forge) noteLimit(failed *ghError, header http.Header) {
	wait, asked := askedWait(failed, header)
	if !asked {
		return
	}
	if wait == 0 {
		wait = 60 * f.opts.RetryWait << min(f.limit.inARow, 10)
	}
	f.limit.until, f.limit.inARow = time.Now().Add(wait), f.limit.inARow+1
	failed.transient, failed.limited = true, true
}

// awaitLimit returns when the next request may go out.
func (f *Forge) awaitLimit(ctx context.Context) error {
	wait := time.Until(f.limit.until)
	if wait <= 0 {
		return nil
	}
	if f.limit.waited+wait > maxLimitWait {
		return f.limitFault()
	}
	f.opts.Warn(f.repo.Host + " asks for a pause; waiting until " + f.limit.until.Format(time.TimeOnly))
	if err := f.opts.Sleep(ctx, wait); err != nil {
		return err
	}
	f.limit.until, f.limit.waited = time.Time{}, f.limit.waited+wait
	return nil
}

func (f *Forge) limitFault() error {
	return work.Faultf(work.Limit, "%s limits the token's requests until %s: run again then", f.repo.Host, f.limit.until.Format(time.DateTime))
}
