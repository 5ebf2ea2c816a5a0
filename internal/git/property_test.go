package git_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/sample"
)

// randomEdit does one thing to the working tree, and says what. Many fail, as when a file is not there.
func randomEdit(random *rand.Rand, root, outside string) string {
	pick := func(names ...string) string { return names[random.IntN(len(names))] }
	somewhere := func() string {
		return filepath.Join(root, pick("", "", "a", "b", "a/b", "a/b/c", "out", "b/out"), pick("a", "b", "f", "g", "out", "x.log"))
	}
	name, other, text := somewhere(), somewhere(), fmt.Append(nil, 100+random.IntN(900))
	link, old := filepath.Join(outside, pick("1", "2")), time.Unix(1e9, 0)
	write := func(name string, text []byte) error {
		return errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, text, 0o644))
	}
	rules := []byte(pick("", "out/\n", "*.log\n", "out\n*.log\n", "*\n", "!out\n", "/b/\n"))
	edits := []func() error{
		func() error { return write(name, text) },
		func() error { return write(name, text) },
		func() error { return errors.Join(write(name, text), os.Chtimes(name, old, old)) },
		func() error { return os.RemoveAll(name) },
		func() error { return os.Rename(name, other) },
		func() error { return os.MkdirAll(name, 0o755) },
		func() error { return os.Chmod(name, 0o755) },
		func() error { return errors.Join(os.RemoveAll(name), os.Symlink("nowhere", name)) },
		func() error { return errors.Join(os.RemoveAll(link), os.Link(name, link)) },
		func() error { return os.WriteFile(link, text, 0o644) },
		func() error { return os.Rename(name, filepath.Join(outside, "moved")) },
		func() error { return os.Rename(filepath.Join(outside, "moved"), name) },
		func() error { return write(filepath.Join(filepath.Dir(name), ".gitignore"), rules) },
		func() error { return write(filepath.Join(root, ".git/info/exclude"), rules) },
	}
	kind := random.IntN(len(edits))
	err := edits[kind]()
	return strings.ReplaceAll(fmt.Sprintf("edit %d of %s (%s, %q): %v", kind, name, other, rules, err), root, "")
}

// The oracle is git itself, on an index that has no stat data to trust.
func TestSnapshotAndIgnoredAgreeWithGitAfterRandomEdits(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text, random := must[string](t), rand.New(rand.NewPCG(seed, 0))
			repo, outside := gittest.New(t, gittest.Files{"f": "1", "a/f": "1", "a/b/f": "1", "out/f": "1"}), t.TempDir()
			repo.Git("config", "core.ignoreCase", fmt.Sprint(seed%3 == 2)) // which does without the watcher
			oracle, checkout := repo.WithEnv("GIT_INDEX_FILE="+filepath.Join(outside, "index")), repo.Checkout()
			trees, log := []string{text(checkout.Snapshot())}, ""
			for range sample.Size(10, 20) {
				tree := trees[len(trees)-1]
				if random.IntN(4) == 0 {
					tree = trees[random.IntN(len(trees))]
					log += fmt.Sprintln("move to", tree)
					if err := checkout.Move(tree); errors.Is(err, git.ErrEdited) { // over a file that is no longer ignored
						text(checkout.Snapshot())
						check(t, checkout.Move(tree))
					} else {
						check(t, err)
					}
				}
				for range 1 + random.IntN(4) {
					log += randomEdit(random, repo.Dir, outside) + "\n"
				}
				time.Sleep(25 * time.Millisecond) // a newer folder is scanned twice, which would hide a missed event
				got := agreesWithGit(t, repo, oracle, checkout, tree, log)
				trees, log = append(trees, got), log+"snapshot "+got+"\n"
			}
		})
	}
}

// agreesWithGit returns a snapshot, which follows the given tree.
func agreesWithGit(t *testing.T, repo gittest.Repo, oracle *git.Repo, checkout *git.Checkout, tree, log string) string {
	t.Helper()
	text, list := must[string](t), must[[]string](t)
	got := text(checkout.Snapshot())
	text(oracle.Run("read-tree", tree))
	text(oracle.Run("add", "--all"))
	if want := text(oracle.Run("write-tree")); got != want {
		t.Fatalf("%sthe snapshot lacks:\n%s", log, repo.Git("diff", "--name-status", got, want))
	}
	ignored, want := list(checkout.Ignored()), list(oracle.Ignored())
	if !slices.Equal(filesIn(repo.Dir, ignored), filesIn(repo.Dir, want)) {
		t.Fatalf("%signored %q, want %q", log, ignored, want)
	}
	empty := slices.DeleteFunc(emptyFolders(repo.Dir), func(dir string) bool {
		return slices.ContainsFunc(want, func(ignored string) bool {
			return strings.HasPrefix(dir+"/", ignored) && strings.HasSuffix(ignored, "/")
		})
	})
	if left := list(checkout.Uncommittable()); !slices.Equal(left, empty) {
		t.Fatalf("%suncommittable %q, want %q", log, left, empty)
	}
	if applied := text(repo.Apply(tree, must[[]git.Change](t)(repo.Changes(tree, got)))); applied != got {
		t.Fatalf("%sApply gives %s, want %s", log, applied, got)
	}
	return got
}

func emptyFolders(root string) (empty []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if entries, _ := os.ReadDir(filepath.Join(root, name)); entry.IsDir() && len(entries) == 0 {
			empty = append(empty, name)
		}
		return nil
	})
	return empty
}

// filesIn puts the files of each folder in its place.
func filesIn(root string, paths []string) (files []string) {
	for _, name := range paths {
		if info, err := os.Lstat(filepath.Join(root, name)); err != nil || !info.IsDir() {
			files = append(files, name)
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(root, name))
		for _, entry := range entries {
			files = append(files, filesIn(root, []string{path.Join(name, entry.Name())})...)
		}
	}
	slices.Sort(files)
	return files
}

func TestApplyTakesSomeChangesAndDropsEmptyFolders(t *testing.T) {
	t.Parallel()
	start, end := gittest.Files{"file": "1", "dir/a": "1", "deep/er/a": "1", "stays/a": "1"}, gittest.Files{"file/a": "2", "dir": "2", "stays/a": "2"}
	for n := range 120 {
		end[fmt.Sprintf("many/%d/a", n)] = "2"
	}
	repo := gittest.New(t, start)
	repo.Git("rm", "-rq", ".")
	changes := must[[]git.Change](t)(repo.Changes("HEAD~", repo.Commit("Next", end)))
	if got := must[string](t)(repo.Apply("HEAD~", changes)); got != repo.Git("rev-parse", "HEAD^{tree}") {
		t.Errorf("all changes lack:\n%s", repo.Git("diff", "--name-status", got, "HEAD"))
	}
	some := slices.DeleteFunc(changes, func(c git.Change) bool { return !slices.Contains([]string{"file/a", "dir", "deep/er/a"}, c.Path) })
	if got := repo.Git("ls-tree", "-rt", "--name-only", must[string](t)(repo.Apply("HEAD~", some))); got != "dir\nfile\nfile/a\nstays\nstays/a" {
		t.Errorf("some changes give:\n%s", got)
	}
}

// Each answer is compared with that of a repository that has been asked nothing yet.
func TestChangesAreTheSameWhateverWasAskedBefore(t *testing.T) {
	t.Parallel()
	changes, random := must[[]git.Change](t), rand.New(rand.NewPCG(1, 0))
	repo, outside := gittest.New(t, gittest.Files{"f": "1", "a/f": "1", "a/b/f": "1"}), t.TempDir()
	checkout := repo.Checkout()
	var trees []string
	for range 5 {
		trees = append(trees, must[string](t)(checkout.Snapshot()))
		for range 10 {
			randomEdit(random, repo.Dir, outside)
		}
	}
	for range 40 {
		from, to := trees[random.IntN(len(trees))], trees[random.IntN(len(trees))]
		got := ""
		for _, c := range changes(checkout.Changes(from, to)) {
			got += fmt.Sprintf(":%s %s %s %s %c\x00%s\x00", c.OldMode, c.Mode, c.OldObject, c.Object, c.Status, c.Path)
		}
		if want := repo.Git("diff-tree", "-z", "-r", from, to); got != want {
			t.Fatalf("from %s to %s:\n got %q\nwant %q", from, to, got, want)
		}
	}
}
