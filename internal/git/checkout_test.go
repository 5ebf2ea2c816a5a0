package git_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// backdate gives a file new text of the same size, and the modification time that it had.
const backdate = "printf %s > %s; touch -t 202001010000 %[2]s"

func TestMoveNeverDestroysAnEdit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit, path, want string
		refused          bool
	}{
		"a file that changes":     {"printf mine > changed", "changed", "mine", true},
		"with the same size":      {"printf 3 > changed", "changed", "3", true},
		"with its old time too":   {fmt.Sprintf(backdate, "3", "changed"), "changed", "3", true},
		"a file that goes":        {"printf mine > goes", "goes", "mine", true},
		"where a file comes":      {"printf mine > comes", "comes", "mine", true},
		"in a folder that goes":   {"printf mine > folder/new", "folder/new", "mine", true},
		"where a folder comes":    {"printf mine > deep", "deep", "mine", true},
		"another file":            {"printf mine > other", "other", "mine", false},
		"a new file":              {"printf mine > new", "new", "mine", false},
		"a file that was touched": {"touch changed goes", "changed", "2", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := must[string](t)
			repo := gittest.New(t, gittest.Files{"changed": "2", "comes": "2", "folder": "2", "deep/file": "2", "other": "1"})
			target := repo.Git("rev-parse", "HEAD^{tree}")
			shell(t, repo, "rm -r comes folder deep; mkdir folder; echo > folder/file; echo > goes; "+fmt.Sprintf(backdate, "1", "changed"))
			checkout := repo.Checkout()
			text(checkout.Snapshot())
			shell(t, repo, c.edit)
			if err := checkout.Move(target); errors.Is(err, git.ErrEdited) != c.refused || err != nil && !c.refused {
				t.Fatalf("move: %v", err)
			}
			if moved := repo.Read("deep/file") == "2"; moved == c.refused {
				t.Errorf("the other files moved: %v", moved)
			}
			if got := repo.Git("show", text(checkout.Snapshot())+":"+c.path); got != c.want || repo.Read(c.path) != c.want {
				t.Errorf("the snapshot has %q, and the disk %q", got, repo.Read(c.path))
			}
		})
	}
}

func TestMoveKeepsADeletionAndANewIgnoredFile(t *testing.T) {
	t.Parallel()
	for _, edit := range []string{"rm a", "sleep 0.03; echo mine > b"} {
		repo := gittest.New(t, gittest.Files{"a": "1", "b": "1"})
		checkout := repo.Checkout()
		before := must[string](t)(checkout.Snapshot())
		shell(t, repo, "rm b; echo b > .gitignore; echo 2 > a")
		must[string](t)(checkout.Snapshot())
		shell(t, repo, edit)
		if err := checkout.Move(before); !errors.Is(err, git.ErrEdited) {
			t.Errorf("after %q: %v", edit, err)
		}
	}
}

// intercepted opens the repository with a git that first runs the script at the returned path, if there is one.
func intercepted(t *testing.T, repo gittest.Repo) (checkout *git.Checkout, script string) {
	t.Helper()
	dir := t.TempDir()
	script = filepath.Join(dir, "before")
	wrapper := fmt.Sprintf("#!/bin/sh\n[ ! -f '%s' ] || . '%[1]s'\nexec '%s' \"$@\"\n", script, must[string](t)(exec.LookPath("git")))
	check(t, os.WriteFile(filepath.Join(dir, "git"), []byte(wrapper), 0o755))
	path := os.Getenv("PATH")
	t.Setenv("PATH", dir+":"+path)
	opened := must[*git.Repo](t)(git.Open(repo.Dir, gittest.Environ()))
	t.Setenv("PATH", path)
	return must[*git.Checkout](t)(opened.Checkout(t.TempDir())), script
}

func TestMoveKeepsAnEditMadeBeforeAnyOfItsGitCalls(t *testing.T) {
	for call := 1; ; call++ {
		repo := gittest.New(t, gittest.Files{"a": "1", "touched": "1"})
		target := repo.Git("rev-parse", "HEAD^{tree}")
		checkout, script := intercepted(t, repo)
		repo.Write(gittest.Files{"a": "2", "touched": "2"})
		must[string](t)(checkout.Snapshot())
		shell(t, repo, "touch -t 202001010000 touched")
		check(t, os.WriteFile(script, fmt.Appendf(nil, "printf x >> .git/calls; [ $(wc -c < .git/calls) -ne %d ] || printf 3 > a\n", call), 0o600))
		err := checkout.Move(target)
		if len(repo.Read(".git/calls")) < call {
			if check(t, err); call < 4 || repo.Read("a") != "1" {
				t.Errorf("after %d calls, a = %q", call-1, repo.Read("a"))
			}
			return
		}
		if !errors.Is(err, git.ErrEdited) || repo.Read("a") != "3" || repo.Read("touched") != "2" {
			t.Fatalf("an edit before call %d: %v; a = %q", call, err, repo.Read("a"))
		}
	}
}

func TestSnapshotSeesTheDiskWhateverGitIsTold(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{
		"assume-unchanged": "git update-index --assume-unchanged a",
		"skip-worktree":    "git update-index --skip-worktree a",
		"both":             "git update-index --skip-worktree a; git update-index --assume-unchanged a",
		"ignoreStat":       "git config core.ignoreStat true; git rm -q --cached a; git add a",
		"no ctime":         "git config core.trustCtime false; git config core.checkStat minimal",
		"split index":      "git config core.splitIndex true; git update-index --split-index",
		"case ignored":     "git config core.ignoreCase true",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, gittest.Files{"a": "1", "b": "1"})
			shell(t, repo, "touch -t 202001010000 a; git update-index --refresh; "+setup)
			flags := repo.Git("ls-files", "-v")
			checkout := repo.Checkout()
			for _, want := range []string{"2", "3", "4"} {
				shell(t, repo, fmt.Sprintf(backdate, want, "a"))
				if got := repo.Git("show", must[string](t)(checkout.Snapshot())+":a"); got != want {
					t.Errorf("the snapshot holds %q, want %q", got, want)
				}
			}
			check(t, checkout.Stage())
			if got := repo.Git("ls-files", "-v"); got != flags || repo.Git("show", ":a") != "4" {
				t.Errorf("the user's index has %q, want %q", got, flags)
			}
		})
	}
}

func TestAChangeThatAFlagHidesIsRefused(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"assume-unchanged", "skip-worktree"} {
		repo := gittest.New(t, gittest.Files{"settings.php": "theirs"})
		shell(t, repo, "git update-index --"+flag+" settings.php; printf mine > settings.php")
		_, err := repo.Repo.Checkout(t.TempDir())
		if err == nil || !strings.Contains(err.Error(), "settings.php") || !strings.Contains(err.Error(), "--no-"+flag) || repo.Read("settings.php") != "mine" {
			t.Errorf("%s: %v", flag, err)
		}
	}
}

func TestASparseCheckoutStaysSparse(t *testing.T) {
	t.Parallel()
	text := must[string](t)
	repo := gittest.New(t, gittest.Files{"in/a": "1", "out/b": "1", "out/c": "1"})
	other := repo.Git("rev-parse", "HEAD^{tree}")
	repo.Commit("Next", gittest.Files{"in/a": "2", "out/b": "2"})
	repo.Git("sparse-checkout", "set", "--sparse-index", "in")
	checkout := repo.Checkout()
	if got := text(checkout.Snapshot()); got != repo.Git("rev-parse", "HEAD^{tree}") {
		t.Errorf("the snapshot differs from HEAD: %s", repo.Git("diff", "--stat", "HEAD", got))
	}
	check(t, errors.Join(checkout.Move(other), checkout.Stage()))
	if text(checkout.Snapshot()) != other || repo.Git("write-tree") != other || repo.Read("in/a") != "1" || repo.Read("out/b") != "" {
		t.Errorf("after the move: %s", repo.Git("ls-files", "-t"))
	}
	repo.Write(gittest.Files{"out/c": "edited"})
	if got := repo.Git("diff", "--name-status", other, text(checkout.Snapshot())); got != "M\tout/c" {
		t.Errorf("changes = %q", got)
	}
}

func TestOnlyNewExecutableBitsCountWhereGitOverlooksThem(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"developers": "1", "old": "1"})
	shell(t, repo, "git config core.fileMode false; chmod +x developers")
	checkout := repo.Checkout()
	must[string](t)(checkout.Snapshot())
	shell(t, repo, "echo 2 | tee developers new; chmod +x old new")
	got := repo.Git("ls-tree", "--format=%(objectmode) %(path)", must[string](t)(checkout.Snapshot()))
	if want := "100644 developers\n100755 new\n100755 old"; got != want {
		t.Errorf("modes:\n%s", got)
	}
}

func TestUncommittableNamesWhatACommitWouldLack(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{".gitignore": "cache/\n*.log\n", "dir/only": "1"})
	library := gittest.New(t, gittest.Files{"lib": "1"})
	repo.Git("-c", "protocol.file.allow=always", "submodule", "add", library.Dir, "sub")
	repo.Commit("Add a submodule", nil)
	shell(t, repo, "mkdir was-empty")
	checkout := repo.Checkout()
	checkout.Keep([]string{"kept/"})
	for _, step := range []struct{ script, want string }{
		{"true", ""},
		{"mkdir -p cache/x kept logs/cache/y; echo > logs/a.log; git init -q cache/repo", ""},
		{"mkdir -p new/empty; echo > new/file; git init -q new/repo; echo > new/repo/file", "new/empty new/repo/"},
		{"rm -rf new/repo/.git; echo > new/empty/file; rm dir/only", "dir"},
		{"true", "dir"},
		{"rmdir dir; echo 2 > sub/lib", "sub"},
		{"git -C sub commit -qam Change", "sub"},
		{"git -C sub push -q origin HEAD:refs/heads/change", ""},
		{"echo > sub/new", "sub"},
	} {
		shell(t, repo, step.script)
		must[string](t)(checkout.Snapshot())
		if got := must[[]string](t)(checkout.Uncommittable()); !slices.Equal(got, strings.Fields(step.want)) {
			t.Errorf("after %q: %q, want %q", step.script, got, step.want)
		}
	}
}

func TestStagedFindsAVersionThatOnlyTheIndexHas(t *testing.T) {
	t.Parallel()
	text := must[string](t)
	repo, dir := gittest.New(t, gittest.Files{"a": "1", "b": "1"}), t.TempDir()
	checkout := must[*git.Checkout](t)(repo.Repo.Checkout(dir))
	for _, step := range []struct{ script, want string }{
		{"printf 2 > a; git add a; git rm -q --cached b; echo > c; git add -N c", ""},
		{"printf 3 > a; git update-index --force-write-index", ""}, // the index holds what Stage put there
		{"printf 4 > a; git add a; printf 5 > a", "4"},
	} {
		for _, resumed := range []bool{false, true} {
			if shell(t, repo, step.script); resumed {
				checkout = must[*git.Checkout](t)(repo.Repo.Checkout(dir))
			}
			text(checkout.Snapshot())
			if tree := text(checkout.Staged()); (tree == "") != (step.want == "") || tree != "" && repo.Git("show", tree+":a") != step.want {
				t.Errorf("after %q, resumed %v: tree %q", step.script, resumed, tree)
			}
		}
		check(t, checkout.Stage())
	}
}

func TestAskingAboutAnOrderlyCheckoutStartsNoGit(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"a": "1"})
	checkout, script := intercepted(t, repo)
	time.Sleep(25 * time.Millisecond) // a newer folder is looked at twice
	repo.Write(gittest.Files{"a": "2"})
	must[string](t)(checkout.Snapshot())
	check(t, os.WriteFile(script, []byte("exit 2\n"), 0o600))
	must[string](t)(checkout.Staged())
	check(t, checkout.Stage())
	must[string](t)(checkout.Staged())
	must[[]string](t)(checkout.Uncommittable())
	if !checkout.Watched() {
		t.Skip("there is no watcher here, so a snapshot needs git")
	}
	must[string](t)(checkout.Snapshot())
	must[[]string](t)(checkout.Ignored())
}

func TestAKeptFileThatAKilledAgentStagedIsNotDeleted(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"git add --all", "git add --all; git commit -qm All"} {
		repo := gittest.New(t, gittest.Files{".gitignore": ".env\n"})
		head := must[git.Head](t)(repo.Head())
		shell(t, repo, "printf mine > .env; echo > .gitignore; "+script)
		checkout := repo.Checkout()
		for range 2 { // before and after the agent's commit is undone
			checkout.Keep([]string{".env"})
			must[string](t)(checkout.Snapshot())
			check(t, checkout.Attach(head.Branch, head.Commit))
		}
		files := repo.Git("ls-tree", "--name-only", must[string](t)(checkout.Snapshot()))
		if check(t, checkout.Move(head.Tree)); files != ".gitignore" || repo.Read(".env") != "mine" {
			t.Errorf("after %q the snapshot has %q, and .env %q", script, files, repo.Read(".env"))
		}
	}
}

func TestNormalizeGivesWhatAFreshCheckoutHas(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{
		"attributes": "echo '* text=auto' > .gitattributes",
		"autocrlf":   "git config core.autocrlf true",
		"filter":     "git config filter.unix.clean 'tr -d \"\\r\"'; mkdir -p .git/info; echo '* filter=unix' > .git/info/attributes",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, gittest.Files{"touched": "1"})
			shell(t, repo, setup)
			checkout := repo.Checkout()
			repo.Write(gittest.Files{"dir/windows": "a\r\n", "unix": "a\n", "edited": "a\r\n"})
			shell(t, repo, "touch -t 203001010000 touched")
			tree := must[string](t)(checkout.Snapshot())
			repo.Write(gittest.Files{"edited": "b\r\n"})
			rewritten := must[[]string](t)(checkout.Normalize("HEAD"))
			if !slices.Equal(rewritten, []string{"dir/windows"}) || repo.Read("dir/windows") != "a\n" || repo.Read("edited") != "b\r\n" {
				t.Errorf("rewrote %q; windows = %q, edited = %q", rewritten, repo.Read("dir/windows"), repo.Read("edited"))
			}
			check(t, checkout.Stage())
			if got := repo.Git("diff-index", "--name-only", tree); got != "edited" {
				t.Errorf("the gate would see %q as changed", got)
			}
		})
	}
}

func TestSnapshotSeesWhatAWatcherCouldMiss(t *testing.T) {
	t.Parallel()
	text := must[string](t)
	repo, link := gittest.New(t, gittest.Files{"dir/a": "1", "dir/b": "1", "dir/c": "1"}), filepath.Join(t.TempDir(), "link")
	checkout := repo.Checkout()
	sees := func(what, want string) {
		t.Helper()
		time.Sleep(25 * time.Millisecond) // a newer folder is looked at twice
		if got := repo.Git("show", text(checkout.Snapshot())+":dir/c"); got != want {
			t.Errorf("after %s the snapshot holds %q, want %q", what, got, want)
		}
	}
	sees("the start", "1")
	check(t, errors.Join(os.Link(filepath.Join(repo.Dir, "dir/c"), link), os.WriteFile(link, []byte("2"), 0o644)))
	sees("a write through a new hard link", "2")
	for n := range 10_000 { // two events each, and the queue holds 16,384 by default
		check(t, os.Chmod(filepath.Join(repo.Dir, "dir", "ab"[n%2:n%2+1]), 0o644))
	}
	repo.Write(gittest.Files{"dir/c": "3"})
	sees("more events than the kernel keeps", "3")
}
