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
		maps.Copy(c.scanned, c.unscanned)
		clear(c.unscanned)
	}
	if first {
		var err error
		if c.wasEmpty, _, err = c.bareFolders(); err != nil {
			return "", err
		}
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
	distrusted, err := c.distrust(slices.Concat(c.doubtful, paths))
	if err != nil {
		return err
	}
	found, err := c.own.status(scope)
	if err != nil {
		return err
	}
	c.ignored = replaced(c.ignored, scope, found.ignored)
	clear(c.unlisted)
	// A trailing slash marks a repository within this one.
	added := slices.DeleteFunc(found.untracked, func(path string) bool { return strings.HasSuffix(path, "/") || c.keeps(path) })
	tracked := slices.Concat(found.modified, distrusted)
	staged := slices.Concat(tracked, added)
	if err := c.stage(tracked, staged); err != nil {
		return err
	}
	c.doubtful = c.inDoubt(slices.Concat(c.doubtful, staged), c.looked)
	c.noteBare(paths)
	return c.stageModes(scope)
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
