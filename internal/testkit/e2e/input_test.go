package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/jirasim"
)

func TestBadInputGetsOneMessageBeforeAnythingChanges(t *testing.T) {
	t.Parallel()
	set := func(name, value string) func(*World) { return func(w *World) { w.Setenv(name, value) } }
	for name, tc := range map[string]struct {
		bridge  bool
		arrange func(*World)
		code    int
		says    string
	}{
		"no Jira token":            {false, set(config.JiraAPIToken, ""), 2, config.JiraAPIToken},
		"no Jira token, bridged":   {true, set(config.JiraAPIToken, ""), 2, config.JiraAPIToken},
		"no key for the container": {true, set(config.AnthropicAPIKey, ""), 2, config.ClaudeOAuthToken},
		"no GitHub token":          {true, set(config.GHToken, ""), 2, config.GHToken},
		"no such status":           {false, set("RALPH_JIRA_STATUS_DONE", "Erledigt"), 2, "Erledigt"},
		"no gate":                  {false, set("RALPH_GATE", "[]"), 2, "no gate is set"},
		"no settings file":         {false, set("RALPH_CONFIG", "none.toml"), 2, "none.toml"},
		"an expired Jira token":    {false, func(w *World) { w.Jira.SetQuirks(jirasim.Quirks{Expired: true}) }, 1, config.JiraAPIToken},
		"an unknown setting": {false, func(w *World) {
			w.Push(gittest.Files{config.FileName: "atempts = 2\n" + w.Repo.Read(config.FileName)})
		}, 2, "did you mean attempts?"},
		"Jira hangs up": {false, func(w *World) {
			server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
			w.t.Cleanup(server.Close)
			w.Setenv("RALPH_JIRA_URL", server.URL)
		}, 1, "Jira"},
		"no engine": {false, func(w *World) {
			w.Setenv("RALPH_RUNTIME", "dagger")
			w.must(os.WriteFile(filepath.Join(w.Bin, "dagger"), []byte("#!/bin/sh\necho 'Error: start engine: no driver' >&2\nexit 1\n"), 0o755))
		}, 1, "--runtime host"},
		"a dirty tree, bridged": {true, func(w *World) { w.Repo.Write(gittest.Files{"src/shop.txt": "mine"}) }, 1, "src/shop.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := New(t, Options{Bridge: tc.bridge})
			w.Story("SHOP-1", "SHOP-2")
			tc.arrange(w)
			before := w.Snapshot("SHOP-1", "SHOP-2")

			result := w.Ralph("run").Want(tc.code, tc.says)

			Contains(t, "standard error", result.Stderr, tc.says)
			if strings.Contains(result.Stdout, tc.says) {
				t.Errorf("it is said twice:\n%s", result.Output())
			}
			Equal(t, "all after it", w.Snapshot("SHOP-1", "SHOP-2"), before)
		})
	}
}
