package journal_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func open(t *testing.T, home journal.Home) *journal.Journal {
	t.Helper()
	j, err := journal.Open(home, "ralph run", strings.NewReplacer("s3cret-token", "[redacted]").Replace)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func write(t *testing.T, home journal.Home, events ...journal.Event) {
	t.Helper()
	j := open(t, home)
	defer j.Close()
	for _, e := range events {
		if _, err := j.Append(e); err != nil {
			t.Fatal(err)
		}
	}
}

func withLog(t *testing.T, log []byte) journal.Home {
	t.Helper()
	home := journal.Home(t.TempDir())
	if err := os.WriteFile(home.Log(), log, 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func stateOf(t *testing.T, home journal.Home) journal.State {
	t.Helper()
	state, err := home.State()
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func randomEvents(r *rand.Rand, n int) []journal.Event {
	events := make([]journal.Event, n)
	for i := range events {
		text, usd := "line\n\"Größe\"\u2028"+strings.Repeat("x", r.IntN(50)), float64(r.IntN(8))/4
		bodies := []journal.Body{
			&journal.RunStarted{Command: text}, &journal.Claiming{Title: text, Claim: &journal.Claim{Backlog: "jira"}}, &journal.CallStarted{CapUSD: usd},
			&journal.CallEnded{CostUSD: usd, Error: text}, &journal.Skipped{Reason: text}, &journal.Released{}, &journal.Rescued{What: text},
		}
		events[i].Story, events[i].Name, events[i].Body = []string{"", "A-1", "A-2"}[r.IntN(3)], fmt.Sprint(i), bodies[r.IntN(len(bodies))]
	}
	return events
}

func bodyText(e journal.Event) string {
	text, _ := json.Marshal(e.Body)
	return fmt.Sprintf("%T %s", e.Body, text)
}

func TestALogCutAtAnyByteKeepsItsWholeLinesAndGoesOn(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	home := journal.Home(t.TempDir())
	write(t, home, randomEvents(r, 12)...)
	log, _ := os.ReadFile(home.Log())
	for range 40 {
		// The checkpoint of the longer log stays in place, and must not be believed.
		cut := log[:r.IntN(len(log))]
		if err := os.WriteFile(home.Log(), cut, 0o600); err != nil {
			t.Fatal(err)
		}
		write(t, home, journal.Event{Body: &journal.Note{}})
		if got, want := stateOf(t, home).Events, bytes.Count(cut, []byte("\n"))+1; got != want {
			t.Fatalf("cut at %d: %d events, want %d", len(cut), got, want)
		}
	}
}

func TestCheckpointAndHistoryAgreeWithTheWholeLog(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		events := randomEvents(rand.New(rand.NewPCG(seed, 0)), 40)
		home := journal.Home(t.TempDir())
		write(t, home, events[:25]...)
		write(t, home, events[25:]...)
		log, _ := os.ReadFile(home.Log())
		cached, _ := json.Marshal(stateOf(t, home))
		replayed, _ := json.Marshal(stateOf(t, withLog(t, log)))
		if !bytes.Equal(cached, replayed) {
			t.Fatalf("seed %d:\ncached   %s\nreplayed %s", seed, cached, replayed)
		}
		want := slices.DeleteFunc(events, func(e journal.Event) bool { return e.Story != "A-1" || journal.Is[*journal.Skipped](e) })
		got, err := home.StoryEvents(stateOf(t, home), "A-1")
		if err != nil || !slices.EqualFunc(got, want, func(a, b journal.Event) bool { return a.Step == b.Step && bodyText(a) == bodyText(b) }) {
			t.Fatalf("seed %d: history has %d events, want %d (%v)", seed, len(got), len(want), err)
		}
	}
}

func TestASecondRunIsRefusedAndToldOfTheFirst(t *testing.T) {
	t.Parallel()
	home := journal.Home(t.TempDir())
	first := open(t, home)
	if _, err := journal.Open(home, "ralph story A-1", strings.Clone); err == nil || !strings.Contains(err.Error(), first.Run) {
		t.Errorf("second run: %v", err)
	}
	if holder, running, err := home.Running(); !running || holder.PID != os.Getpid() {
		t.Errorf("running = %v, %+v, %v", running, holder, err)
	}
	first.Close()
	if _, running, err := home.Running(); running || err != nil {
		t.Errorf("after the close: running = %v, %v", running, err)
	}
}

func TestSecretsReachNeitherTheFileNorTheCaller(t *testing.T) {
	t.Parallel()
	j := open(t, journal.Home(t.TempDir()))
	defer j.Close()
	stored, err := j.Append(journal.Event{Body: &journal.CallEnded{Reply: work.Reply{Answer: []byte(`{"summary":"key \"s3cret-token\": used"}`)}}})
	answer := stored.Body.(*journal.CallEnded).Reply.Answer
	log, _ := os.ReadFile(j.Home.Log())
	if err != nil || bytes.Contains(log, []byte("s3cret")) || string(answer) != `{"summary":"key \"[redacted]\": used"}` {
		t.Errorf("%v\nanswer %s\nlog %s", err, answer, log)
	}
}

func TestAnUnreadableJournalIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for log, want := range map[string]string{
		`{"v":2,"kind":"note","text":[]}` + "\n":      "update ralph",
		`{"v":1,"kind":"note"}` + "\n{\"v\":1,\n{}\n": "at byte 22",
	} {
		home := withLog(t, []byte(log))
		_, err := journal.Open(home, "ralph run", strings.Clone)
		if kept, _ := os.ReadFile(home.Log()); err == nil || !strings.Contains(err.Error(), want) || string(kept) != log {
			t.Errorf("%q: %v", log, err)
		}
	}
}

func FuzzState(f *testing.F) {
	f.Add([]byte(`{"v":1,"kind":"claiming","story":"A-1","claim":{}}` + "\n" + `{"v":1,"kind":"finished","story":"A-1","pull":null}` + "\n{"))
	f.Add([]byte(`{"v":1,"run":"r","kind":"run-started"}` + "\n" + `{"v":1,"run":"r","kind":"call-ended","story":"B","cost_usd":1}` + "\n"))
	home := journal.Home(f.TempDir())
	f.Fuzz(func(t *testing.T, log []byte) {
		if err := os.WriteFile(home.Log(), log, 0o600); err != nil {
			t.Fatal(err)
		}
		state, err := home.State()
		if err != nil {
			return
		}
		if want := int64(bytes.LastIndexByte(log, '\n') + 1); state.Offset != want {
			t.Fatalf("state covers %d bytes, want %d", state.Offset, want)
		}
		for key := range state.Stories {
			if events, err := home.StoryEvents(state, key); err != nil || len(events) == 0 {
				t.Fatalf("history of %q: %d events, %v", key, len(events), err)
			}
		}
	})
}
