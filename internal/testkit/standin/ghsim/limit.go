package ghsim

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// RateLimit refuses requests in the ways that GitHub's manual describes.
type RateLimit struct {
	// After is how many requests pass first, and Times how many are refused then (default: one).
	After, Times int
	// RetryAfter makes it a secondary limit with that header, and ResetIn the hourly one. With neither it names no time.
	RetryAfter, ResetIn time.Duration
}

// Limit replaces the rate limit.
func (s *Server) Limit(limit RateLimit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit.Times = cmp.Or(limit.Times, 1)
	s.limit = limit
}

// limited answers a request that the limit refuses, and reports whether it did.
func (s *Server) limited(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Every reply tells of the hourly limit, also when another one is the cause.
	now := time.Now()
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	w.Header().Set("X-RateLimit-Remaining", "4000")
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(now.Add(cmp.Or(s.limit.ResetIn, time.Hour)).Unix(), 10))
	if s.limit.After--; s.limit.After >= 0 || s.limit.Times == 0 {
		return false
	}
	s.limit.Times--
	reply := refuse(http.StatusForbidden, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
	if s.limit.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(s.limit.RetryAfter.Seconds())))
	} else if s.limit.ResetIn > 0 {
		const exceeded = "API rate limit exceeded for user ID 1."
		w.Header().Set("X-RateLimit-Remaining", "0")
		if reply = refuse(http.StatusForbidden, exceeded); strings.HasSuffix(r.URL.Path, "/graphql") {
			reply = failed(apiError(exceeded))
		}
	}
	reply.Send(w)
	return true
}
