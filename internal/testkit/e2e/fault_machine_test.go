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
	oneStoryOnBoth(t, func(t *testing.T, w *World) {
		w.Script(faulty(Honest(), claudesim.Hang))
		run := w.Start("run", "--max", "2")
		w.Await("the agent's last edit", func() bool { return strings.Contains(run.Output(), sliceTest) && w.Repo.Read(sliceTest) != "" })

		result := run.End(os.Interrupt)

		if !w.options.Bridge { // there the signal ends the caller, who then hears nothing more
			result.Want(4, "ralph run --max 2")
		}
		Equal(t, "the edit", w.Repo.Read(sliceFile), "built\n")
		w.Script(claudesim.Rule{Phase: work.PhaseImplement})
		w.Ralph("run").Want(0)
		w.wantHonestDelivery()
		w.wantRefusals()
		w.wantCalls(work.PhasePlan, 1)
	})
}

func TestAKillDuringTheRedProofLosesNothingOfTheChange(t *testing.T) {
	w := oneStory(t)
	rule, pause := w.pauseInRedProof()
	w.Script(rule)
	run := w.Start("run")
	pause.Await()
	run.End(os.Kill)
	Equal(t, "the change while it is taken out", w.Repo.Read(sliceFile), "")
	w.Repo.Git("prune", "--expire=now")
	pause.Release()

	w.Ralph("run").Want(0)

	w.wantHonestDelivery()
	w.wantCalls(work.PhaseImplement, 1)
}

func TestASecondRunIsRefusedWhileTheFirstKeepsTheMachineAwake(t *testing.T) {
	w := oneStory(t)
	mark := filepath.Join(t.TempDir(), "awake")
	w.must(os.WriteFile(filepath.Join(w.Bin, "caffeinate"), []byte("#!/bin/sh\ntouch '"+mark+"'\nshift\nexec \"$@\"\n"), 0o755))
	rule, pause := w.Pause(claudesim.Rule{Phase: work.PhasePlan, Times: 1})
	w.Script(rule)
	w.Start("run", "--max", "4")
	pause.Await()

	w.Ralph("story", "SHOP-1").Want(1, "another run is at work", "ralph run --max 4")

	w.Await("the hold on sleep", func() bool { _, err := os.Stat(mark); return err == nil })
	w.Ralph("stop", "--now").Want(0)
}

func TestUncommittedWorkIsRefusedBeforeAnythingChanges(t *testing.T) {
	w := oneStory(t)
	w.Repo.Write(gittest.Files{"src/shop.txt": "shop, edited\n"})
	before := w.Snapshot("SHOP-1", "SHOP-2")

	w.Ralph("run").Want(1, "uncommitted work", "src/shop.txt")

	Equal(t, "all after it", w.Snapshot("SHOP-1", "SHOP-2"), before)
}

func TestAPersonsEditBetweenJobsPausesTheRunAndIsNeverCommitted(t *testing.T) {
	w := oneStory(t)
	w.editAtJiraWrite("transition", gittest.Files{"src/shop.txt": "shop, by hand\n"})

	w.Ralph("run").Want(4, "somebody edited src/shop.txt")

	Equal(t, "the edit", w.Repo.Read("src/shop.txt"), "shop, by hand\n")
	Contains(t, "what was saved", w.saved(), "by hand")
	w.Ralph("run").Want(0)
	w.wantHonestDelivery()
}

func TestAPersonsEditUnderAContainerPausesTheRunAndIsNeverCommitted(t *testing.T) {
	w := oneStoryOverTheBridge(t)
	implement, inImplement := w.Pause(claudesim.Rule{Phase: work.PhaseImplement, Times: 1})
	red, inRed := w.pauseInRedProof()
	check, inCheck := w.Pause(claudesim.Rule{Phase: work.PhaseCheck})
	w.Script(implement, red, check)
	edits := []string{"by hand in implement", "by hand in the red proof", "by hand in check"}
	for i, pause := range []Pause{inImplement, inRed, inCheck} {
		run := w.Start("run")
		pause.Await()
		w.Repo.Write(gittest.Files{"notes.txt": edits[i]})
		pause.Release()

		run.Wait().Want(4, "somebody edited notes.txt")

		Equal(t, "the edit", w.Repo.Read("notes.txt"), edits[i])
	}
	w.Ralph("run").Want(0)
	w.wantHonestDelivery()
	Contains(t, "what was saved", w.saved(), edits...)
}

func TestAPersonsChangeOfBranchPausesTheRunAndNothingLandsOnTheBase(t *testing.T) {
	w := oneStoryOverTheBridge(t)
	base := w.Repo.Git("rev-parse", "develop")
	red, inRed := w.pauseInRedProof()
	check, inCheck := w.Pause(claudesim.Rule{Phase: work.PhaseCheck})
	w.Script(red, check)
	for _, pause := range []Pause{inRed, inCheck} {
		run := w.Start("run")
		pause.Await()
		w.Repo.Git("switch", "--quiet", "--force", "develop")
		pause.Release()

		run.Wait().Want(4, "somebody switched to develop")

		Equal(t, "the branch", w.Repo.Git("branch", "--show-current"), "develop")
		Equal(t, "the story's file on the base", w.Repo.Read(sliceFile), "")
	}
	w.Ralph("run").Want(0)
	w.wantHonestDelivery()
	w.wantCalls(work.PhaseImplement, 1)
	Equal(t, "the base", w.Repo.Git("rev-parse", "develop"), base)
}

func TestOddFilesArriveUnchangedInBothDirections(t *testing.T) {
	const odd = `printf '\000\377\r\n\001' >"$1/blob.bin"; printf 'one\r\ntwo\r\n' >"$1/crlf.txt"; echo text >"$1/Größe mit Leer.txt"
		echo true >"$1/tool"; chmod +x "$1/tool"; ln -s crlf.txt "$1/link"; echo case >"$1/readme"; echo moved >"$1/old"`
	w := oneStoryOverTheBridge(t)
	w.Repo.Git("-c", "alias.odd=!f() { mkdir given; "+odd+"; }; f", "odd", "given")
	w.Push(nil)
	w.Script(inAttempt(0, "cp -RP given copied; mv given/readme given/README; mv given/old given/new; chmod -x given/tool"))

	w.Ralph("run").Want(0)

	Equal(t, "the copy", w.OriginGit("ls-tree", storyBranch+":copied"), w.OriginGit("ls-tree", "develop:given"))
	Equal(t, "the changes", strings.Split(w.OriginGit("diff", "--summary", "-M", "develop:given", storyBranch+":given"), "\n"),
		[]string{" rename readme => README (100%)", " rename old => new (100%)", " mode change 100755 => 100644 tool"})
	Equal(t, "the base's file", w.Repo.Read("given/blob.bin"), "\x00\xff\r\n\x01")
	w.WantAtRest()
}
