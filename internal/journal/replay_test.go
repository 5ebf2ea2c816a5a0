package journal_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

const replayedStory = "SHOP-1"

// player is one run's replay of replayedStory.
type player struct {
	*journal.Replay
	t       *testing.T
	history *journal.History
}

// play makes one run on a home.
func play(t *testing.T, home journal.Home, run func(player)) {
	t.Helper()
	j := open(t, home)
	defer j.Close()
	history, err := home.History(j.State(), replayedStory)
	if err != nil {
		t.Fatal(err)
	}
	run(player{j.Replay(history), t, history})
}

func (p player) add(name string, body journal.Body) {
	p.t.Helper()
	if _, err := p.Add(journal.Step{Name: name}, body); err != nil {
		p.t.Fatal(err)
	}
}

// note returns the step's stored text, or stores the fresh one.
func (p player) note(name string, inputs journal.Inputs, fresh string) string {
	p.t.Helper()
	note, err := journal.Do(p.Replay, journal.Step{Name: name}, inputs, func() (*journal.Note, error) { return &journal.Note{Text: fresh}, nil })
	if err != nil {
		p.t.Fatal(err)
	}
	return note.Text
}

func (p player) wantNote(name string, inputs journal.Inputs, fresh, want string) {
	p.t.Helper()
	if got := p.note(name, inputs, fresh); got != want {
		p.t.Errorf("the step %s with the inputs %q gave %q, want %q", name, inputs, got, want)
	}
}

func (p player) commit(name string) {
	p.t.Helper()
	if err := journal.Once(p.Replay, journal.Step{Name: name}, "", &journal.Committed{Commit: name}); err != nil {
		p.t.Fatal(err)
	}
}

func claiming(afresh bool) *journal.Claiming {
	return &journal.Claiming{Claim: &journal.Claim{Afresh: afresh}}
}

func TestDoGivesTheStoredResultOnlyForTheSameStepInputsAndRound(t *testing.T) {
	t.Parallel()
	home := journal.Home(t.TempDir())
	play(t, home, func(p player) {
		p.add("", claiming(true))
		p.wantNote("a", "1", "first", "first")
		p.wantNote("a", "1", "second", "first")
		p.wantNote("b", "1", "holds s3cret-token", "holds [redacted]") // as a later run will find it
	})
	play(t, home, func(p player) {
		p.wantNote("a", "1", "second", "first")
		p.wantNote("a", "2", "second", "second")
		p.wantNote("b", "1", "second", "holds [redacted]")
		p.add("", claiming(false))
		p.wantNote("a", "2", "third", "third")
	})
}

func TestDoStoresNeitherAnErrorNorANilResult(t *testing.T) {
	t.Parallel()
	play(t, journal.Home(t.TempDir()), func(p player) {
		failure := errors.New("it failed")
		if got, err := journal.Do(p.Replay, journal.Step{Name: "a"}, "", func() (*journal.Note, error) { return &journal.Note{}, failure }); got != nil || !errors.Is(err, failure) {
			t.Errorf("a failed step gave %v, %v", got, err)
		}
		if got, err := journal.Do(p.Replay, journal.Step{Name: "a"}, "", func() (*journal.Note, error) { return nil, nil }); got != nil || err != nil {
			t.Errorf("a step with no result gave %v, %v", got, err)
		}
		if events := p.history.All(); len(events) > 0 {
			t.Errorf("stored %+v", events)
		}
	})
}

func TestAResultThatACommitOrAnEffectBuildsOnStandsWhateverItsInputs(t *testing.T) {
	t.Parallel()
	for name, fix := range map[string]func(player){
		"a commit":  func(p player) { p.commit("fixed") },
		"an effect": func(p player) { _ = p.Effect("fixed", "tell people", func() error { return nil }) },
	} {
		t.Run(name, func(t *testing.T) {
			home := journal.Home(t.TempDir())
			for _, run := range []struct{ inputs, before, after string }{{"old", "old", "old"}, {"new", "old", "new"}} {
				play(t, home, func(p player) {
					p.wantNote("before", journal.Inputs(run.inputs), run.inputs, run.before)
					fix(p)
					p.wantNote("after", journal.Inputs(run.inputs), run.inputs, run.after)
				})
			}
		})
	}
}

func TestWhatTheFirstReleasePaidForStandsAndItsProofsAreMadeAgain(t *testing.T) {
	t.Parallel()
	play(t, journal.Home(t.TempDir()), func(p player) {
		p.add("call", &journal.CallEnded{Call: journal.Call{Tree: "old"}})
		p.add("proofs", &journal.Proved{Tree: "old"})
		call, callErr := journal.Do(p.Replay, journal.Step{Name: "call"}, "1", func() (*journal.CallEnded, error) { return &journal.CallEnded{}, nil })
		proved, err := journal.Do(p.Replay, journal.Step{Name: "proofs"}, "1", func() (*journal.Proved, error) { return &journal.Proved{Tree: "new"}, nil })
		if err := errors.Join(callErr, err); err != nil || call.Tree != "old" || proved.Tree != "new" {
			t.Errorf("got %+v and %+v, %v", call, proved, err)
		}
	})
}

func TestACallThatWasCutShortIsNoResultAndIsListedForItsInputs(t *testing.T) {
	t.Parallel()
	play(t, journal.Home(t.TempDir()), func(p player) {
		for _, at := range []journal.Step{{Name: "a"}, {Name: "a", Inputs: "1"}, {Name: "a", Inputs: "2"}, {Name: "b", Inputs: "1"}} {
			if _, err := p.Add(at, &journal.CallEnded{Fault: work.Transient}); err != nil {
				t.Fatal(err)
			}
		}
		at := journal.Step{Name: "a"}
		if end, err := journal.Do(p.Replay, at, "2", func() (*journal.CallEnded, error) { return &journal.CallEnded{}, nil }); err != nil || end.Fault != "" {
			t.Errorf("got %+v, %v", end, err)
		}
		if cut := p.CutShort(at, "2"); len(cut) != 2 || cut[0].Inputs != "" || cut[1].Inputs != "2" {
			t.Errorf("cut short: %+v", cut)
		}
		if answers := p.history.Answers(); answers != 1 {
			t.Errorf("%d answers", answers)
		}
	})
}

func TestAnEffectIsAnnouncedFirstAndRepeatedUntilItIsOnRecord(t *testing.T) {
	t.Parallel()
	home, tries := journal.Home(t.TempDir()), 0
	for _, failure := range []error{errors.New("no reply"), nil, nil} {
		play(t, home, func(p player) {
			opened, err := p.EffectWith("open", "open it", func() (*journal.Effected, error) {
				events := p.history.Round()
				if tries++; !journal.Is[*journal.Intended](events[len(events)-1]) {
					t.Error("the change came before its announcement")
				}
				return &journal.Effected{Pull: &work.PullRequest{Number: tries}}, failure
			})
			if !errors.Is(err, failure) || err == nil && opened.Pull.Number != 2 {
				t.Errorf("got %+v, %v", opened, err)
			}
		})
	}
	if tries != 2 {
		t.Errorf("the change was made %d times", tries)
	}
}

func TestInputsTellListsApartThatJoinAlike(t *testing.T) {
	t.Parallel()
	seen := map[journal.Inputs][]string{}
	for _, texts := range [][]string{nil, {""}, {"", ""}, {"ab"}, {"a", "b"}, {"b", "a"}, {"a1:b"}, {"1:a1:b"}} {
		if other, twice := seen[journal.InputsOf(texts...)]; twice {
			t.Errorf("%q and %q have one digest", texts, other)
		}
		seen[journal.InputsOf(texts...)] = texts
	}
	// Journals hold these digests. This one is the start of `printf 1:a2:bc | sha256sum`.
	if got := journal.InputsOf("a", "bc"); got != "5310a58788781ab2" {
		t.Errorf("the digest is now %s", got)
	}
}

func TestAHistoryKeepsEarlierRoundsUntilTheStoryStartsAfresh(t *testing.T) {
	t.Parallel()
	home := journal.Home(t.TempDir())
	describe := func(h *journal.History) string {
		cost, calls, worked := h.Effort()
		usd := cost.CostUSD
		return fmt.Sprintf("live %v, %d+%d events, heads %v, $%v of $%v in %d calls and %v, evidence %v",
			h.Live(), len(h.Earlier()), len(h.Round()), h.Heads(), h.SpentUSD(), usd, calls, worked, h.Built("c1") != nil)
	}
	for _, c := range []struct {
		add  []journal.Body
		want string
	}{
		{nil, "live false, 0+0 events, heads [], $0 of $0 in 0 calls and 0s, evidence false"},
		{
			[]journal.Body{claiming(true), &journal.Branched{Commit: "c0"}, &journal.CallEnded{CostUSD: 2, Duration: time.Second}, &journal.Committed{Commit: "c1", Built: &work.Built{}}},
			"live true, 0+4 events, heads [c0 c1], $2 of $2 in 1 calls and 1s, evidence true",
		},
		{[]journal.Body{claiming(false), &journal.CallEnded{CostUSD: 1}}, "live true, 4+2 events, heads [], $3 of $3 in 2 calls and 1s, evidence true"},
		{[]journal.Body{&journal.Proved{Duration: time.Second}, &journal.Released{}}, "live false, 4+4 events, heads [], $0 of $3 in 2 calls and 2s, evidence true"},
		{[]journal.Body{claiming(true)}, "live true, 0+1 events, heads [], $0 of $0 in 0 calls and 0s, evidence false"},
	} {
		write(t, home, journal.Event{Header: journal.Header{Story: "SHOP-9"}, Body: &journal.CallEnded{CostUSD: 50}})
		// The second run adds nothing, and reads what the first stored.
		for _, bodies := range [][]journal.Body{c.add, nil} {
			play(t, home, func(p player) {
				for _, body := range bodies {
					p.add("", body)
				}
				if got := describe(p.history); got != c.want {
					t.Errorf("got  %s\nwant %s", got, c.want)
				}
			})
		}
	}
}

// The way is a random row of answers, commits and effects. Runs stop anywhere, and inputs change between them.
// The model is plain: an answer is made again exactly when its inputs have changed and nothing after it is fixed.
func TestNoRowOfStopsAndChangesRepeatsAnEffectOrKeepsAStaleAnswer(t *testing.T) {
	t.Parallel()
	const steps = 12
	for seed := range uint64(30) {
		random, home := rand.New(rand.NewPCG(seed, 0)), journal.Home(t.TempDir())
		way, fixed := make([]modelStep, steps), -1
		for i := range way {
			way[i] = modelStep{name: fmt.Sprintf("seed %d/step %d", seed, i), kind: random.IntN(5)}
		}
		for run := range 8 {
			way[random.IntN(steps)].inputs++
			play(t, home, func(p player) {
				if run == 0 {
					p.add("", claiming(true))
				}
				for i := range min(steps, random.IntN(steps+run)) {
					if way[i].take(t, p, run, i <= fixed) {
						fixed = max(fixed, i)
					}
				}
				if heads := p.history.Heads(); len(slices.Compact(slices.Sorted(slices.Values(heads)))) != len(heads) {
					t.Fatalf("a commit is on record twice: %q", heads)
				}
			})
		}
	}
}

type modelStep struct {
	name, stored          string
	kind, inputs, changes int
}

// take plays the step, and reports whether it fixes all that came before it.
func (s *modelStep) take(t *testing.T, p player, run int, fixed bool) bool {
	switch s.kind {
	case 0:
		p.commit(s.name)
	case 1:
		if err := p.Effect(s.name, s.name, func() error { s.changes++; return nil }); err != nil || s.changes != 1 {
			t.Fatalf("%s made %d changes, %v", s.name, s.changes, err)
		}
	default:
		digest := fmt.Sprint(s.inputs)
		fresh := fmt.Sprintf("%s in run %d", digest, run)
		if !fixed && !strings.HasPrefix(s.stored, digest+" ") {
			s.stored = fresh
		}
		p.wantNote(s.name, journal.Inputs(digest), fresh, s.stored)
	}
	return s.kind < 2
}
