package workspace

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

func TestAPersonsEditBetweenJobsIsSavedAndFromThenOnNoFileIsTouched(t *testing.T) {
	f := onStory(t)
	clean := f.Tree()
	f.repo.Write(gittest.Files{".env": "ignored\n"})
	f.must(f.Expect())
	f.repo.Write(gittest.Files{"shop.txt": "by hand\n"})

	f.wantFault(f.Expect(), work.Paused, "somebody edited shop.txt", "refs/ralph/rescue/SHOP-1/")

	f.wantFault(f.Lay(clean), work.Paused)
	f.wantFault(f.Switch("develop", f.base), work.Paused)
	f.equal("the edit", f.repo.Read("shop.txt"), "by hand\n")
	f.contains("what was saved", f.saved(), "by hand")
}

func TestAHeadThatTheAgentCannotHaveMovedPausesTheRunAndStays(t *testing.T) {
	for name, c := range map[string]struct {
		after             Job
		isolated          bool
		who, script, said string
	}{
		"between jobs":          {NoJob, false, "developer", "git switch -q develop", "switched to develop"},
		"during the gate":       {Gate, false, "developer", "git switch -q --detach", "switched to commit "},
		"beside the agent":      {Agent, false, "developer", "git commit -q --allow-empty -m Mine", "moved the branch " + storyBranch},
		"outside its container": {Agent, true, AgentName, "git switch -q develop", "switched to develop"},
	} {
		t.Run(name, func(t *testing.T) {
			f := onStory(t)
			f.Isolated = c.isolated
			f.shell(c.who, c.script)
			head := f.repo.Git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")

			f.wantFault(f.collect(c.after), work.Paused, "somebody "+c.said)

			f.equal("HEAD", f.repo.Git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), head)
			f.equal("the base", f.repo.Git("rev-parse", "develop"), f.base)
		})
	}
}

func TestAnEditThatTheSandboxSawUnderItsContainerPausesTheRun(t *testing.T) {
	f := onStory(t)
	f.Isolated = true
	_, err := f.Collect(Agent, work.Faultf(work.Transient, "overloaded"))
	f.must(err)
	f.repo.Write(gittest.Files{"notes.txt": "by hand\n"})

	_, err = f.Collect(Agent, &work.Fault{Kind: work.Paused, Edited: []string{"notes.txt"}, Err: errors.New("edited")})

	f.wantFault(err, work.Paused, "somebody edited notes.txt")
	f.contains("what was saved", f.saved(), "by hand")
}

func TestNothingIsReadFromACheckoutThatTheGuardRefuses(t *testing.T) {
	f := onStory(t)
	before := f.Tree()
	f.Guard = &fakeGuard{work.Faultf(work.Tampered, ".git/config gained a filter")}
	f.repo.Write(gittest.Files{"cart.txt": "cart\n"})

	f.wantFault(f.collect(Agent), work.Tampered)

	f.equal("the tree", f.Tree(), before)
}

// sweep lets a job write files that it should not, and returns the descriptions of what was saved for it.
func (f *fixture) sweep(after Job, onBase bool, files gittest.Files) string {
	f.t.Helper()
	clear(f.rescued)
	tree := f.Tree()
	f.repo.Write(files)
	f.must(f.collect(after))
	if after == Agent {
		f.must(f.Sweep(tree))
	} else {
		_, err := f.SweepCommands(tree, onBase)
		f.must(err)
	}
	f.equal("the status", f.repo.Git("status", "--porcelain"), "")
	return strings.Join(slices.Collect(maps.Values(f.rescued)), "\n")
}

func TestWhatAReadingPhaseOrTheGateChangesIsSavedAndTakenOut(t *testing.T) {
	f := onStory(t)

	f.equal("what was saved for no change", f.sweep(Agent, false, nil), "")
	f.contains("the phase's", f.sweep(Agent, false, gittest.Files{"plan.txt": "from-plan\n"}), "may not change files: plan.txt")
	f.contains("the gate's", f.sweep(Gate, false, gittest.Files{"shop.txt": "from-gate\n"}), "add them to .gitignore): shop.txt")

	f.contains("what was saved", f.saved(), "from-plan", "from-gate")
}

func TestAFileThatTheGateAddsOnTheBaseAndAgainIsNotSaved(t *testing.T) {
	f := onStory(t)
	f.equal("on the base", f.sweep(Gate, true, gittest.Files{"gate.out": "1\n"}), "")
	f.contains("what is held in case", f.saved(), "gate.out")

	f.equal("the same file again", f.sweep(Gate, false, gittest.Files{"gate.out": "2\n"}), "")

	f.equal("what is held then", f.saved(), "")
	f.contains("a tracked file", f.sweep(Gate, false, gittest.Files{"shop.txt": "3\n"}), "shop.txt")
	f.contains("a further file", f.sweep(Gate, false, gittest.Files{"gate.out": "4\n", "notes.txt": "4\n"}), "notes.txt")
	f.contains("the same file from an agent", f.sweep(Agent, false, gittest.Files{"gate.out": "5\n"}), "gate.out")
}

func TestAFileThatCameOnlyOnTheBaseIsToldOfInTheEnd(t *testing.T) {
	f := onStory(t)
	f.sweep(Gate, true, gittest.Files{"notes.txt": "mine\n"})

	f.must(f.Close())

	f.contains("what was told", strings.Join(slices.Collect(maps.Values(f.rescued)), ""), "notes.txt")
	f.contains("what was saved", f.saved(), "mine")
}

func TestOnlyChecksScratchAndTheCommandsCachesAreDroppedUnsaved(t *testing.T) {
	f, tree := inAttempt(t)
	f.must(f.Before(Agent))
	f.agent("echo try >ralph_scratch.sh; echo probe >cart.txt; echo by hand >shop.txt; echo 1 >.coverage")
	f.must(f.collect(Agent))

	f.must(f.DropScratch(tree, map[string]string{"cart.txt": "probe\n", "shop.txt": "probe\n"}))
	f.must(f.DropOutput(tree))

	f.equal("what differs", f.repo.Git("diff", "--name-only", tree, f.Tree()), "shop.txt")
	f.equal("the rescues", f.told(), "")
}
