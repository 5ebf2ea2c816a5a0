//go:build tools

package e2e

import (
	"fmt"
	"testing"

	"ralph/internal/config"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestToolsARunWithNoLoginStopsBeforeItClaims(t *testing.T) {
	t.Parallel()
	w := New(t, Options{RealTools: true})
	w.Story("SHOP-1", "SHOP-2")
	w.Setenv(config.AnthropicAPIKey, "")

	w.Ralph("run").Want(2, "Claude Code is not logged in")

	Equal(t, "the status", w.Jira.Issue("SHOP-2").Status, jirasim.ToDo)
}

func TestToolsTheLoopRunsWithTheRealClaudeAndGH(t *testing.T) {
	OnBothRuntimes(t, Options{RealTools: true}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		rework := Honest()
		rework.Shell = []string{"sh tests/run.sh"}
		w.Script(Red("SHOP-2", 1), rework)

		w.Ralph("run").Want(0, "SUBTASK_DONE:SHOP-2", "sh tests/run.sh")

		for _, call := range w.Calls() {
			if len(call.Request) == 0 {
				t.Errorf("%s did not come over the API", call.Phase)
			}
		}
		Equal(t, "the attempts", len(w.Calls(work.PhaseImplement)), 2)
		Equal(t, "the file that claude wrote", w.OriginGit("show", "feature/SHOP-1:src/SHOP-2-1.txt"), "built")
		Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
		Contains(t, "the pull request", w.GitHub.Pulls()[0].Body, "SHOP-1 can be seen")
		Equal(t, "the status", w.Jira.Issue("SHOP-2").Status, jirasim.Done)
		w.WantAtRest()
	})
}

func TestToolsCheckTriesTheCodeAndLeavesNothing(t *testing.T) {
	OnBothRuntimes(t, Options{RealTools: true}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		w.Script(Honest(), claudesim.Rule{
			Phase: work.PhaseCheck, Shell: []string{"sh tests/run.sh"},
			Write: map[string]string{"tests/ralph_scratch_test.sh": "echo \"check saw: $(cat src/SHOP-2-1.txt)\"\n", "unmarked.txt": "input\n"},
		})

		result := w.Ralph("run").Want(0)

		Contains(t, "the artifacts", fmt.Sprint(w.Artifacts()), "check saw: built", "+++ b/tests/ralph_scratch_test.sh")
		lacks(t, "the output", result.Output(), "saved")
		Equal(t, "the refs", w.Repo.Git("for-each-ref", "refs/ralph"), "")
		lacks(t, "the delivered files", w.OriginGit("ls-tree", "-r", "--name-only", "feature/SHOP-1"), "scratch")
		w.WantAtRest()
	})
}

func TestToolsIssuesAreBuiltWithTheRealClaudeAndGH(t *testing.T) {
	t.Parallel()
	issuesAreBuiltAndClosed(t, New(t, Options{RealTools: true, Settings: "backlog = \"github\"\nlean = true"}))
}
