package journal_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"ralph/internal/journal"
)

// testdata/v1.jsonl is the journal of a demo run, with the checkout's name and Jira's address replaced.
// It stands for what users have stored, so it is never written anew.
func TestAJournalOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	log, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	home, lines := withLog(t, log), slices.Collect(bytes.Lines(log))
	err = home.Events(0, func(e journal.Event) error {
		again, err := json.Marshal(e)
		if !bytes.Equal(append(again, '\n'), lines[0]) {
			t.Errorf("stored %s\nread   %s", lines[0], again)
		}
		lines = lines[1:]
		return err
	})
	if err != nil || len(lines) > 0 {
		t.Fatalf("%d lines were not read: %v", len(lines), err)
	}
	state := stateOf(t, home)
	delivered, blocked := state.Stories["SHOP-1"], state.Stories["SHOP-5"]
	if delivered.Outcome != journal.Delivered || delivered.Calls != 9 || blocked.Outcome != journal.Blocked || len(state.Rescues) != 1 || state.Runs[0].Exit != 3 {
		t.Errorf("state = %+v\n%+v\n%+v", state, delivered, blocked)
	}
}
