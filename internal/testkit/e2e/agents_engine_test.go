//go:build engine

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// layRealAgents adds the Codex and OpenCode of `make tools` to a ready-made image, if they are built for Linux.
func (w engineWorld) layRealAgents() {
	if os.Getenv("RALPH_TEST_IMAGE_FULL") == "" {
		return
	}
	for program, folder := range map[string]string{"codex": "@openai/codex-linux-*/vendor/*", "opencode": "opencode-linux-*"} {
		link, err := exec.LookPath(program)
		w.must(err)
		if found, _ := filepath.Glob(filepath.Join(filepath.Dir(link), "..", folder)); len(found) > 0 {
			w.must(os.CopyFS(filepath.Join(w.overlay, "opt", program), os.DirFS(found[0])))
			w.lay("usr/local/bin/"+program, fmt.Sprintf("#!/bin/sh\nexec /opt/%s/bin/%[1]s \"$@\"\n", program))
		}
	}
}

func TestEngineRealCodexBuildsAndRealOpenCodeChecks(t *testing.T) {
	w := onEngine(t, Options{
		Settings: "lean = true\ncheck.agent = 'opencode'\ncheck.model = 'anthropic/claude-sonnet-4-5'",
		Files:    gittest.Files{".opencode/commands/hello.md": "Say hello.\n"},
	})
	w.useRealClaude()
	w.layRealAgents()
	api := config.Getenv(w.Env, "ANTHROPIC_BASE_URL")
	w.Setenv("CODEX_GATEWAY_URL", api+"/v1")
	w.Setenv(config.CodexAPIKey, "key-of-codex")
	// As the proxy, the scripted API turns away whatever else they would fetch.
	w.Setenv("HTTPS_PROXY", api)
	w.Setenv("NO_PROXY", "127.0.0.1,localhost")
	w.Story("SHOP-1", "SHOP-2")
	builds := Honest()
	builds.Shell = []string{`echo "keys: $CODEX_API_KEY,$ANTHROPIC_API_KEY." | tr - _`}
	w.script(builds, claudesim.Rule{Phase: work.PhaseCheck, Shell: builds.Shell, Write: map[string]string{"src/shop.txt": "mended by check\n"}})

	w.call("doctor", "--agent", "codex").Want(1, "codex-cli", "ANTHROPIC_API_KEY will be billed", "CODEX_API_KEY will be billed", "--budget-tokens")
	w.call("run", "--agent", "codex", "--budget-tokens", "100000").Want(0, "SUBTASK_DONE:SHOP-2", "2000 tokens")

	for _, call := range w.Calls() {
		Equal(t, "whether OpenCode took "+string(call.Phase), call.Program == "opencode", call.Phase == work.PhaseCheck)
	}
	Contains(t, "the artifacts", fmt.Sprint(w.Artifacts()), "keys: key_of_codex,.", "keys: ,"+strings.ReplaceAll(ModelKey, "-", "_")+".")
	Equal(t, "the file that check tried to change", w.OriginGit("show", "feature/SHOP-1:src/shop.txt"), "shop")
	_, err := os.Stat(filepath.Join(w.Repo.Dir, ".opencode", ".gitignore"))
	Equal(t, "whether OpenCode's own file stayed out of the checkout", os.IsNotExist(err), true)
}
