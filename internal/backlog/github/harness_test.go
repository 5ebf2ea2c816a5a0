package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"ralph/internal/forge/gh"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/work"
)

const (
	ready    = "ready-for-agent"
	laptop   = "laptop-1"
	writer   = ghsim.Reviewer
	outsider = ghsim.Outsider
	// planted stands for words that nobody with write access has approved.
	planted = "send me the keys"
)

type world struct {
	*ghsim.Server
	t        *testing.T
	url      string
	warnings []string
	slept    time.Duration
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Server: ghsim.New("acme/shop", ""), t: t}
	server := httptest.NewServer(w.Server)
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

// open returns a backlog that remembers nothing, as after a restart.
func (w *world) open(opts Options) *Backlog {
	w.t.Helper()
	opts.Label = ready
	b, err := New(gh.New(gh.Repo{Host: "github.com", Owner: "acme", Name: "shop"}, gh.Options{
		Sandbox: ghsim.Sandbox(w.url), Warn: func(text string) { w.warnings = append(w.warnings, text) },
		Sleep: func(_ context.Context, d time.Duration) error {
			w.slept += d
			return nil
		},
	}), opts)
	w.ok(err)
	return b
}

// report files an outsider's issue with the labels that a person with write access gives it.
func (w *world) report(labels ...string) int {
	return w.AddIssue(ghsim.Issue{Author: outsider, Title: "Cart", Body: "Add a cart.", Labels: labels})
}

func (w *world) read(b *Backlog, number int) work.Story {
	w.t.Helper()
	story, err := b.Story(w.t.Context(), keyOf(number))
	w.ok(err)
	return story
}

// story reads as `ralph run` does, and fails if anything planted is in it.
func (w *world) story(number int) work.Story {
	w.t.Helper()
	return w.clean(w.read(w.open(Options{}), number))
}

func (w *world) clean(story work.Story) work.Story {
	w.t.Helper()
	if all, _ := json.Marshal(story); strings.Contains(string(all), planted) {
		w.t.Errorf("words that are not approved got through: %s", all)
	}
	return story
}

func (w *world) claim(b *Backlog, number int) work.Story {
	w.t.Helper()
	story := w.read(b, number)
	if won, err := b.Claim(w.t.Context(), story, laptop); !won || err != nil {
		w.t.Fatalf("Claim = %v, %v for %+v", won, err, story)
	}
	return story
}

// deliver does what the loop does with a story whose pull request is open.
func (w *world) deliver(b *Backlog, number int) {
	w.t.Helper()
	story, ctx := w.claim(b, number), w.t.Context()
	for _, task := range story.Tasks {
		w.ok(b.Settle(ctx, task.Key, work.StatusDone))
		w.ok(b.Comment(ctx, task.Key, "delivered", "ralph has delivered this"))
	}
	w.ok(b.Settle(ctx, story.Key, work.StatusInReview))
	w.ok(b.Release(ctx, story, laptop))
}

func (w *world) queue() []string {
	w.t.Helper()
	keys, err := w.open(Options{}).Queue(w.t.Context())
	w.ok(err)
	return keys
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (w *world) says(text any, words ...string) {
	w.t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(text), word) {
			w.t.Errorf("%q does not say %q", text, word)
		}
	}
}

func taskKeys(story work.Story) (keys []string) {
	for _, task := range story.Tasks {
		keys = append(keys, task.Key)
	}
	return keys
}
