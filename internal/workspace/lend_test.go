package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"ralph/internal/git/gittest"
)

// borrowed returns a workspace that has taken the story's branch from its person, and has laid other files.
func borrowed(t *testing.T) *fixture {
	f := onStory(t)
	tree, err := f.Checkout.TreeOf(f.commitOf(gittest.Files{"cart.txt": "cart\n"}))
	f.must(err)
	f.must(f.Open())
	f.must(f.Adopt(true))
	f.must(f.Borrow(tree))
	f.must(f.Lay(tree))
	return f
}

func TestTheRunAfterAKillGivesABorrowedCheckoutBackAndSavesItsEdits(t *testing.T) {
	f := borrowed(t)
	f.person("echo by hand >shop.txt")
	f.restart(f.StateDir)
	f.must(f.Open())

	f.must(f.GiveBack())
	f.must(f.GiveBack())

	f.equal("the status", f.repo.Git("status", "--porcelain", "--branch"), "## "+storyBranch)
	f.equal("the commit", f.repo.Git("rev-parse", "HEAD"), f.base)
	f.contains("what was saved", f.saved(), "+by hand")
}

func TestABorrowedCheckoutWhoseBranchIsGoneComesBackDetached(t *testing.T) {
	f := borrowed(t)
	f.person("git branch -q -D " + storyBranch)

	f.must(f.GiveBack())

	f.equal("the branch", f.repo.Git("branch", "--show-current"), "")
	f.equal("the commit", f.repo.Git("rev-parse", "HEAD"), f.base)
	f.equal("the rescues", f.told(), "")
}

func TestOnlyTheLaterLeftoversAreMovedOut(t *testing.T) {
	f, _ := inAttempt(t)
	dir := t.TempDir()

	f.MoveLeftovers(f.Leftovers(), dir)
	f.equal("the earlier one", f.repo.Read(".env"), "KEY=1\n")

	f.MoveLeftovers(nil, dir)
	moved, err := os.ReadFile(filepath.Join(dir, ".env"))
	f.must(err)
	f.equal("the moved one", string(moved), "KEY=1\n")
	f.equal("what stays of it", f.repo.Read(".env"), "")
}
