package github_test

import (
	"cmp"
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/forge/gh"
	"ralph/internal/forge/github"
	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/work"
)

func TestMain(m *testing.M) {
	standin.Programs{"gh": ghsim.Main}.Dispatch()
	m.Run()
}

const (
	branch = "feature/SHOP-1"
	secret = "_s3cret*value"
)

var redact = strings.NewReplacer(secret, "REDACTED").Replace

// world is a GitHub to which branch has been pushed.
type world struct {
	*ghsim.Server
	t       *testing.T
	repo    gittest.Repo
	remote  string
	pr      config.PR
	sandbox host.Sandbox
	// inProcess, if set, stands in for the sandbox and gh, and has the right token.
	inProcess job.Sandbox
	env       []string
	warnings  []string
	slept     []time.Duration
}

func newWorld(t *testing.T) *world {
	t.Helper()
	repo := gittest.New(t, gittest.Files{"README": "shop"})
	w := &world{Server: ghsim.New("acme/shop", repo.AddOrigin()), t: t, repo: repo, remote: "git@github.localhost:acme/shop.git"}
	w.sandbox = host.Sandbox{
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, Credentials: config.Credentials{GHToken: ghsim.Token},
	}
	repo.Git("switch", "-c", branch)
	w.push("one")
	return w
}

func withStandIn(w *world) {
	server := httptest.NewServer(w.Server)
	w.t.Cleanup(server.Close)
	w.inProcess = ghsim.Sandbox(server.URL)
	bin := w.t.TempDir()
	w.ok(ghsim.Install(bin, server.URL))
	w.sandbox.Environ[0] = "PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH")
}

func (w *world) push(text string) string {
	commit := w.repo.Commit(text, gittest.Files{"cart.php": text})
	w.repo.Git("push", "origin", branch)
	return commit
}

func (w *world) forge() *github.Forge {
	w.t.Helper()
	repo, err := gh.FindRepo("", w.remote)
	w.ok(err)
	forge, err := github.New(gh.New(repo, gh.Options{
		Sandbox: cmp.Or[job.Sandbox](w.inProcess, w.sandbox), Redact: redact, Env: w.env,
		Sleep: func(_ context.Context, d time.Duration) error {
			w.slept = append(w.slept, d.Round(time.Second))
			return nil
		},
		Warn: func(text string) { w.warnings = append(w.warnings, text) },
	}), w.pr, nil)
	w.ok(err)
	return forge
}

func (w *world) deliver(d work.Delivery) work.PullRequest {
	w.t.Helper()
	pull, err := w.forge().Deliver(w.t.Context(), d)
	w.ok(err)
	return pull
}

func (w *world) find() work.PullRequest {
	w.t.Helper()
	pull, err := w.forge().Find(w.t.Context(), branch)
	w.ok(err)
	return pull
}

func (w *world) feedback(want int) []work.Feedback {
	w.t.Helper()
	got, err := w.forge().Feedback(w.t.Context(), w.find())
	if err != nil || len(got) != want {
		w.t.Fatalf("Feedback = %+v, %v; want %d", got, err, want)
	}
	return got
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func wantFault(t *testing.T, err error, kind work.FaultKind, word string) {
	t.Helper()
	if work.KindOf(err) != kind || !strings.Contains(err.Error(), word) {
		t.Errorf("got %q fault %v; want a %s fault that says %q", work.KindOf(err), err, kind, word)
	}
}
