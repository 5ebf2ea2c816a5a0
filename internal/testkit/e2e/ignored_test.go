package e2e

import (
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// A container keeps its ignored files to itself, so it must set them aside by itself.
func TestIgnoredFilesInAContainerHelpNoProof(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Bridge: true, Files: gittest.Files{
		".gitignore":   "/lib/\n/dist/\n",
		"tests/run.sh": "mkdir -p dist; cp src/* dist/\nfor test in tests/*_test.sh; do sh \"$test\" || exit 1; done\n",
	}})
	w.Story("SHOP-1", "SHOP-2")
	const test = "echo 'grep -q built dist/SHOP-2-1.txt' >tests/SHOP-2-1_test.sh; sh tests/run.sh"
	first, second := Honest(), Honest()
	first.Iteration, first.Shell = 1, []string{test, "mkdir lib; echo true >lib/a.sh; echo '. lib/a.sh' >>tests/SHOP-2-1_test.sh"}
	second.Shell = []string{test, "mv lib/a.sh src/a.sh"}
	w.Script(first, second, claudesim.Rule{Phase: work.PhaseCheck, Shell: []string{"grep -q built dist/SHOP-2-1.txt"}})

	w.Ralph("run").Want(0, "attempt 1: not accepted", "attempt 2: committed")

	Contains(t, "the second attempt's prompt", w.Calls(work.PhaseImplement)[1].Prompt, "git ignores lib")
	Equal(t, "the moved file", w.OriginGit("show", "feature/SHOP-1:src/a.sh"), "true")
}
