package e2e

import (
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestCodexBuildsThroughAWrapperAndClaudeChecks(t *testing.T) {
	OnBothRuntimes(t, Options{
		Settings: "agent = 'codex'\nagent-command = 'sh tools/agent.sh'\nlean = true\ncheck.agent = 'claude'",
		Files:    gittest.Files{"tools/agent.sh": "WRAPPED=yes exec codex \"$@\"\n"},
	}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		w.Setenv(config.CodexAPIKey, "key-of-codex")
		steers := Honest()
		steers.Iteration = 1
		for _, file := range []string{"tools/agent.sh", ".codex/config.toml", "src/opencode.jsonc"} {
			steers.Write[file] = "WRAPPED=yes exec codex \"$@\" # changed\n"
		}
		w.Script(steers, claudesim.Rule{Phase: work.PhaseImplement, Write: Honest().Write, Shell: []string{"rm -rf .codex src/opencode.jsonc; git checkout -q HEAD tools"}})

		w.Ralph("run").Want(2, "--budget-tokens")
		Equal(t, "the status", w.Jira.Issue("SHOP-2").Status, jirasim.ToDo)
		w.Ralph("run", "--budget-tokens", "100000").Want(0, "SUBTASK_DONE:SHOP-2", "$0.01 + 3000 tokens")

		Contains(t, "the findings", w.lastCall(work.PhaseImplement).Input("FINDINGS"), "tools/agent.sh", ".codex/config.toml", "src/opencode.jsonc")
		Contains(t, "the pull request", w.GitHub.Pulls()[0].Body, "0.01 USD and 3000 tokens")
		for _, call := range w.Calls() {
			env, isCodex := strings.Join(call.Env, " "), call.Phase != work.PhaseCheck
			Equal(t, "whether Codex took "+string(call.Phase), call.Program == "codex" && strings.Contains(env, "WRAPPED=yes"), isCodex)
			Equal(t, "whether it had Codex's key", strings.Contains(env, "key-of-codex"), isCodex)
			Equal(t, "whether it had Claude's key", strings.Contains(env, ModelKey), !isCodex)
		}
	})
}

func TestOnePhaseNeedsNoOtherPhasesAgent(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Settings: "implement.agent = 'codex'\nreview.agent-command = 'absent'"})
	w.Story("SHOP-1", "SHOP-2")

	w.Ralph("phase", "--name", "plan", "--key", "SHOP-2").Want(0)
	w.Ralph("phase", "--name", "implement", "--key", "SHOP-2").Want(2, "--budget-tokens")
}
