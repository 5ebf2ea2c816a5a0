package e2e

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// A limit on the size of files stands in for the full disk: the journal's next line is cut off half way.
func TestAFullDiskIsAnErrorThatTheNextRunGetsOver(t *testing.T) {
	w := oneStory(t)
	rule, pause := w.Pause(claudesim.Rule{Phase: work.PhaseCheck})
	w.Script(rule)
	run := w.Start("run")
	pause.Await()
	log, err := os.Stat(w.Home().Log())
	w.must(err)
	room := uint64(log.Size()) + 20
	w.must(unix.Prlimit(run.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: room}, nil))
	pause.Release()

	run.Wait().Want(1, "cannot write the journal", "free some space")

	after, err := os.Stat(w.Home().Log())
	w.must(err)
	Equal(t, "the journal's size", after.Size(), log.Size())
	w.Ralph("run").Want(0)
	w.wantHonestDelivery()
	w.wantCalls(work.PhaseImplement, 1)
}
