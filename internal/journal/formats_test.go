package journal_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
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
		// A claim gains its backlog's name. The order of the fields is free.
		if !reflect.DeepEqual(fields(t, bytes.Replace(again, []byte(`"backlog":"jira",`), nil, 1)), fields(t, lines[0])) {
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

func fields(t *testing.T, line []byte) (all map[string]json.RawMessage) {
	t.Helper()
	if err := json.Unmarshal(line, &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestAKindFromALaterReleaseIsPassedOnAsItIs(t *testing.T) {
	t.Parallel()
	const line = `{"v":1,"kind":"from-later","story":"A-1","question":{"text":"Which?"}}`
	var got []byte
	err := withLog(t, []byte(line+"\n")).Events(0, func(e journal.Event) (err error) {
		got, err = json.Marshal(e)
		return err
	})
	if err != nil || string(got) != line {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAClaimWithNoBacklogNameGetsOneAndKeepsItsMark(t *testing.T) {
	t.Parallel()
	for stored, want := range map[string]string{`{"story":{"key":"PRD-1"},"prd":true}`: "prd:PRD-1", `{"story":{"key":"A-1"}}`: "jira"} {
		var claim journal.Claim
		err := json.Unmarshal([]byte(stored), &claim)
		again, _ := json.Marshal(claim)
		if err != nil || claim.Backlog != want || string(fields(t, again)["prd"]) != string(fields(t, []byte(stored))["prd"]) {
			t.Errorf("%s was read as %+v and written as %s: %v", stored, claim, again, err)
		}
	}
}

// testdata/state-v1.cache is what the first release saved for v1.jsonl.
func TestTheFirstReleasesCacheIsUsedAndSaysWhatTheJournalSays(t *testing.T) {
	t.Parallel()
	log, logErr := os.ReadFile("testdata/v1.jsonl")
	cache, cacheErr := os.ReadFile("testdata/state-v1.cache")
	if err := errors.Join(logErr, cacheErr); err != nil {
		t.Fatal(err)
	}
	// With the first line spoilt, only the cache can give the state.
	cached := withLog(t, append([]byte("x"), log[1:]...))
	if err := os.WriteFile(cached.Path("state-v1.cache"), cache, 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := stateOf(t, cached), stateOf(t, withLog(t, log)); !reflect.DeepEqual(got, want) {
		t.Errorf("from the cache %+v\nfrom the journal %+v", got, want)
	}
}
