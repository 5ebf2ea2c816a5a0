package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheDemoDeliversBlocksAndSkipsWhateverTheUserHasSet(t *testing.T) {
	t.Parallel()
	w, temp := New(t, Options{}), t.TempDir()
	w.Setenv("TMPDIR", temp)
	w.Setenv("RALPH_GATE", "false")
	before := w.Snapshot()

	w.Ralph("demo").Want(0, "scripted stand-ins", "exactly 50.00 EUR still pays postage", "SUBTASK_DONE:SHOP-2",
		"missing QA plan", "SUBTASK_BLOCKED:SHOP-6:slice1", "Pull request #1", "Shipping is 0.00 EUR")

	Equal(t, "the user's project", w.Snapshot(), before)
	left, err := os.ReadDir(temp)
	w.must(err)
	Equal(t, "the files left behind", len(left), 0)
}

func TestTheLiveDemoCallsTheUsersOwnClaude(t *testing.T) {
	t.Parallel()
	w, temp := New(t, Options{}), t.TempDir()
	w.Setenv("TMPDIR", temp)

	w.Ralph("demo", "--live", "--keep", "--model", "haiku", "--max", "1", "--attempts", "1").Want(0, "your own agent")

	Equal(t, "the model", w.Calls()[0].Model, "haiku")
	reports, err := filepath.Glob(filepath.Join(temp, "*", "report.html"))
	w.must(err)
	Equal(t, "the reports", len(reports), 1)
}

func TestTheScriptedDemoStartsNoOtherAgent(t *testing.T) {
	t.Parallel()
	New(t, Options{}).Ralph("demo", "--check-agent", "codex").Want(2, "add --live")
}
