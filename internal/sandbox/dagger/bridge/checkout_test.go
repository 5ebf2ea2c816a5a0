package bridge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

func TestAJobSeesTheWorkingTreeAndTheHistory(t *testing.T) {
	r := newRig(t, gittest.Files{"a": "1\n", "gone": "x\n"})
	base := r.Git("rev-parse", "HEAD")
	r.Commit("second", gittest.Files{"a": "2\n"})
	r.Write(gittest.Files{"a": "3\n", "untracked": "u\n"})
	r.Git("rm", "-q", "gone")
	s := r.sandbox()
	equal(t, "status", r.sh(s, "git status --short --branch"), "## develop\n M a\n D gone\n?? untracked")
	mentions(t, r.sh(s, "git diff "+base+" -- a"), "-1\n+3")

	r.Git("checkout", "-q", "-b", "feature/SHOP-1")
	r.Commit("third", nil)
	equal(t, "after a commit", r.sh(s, "git status --short --branch; git log --format=%s -2; git fsck"), "## feature/SHOP-1\nthird\nsecond")
	r.Git("checkout", "-q", "--detach", base)
	equal(t, "in a later call", r.sh(r.sandbox(), "git status --short; git rev-parse HEAD; cat a; ls"), base+"\n1\na\ngone")
}

func TestAShallowCloneHasItsHistoryToo(t *testing.T) {
	r := newRig(t, readme)
	r.Commit("second", gittest.Files{"a": "2\n"})
	r.Write(gittest.Files{".git/shallow": r.Git("rev-parse", "HEAD") + "\n"})
	equal(t, "log", r.sh(r.sandbox(), "git log --format=%s"), "second")
}

func TestWhatAJobDoesToGitStaysInItsContainer(t *testing.T) {
	r := newRig(t, readme)
	refs, s := r.Git("for-each-ref"), r.sandbox()
	r.sh(s, `git checkout -qb side; echo aside >aside; git add -A; git commit -qm aside; git checkout -q develop
		echo stashed >>README; echo too >untracked; git stash -qu
		echo committed >new; git add -A; git commit -qm mine
		mkdir .git/hooks; echo 'exit 1' >.git/hooks/pre-commit; git config alias.x status`)
	equal(t, "the host's refs", r.Git("for-each-ref"), refs)
	equal(t, "the host's status", r.Git("status", "--short"), "?? new")
	mentions(t, r.rescued("left-behind/stash-0.patch"), "+stashed", "+too")
	mentions(t, r.rescued("left-behind/branch-side.patch"), "+aside")
	equal(t, "the next job's git", r.sh(s, "git for-each-ref; git status --short; git config alias.x || test -e .git/hooks || true"), refs+"\n?? new")

	r.sh(s, "echo kept >>new; rm -rf .git")
	equal(t, "an edit beside a removed .git", r.Read("new"), "committed\nkept\n")
	equal(t, "the next job's HEAD", r.sh(s, "git rev-parse HEAD"), r.Git("rev-parse", "HEAD"))
}

func TestIgnoredFilesAreNeitherSentNorWrittenOver(t *testing.T) {
	for _, claimed := range []bool{true, false} {
		t.Run(fmt.Sprint("claimed=", claimed), func(t *testing.T) {
			r := newRig(t, gittest.Files{".gitignore": ".env\nfiles/\n"})
			r.Write(gittest.Files{".env": "secret\n", "files/upload": "photo\n"})
			if claimed {
				checkout := r.Checkout()
				checkout.Keep([]string{".env", "files/"})
				r.setup.Kept = checkout.Kept
			}
			s := r.sandbox()
			equal(t, "what the job sees", r.sh(s, "ls -A | grep -v '^.git$'"), ".gitignore")
			_, _ = s.Run(t.Context(), r.job("echo >.gitignore; echo forged >.env; echo file >files"), job.Streams{})
			equal(t, ".env", r.Read(".env"), "secret\n")
			equal(t, "the upload", r.Read("files/upload"), "photo\n")
			if claimed {
				equal(t, "what the next job sees", r.sh(s, "ls -A | grep -v '^.git$'"), ".gitignore")
				equal(t, ".env afterwards", r.Read(".env"), "secret\n")
			}
		})
	}
}

func TestDependenciesCanBeReadButDoNotComeBack(t *testing.T) {
	r := newRig(t, gittest.Files{".gitignore": "/vendor\n/private\n", "web/core/tracked.php": "tracked\n"})
	r.Write(gittest.Files{"vendor/acme/old/src/Old.php": "old\n", "private/key": "secret\n"})
	r.setup.Site = shellSite{root: r.Dir}
	s := r.sandbox()
	equal(t, "at first", r.sh(s, "cat vendor/acme/old/src/Old.php web/core/tracked.php; ls; git status --short"), "old\ntracked\nvendor\nweb")
	equal(t, "after composer", r.sh(s, `ddev exec 'rm -r vendor/acme/old; mkdir -p vendor/acme/new; echo new >vendor/acme/new/New.php'
		ls vendor/acme; echo patched >vendor/acme/new/New.php; echo edit >web/core/tracked.php; echo '!/vendor' >>.gitignore`), "new")
	equal(t, "the host's dependency", r.Read("vendor/acme/new/New.php"), "new\n")
	equal(t, "a tracked file in a listed folder", r.Read("web/core/tracked.php"), "edit\n")
}

func TestDependenciesArriveBesideTrackedFiles(t *testing.T) {
	r := newRig(t, gittest.Files{".gitignore": "/vendor/*\n!.gitkeep\n!/vendor/patched\n", "vendor/.gitkeep": "", "vendor/patched/a.php": "a\n"})
	r.Write(gittest.Files{"vendor/autoload.php": "autoload\n", "vendor/old/Old.php": "old\n"})
	r.setup.Site = shellSite{root: r.Dir}
	s := r.sandbox()
	equal(t, "at first", r.sh(s, "cat vendor/autoload.php vendor/old/Old.php vendor/patched/a.php; git status --short"), "autoload\nold\na")
	equal(t, "after composer", r.sh(s, `ddev exec 'rm -r vendor/old; mkdir vendor/new; echo new >vendor/new/New.php'
		ls vendor; echo edit >vendor/autoload.php; echo b >vendor/patched/b.php`), "autoload.php\nnew\npatched")
	equal(t, "the host's files", r.Read("vendor/autoload.php")+r.Read("vendor/patched/b.php"), "autoload\nb\n")
}

func TestAPersonsEditIsNeverOverwritten(t *testing.T) {
	r := newRig(t, gittest.Files{"both": "0\n", "removed": "0\n", "theirs": "0\n"})
	_, err := r.sandbox().Run(t.Context(), r.job("echo ready; trap '' INT; await edited; echo agent >both; echo agent >agents; rm removed"), job.Streams{
		Stdout: onOutput(func() {
			r.Write(gittest.Files{"both": "person\n", "removed": "person\n", "theirs": "person\n"})
			r.signal("edited")
		}),
	})
	equal(t, "fault", work.KindOf(err), work.Paused)
	mentions(t, fmt.Sprint(err), "both, removed, theirs")
	equal(t, "the checkout", r.Read("both")+r.Read("removed")+r.Read("theirs")+r.Read("agents"), "person\nperson\nperson\nagent\n")
	equal(t, "the agent's version", r.rescued("clashed/both"), "agent\n")
}

func TestNothingIsWrittenAfterAPersonHasSwitchedBranch(t *testing.T) {
	r := newRig(t, readme)
	_, err := r.sandbox().Run(t.Context(), r.job("echo ready; trap '' INT; await switched; echo agent >new"), job.Streams{
		Stdout: onOutput(func() {
			r.Git("checkout", "-qb", "hotfix")
			r.signal("switched")
		}),
	})
	equal(t, "fault", work.KindOf(err), work.Paused)
	equal(t, "status", r.Git("status", "--short"), "")
	equal(t, "the agent's file", r.rescued("clashed/new"), "agent\n")
}

func TestFiltersAndLineEndingRulesTouchNothing(t *testing.T) {
	r := newRig(t, gittest.Files{".gitattributes": "* text=auto eol=lf\n*.bin filter=large -text\n"})
	// As with Git LFS, the repository holds a pointer and the working tree the content.
	r.Git("config", "filter.large.clean", "echo pointer")
	r.Commit("large", gittest.Files{"video.bin": "content\x00"})
	r.Write(gittest.Files{"dos.txt": "a\r\nb\r\n"})
	r.sh(r.sandbox(), "cp video.bin copy.bin; cp dos.txt copy.txt")
	equal(t, "the large file", r.Read("copy.bin"), "content\x00")
	equal(t, "line endings", r.Read("copy.txt"), "a\r\nb\r\n")
}

func TestASubmodulesFilesAreThere(t *testing.T) {
	r := newRig(t, readme)
	library := gittest.New(t, gittest.Files{"lib.php": "library\n"})
	r.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Dir, "lib")
	r.Commit("add the library", nil)
	equal(t, "in the container", r.sh(r.sandbox(), "cat lib/lib.php; ls -A lib; git status --short"), "library\nlib.php")
	equal(t, "the host's status", r.Git("status", "--short"), "")
}

func TestNoFileIsReadThroughALink(t *testing.T) {
	r := newRig(t, gittest.Files{"keys/id": "tracked\n"})
	outside := t.TempDir()
	if err := os.WriteFile(filepath.Join(outside, "id"), []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := r.sandbox()
	r.sh(s, "rm -r keys; ln -s "+outside+" keys")
	equal(t, "the next job's files", r.sh(s, "find . -name .git -prune -o -type f -print; readlink keys"), outside)

	r.sh(s, "rm keys; mkdir keys; echo agent >keys/id")
	data, _ := os.ReadFile(filepath.Join(outside, "id"))
	equal(t, "the file outside, and the one inside", string(data)+" "+strings.TrimSpace(r.Read("keys/id")), "secret agent")
}
