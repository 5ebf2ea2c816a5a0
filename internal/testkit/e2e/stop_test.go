package e2e

import (
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/work"
)

func TestStopEndsTheRunAfterThePresentSlice(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Bridge: true})
	w.Story("SHOP-1", "SHOP-2", "SHOP-3")
	rule, pause := w.Pause(Honest())
	w.Script(rule)
	run := w.Start("run")
	pause.Await()

	w.Ralph("run").Want(1, "another run is in progress")
	w.Ralph("stop").Want(0, "after the present slice")
	w.Ralph("status").Want(0, "asked to stop after the present slice")
	pause.Release()
	run.Wait().Want(4, "SUBTASK_DONE:SHOP-2")

	Equal(t, "the slices built", len(w.Calls(work.PhaseImplement)), 1)
	w.Ralph("stop").Want(0, "No run is in progress")
	w.Script(stopAt(work.PhaseImplement))
	w.Ralph("run").Want(1, "continuing from the last run", "ANTHROPIC_API_KEY")
	Equal(t, "the task that the next run builds", w.lastCall(work.PhaseImplement).Task, "SHOP-3")
}

func TestADetachedRunOutlivesItsCommand(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	rule, pause := w.Pause(Honest())
	w.Script(rule)
	t.Cleanup(func() { w.Ralph("stop", "--now") })

	w.Ralph("run", "--detach").Want(0, "in the background")

	pause.Await()
	logs := w.Start("logs", "--follow")
	pause.Release()
	logs.Wait().Want(0, "SUBTASK_DONE:SHOP-2")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
	Equal(t, "the command on record", Recorded[*journal.RunStarted](w)[0].Command, "ralph run")
}

func TestADetachedRunStillShowsBadInput(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Repo.Write(gittest.Files{"notes.txt": "mine"})

	w.Ralph("story", "--detach", "SHOP-1").Want(1, "notes.txt")
}
