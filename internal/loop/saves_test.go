package loop_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"ralph/internal/testkit/sample"
	"ralph/internal/work"
)

const savedMark = "saved by a person"

// A save is what a person may do at any moment. With agentIsWrong every attempt fails, unless the save helps it.
type save struct {
	name         string
	file, text   string
	agentIsWrong bool
}

var saves = []save{
	{name: "breaking a file", file: "src/shop.txt", text: savedMark + "\n"},
	{name: "editing a file that ralph replaces", file: "src/both.txt", text: savedMark + "\n"},
	{name: "adding a failing test", file: "tests/own_test.sh", text: "false # " + savedMark + "\n"},
	{name: "adding an ignored file", file: "ignored-notes.txt", text: savedMark + "\n"},
	{name: "supplying what the agent left out", file: "src/missing.txt", text: savedMark + "\n", agentIsWrong: true},
}

// savingRig calls save before the n-th git call or job of its runs, from 1, and counts those.
func savingRig(t *testing.T, agentIsWrong bool, n int, save func(*rig)) (*rig, *atomic.Int32) {
	r, moments := oneStory(t), &atomic.Int32{}
	r.settings.Loop.Attempts, r.settings.Loop.Prepare = 1, []string{"true"}
	work := "test -e src/both.txt || echo agent >src/both.txt"
	if agentIsWrong {
		work += "; echo 'test -e src/missing.txt' >>" + sliceTest
	}
	r.script(honest(0, work), notedReview())
	r.beforeEach = func() {
		if int(moments.Add(1)) == n {
			save(r)
		}
	}
	return r, moments
}

func notedReview() rule {
	return rule{phase: work.PhaseReview, answer: work.Review{Verdict: work.Pass, Notes: []string{"Mind the cache."}}}
}

func TestASaveAtAnyMomentIsNeitherLostNorDeliveredUnproven(t *testing.T) {
	t.Parallel()
	for _, agentIsWrong := range []bool{false, true} {
		t.Run(fmt.Sprint("the agent is wrong: ", agentIsWrong), func(t *testing.T) {
			calm, moments := savingRig(t, agentIsWrong, 0, nil)
			calm.run()
			count := int(moments.Load())
			for i, save := range saves {
				if save.agentIsWrong == agentIsWrong {
					save.tryAt(t, rand.New(rand.NewPCG(13, uint64(i))).Perm(count)[:sample.Size(1, count)])
				}
			}
		})
	}
}

// tryAt makes the save at each of the moments, counted from 0, in a run of its own.
func (s save) tryAt(t *testing.T, moments []int) {
	for _, n := range moments {
		t.Run(fmt.Sprint(s.name, " at ", n+1), func(t *testing.T) {
			var saved atomic.Bool
			r, _ := savingRig(t, s.agentIsWrong, n+1, func(r *rig) {
				r.write(files{s.file: s.text})
				saved.Store(true)
			})
			told := r.runThroughPauses()
			r.beforeEach = nil
			everywhere := r.read(s.file) + r.git("log", "--all", "--patch", "-m", "--", s.file)
			if saved.Load() && !strings.Contains(everywhere, savedMark) {
				t.Errorf("the save is lost:\n%s", told)
			}
			if len(r.forge.pulls) > 0 {
				r.wantFreshClonePasses()
			}
		})
	}
}

// runThroughPauses runs until the story has ended. Where ralph refuses a person's edit, they stash it.
func (r *rig) runThroughPauses() (told string) {
	r.t.Helper()
	for range 4 {
		res := r.run()
		switch told += res.text + "\n"; {
		case res.code == 0 || res.code == 3:
			return told
		case res.code == 4 && strings.Contains(res.text, "somebody edited"):
		case strings.Contains(res.text, "commit or stash"):
			r.git("add", "--all")
			r.git("stash")
		default:
			r.t.Fatalf("exit code %d:\n%s", res.code, told)
		}
	}
	r.t.Fatalf("the story never ended:\n%s", told)
	return told
}
