package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

const storyBranch = "feature/SHOP-1"

// fakeGuard refuses with its error until the files are accepted.
type fakeGuard struct{ err error }

func (g *fakeGuard) Accept() error { g.err = nil; return nil }
func (g *fakeGuard) Verify() error { return g.err }

// fixture is a workspace in a real repository, with what it has reported.
type fixture struct {
	*Workspace
	t    *testing.T
	repo gittest.Repo
	base string
	// rescued maps each saved ref to its description.
	rescued  map[string]string
	warnings []string
}

// onBase starts a parallel test in a clean checkout of develop.
func onBase(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, rescued: map[string]string{}}
	f.repo = gittest.New(t, gittest.Files{".gitignore": "/.env\n", "shop.txt": "shop\n"})
	f.restart(t.TempDir())
	f.must(f.Adopt(false))
	f.base = f.Head().Commit
	return f
}

// onStory goes on to the story's branch.
func onStory(t *testing.T) *fixture {
	f := onBase(t)
	f.must(f.Switch(storyBranch, f.base))
	return f
}

// restart forgets all that is not on disk, as the run after a kill has.
func (f *fixture) restart(stateDir string) {
	f.Workspace = &Workspace{
		Checkout: f.repo.Checkout(), Guard: &fakeGuard{}, StateDir: stateDir, Story: "SHOP-1",
		Rescued: func(ref, _, what string) error { f.rescued[ref] = what; return nil },
		Warn:    func(text string) { f.warnings = append(f.warnings, text) },
	}
}

// shell runs commands in the checkout, with git naming the committer so.
func (f *fixture) shell(committer, script string) {
	f.t.Helper()
	_, err := f.repo.WithEnv("GIT_COMMITTER_NAME="+committer).Run("-c", "alias.script=!set -e; "+script, "script")
	f.must(err)
}

func (f *fixture) person(script string) { f.t.Helper(); f.shell("developer", script) }
func (f *fixture) agent(script string)  { f.t.Helper(); f.shell(AgentName, script) }

func (f *fixture) collect(after Job) error {
	_, err := f.Collect(after, nil)
	return err
}

// commitOf returns a commit on the base that has the files, and leaves the checkout as it was.
func (f *fixture) commitOf(files gittest.Files) string {
	f.t.Helper()
	other := gittest.Clone(f.t, f.repo.Dir)
	commit := other.Commit("Another commit", files)
	f.repo.Git("fetch", "--quiet", other.Dir, "HEAD")
	return commit
}

// saved returns the messages and patches of all that lies under refs/ralph and not in the base.
func (f *fixture) saved() string {
	f.t.Helper()
	return f.repo.Git("log", "--patch", "-m", "--glob=refs/ralph", f.base, "^"+f.base)
}

func (f *fixture) files(tree string) string {
	f.t.Helper()
	return strings.Join(strings.Fields(f.repo.Git("ls-tree", "-r", "--name-only", tree)), " ")
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.t.Helper()
	if !reflect.DeepEqual(got, want) {
		f.t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func (f *fixture) contains(what, text string, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func (f *fixture) wantFault(err error, kind work.FaultKind, parts ...string) {
	f.t.Helper()
	if work.KindOf(err) != kind {
		f.t.Fatalf("got the error %v of kind %q, want the kind %q", err, work.KindOf(err), kind)
	}
	f.contains("the error", err.Error(), parts...)
}

// addLibrary commits a submodule in the folder library, and returns its repository.
func (f *fixture) addLibrary() gittest.Repo {
	library := gittest.New(f.t, gittest.Files{"lib.txt": "lib\n"})
	f.repo.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Dir, "library")
	f.repo.Commit("Add the library", nil)
	return library
}

func TestARepositoryWithNoCommitIsRefused(t *testing.T) {
	f := onBase(t)
	f.repo.Git("update-ref", "-d", "HEAD")

	f.wantFault(f.Adopt(false), work.Usage, "no commit yet")
}

func TestUncommittedWorkOfAnyKindIsRefusedAndLeftAlone(t *testing.T) {
	f := onBase(t)
	f.addLibrary()
	f.repo.Write(gittest.Files{".env": "ignored\n"})
	f.must(f.RefuseDirty())
	f.repo.Write(gittest.Files{"shop.txt": "edited\n", "staged.txt": "staged\n", "notes/new.txt": "new\n", "library/lib.txt": "edited\n"})
	f.repo.Git("add", "staged.txt")
	before := f.repo.Git("status", "--porcelain")
	f.must(f.Adopt(false))

	f.wantFault(f.RefuseDirty(), work.Broken, "uncommitted work", "shop.txt", "staged.txt", "notes/new.txt", "library")

	f.equal("the status", f.repo.Git("status", "--porcelain"), before)
}

func TestAMergeOrBisectionThatIsUnderWayIsRefused(t *testing.T) {
	for mark, script := range map[string]string{
		"MERGE_HEAD": "git merge --quiet --no-ff --no-commit $(git commit-tree -p HEAD -m Side HEAD:)",
		"BISECT_LOG": "git bisect start",
	} {
		t.Run(mark, func(t *testing.T) {
			f := onBase(t)
			f.person(script)

			f.wantFault(f.RefuseDirty(), work.Broken, mark)
		})
	}
}

func TestSwitchChecksACommitOutAsABranchOrDetached(t *testing.T) {
	f := onBase(t)
	commit := f.commitOf(gittest.Files{"cart.txt": "cart\n"})

	f.must(f.Switch(storyBranch, commit))

	f.equal("the status", f.repo.Git("status", "--porcelain", "--branch"), "## "+storyBranch)
	f.equal("the branch's file", f.repo.Read("cart.txt"), "cart\n")
	f.equal("the head", []string{f.Head().Branch, f.Head().Commit, f.Head().Tree}, []string{storyBranch, commit, f.Tree()})
	f.must(f.Switch(storyBranch, commit))

	f.must(f.Switch("", f.base))

	f.equal("the status", f.repo.Git("status", "--porcelain", "--branch"), "## HEAD (no branch)")
	f.equal("the branch's file", f.repo.Read("cart.txt"), "")
	f.must(f.Switch("develop", f.base))
	f.equal("what was saved", len(f.rescued), 0)
}

func TestCommitsOnADetachedHeadAreSavedBeforeItIsLeft(t *testing.T) {
	f := onBase(t)
	f.repo.Git("switch", "--quiet", "--detach")
	f.repo.Commit("An experiment", gittest.Files{"try.txt": "try\n"})
	f.must(f.Adopt(false))

	f.must(f.Switch(storyBranch, f.base))

	f.contains("what was saved", f.saved(), "An experiment")
}

func TestASubmoduleThatTheBaseHasMovedIsNeverCommittedBack(t *testing.T) {
	f := onBase(t)
	newer := f.addLibrary().Commit("Newer", gittest.Files{"lib.txt": "newer\n"})
	f.person("git update-index --cacheinfo 160000," + newer + ",library; git commit -qm Update; git branch moved; git reset -q HEAD~")
	f.must(f.Adopt(false))

	f.wantFault(f.Switch(storyBranch, f.repo.Git("rev-parse", "moved")), work.Broken, "shows library as changed", "git submodule update")
}

func TestAdvanceLeavesACleanCheckoutThatIsStillAsExpected(t *testing.T) {
	f := onStory(t)
	f.repo.Write(gittest.Files{"cart.txt": "cart\n"})
	tree, err := f.Take(func(string) bool { return true })
	f.must(err)
	commit := f.repo.Git("commit-tree", "-p", f.base, "-m", "Add the cart", tree)

	f.must(f.Advance(storyBranch, commit))

	f.equal("the branch", f.repo.Git("rev-parse", storyBranch), commit)
	f.equal("the status", f.repo.Git("status", "--porcelain"), "")
	f.must(f.Expect())
}

func TestAdvanceNeverOverwritesACommitThatSomebodyMadeMeanwhile(t *testing.T) {
	f := onStory(t)
	theirs := f.repo.Commit("By hand", nil)

	err := f.Advance(storyBranch, f.repo.Git("commit-tree", "-p", f.base, "-m", "By ralph", f.Tree()))

	f.wantFault(err, work.Broken, storyBranch)
	f.equal("the branch", f.repo.Git("rev-parse", storyBranch), theirs)
}

func TestDamagedStateIsAnError(t *testing.T) {
	f := onStory(t)
	f.must(os.WriteFile(filepath.Join(f.StateDir, keptFile), []byte(`[".en`), 0o600))

	f.wantFault(f.Adopt(true), work.Broken)
}

func TestListNamesSomePathsAndCountsTheRest(t *testing.T) {
	var paths []string
	for n := range 23 {
		paths = append(paths, fmt.Sprint(n+1))
	}
	for n, end := range map[int]string{2: "1, 2", 23: ", and 4 more"} {
		if got := List(paths[:n]); !strings.HasSuffix(got, end) {
			t.Errorf("got %q for %d paths, want it to end in %q", got, n, end)
		}
	}
}
