package workspace

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

// inAttempt returns a run's workspace in which the agent has made a file and an ignored one, and the tree of that.
func inAttempt(t *testing.T) (*fixture, string) {
	f := onStory(t)
	f.must(f.Open())
	f.must(f.Adopt(true))
	f.must(f.Before(Agent))
	f.agent("echo cart >cart.txt; echo KEY=1 >.env")
	f.must(f.collect(Agent))
	f.must(f.Pin())
	return f, f.Tree()
}

func (f *fixture) told() string { return strings.Join(slices.Collect(maps.Values(f.rescued)), "\n") }

// takeUp is what the run after a kill or a stop does.
func (f *fixture) takeUp() {
	f.t.Helper()
	f.restart(f.StateDir)
	f.must(f.Open())
	f.must(f.Adopt(true))
	f.must(f.ReturnFromProof(storyBranch))
	f.must(f.RescueLeftovers(storyBranch, nil))
	f.must(f.Switch(storyBranch, f.base))
}

func TestDuringAProofTheCheckoutIsACleanCloneOfTheTree(t *testing.T) {
	f, tree := inAttempt(t)

	f.must(f.LayFresh(tree))

	f.equal("the status", f.repo.Git("status", "--porcelain", "--ignored"), "")
	f.equal("HEAD's files", f.files("HEAD"), ".gitignore cart.txt shop.txt")
	f.equal("the branch's commit", f.repo.Git("rev-parse", storyBranch), f.base)

	agents, err := f.LeaveFresh(tree)

	f.must(err)
	f.equal("the agent's ignored files", agents, []string{".env"})
	f.equal("the status afterwards", f.repo.Git("status", "--porcelain", "--ignored", "--branch"), "## "+storyBranch+"\nA  cart.txt\n!! .env")
}

func TestAKillDuringAProofIsUndoneAndTheAttemptGoesOnWithNoRescue(t *testing.T) {
	f, tree := inAttempt(t)
	partial, err := f.Checkout.TreeOf(f.commitOf(gittest.Files{"test.txt": "test\n"}))
	f.must(err)
	f.must(f.LayFresh(partial))

	f.takeUp()
	f.must(f.Lay(tree))
	f.must(f.Close())

	f.equal("the branch", f.repo.Git("branch", "--show-current"), storyBranch)
	f.equal("the files", f.repo.Read("cart.txt")+f.repo.Read(".env"), "cart\nKEY=1\n")
	f.equal("the rescues", f.told()+f.repo.Git("for-each-ref", "refs/ralph/rescue"), "")
}

func TestWhatIsStagedAfterAKillDuringAProofIsRescued(t *testing.T) {
	f, tree := inAttempt(t)
	f.must(f.LayFresh(tree))
	f.person("echo staged >shop.txt; git add shop.txt; echo later >shop.txt")

	f.takeUp()

	f.contains("what was saved", f.saved(), "+staged", "+later")
}

func TestAnAttemptThatIsNotTakenUpAgainIsRescued(t *testing.T) {
	f, _ := inAttempt(t)
	f.takeUp()
	f.agent("echo other >other.txt")
	f.must(f.collect(Agent))
	f.must(f.Pin())

	f.must(f.Close())

	f.contains("what was told", f.told(), "was taken up again")
	f.contains("what was saved", f.repo.Git("log", "--patch", "--glob=refs/ralph/rescue"), "+cart")
}

func TestASaveThatLayingWouldReplacePausesTheRunOnItsBranch(t *testing.T) {
	f, tree := inAttempt(t)
	f.must(f.LayFresh(tree))
	f.person("echo by hand >cart.txt")

	f.wantFault(f.LayFresh(f.repo.Git("rev-parse", f.base+"^{tree}")), work.Paused, "somebody edited cart.txt")
	_, err := f.LeaveFresh(tree)

	f.must(err)
	f.equal("the file", f.repo.Read("cart.txt"), "by hand\n")
	f.equal("the branch", f.repo.Git("branch", "--show-current"), storyBranch)
}

func TestASaveBesideTheRunnersOwnEditsIsNotTakenWithThem(t *testing.T) {
	f := onStory(t)
	f.repo.Write(gittest.Files{"notes.txt": "the runner's\n", "shop.txt": "by hand\n"})

	_, err := f.Take(func(path string) bool { return path == "notes.txt" })

	f.wantFault(err, work.Paused, "somebody edited shop.txt while")
}

func TestAnIgnoredFileThatAKilledAgentOverwroteComesBack(t *testing.T) {
	f := onStory(t)
	f.person("echo KEY=mine >.env")
	f.must(f.Open())
	f.must(f.Adopt(false))
	f.must(f.Before(Agent))
	f.agent("echo KEY=theirs >.env")

	f.takeUp()

	f.equal("the file", f.repo.Read(".env"), "KEY=mine\n")
	f.contains("the warning", strings.Join(f.warnings, "\n"), "restored them: .env; the changed versions are in")
}

func TestPrepareSeesNoLeftoverAndTheyComeBack(t *testing.T) {
	f, _ := inAttempt(t)

	f.must(f.WithoutLeftovers(func() error {
		f.equal("what prepare sees", f.repo.Read(".env"), "")
		return nil
	}))

	f.equal("the file afterwards", f.repo.Read(".env"), "KEY=1\n")
}
