//go:build crash

// These take whole processes through what the tests of the loop, the workspace, the bridge and the adapters each try for their part.

package e2e

import (
	"os"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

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

func TestAResumedRunStartsFromTheBaselineAndGivesTheDatabaseBack(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{}})
	w.sql("CREATE TABLE node; INSERT INTO node VALUES ('mine')")
	w.Story("SHOP-1", "SHOP-2")
	notes, seen := w.notebook()
	look := withShell(Honest(), `ddev drush sqlq "SELECT * FROM node; INSERT INTO node VALUES ('the agent')" >>`+notes)
	held, pause := w.Pause(look)
	w.Script(held)
	run := w.Start("run")
	pause.Await()
	run.End(os.Kill)
	w.Ralph("bootstrap").Want(1, "ralph site restore")

	w.Script(look, stopAt(work.PhaseCheck))
	w.Ralph("run").Want(1, "ddev snapshot restore ralph-kept-")

	Equal(t, "what the attempts saw", seen(), "mine\nmine\n")
	Equal(t, "the database", w.sql("SELECT * FROM node"), "mine")
	calls, err := ddevsim.Calls(w.Bin)
	w.must(err)
	Contains(t, "the calls of ddev", strings.Join(calls, "\n"), "sh tests/run.sh")
	w.Ralph("site", "restore").Want(0, "no run has left your database unrestored")
}

// pauseInRedProof builds the slice with a test that waits when it runs without the change.
func (w *World) pauseInRedProof() (claudesim.Rule, Pause) {
	waiting, pause := w.Pause(claudesim.Rule{})
	rule := Honest()
	rule.Write["tests/${JIRA_KEY}-${SLICE_NUM}_test.sh"] = "test -f " + sliceFile + " || { " + waiting.Shell[0] + "; exit 1; }\n"
	return rule, pause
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

func TestLostRepliesAndALaggingSearchMakeNothingHappenTwice(t *testing.T) {
	w := oneStory(t)
	w.Jira.SetQuirks(jirasim.Quirks{German: true, Lag: true})
	w.Setenv("RALPH_JIRA_STATUS_DONE", "Fertig")
	w.Jira.Fail(simhttp.Failure{Kind: "search", Status: 429})
	w.Jira.Fail(simhttp.Failure{Kind: "transition", Status: 503})
	w.Jira.Fail(simhttp.Failure{Kind: "comment", Applied: true, Times: 3})
	w.GitHub.Fail(simhttp.Failure{Kind: "create-pull", Status: 502, Applied: true})

	w.Ralph("run").Want(0)

	w.wantHonestDelivery()
	w.wantStatus("SHOP-2", jirasim.Done)
	Equal(t, "the comments", []int{len(w.Jira.Issue("SHOP-1").Comments), len(w.Jira.Issue("SHOP-2").Comments)}, []int{1, 1})
	before := w.Snapshot("SHOP-1", "SHOP-2")
	w.Ralph("run").Want(0, "1 skipped", "none of its tasks is ready")
	Equal(t, "all after the second run", w.Snapshot("SHOP-1", "SHOP-2"), before)
}
