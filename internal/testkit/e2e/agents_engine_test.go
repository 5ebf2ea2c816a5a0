//go:build engine

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

func TestEngineRealCodexBuildsAndRealOpenCodeChecks(t *testing.T) {
	w := onEngine(t, Options{
		Settings: "lean = true\nreview.agent = 'codex'\ncheck.agent = 'opencode'\ncheck.model = 'anthropic/claude-sonnet-4-5'",
		Files:    gittest.Files{".opencode/commands/hello.md": "Say hello.\n"},
	})
	w.useRealClaude()
	api := config.Getenv(w.Env, "ANTHROPIC_BASE_URL")
	w.Setenv("OPENAI_BASE_URL", api+"/v1")
	w.Setenv(config.CodexAPIKey, "key-of-codex")
	// As the proxy, the scripted API turns away whatever else they would fetch.
	w.Setenv("RALPH_TEST_PROXY", api)
	w.lay("usr/local/bin/offline", "#!/bin/sh\nHTTPS_PROXY=$RALPH_TEST_PROXY NO_PROXY=127.0.0.1 exec \"$@\"\n")
	w.Setenv("RALPH_PASS_ENV", `["GITHUB_STAND_IN", "RALPH_TEST_PROXY"]`)
	w.Setenv("RALPH_AGENT_COMMAND", "offline codex")
	w.Setenv("RALPH_CHECK_AGENT_COMMAND", "offline opencode")
	w.Story("SHOP-1", "SHOP-2")
	builds := Honest()
	builds.Shell = []string{`echo "keys: $CODEX_API_KEY,$ANTHROPIC_API_KEY." | tr - _`}
	w.script(builds, claudesim.Rule{Phase: work.PhaseCheck, Shell: builds.Shell, Write: map[string]string{"src/shop.txt": "mended by check\n"}})

	w.call("doctor", "--agent", "codex").Want(1, "codex-cli", "offline opencode", "CODEX_API_KEY will be billed", "--budget-tokens")
	w.call("run", "--agent", "codex", "--budget-tokens", "100000").Want(0, "SUBTASK_DONE:SHOP-2", "2000 tokens")

	for _, call := range w.Calls() {
		Equal(t, "whether OpenCode took "+string(call.Phase), call.Program == "opencode", call.Phase == work.PhaseCheck)
	}
	Contains(t, "the artifacts", fmt.Sprint(w.Artifacts()), "keys: key_of_codex,.", "keys: ,"+strings.ReplaceAll(ModelKey, "-", "_")+".")
	Equal(t, "the file that check tried to change", w.OriginGit("show", "feature/SHOP-1:src/shop.txt"), "shop")
	_, err := os.Stat(filepath.Join(w.Repo.Dir, ".opencode", ".gitignore"))
	Equal(t, "whether OpenCode's own file stayed out of the checkout", os.IsNotExist(err), true)
}
