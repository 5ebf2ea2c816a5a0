package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/work"
)

func openJournal(t testing.TB, home journal.Home) *journal.Journal {
	t.Helper()
	j, err := journal.Open(home, "ralph run", strings.Clone)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func store(t *testing.T, j *journal.Journal, e journal.Event) journal.Event {
	t.Helper()
	e, err := j.Append(e)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestStatusFollowsARunThroughItsStates(t *testing.T) {
	t.Parallel()
	source := Source{Home: journal.Home(t.TempDir())}
	expect := func(state State, texts ...string) {
		t.Helper()
		status, err := source.Status()
		if err != nil || status.State != state {
			t.Fatalf("state %q (%v), want %q", status.State, err, state)
		}
		wantAll(t, status.Text(time.Now()), texts...)
	}
	expect(Idle, "No run")
	j := openJournal(t, source.Home)
	store(t, j, event("", &journal.RunStarted{Command: "ralph run"}))
	store(t, j, claiming("SHOP-1", "Cart"))
	store(t, j, journal.Event{Header: journal.Header{Story: "SHOP-1", Step: journal.Step{Task: "SHOP-2", Slice: 1, Attempt: 2}}, Body: &journal.CallStarted{Call: journal.Call{Phase: work.PhaseCheck}}})
	expect(Running, "check, SHOP-2 slice 1 attempt 2")
	store(t, j, event("", &journal.Waiting{Until: time.Now().Add(time.Hour)}))
	expect(Waiting, "Waiting another")
	j.Close()
	expect(Killed, "run the same command again: ralph run")
	for exit, state := range map[int]State{0: Finished, 1: Failed, 2: Failed, 3: Finished, 4: Paused} {
		j := openJournal(t, source.Home)
		store(t, j, event("", &journal.RunStarted{}))
		store(t, j, event("", &journal.RunEnded{Exit: exit}))
		j.Close()
		expect(state)
	}
}

func TestTheStatusJSONKeepsItsDocumentedShape(t *testing.T) {
	t.Parallel()
	source := twoRuns(t, "Cart").source()
	source.Refs = map[string]string{"refs/ralph/rescue/SHOP-1": "abc"}
	status, err := source.Status()
	if err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(status)
	const at = `"2026-03-01T09:05:00Z"`
	want := `{"version":1,"state":"finished","run":{"id":"` + secondRun + `","command":"ralph run --max 5","started":"2026-03-01T09:02:00Z","ended":` + at +
		`,"exit_code":3,"cost_usd":2.75,"calls":3,"artifacts":"` + source.Home.Artifacts(secondRun) + `"},"cost_usd":4,"stories":[` +
		`{"key":"SHOP-1","title":"Cart","outcome":"delivered","claimed":false,"branch":"feature/SHOP-1","pull_url":"https://example.com/pull/7","cost_usd":4,"calls":5,"updated":` + at + `},` +
		`{"key":"SHOP-8","title":"Cart","outcome":"blocked","claimed":false,"branch":"feature/SHOP-8","reason":"Cart","cost_usd":0,"calls":0,"updated":` + at + `}],` +
		`"saved":[{"ref":"refs/ralph/rescue/SHOP-1","commit":"abc","story":"SHOP-1","what":"Cart","time":"2026-03-01T09:02:00Z",` +
		`"restore":"git branch saved/rescue/SHOP-1 refs/ralph/rescue/SHOP-1 2\u003e/dev/null; git switch --no-overwrite-ignore saved/rescue/SHOP-1"}]}`
	if string(data) != want {
		t.Errorf("got  %s\nwant %s", data, want)
	}
}

func TestStatusQuotesNothingHarmful(t *testing.T) {
	t.Parallel()
	status, err := twoRuns(t, hostile).source().Status()
	if text := status.Text(time.Now()); err != nil || harmful(text) {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestTheRestoreCommandWorksTwiceAndKeepsLaterCommits(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"cart.php": "old"})
	const ref = "refs/ralph/rescue/it's-$(id);ü"
	repo.Git("update-ref", ref, repo.Commit("edit", gittest.Files{"cart.php": "saved"}))
	repo.Git("reset", "--hard", "HEAD~")
	for _, want := range []string{"saved", "carried on"} {
		repo.Git("-c", "alias.restore-it=!"+gitRestoreCommand(ref, ""), "restore-it")
		if got := repo.Read("cart.php"); got != want {
			t.Errorf("cart.php is %q, want %q", got, want)
		}
		repo.Commit("more", gittest.Files{"cart.php": "carried on", want: ""})
		repo.Git("switch", "-")
	}
}

// BenchmarkStatus has 100,000 events, with as many after the checkpoint as a run ever leaves.
func BenchmarkStatus(b *testing.B) {
	r := record(b).start(firstRun)
	grow := func(events int) {
		for len(r.events) < events {
			key := fmt.Sprint("SHOP-", len(r.events))
			r.add(claiming(key, "Cart"))
			for range 48 {
				r.add(called(journal.Header{Story: key}, work.PhaseImplement, 0.5, `{"summary":"`+strings.Repeat("word ", 60)+`"}`))
			}
			r.add(event(key, &journal.Released{}))
		}
	}
	grow(98_000)
	openJournal(b, r.source().Home).Close()
	grow(100_000)
	source := r.source()
	for b.Loop() {
		if status, err := source.Status(); err != nil || len(status.Stories) != 2000 {
			b.Fatal(len(status.Stories), err)
		}
	}
}
