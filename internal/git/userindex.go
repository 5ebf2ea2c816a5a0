package git

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/work"
)

// userIndex is what a Checkout knows of the index that people and jobs see.
type userIndex struct {
	path   string
	seen   stamp               // when it last held nothing of anybody else's
	copied stamp               // the private index at the last Stage
	tree   string              // its tree
	note   string              // the file that names that tree, for the next run too
	flags  map[string][]string // the paths that each flag was set on at the start
}

// readEntries goes through the index at the start, and takes off the flags that keep git from looking at a file.
// A sparse checkout keeps its own, which git drops by itself for a file that is there.
func (c *Checkout) readEntries() error {
	out, err := c.own.Run("ls-files", "-z", "-v", "--stage")
	if err != nil {
		return err
	}
	c.user.flags = map[string][]string{}
	written := stampOf(c.index).modified
	recorded := time.Unix(written.Unix())
	fresh := time.Since(recorded) < time.Second+clockTick
	for _, entry := range fields(out) {
		meta, path, _ := strings.Cut(entry, "\t") // tag mode object stage
		if strings.HasPrefix(meta[len("H "):], modeSubmodule) {
			c.submodules[path] = true
		}
		if meta[0] == 'h' || meta[0] == 's' {
			c.user.flags["assume-unchanged"] = append(c.user.flags["assume-unchanged"], path)
		}
		if (meta[0] == 'S' || meta[0] == 's') && !c.sparse {
			c.user.flags["skip-worktree"] = append(c.user.flags["skip-worktree"], path)
		}
		if fresh {
			c.doubtful = append(c.doubtful, path)
		}
	}
	c.doubtful = c.inDoubt(c.doubtful, recorded)
	if len(c.user.flags) == 0 {
		return nil
	}
	for flag, paths := range c.user.flags {
		if err := c.own.updateIndex(paths, "--no-"+flag); err != nil {
			return err
		}
	}
	return c.refuseHidden()
}

// refuseHidden fails for a flagged file that differs. Its change would help the gate, and be missing from the commit.
func (c *Checkout) refuseHidden() error {
	out, err := c.own.Run("ls-files", "-z", "--modified")
	for _, path := range fields(out) {
		for _, flag := range slices.Sorted(maps.Keys(c.user.flags)) {
			if _, flagged := slices.BinarySearch(c.user.flags[flag], path); flagged {
				return work.Faultf(work.Broken, "%s has a change that its %s flag hides from git, so the gate would not see what is committed; "+
					"move the change to an ignored file, or run `git update-index --no-%[2]s` on the file and commit or stash it, and run again", path, flag)
			}
		}
	}
	return err
}

// Stage makes the user's index show the last Snapshot or Move, with the flags that it had at the start.
func (c *Checkout) Stage() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	tree, err := c.indexTree()
	if err != nil {
		return err
	}
	private := stampOf(c.index)
	if tree == c.user.tree && private == c.user.copied && stampOf(c.user.path) == c.user.seen {
		return nil
	}
	next := c.user.path + ".ralph"
	if err := errors.Join(copyFile(c.index, next), c.flag(next), os.WriteFile(c.user.note, []byte(tree), 0o600)); err != nil {
		return errors.Join(err, os.Remove(next))
	}
	if err := os.Rename(next, c.user.path); err != nil {
		return err
	}
	c.user.seen, c.user.copied, c.user.tree = stampOf(c.user.path), private, tree
	return nil
}

// flag sets the user's flags in an index, on those of their files that it has.
func (c *Checkout) flag(index string) error {
	if len(c.user.flags) == 0 {
		return nil
	}
	if err := os.RemoveAll(index + ".lock"); err != nil {
		return err
	}
	next := c.WithEnv("GIT_INDEX_FILE=" + index)
	out, err := next.Run("ls-files", "-z")
	for flag, paths := range c.user.flags {
		err = errors.Join(err, next.updateIndex(slices.DeleteFunc(fields(out), func(path string) bool {
			_, flagged := slices.BinarySearch(paths, path)
			return !flagged
		}), "--"+flag))
	}
	return err
}

// Staged returns the tree of the user's index if Stage would destroy a version of a file: one that somebody has staged,
// and that neither HEAD nor the last Snapshot has. Otherwise it returns "". Files in conflict count as HEAD has them.
func (c *Checkout) Staged() (tree string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stampOf(c.user.path) == c.user.seen {
		return "", nil
	}
	against := func(tree string) ([]Change, error) {
		return c.rawDiff("diff-index", "--cached", "--ita-invisible-in-index", "--diff-filter=u", tree, "--")
	}
	staged, err := against("HEAD")
	if err != nil || len(staged) == 0 {
		return "", err
	}
	snapshot, err := c.indexTree()
	if err != nil {
		return "", err
	}
	lacking, known := map[string]int{}, [][]Change{staged}
	changes, err := against(snapshot)
	if err != nil {
		return "", err
	}
	known = append(known, changes)
	// The note is missing before the first Stage, and git may have pruned the tree of an old one.
	if last, err := os.ReadFile(c.user.note); err == nil {
		if changes, err := against(string(last)); err == nil {
			known = append(known, changes)
		}
	}
	for _, change := range slices.Concat(known...) {
		if change.Status != 'D' && change.Object != change.OldObject {
			if lacking[change.Path]++; lacking[change.Path] == len(known) {
				return c.Apply("HEAD", staged)
			}
		}
	}
	return "", nil
}

// copyFile keeps the time of the last change, by which git knows the entries of an index whose stat data it cannot trust.
func copyFile(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode())
	if err != nil {
		return err
	}
	_, err = target.ReadFrom(file)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
