package git

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Snapshot returns the tree that committing everything would give.
func (c *Checkout) Snapshot() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.snapshot()
}

func (c *Checkout) snapshot() (string, error) {
	first := c.looked.IsZero()
	c.looked = time.Now()
	if err := errors.Join(c.dropKept(), c.catchUp()); err != nil {
		return "", err
	}
	maps.Copy(c.unscanned, c.submodules) // their commits change where no watcher looks
	if len(c.unscanned) > 0 {
		if err := c.scan(outermost(c.unscanned)); err != nil {
			return "", err
		}
		clear(c.unscanned)
	}
	if first {
		c.wasEmpty, _ = c.bareFolders()
	}
	return c.indexTree()
}

// dropKept forgets the kept paths that HEAD lacks. A killed agent may have staged them, and a move would delete them.
func (c *Checkout) dropKept() error {
	if c.moved || !c.newlyKept || len(c.kept) == 0 {
		return nil
	}
	added, err := c.own.rawDiff("diff-index", "--cached", "--diff-filter=A", "HEAD", "--")
	if err != nil {
		if head, _ := c.Resolve("HEAD"); head != "" {
			return err
		}
	}
	paths := slices.DeleteFunc(Paths(added), func(path string) bool { return !c.keeps(path) })
	if len(paths) > 0 {
		c.tree, c.noted = "", append(c.noted, paths...)
	}
	err = c.own.updateIndex(paths, "--force-remove")
	c.newlyKept = err != nil
	return err
}

func (c *Checkout) indexTree() (tree string, err error) {
	if c.tree == "" {
		c.tree, err = c.own.Run("write-tree")
	}
	return c.tree, err
}

// scan brings the private index up to date with the paths.
func (c *Checkout) scan(paths []string) error {
	scope := limited(paths)
	if c.foldCase {
		if err := c.stageCaseRenames(); err != nil {
			return err
		}
	}
	if err := c.distrust(slices.Concat(c.doubtful, paths)); err != nil {
		return err
	}
	modified, added, folders, err := c.list(scope, "--modified", "--directory")
	if err != nil {
		return err
	}
	for _, path := range modified {
		if c.isFolder(path) && !c.submodules[path] {
			folders = append(folders, path)
		}
	}
	var inside []string
	if slices.ContainsFunc(folders, func(dir string) bool { return !c.empty(dir) }) {
		if _, inside, _, err = c.list(limited(folders)); err != nil {
			return err
		}
	}
	staged := slices.Concat(modified, added, inside)
	if err := c.stage(modified, staged); err != nil {
		return err
	}
	c.doubtful = c.inDoubt(slices.Concat(c.doubtful, staged), c.looked)
	if len(inside) > 0 {
		if _, _, folders, err = c.list(limited(folders), "--directory"); err != nil {
			return err
		}
	}
	c.bare = replaced(c.bare, scope, append(folders, c.emptied(slices.Concat(modified, paths, c.bare))...))
	return c.stageModes(scope)
}

// list returns the changed files, and the new files and folders that are neither ignored nor kept.
func (c *Checkout) list(scope []string, options ...string) (modified, added, folders []string, err error) {
	out, err := c.own.Run(slices.Concat([]string{"ls-files", "-z", "-t", "--others", "--exclude-standard"}, options, []string{"--"}, scope)...)
	for _, entry := range fields(out) {
		switch path, folder := strings.CutSuffix(entry[len("? "):], "/"); {
		case entry[0] != '?':
			modified = append(modified, path)
		case c.keeps(path):
		case folder:
			folders = append(folders, path)
		default:
			added = append(added, path)
		}
	}
	return modified, added, folders, err
}

// stage takes all the paths into the private index as they are on disk. Some of them are tracked.
func (c *Checkout) stage(tracked, all []string) error {
	if len(all) == 0 {
		return nil
	}
	c.tree = ""
	update := func(paths []string) error { return c.own.updateIndex(paths, "--add", "--remove", "--replace") }
	if update(all) == nil {
		return nil
	}
	// Git refuses to look for a file whose folder has become a symbolic link, so the old entries must go first.
	if err := c.own.updateIndex(slices.DeleteFunc(slices.Clone(tracked), func(path string) bool { return !c.behindLink(path) }), "--force-remove"); err != nil {
		return err
	}
	return update(slices.DeleteFunc(slices.Clone(all), c.behindLink))
}

func (r *Repo) updateIndex(paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.Pipe(nulTerminated(paths), slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
	return err
}

func (c *Checkout) behindLink(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := c.lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}
