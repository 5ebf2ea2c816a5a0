package workspace

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

// leave puts files into the checkout while no run is at work, and starts the next.
func (f *fixture) leave(files gittest.Files) {
	f.t.Helper()
	f.repo.Write(files)
	f.restart(f.StateDir)
	f.must(f.Adopt(true))
}

func TestTheSameTreeIsSavedOnce(t *testing.T) {
	f := onStory(t)
	f.leave(gittest.Files{"cart.txt": "cart\n"})

	ref, commit, err := f.Save("blocked", f.Tree(), "the first reason")
	f.must(err)
	_, again, err := f.Save("blocked", f.Tree(), "the second reason")
	f.must(err)

	f.equal("the ref", ref, "refs/ralph/blocked/SHOP-1/"+f.Tree()[:12])
	f.equal("the commit", again, commit)
	f.equal("its parent and tree", f.repo.Git("log", "-1", "--format=%P %T", ref), f.base+" "+f.Tree())
}

func TestLeftoversOnTheStorysBranchAreSaved(t *testing.T) {
	f := onStory(t)
	f.must(f.RescueLeftovers(storyBranch, nil))
	f.equal("what was saved from a clean checkout", len(f.rescued), 0)
	f.leave(gittest.Files{"draft.txt": "half-done\n"})

	f.must(f.RescueLeftovers(storyBranch, []string{"", f.base}))

	f.contains("what was saved", f.saved(), "half-done")
}

func TestEditsOnAnotherBranchAreRefusedUnlessTheyAreSavedAlready(t *testing.T) {
	f := onBase(t)
	f.leave(gittest.Files{"notes.txt": "mine\n"})

	f.wantFault(f.RescueLeftovers(storyBranch, nil), work.Broken, "uncommitted work", "notes.txt")

	_, err := f.Rescue("the checkout at a pause")
	f.must(err)
	f.must(f.RescueLeftovers(storyBranch, nil))
}

func TestAChangeOfBranchThatWasKilledHalfWayIsNobodysEdit(t *testing.T) {
	f := onBase(t)
	files := gittest.Files{"cart.txt": "cart\n"}
	commit := f.commitOf(files)
	f.leave(files)

	f.must(f.RescueLeftovers(storyBranch, []string{commit}))

	f.equal("what was saved", len(f.rescued), 0)
}

func TestAPinnedTreeOutlastsGitsGarbageCollection(t *testing.T) {
	f := onStory(t)
	clean := f.Tree()
	f.leave(gittest.Files{"cart.txt": "cart\n"})
	full := f.Tree()

	f.must(f.Pin())

	f.must(f.Lay(clean))
	f.equal("the change while it is taken out", f.repo.Read("cart.txt"), "")
	f.repo.Git("prune", "--expire=now")
	f.must(f.Lay(full))
	f.equal("the change", f.repo.Read("cart.txt"), "cart\n")
	f.equal("the pin", f.repo.Git("rev-parse", "refs/ralph/work/SHOP-1^{tree}"), full)
}

func TestWithNoStoryNothingIsPinned(t *testing.T) {
	f := onBase(t)
	f.Story = ""

	f.must(f.Pin())

	f.equal("ralph's refs", f.repo.Git("for-each-ref", "refs/ralph"), "")
}

func TestTreeAsOfLeavesOutWhatWasWrittenLater(t *testing.T) {
	f := onStory(t)
	clean, killed := f.Tree(), time.Now().Add(-time.Hour)
	f.must(os.Remove(filepath.Join(f.repo.Dir, "shop.txt")))
	f.leave(gittest.Files{"early.txt": "the agent's\n", "late.txt": "a person's\n"})
	f.must(os.Chtimes(filepath.Join(f.repo.Dir, "early.txt"), killed, killed.Add(-time.Minute)))

	tree, err := f.TreeAsOf(clean, killed)

	f.must(err)
	f.equal("the files", f.files(tree), ".gitignore early.txt")
}
