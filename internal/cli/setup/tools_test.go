//go:build tools

package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ralph/internal/git/gittest"
)

func TestToolsActionlintPassesTheWorkflowsAndInitsCopy(t *testing.T) {
	site := gittest.New(t, gittest.Files{".github/workflows/call.yml": `on: workflow_dispatch
jobs:
  ralph:
    uses: ./.github/workflows/ralph.yml
    with: {max: "3", story: SHOP-12, budget: "20", dry-run: true}
    secrets: inherit
`})
	if _, err := Init(site.Repo, nil, Extras{Workflow: true, ProveWorkflow: true}); err != nil {
		t.Fatal(err)
	}
	own, _ := filepath.Glob("../../../.github/workflows/*.yml")
	if len(own) == 0 {
		t.Fatal("ralph's own workflows were not found")
	}
	inSite := exec.Command("actionlint")
	inSite.Dir = site.Dir
	for _, cmd := range []*exec.Cmd{inSite, exec.Command("actionlint", own...)} {
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", cmd, err, output)
		}
	}
}

func TestToolsTheRealClaudeWithAnEmptyHomeHasNoLogin(t *testing.T) {
	check := agentAt(t, os.Getenv("PATH")).Check()
	expect(t, check, false, "(Claude Code)\nFAIL  agent    there is no model credential")
}
