package git_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

func script(t *testing.T, path, body string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
}

func wantWords(t *testing.T, what, got, want string) {
	t.Helper()
	if (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("the %s is %q, want %q", what, got, want)
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestCheckPushAsksTheServersRulesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	const (
		deleting = `case $new in *[!0]*) false;; esac`
		naming   = `echo $ref | grep -Eq '^refs/heads/feature/SHOP-[0-9]+$' || { echo "bad name"; exit 1; }; `
	)
	each := func(rule string) string { return "while read old new ref; do " + rule + " done; exit 0" }
	for name, c := range map[string]struct {
		hook, rule, branch, config string
		refusal, warning           string
	}{
		"no rule":                {},
		"no rule, pushed before": {branch: "feature/SHOP-7"},
		"no atomic pushes":       {config: "receive.advertiseAtomic"},
		"frozen":                 {hook: "pre-receive", rule: "echo frozen; exit 1", refusal: "remote: frozen"},
		"frozen, pushed before":  {hook: "pre-receive", rule: "exit 1", branch: "feature/SHOP-7", refusal: "pre-receive hook declined"},
		"frozen but for deleting": {
			hook: "pre-receive", rule: each(deleting + " || { echo frozen; exit 1; };"), refusal: "frozen",
		},
		"a rule for each ref":  {hook: "update", rule: `case $1 in refs/heads/feature/*) echo "not $1"; exit 1;; esac`, refusal: "not refs/heads/feature/SHOP-1"},
		"a name that fits":     {hook: "pre-receive", rule: each(naming)},
		"a name that does not": {hook: "pre-receive", rule: each(naming), branch: "ralph/SHOP-1", refusal: "bad name"},
		"no deleting":          {hook: "pre-receive", rule: each(deleting + " && exit 1;")},
		"strict names and no deleting": {
			hook: "pre-receive", rule: each(naming + deleting + " && { echo keep it; exit 1; };"), warning: "may refuse",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, gittest.Files{"a": "a"})
			bare := repo.AddOrigin()
			repo.Git("push", "origin", "develop:feature/SHOP-7")
			if c.hook != "" {
				script(t, filepath.Join(bare, "hooks", c.hook), c.rule)
			}
			if c.config != "" {
				repo.Git("-C", bare, "config", c.config, "false")
			}
			state := func() string {
				return repo.Git("for-each-ref") + repo.Git("-C", bare, "for-each-ref") + repo.Git("-C", bare, "count-objects", "-v")
			}
			before := state()
			warning, err := repo.CheckPush(t.Context(), "origin", "develop", cmp.Or(c.branch, "feature/SHOP-1"))
			wantWords(t, "refusal", errorText(err), c.refusal)
			wantWords(t, "warning", warning, c.warning)
			if after := state(); after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
		})
	}
}

func TestCheckPushFindsARemoteThatCanOnlyBeRead(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a": "a"})
	bare := repo.AddOrigin()
	// git's own server takes no push from a user whom it does not know.
	server := httptest.NewServer(http.StripPrefix("/shop", &cgi.Handler{
		Path: filepath.Join(repo.Git("--exec-path"), "git-http-backend"), Env: []string{"GIT_PROJECT_ROOT=" + bare, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard,
	}))
	defer server.Close()
	repo.Git("remote", "set-url", "origin", server.URL+"/shop")
	_, err := repo.CheckPush(t.Context(), "origin", "develop", "feature/SHOP-1")
	wantWords(t, "refusal", errorText(err), "403")
}

func TestCheckSigningRunsTheSignerAndStoresNothing(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a": "a"})
	signer := filepath.Join(t.TempDir(), "signer")
	repo.Git("config", "gpg.program", signer)
	script(t, signer, "exit 2")
	if signs, err := repo.CheckSigning(t.Context()); signs || err != nil {
		t.Errorf("with signing off: %v, %v", signs, err)
	}
	repo.Git("config", "commit.gpgsign", "yes")
	_, err := repo.CheckSigning(t.Context())
	wantWords(t, "error", errorText(err), "cannot sign")

	script(t, signer, `cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo signature`)
	before := repo.Git("count-objects")
	if signs, err := repo.CheckSigning(t.Context()); !signs || err != nil || repo.Git("count-objects") != before {
		t.Errorf("with a signer that works: %v, %v", signs, err)
	}
}
