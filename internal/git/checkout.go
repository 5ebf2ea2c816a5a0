package git

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Checkout turns the working tree into git trees and back. It has an index of
// its own, so nothing that is staged, stashed or flagged in the user's index can mislead it.
type Checkout struct {
	*Repo

	mu       sync.Mutex
	own      *Repo // runs git on the private index
	index    string
	tree     string // what the private index holds, or "" when that is not known
	kept     map[string]bool
	foldCase bool
	miscased []rename // names that differed from the index in case alone from the start
}

// Checkout starts from the user's index and keeps its own in dir. Only the holder of the run's lock may call it.
func (r *Repo) Checkout(dir string) (*Checkout, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	c := &Checkout{Repo: r, index: filepath.Join(dir, "index")}
	c.own = r.WithEnv("GIT_INDEX_FILE=" + c.index)
	for _, stale := range []string{c.index, c.index + ".lock"} {
		if err := os.RemoveAll(stale); err != nil {
			return nil, err
		}
	}
	if err := copyIndex(filepath.Join(r.GitDir, "index"), c.index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	fold, err := r.Config("--type=bool", "core.ignorecase")
	if c.foldCase = fold == "true"; c.foldCase {
		c.miscased, err = c.caseRenames()
	}
	return c, err
}

// Keep names the paths that are never staged, overwritten or deleted, whatever
// .gitignore says from now on. A folder ends in a slash. It replaces the earlier list.
func (c *Checkout) Keep(paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = map[string]bool{}
	for _, path := range paths {
		c.kept[strings.TrimSuffix(path, "/")] = true
	}
}

// Kept reports whether the path is one of Keep's, or lies in one.
func (c *Checkout) Kept(path string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.keeps(path)
}

// KeptPaths returns Keep's list, without trailing slashes.
func (c *Checkout) KeptPaths() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.kept))
}

func (c *Checkout) keeps(path string) bool {
	for ; path != "." && path != "/"; path = filepath.Dir(path) {
		if c.kept[path] {
			return true
		}
	}
	return false
}

// Snapshot returns the tree that committing everything would give.
func (c *Checkout) Snapshot() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.snapshot()
}

func (c *Checkout) snapshot() (string, error) {
	if c.foldCase {
		if err := c.stageCaseRenames(); err != nil {
			return "", err
		}
	}
	out, err := c.own.Run("ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	var tracked, added []string
	for _, entry := range fields(out) {
		switch path := entry[len("? "):]; {
		case entry[0] != '?':
			tracked = append(tracked, path)
		case !strings.HasSuffix(path, "/") && !c.keeps(path): // a trailing slash marks a nested repository
			added = append(added, path)
		}
	}
	if err := c.stage(tracked, added); err != nil {
		return "", err
	}
	if c.tree == "" {
		c.tree, err = c.own.Run("write-tree")
	}
	return c.tree, err
}

func (c *Checkout) stage(tracked, added []string) error {
	if len(tracked)+len(added) == 0 {
		return nil
	}
	c.tree = ""
	update := func(paths []string) error {
		_, err := c.own.Pipe(nulTerminated(paths), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
		return err
	}
	all := slices.Concat(tracked, added)
	if update(all) == nil {
		return nil
	}
	// Git refuses to look for a file whose folder has become a symbolic link, so the old entries must go first.
	if _, err := c.own.Pipe(nulTerminated(tracked), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	return update(slices.DeleteFunc(all, c.behindLink))
}

func (c *Checkout) behindLink(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(c.Dir, dir)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// Restore makes the working tree equal to a tree, and leaves ignored and kept files alone.
// What it replaces is gone unless the caller has saved a Snapshot.
func (c *Checkout) Restore(tree string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.snapshot(); err != nil {
		return err
	}
	return c.move(tree)
}

// Move is Restore for a caller that has just taken a Snapshot.
func (c *Checkout) Move(tree string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.move(tree)
}

func (c *Checkout) move(tree string) error {
	if tree == c.tree {
		return nil
	}
	if err := c.sparesKept(tree); err != nil {
		return err
	}
	args := []string{"read-tree", "--reset", "-u", "--no-recurse-submodules"}
	if c.tree != "" { // told where it comes from, git looks only at the files that differ
		args = append(args, c.tree)
	}
	c.tree = ""
	if _, err := c.own.Run(append(args, tree)...); err != nil {
		return err
	}
	c.tree = tree
	return nil
}

// sparesKept refuses a tree that would put a file in place of a kept one.
func (c *Checkout) sparesKept(tree string) error {
	if len(c.kept) == 0 {
		return nil
	}
	out, err := c.own.Run("diff-index", "--cached", "--name-only", "--diff-filter=D", "-z", tree, "--")
	for _, path := range fields(out) {
		info, absent := os.Lstat(filepath.Join(c.Dir, path))
		if absent != nil {
			continue
		}
		if c.keeps(path) || info.IsDir() && c.keepsBelow(path) {
			return fmt.Errorf("%s is, or holds, a git-ignored file of yours, and the branch has a file of that name; move yours away and run again", path)
		}
	}
	return err
}

func (c *Checkout) keepsBelow(dir string) bool {
	for path := range c.kept {
		if strings.HasPrefix(path, dir+"/") {
			return true
		}
	}
	return false
}

// Stage makes the user's index show the last Snapshot or Restore.
func (c *Checkout) Stage() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return copyIndex(c.index, filepath.Join(c.GitDir, "index"))
}

// Attach points HEAD at a branch and that branch at commit, without touching a file.
// With no branch it detaches HEAD there.
func (c *Checkout) Attach(branch, commit string) error {
	if branch == "" {
		_, err := c.Run("update-ref", "--no-deref", "-m", "ralph", "HEAD", commit)
		return err
	}
	if err := c.SetRef("refs/heads/"+branch, commit); err != nil {
		return err
	}
	_, err := c.Run("symbolic-ref", "-m", "ralph: moving to "+branch, "HEAD", "refs/heads/"+branch)
	return err
}

// copyIndex replaces one index with another in one step. It keeps the time of
// the last change, by which git knows the entries whose stat data it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	next := to + ".ralph"
	if err := os.WriteFile(next, data, info.Mode()); err != nil {
		return errors.Join(err, os.Remove(next))
	}
	if err := os.Chtimes(next, info.ModTime(), info.ModTime()); err != nil {
		return err
	}
	return os.Rename(next, to)
}
