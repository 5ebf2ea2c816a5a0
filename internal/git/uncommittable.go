package git

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Uncommittable lists what a commit of the last Snapshot would not carry, apart from ignored and kept paths:
// repositories within the working tree, which alone end in a slash; submodules that hold uncommitted work, or are
// moved to a commit that none of their remotes has; and folders that are empty and were not at the first Snapshot.
func (c *Checkout) Uncommittable() ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	empty, repositories, err := c.bareFolders()
	if err != nil {
		return nil, err
	}
	empty = slices.DeleteFunc(empty, func(dir string) bool { return slices.Contains(c.wasEmpty, dir) })
	submodules, err := c.unsharedSubmodules()
	paths := slices.Concat(empty, repositories, submodules)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// noteBare notes where changes of these paths may have left a folder with no file of the index.
func (c *Checkout) noteBare(paths []string) {
	for _, path := range paths {
		there := path
		for ; there != "."; there = filepath.Dir(there) {
			if _, err := c.lstat(there); err == nil {
				break
			}
		}
		if (there != "." || path == ".") && c.isFolder(there) && !c.submodules[there] {
			c.maybeBare[there] = true
		}
	}
}

// bareFolders looks into the folders of which the index has nothing.
func (c *Checkout) bareFolders() (empty, repositories []string, err error) {
	if len(c.maybeBare) == 0 {
		return nil, nil, nil
	}
	out, err := c.own.Run(append([]string{"ls-files", "-z", "--others", "--directory", "--exclude-standard", "--"}, limited(outermost(c.maybeBare))...)...)
	if err != nil {
		return nil, nil, err
	}
	ignored := setOf(c.ignored)
	c.maybeBare = setOf(slices.DeleteFunc(fields(out), func(path string) bool { return !strings.HasSuffix(path, "/") }))
	for top := range c.maybeBare {
		_ = filepath.WalkDir(filepath.Join(c.Dir, top), func(path string, entry fs.DirEntry, unreadable error) error {
			dir, _ := filepath.Rel(c.Dir, path)
			if unreadable != nil || !entry.IsDir() {
				return nil //nolint:nilerr // git, too, passes over what it cannot read
			}
			if c.keeps(dir) || ignored[dir] {
				return fs.SkipDir
			}
			if _, err := c.lstat(dir + "/.git"); err == nil {
				repositories = append(repositories, dir+"/")
				return fs.SkipDir
			}
			if c.empty(dir) {
				empty = append(empty, dir)
			}
			return nil
		})
	}
	return empty, repositories, nil
}

func (c *Checkout) empty(dir string) bool {
	folder, err := os.Open(filepath.Join(c.Dir, dir))
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	return len(names) == 0
}

func (c *Checkout) unsharedSubmodules() (paths []string, err error) {
	if len(c.submodules) == 0 {
		return nil, nil
	}
	out, err := c.own.Run(append([]string{"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none", "--"},
		slices.Sorted(maps.Keys(c.submodules))...)...)
	for _, entry := range fields(out) {
		parts := strings.SplitN(entry, " ", 9) // 1 XY S<commit><modified><untracked> mode mode mode inHEAD inIndex path
		if parts[0] != "1" || parts[4] != modeSubmodule {
			continue
		}
		state, was, commit, path := parts[2], parts[6], parts[7], parts[8]
		if strings.ContainsAny(state, "MU") || commit != was && !c.published(path, commit) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// published reports whether a remote of the submodule has the commit. One that is not checked out has none of its own.
func (c *Checkout) published(submodule, commit string) bool {
	if _, err := c.lstat(submodule + "/.git"); err != nil {
		return true
	}
	holder, err := c.Run("-C", submodule, "for-each-ref", "--count=1", "--contains", commit, "refs/remotes")
	return err == nil && holder != ""
}
