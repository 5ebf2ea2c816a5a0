package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/work"
)

var base = config.Loop{Base: "develop", Remote: "origin"}

func newSet(t *testing.T) (*Set, gittest.Repo) {
	t.Helper()
	repo := gittest.New(t, gittest.Files{"a": "a", ".gitignore": "ignored"})
	set, err := Open(repo.Repo, append(gittest.Environ(), "XDG_STATE_HOME="+t.TempDir()))
	must(t, err)
	return set, repo
}

func add(t *testing.T, set *Set) Tree {
	t.Helper()
	tree, err := set.Add("SHOP-1", "feature/SHOP-1", base)
	must(t, err)
	return tree
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAddMakesOneWorktreeBesideTheRepository(t *testing.T) {
	t.Parallel()
	set, repo := newSet(t)
	repo.Git("worktree", "add", "--detach", filepath.Join(t.TempDir(), "a-persons"))
	tree := add(t, set)
	if tree.Dir != repo.Dir+"-worktrees/SHOP-1" || tree.Commit != repo.Git("rev-parse", "develop") {
		t.Errorf("got %+v", tree)
	}
	repo.Git("-C", tree.Dir, "switch", "-c", "feature/SHOP-1")
	add(t, set)
	if trees, err := set.List(); err != nil || len(trees) != 1 || trees[0].Branch != "feature/SHOP-1" {
		t.Errorf("List = %+v, %v", trees, err)
	}
}

func TestAddRefuses(t *testing.T) {
	t.Parallel()
	set, repo := newSet(t)
	repo.Commit("Name the site", gittest.Files{".ddev/config.yaml": "name: shop"})
	repo.Git("switch", "-c", "feature/SHOP-2")
	for key, want := range map[string]string{
		"SHOP-1": "sets the DDEV project's name", "SHOP-2": "is checked out in " + repo.Dir,
		"../up": "cannot name", "-f": "cannot name", "": "cannot name", "a b": "cannot name", strings.Repeat("a", 64): "cannot name",
	} {
		if _, err := set.Add(key, "feature/"+key, base); work.KindOf(err) != work.Usage || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", key, err, want)
		}
	}
	if _, err := os.Stat(set.dir); err == nil {
		t.Error("a refusal left a folder")
	}
}

func TestCheckSiteName(t *testing.T) {
	t.Parallel()
	for text, refused := range map[string]bool{
		"type: drupal11": false, "# name: shop": false, "name: \"\"": false, "hooks:\n  name: a": false, "": false,
		"name: shop": true, "\ufeffname: shop\r\n": true, "{'name': shop}": true, "name: [": true, strings.Repeat("#", 1<<20+1): true,
	} {
		for _, path := range []string{".ddev/config.yaml", ".ddev/config.team.yml"} {
			files := fstest.MapFS{".ddev/config.yaml": {}}
			files[path] = &fstest.MapFile{Data: []byte(text)}
			if err := checkSiteName(files); (err != nil) != refused || refused && !strings.Contains(err.Error(), path) {
				t.Errorf("%s with %.20q: got %v", path, text, err)
			}
		}
	}
}

func TestNothingIsLostWithAWorktree(t *testing.T) {
	t.Parallel()
	write := func(t *testing.T, tree Tree, name string) {
		must(t, os.WriteFile(filepath.Join(tree.Dir, name), []byte("work"), 0o644))
	}
	for name, c := range map[string]struct {
		leave   func(*testing.T, Tree, gittest.Repo)
		rescued bool
	}{
		"an ignored file": {func(t *testing.T, tree Tree, _ gittest.Repo) { write(t, tree, "ignored") }, false},
		"a new file":      {func(t *testing.T, tree Tree, _ gittest.Repo) { write(t, tree, "b") }, true},
		"a commit on no branch, and no folder": {func(t *testing.T, tree Tree, repo gittest.Repo) {
			write(t, tree, "b")
			repo.Git("-C", tree.Dir, "add", "b")
			repo.Git("-C", tree.Dir, "commit", "-m", "Add b")
			must(t, os.RemoveAll(tree.Dir))
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			set, repo := newSet(t)
			c.leave(t, add(t, set), repo)
			tree, _, err := set.Find("shop-1")
			must(t, err)
			ref, err := set.Rescue(tree)
			must(t, err)
			must(t, set.Remove(tree))
			if (ref != "") != c.rescued || c.rescued && repo.Git("show", ref+":b") != "work" {
				t.Errorf("the rescue is %q", ref)
			}
			if trees, _ := set.List(); len(trees) != 0 || !tree.Missing() {
				t.Errorf("left %+v", trees)
			}
		})
	}
}

func TestRescueRefusesARepositoryInside(t *testing.T) {
	t.Parallel()
	set, repo := newSet(t)
	tree := add(t, set)
	repo.Git("clone", repo.Dir, filepath.Join(tree.Dir, "lib"))
	if _, err := set.Rescue(tree); err == nil || !strings.Contains(err.Error(), "lib is a repository") {
		t.Errorf("got %v", err)
	}
}

func TestProcess(t *testing.T) {
	t.Parallel()
	ended := journal.Run{Ended: time.Now(), Exit: 3}
	for want, got := range map[string]string{
		"running (7)": process(journal.Holder{PID: 7}, true, nil),
		"not started": process(journal.Holder{}, false, nil),
		"killed":      process(journal.Holder{}, false, []journal.Run{ended, {}}),
		"exited 3":    process(journal.Holder{}, false, []journal.Run{{}, ended}),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
