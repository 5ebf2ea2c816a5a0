package github_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

// waitsAtEveryRequest has each kind of request refused once.
func waitsAtEveryRequest(t *testing.T, w *world) {
	w.SetQuirks(ghsim.Quirks{Labels: []string{"ralph"}})
	w.pr = config.PR{Labels: []string{"ralph"}, Reviewers: []string{ghsim.Reviewer}}
	kinds := []string{"query", "get", "create-pull", "label", "request-review", "edit-pull", "ready", "draft", "reply", "comment"}
	for _, kind := range kinds {
		w.Fail(simhttp.Failure{Kind: kind, Status: http.StatusForbidden, RetryAfter: "90"})
	}
	d := delivery()
	w.deliver(d)
	w.pr = config.PR{}
	for _, d.Draft = range []bool{false, true} {
		if w.deliver(d); w.Pulls()[0].Draft != d.Draft {
			t.Errorf("the draft state is not %v", d.Draft)
		}
	}
	w.AddThread(1, "cart.php", 1, ghsim.Reviewer, "round this")
	w.AddCheck(1, ghsim.Check{Name: "phpunit", Log: "failed"})
	for _, feedback := range w.feedback(2) {
		w.ok(w.forge().Answer(t.Context(), work.PullRequest{Number: 1}, feedback, "Done."))
	}
	if got := w.Pulls(); len(got) != 1 || len(got[0].Labels)+len(got[0].Reviewers)+len(got[0].Comments) != 3 || len(got[0].Threads[0].Comments) != 2 {
		t.Errorf("GitHub has %+v", got)
	}
	if !slices.Equal(w.slept, slices.Repeat([]time.Duration{90 * time.Second}, len(kinds))) {
		t.Errorf("it waited %v", w.slept)
	}
}

func waitsAsAsked(t *testing.T, w *world) {
	const m = time.Minute
	w.SetQuirks(ghsim.Quirks{Labels: []string{"ralph"}})
	for _, c := range []struct {
		limit ghsim.RateLimit
		slept []time.Duration
		fault work.FaultKind
	}{
		{ghsim.RateLimit{RetryAfter: 7 * time.Second}, []time.Duration{7 * time.Second}, ""},
		{ghsim.RateLimit{ResetIn: 50 * m}, []time.Duration{50*m + time.Second}, ""},
		{ghsim.RateLimit{Times: 100}, []time.Duration{m, 2 * m, 4 * m}, work.Limit},
		{ghsim.RateLimit{Times: 2, RetryAfter: 40 * m}, []time.Duration{40 * m}, work.Limit},
		{ghsim.RateLimit{RetryAfter: 1000 * time.Hour}, nil, work.Limit},
	} {
		w.Limit(c.limit)
		w.slept = nil
		if err := w.forge().Check(t.Context()); work.KindOf(err) != c.fault || !slices.Equal(w.slept, c.slept) {
			t.Errorf("%+v: it waited %v and returned %v", c.limit, w.slept, err)
		}
	}

	// The second request of doctor goes to REST, which words the hourly limit differently.
	w.pr.Labels = []string{"ralph"}
	w.Limit(ghsim.RateLimit{After: 1, ResetIn: 30 * m})
	forge := w.forge()
	_, err := forge.Rights(t.Context())
	wantFault(t, err, work.Limit, "run again then")
	before := len(w.Requests())
	wantFault(t, forge.Check(t.Context()), work.Limit, "until")
	if len(w.Requests()) != before {
		t.Error("a request went out during the limit")
	}
}
