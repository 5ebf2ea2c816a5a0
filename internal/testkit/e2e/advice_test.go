package e2e

import (
	"testing"

	"ralph/internal/git/gittest"
)

func TestARunSaysWhyItsQueueIsEmpty(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	w.Ralph("run", "--jira-label", "redy").Want(0, "Nothing in SHOP is ready", "the label redy")
	w.Ralph("run", "--jira-label", "redy", "--dry-run").Want(0, "Nothing in SHOP is ready")
}

func TestARedBaseShowsTheEndOfTheGatesOutput(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Files: gittest.Files{"tests/long_test.sh": "seq 1000; exit 1\n"}})
	w.Story("SHOP-1", "SHOP-2")
	w.Ralph("run").Want(1, "| FAIL tests/long_test.sh\n")
	w.Ralph("status").Want(0, "| FAIL tests/long_test.sh\n")
}
