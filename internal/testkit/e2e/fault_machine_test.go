package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// oneStoryOverTheBridge is oneStory with its jobs in containers. The work on the host's checkout is the same as without.
func oneStoryOverTheBridge(t *testing.T) *World {
	t.Parallel()
	w := New(t, Options{Bridge: true})
	w.Story("SHOP-1", "SHOP-2")
	return w
}

func TestAfterAKillTheAgentIsEndedItsEditsAreSavedAndTheRunGoesOn(t *testing.T) {
	w := oneStory(t)
	w.letAgentCommit()
	pidFile := filepath.Join(t.TempDir(), "pid")
	rule, pause := w.Pause(inAttempt(0, "git add -A; git commit -qm 'My own commit'; git checkout -qb side; echo half-done >draft.txt",
		leavesChild(pidFile)))
	w.Script(rule)
	run := w.Start("run")
	pause.Await()
	run.End(os.Kill)
	log, err := os.OpenFile(w.Home().Log(), os.O_WRONLY|os.O_APPEND, 0)
	w.must(err)
	_, err = log.WriteString(`{"v":1,"kind":"call-en`)
	w.must(err)
	w.must(log.Close())
	w.Script()

	w.Ralph("run").Want(0)

	w.wantHonestDelivery()
	w.wantCalls(work.PhasePlan, 1)
	Equal(t, "whether a process survived", running(w.pidIn(pidFile)) || running(w.Calls(work.PhaseImplement)[0].PID), false)
	Contains(t, "what was saved", w.saved(), "My own commit", "half-done")
	Equal(t, "the branches", w.Repo.Git("branch", "--format=%(refname:short)"), "develop")
	Equal(t, "the last event", string(w.Events()[len(w.Events())-1].Kind), "run-ended")
}

func TestAfterCtrlCTheNextRunGoesOnFromTheEdits(t *testing.T) {
	w := oneStory(t)
	w.Script(faulty(Honest(), claudesim.Hang))
	run := w.Start("run", "--max", "2")
	w.Await("the agent's last edit", func() bool { return strings.Contains(run.Output(), sliceTest) && w.Repo.Read(sliceTest) != "" })

	run.End(os.Interrupt).Want(4, "ralph run --max 2")

	Equal(t, "the edit", w.Repo.Read(sliceFile), "built\n")
	w.Script(claudesim.Rule{Phase: work.PhaseImplement})
	w.Ralph("run").Want(0)
	w.wantHonestDelivery()
	w.wantRefusals()
	w.wantCalls(work.PhasePlan, 1)
}

func TestARunKeepsTheMachineAwakeAndOtherRunsOutUntilItIsStopped(t *testing.T) {
	w := oneStory(t)
	mark := filepath.Join(t.TempDir(), "awake")
	w.must(os.WriteFile(filepath.Join(w.Bin, "caffeinate"), []byte("#!/bin/sh\ntouch '"+mark+"'\nshift\nexec \"$@\"\n"), 0o755))
	rule, pause := w.Pause(Honest())
	w.Script(rule)
	run := w.Start("run", "--max", "4")
	pause.Await()

	w.Ralph("story", "SHOP-1").Want(1, "another run is in progress", "ralph run --max 4")
	w.Await("the hold on sleep", func() bool { _, err := os.Stat(mark); return err == nil })
	w.Ralph("stop", "--now").Want(0, "The run has stopped")

	run.Wait().Want(4, "ralph run --max 4")
	Equal(t, "the edit", w.Repo.Read(sliceFile), "built\n")
}

func TestAPersonsEditUnderAContainerPausesTheRunAndIsSaved(t *testing.T) {
	w := oneStoryOverTheBridge(t)
	rule, pause := w.Pause(claudesim.Rule{Phase: work.PhasePlan})
	w.Script(rule)
	run := w.Start("run")
	pause.Await()
	w.Repo.Write(gittest.Files{"notes.txt": "by hand"})
	pause.Release()

	run.Wait().Want(4, "somebody edited notes.txt")

	Equal(t, "the edit", w.Repo.Read("notes.txt"), "by hand")
	Contains(t, "what was saved", w.saved(), "by hand")
}
