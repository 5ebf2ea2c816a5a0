package workspace

import (
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

func TestWhatWasIgnoredAtTheClaimIsNeverStagedOrDeletedAlsoAfterAKill(t *testing.T) {
	f := onBase(t)
	f.repo.Write(gittest.Files{".env": "PASSWORD=mine\n"})
	f.must(f.Switch(storyBranch, f.base))
	f.agent("echo /build >.gitignore")

	f.must(f.collect(Agent))
	f.equal("the files", f.files(f.Tree()), ".gitignore shop.txt")
	f.leave(nil)
	f.equal("the files after a kill", f.files(f.Tree()), ".gitignore shop.txt")

	f.must(f.Switch("develop", f.base))
	f.equal("the ignored file", f.repo.Read(".env"), "PASSWORD=mine\n")
}

func TestOutputThatOnlyAStorysBranchIgnoresIsNotUncommittedWork(t *testing.T) {
	f := onBase(t)
	f.must(f.Switch(storyBranch, f.commitOf(gittest.Files{".gitignore": "/app.out\n"})))
	f.repo.Write(gittest.Files{"app.out": "output\n"})
	f.must(f.Switch("develop", f.base))
	f.restart(f.StateDir)

	f.must(f.Adopt(false))

	f.must(f.RefuseDirty())
	f.equal("the output", f.repo.Read("app.out"), "output\n")

	// Once it is committed, it is a file like any other.
	f.repo.Commit("Track the output", nil)
	f.repo.Write(gittest.Files{"app.out": "edited\n"})
	f.must(f.Adopt(false))
	f.wantFault(f.RefuseDirty(), work.Broken, "app.out")
}

func TestABranchThatTracksAnIgnoredFileDoesNotOverwriteIt(t *testing.T) {
	f := onBase(t)
	commit := f.commitOf(gittest.Files{".gitignore": "", ".env": "theirs\n"})
	f.repo.Write(gittest.Files{".env": "mine\n"})

	f.wantFault(f.Switch(storyBranch, commit), work.Broken, ".env", "move yours away")

	f.equal("the ignored file", f.repo.Read(".env"), "mine\n")
}
