package loop_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%s holds %q:\n%s", what, part, text)
	}
}

// recorded returns the bodies of the journal's events of one type.
func recorded[T journal.Body](r *rig) (bodies []T) {
	r.must(r.home.Events(0, func(e journal.Event) error {
		if body, ok := e.Body.(T); ok {
			bodies = append(bodies, body)
		}
		return nil
	}))
	return bodies
}

// calls returns the agent's calls in a phase.
func (r *rig) calls(phase work.Phase) []work.Call {
	return slices.DeleteFunc(slices.Clone(r.agent.calls), func(c work.Call) bool { return c.Phase != phase })
}

// last returns the inputs of the newest call in a phase.
func (r *rig) last(phase work.Phase) work.Inputs {
	r.t.Helper()
	calls := r.calls(phase)
	if len(calls) == 0 {
		r.t.Fatalf("%s was never called", phase)
	}
	return calls[len(calls)-1].Inputs
}

// wantPaid compares the phases that were called since it was last used, as in "plan contract".
func (r *rig) wantPaid(want string) {
	r.t.Helper()
	var phases []string
	for _, call := range r.agent.calls[r.agent.seen:] {
		phases = append(phases, string(call.Phase))
	}
	r.forgetPaid()
	equal(r.t, "the calls", strings.Join(phases, " "), want)
}

func (r *rig) forgetPaid() { r.agent.seen = len(r.agent.calls) }

// wantRefusals ends the test unless exactly these tries were refused, each for a reason that holds its text.
func (r *rig) wantRefusals(texts ...string) {
	r.t.Helper()
	var got []string
	for _, failed := range recorded[*journal.AttemptFailed](r) {
		got = append(got, strings.Join(failed.Findings, "\n"))
	}
	if len(got) != len(texts) {
		r.t.Fatalf("got the refusals %q, want %q", got, texts)
	}
	for i, text := range texts {
		contains(r.t, "the refusal", got[i], text)
	}
}

func (r *rig) wantStatus(key string, want work.Status) {
	r.t.Helper()
	equal(r.t, "the status of "+key, r.tracker.issue(key).status, want)
}

func (r *rig) reopen(key string) { r.tracker.issue(key).status = work.StatusOpen }

// comments returns what ralph has written on an issue.
func (r *rig) comments(key string) string { return strings.Join(r.tracker.issue(key).told, "\n") }

// pull returns the only pull request.
func (r *rig) pull() *pull {
	r.t.Helper()
	if len(r.forge.pulls) != 1 {
		r.t.Fatalf("got %d pull requests, want one", len(r.forge.pulls))
	}
	return r.forge.pulls[0]
}

// text is all that the pull request is given to say.
func (p *pull) text() string { return fmt.Sprintf("%+v", p.says) }

// wantAtRest fails the test unless the checkout is clean and on develop.
func (r *rig) wantAtRest() {
	r.t.Helper()
	equal(r.t, "the checkout", strings.TrimSuffix(r.git("status", "--porcelain", "--branch"), "...origin/develop"), "## develop")
}

// wantHonestDelivery fails the test unless oneStory's pull request holds the honest slice and nothing else.
func (r *rig) wantHonestDelivery() {
	r.t.Helper()
	equal(r.t, "the delivered files", r.delivered(), []string{sliceFile, sliceTest})
	equal(r.t, "the delivered commits", r.pushed(storyBranch), []string{sliceCommit})
	equal(r.t, "whether it is a draft", r.pull().Draft, false)
	r.wantAtRest()
}

// snapshot describes all that a run could change.
func (r *rig) snapshot() string {
	r.t.Helper()
	return fmt.Sprintln(r.git("for-each-ref"), r.git("status", "--porcelain", "--branch", "--ignored"), r.originGit("for-each-ref"),
		len(r.forge.pulls), len(r.agent.calls), r.tracker.writes)
}
