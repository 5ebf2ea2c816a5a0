package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Checkout turns the working tree into git trees and back. It has an index of
// its own, so nothing that is staged, stashed or flagged in the user's index can mislead it.
type Checkout struct {
	*Repo

	mu    sync.Mutex
	own   *Repo // runs git on the private index
	index string
	tree  string // what the private index holds, or "" when that is not known
	kept  map[string]bool
	user  userIndex
	// Until the first move, the private index may have entries for kept paths from the user's.
	moved, newlyKept bool
	changes

	sparse, autoCRLF bool
	submodules       map[string]bool
	looked           time.Time       // when the last Snapshot or Move began
	doubtful         []string        // files whose stat data the index may have taken in the second of their last change
	maybeBare        map[string]bool // where there may be folders that hold no file of the index
	wasEmpty         []string        // the empty folders at the start

	foldCase bool
	miscased []rename        // names that differed from the index in case alone from the start
	mismoded map[string]bool // the same for executable bits; nil unless git is told to overlook them
}

// Checkout starts from the user's index and keeps its own in dir. Only the holder of the run's lock may call it.
// It refuses a checkout in which a flag hides a change from git.
func (r *Repo) Checkout(dir string) (*Checkout, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	c := &Checkout{Repo: r, index: filepath.Join(dir, "index"), submodules: map[string]bool{}, maybeBare: map[string]bool{}}
	c.own = r.WithEnv("GIT_INDEX_FILE="+c.index).withConfig("core.ignoreStat=false", "core.trustCtime=true", "core.checkStat=default",
		"core.splitIndex=false", "core.untrackedCache=false", "index.sparse=false", "sparse.expectFilesOutsideOfPatterns=false")
	for _, stale := range []string{c.index, c.index + ".lock"} {
		if err := os.RemoveAll(stale); err != nil {
			return nil, err
		}
	}
	c.user = userIndex{path: filepath.Join(r.GitDir, "index"), note: filepath.Join(dir, "staged")}
	stamp := stampOf(c.user.path)
	if err := copyFile(c.user.path, c.index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// What was staged before the start is still to be looked at by Staged.
	if _, err := c.own.Run("diff-index", "--cached", "--quiet", "HEAD", "--"); err == nil {
		c.user.seen = stamp
	}
	settings, err := r.Config("--type=bool-or-str", "--get-regexp", `^core\.(ignorecase|filemode|sparsecheckout|autocrlf)$`)
	if err != nil {
		return nil, err
	}
	set := map[string]string{}
	for line := range strings.Lines(settings) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		set[name] = value
	}
	c.sparse, c.foldCase = set["core.sparsecheckout"] == "true", set["core.ignorecase"] == "true"
	c.autoCRLF = set["core.autocrlf"] == "true" || set["core.autocrlf"] == "input"
	if err := errors.Join(c.watch(), c.readEntries()); err != nil {
		return nil, err
	}
	if set["core.filemode"] == "false" {
		if err := c.noteModes(); err != nil {
			return nil, err
		}
	}
	if c.foldCase {
		c.miscased, err = c.caseRenames()
	}
	return c, err
}

// withConfig returns the same repository with NAME=value settings that override the user's.
func (r *Repo) withConfig(pairs ...string) *Repo {
	count, _ := strconv.Atoi(r.getenv("GIT_CONFIG_COUNT"))
	var env []string
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	return r.WithEnv(append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count))...)
}

func (r *Repo) getenv(name string) string {
	for _, pair := range slices.Backward(r.env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func (c *Checkout) lstat(path string) (fs.FileInfo, error) {
	return os.Lstat(filepath.Join(c.Dir, path))
}

// Keep names the paths that are never staged, overwritten or deleted, whatever
// .gitignore says from now on. A folder ends in a slash. It replaces the earlier list.
func (c *Checkout) Keep(paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := setOf(paths)
	for path := range c.kept {
		if !kept[path] && filepath.IsLocal(path) {
			c.noted = append(c.noted, filepath.Clean(path))
		}
	}
	c.kept, c.newlyKept = kept, true
}

// Kept reports whether the path is one of Keep's, or lies in one.
func (c *Checkout) Kept(path string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.keeps(path)
}

func (c *Checkout) keeps(path string) bool { return within(c.kept, path) }

// setOf drops the trailing slashes.
func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[strings.TrimSuffix(path, "/")] = true
	}
	return set
}

// within reports whether the path is in the set, or lies in a folder that is.
func within(set map[string]bool, path string) bool {
	for path = filepath.Clean(path); path != "." && path != "/"; path = filepath.Dir(path) {
		if set[path] {
			return true
		}
	}
	return set["."]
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
