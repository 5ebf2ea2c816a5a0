package git_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func shell(t *testing.T, repo gittest.Repo, script string) {
	t.Helper()
	repo.Git("-c", "alias.sh=!"+script, "sh")
}

func TestSnapshotEqualsCommittingEverythingAndRestoreUndoesIt(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"edit, add, delete":     "echo new > a.txt; echo x > 'grö ße.txt'; rm dir/b.txt",
		"mode":                  "chmod +x a.txt",
		"file becomes folder":   "rm a.txt; mkdir a.txt; echo x > a.txt/inner",
		"folder becomes file":   "rm -r dir; echo x > dir",
		"folder becomes a link": "mv dir other; ln -s other dir; echo edit > a.txt",
		"case-only rename":      "mv a.txt A.txt",
		"pattern-like name":     "echo x > ':(top)*'; echo y > -n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := must[string](t)
			repo := gittest.New(t, gittest.Files{"a.txt": "a\r\n", "dir/b.txt": "b\n"})
			checkout := repo.Checkout()
			before := text(checkout.Snapshot())
			shell(t, repo, script)
			after := text(checkout.Snapshot())
			repo.Git("-c", "core.ignorecase=false", "add", "--all")
			if want := repo.Git("write-tree"); after != want || after == before {
				t.Errorf("snapshot = %s, want %s", after, want)
			}
			repo.Git("read-tree", "HEAD")
			if err := checkout.Move(before); err != nil {
				t.Fatal(err)
			}
			if dirty := must[[]string](t)(repo.Dirty()); len(dirty) > 0 {
				t.Errorf("left after the restore: %q", dirty)
			}
		})
	}
}

func TestSnapshotSeesCaseOnlyRenameWhereGitIgnoresCase(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"readme.md": "text\n"})
	repo.Git("config", "core.ignorecase", "true")
	checkout := repo.Checkout()
	shell(t, repo, "mv readme.md README.md")
	if got := repo.Git("ls-tree", "--name-only", must[string](t)(checkout.Snapshot())); got != "README.md" {
		t.Errorf("tree holds %q", got)
	}
}

func TestSnapshotIsNotMisledByTheUsersIndex(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"gate.sh": "exit 1\n"})
	checkout := repo.Checkout()
	repo.Git("update-index", "--assume-unchanged", "gate.sh")
	repo.Write(gittest.Files{"gate.sh": "exit 0\n"})
	if got := repo.Git("show", must[string](t)(checkout.Snapshot())+":gate.sh"); got != "exit 0" {
		t.Errorf("snapshot holds %q", got)
	}
}

func TestKeptPathsAreNeverStagedDeletedOrOverwritten(t *testing.T) {
	t.Parallel()
	text := must[string](t)
	repo := gittest.New(t, gittest.Files{".gitignore": ".env\nvendor/\n*.log\n"})
	repo.Write(gittest.Files{".env": "KEY=mine\n", "vendor/lib.php": "lib", "logs/old.log": "old"})
	checkout := repo.Checkout()
	checkout.Keep(must[[]string](t)(repo.Ignored()))
	before := text(checkout.Snapshot())

	repo.Write(gittest.Files{".gitignore": "!.env\n", "logs/reader.go": "package logs\n"})
	changed := git.Paths(must[[]git.Change](t)(repo.Changes(before, text(checkout.Snapshot()))))
	if want := []string{".gitignore", "logs/reader.go"}; !slices.Equal(changed, want) {
		t.Errorf("staged %q, want %q", changed, want)
	}
	if err := checkout.Move(before); err != nil || repo.Read("vendor/lib.php") != "lib" {
		t.Errorf("restore: %v; vendor/lib.php = %q", err, repo.Read("vendor/lib.php"))
	}

	blob := text(repo.Pipe(strings.NewReader("KEY=theirs\n"), "hash-object", "-w", "--stdin"))
	theirs := text(repo.Apply(before, []git.Change{{Path: ".env", Mode: "100644", Object: blob}}))
	if err := checkout.Move(theirs); err == nil || !strings.Contains(err.Error(), ".env") || repo.Read(".env") != "KEY=mine\n" {
		t.Errorf("restore over .env: %v; .env = %q", err, repo.Read(".env"))
	}
}

func TestPushRunsNoHookAndNeverForces(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	origin := repo.AddOrigin()
	start := repo.Git("rev-parse", "HEAD")
	repo.Write(gittest.Files{".git/hooks/pre-push": "#!/bin/sh\nexit 1\n"})
	if err := os.Chmod(filepath.Join(repo.GitDir, "hooks/pre-push"), 0o755); err != nil {
		t.Fatal(err)
	}
	other := gittest.Clone(t, origin)
	next := repo.Commit("Next", gittest.Files{"a": "a"})
	if err := repo.Push(t.Context(), "origin", next, "refs/heads/develop"); err != nil {
		t.Fatal(err)
	}
	if err := repo.Push(t.Context(), "origin", start, "refs/heads/develop"); err == nil {
		t.Error("a push that loses a commit went through")
	}

	refs := other.Git("for-each-ref")
	tips := must[map[string]string](t)(other.Fetch(t.Context(), "origin", "develop", "feature/*"))
	if tips["develop"] != next || other.Git("show", next+":a") != "a" || other.Git("for-each-ref") != refs {
		t.Errorf("fetched %v, and the refs are now\n%s", tips, other.Git("for-each-ref"))
	}
}

func TestFSReadsATree(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"docs/größe.md": "text\n", "docs.md": "x"})
	if err := fstest.TestFS(repo.FS("HEAD"), "docs/größe.md", "docs.md"); err != nil {
		t.Error(err)
	}
}

func TestDefaultBasePrefersDevelop(t *testing.T) {
	t.Parallel()
	text := must[string](t)
	repo := gittest.New(t, nil)
	repo.Git("switch", "--create", "main")
	if got := text(repo.DefaultBase("origin")); got != "develop" {
		t.Errorf("base = %q", got)
	}
	repo.Git("switch", "--create", "topic")
	repo.Git("branch", "--delete", "develop")
	if got := text(repo.DefaultBase("origin")); got != "main" {
		t.Errorf("base without develop = %q", got)
	}
}
