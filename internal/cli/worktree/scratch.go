package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/git"
)

// Scratch is a clone that lasts for one command. Unlike a worktree it shares only the owner's
// objects, and only reads those, so that not even a kill leaves a trace in the owner's repository.
type Scratch struct {
	Owner *git.Repo
	// Dir holds the clone and its state.
	Dir     string
	Environ []string
}

// StateDir is for what goes when the clone does.
func (s Scratch) StateDir() string { return filepath.Join(s.Dir, "state") }

// Make replaces any earlier clone by one at the commit. Its submodules are at the commits that tip names.
func (s Scratch) Make(commit, tip string) (*git.Repo, error) {
	if err := errors.Join(s.Remove(), os.MkdirAll(s.StateDir(), 0o700)); err != nil {
		return nil, err
	}
	// Some tools take the folder's name for the project's.
	repo, err := s.clone(s.Owner, filepath.Join(s.Dir, "clone", filepath.Base(s.Owner.Dir)), commit, tip)
	if err != nil {
		return nil, fmt.Errorf("cannot make a copy of the checkout in %s: %w", s.Dir, err)
	}
	return repo, nil
}

func (s Scratch) clone(from *git.Repo, dir, commit, tip string) (*git.Repo, error) {
	// A mirror has every ref, for a gate that asks git for a tag or for the base.
	gitDir := filepath.Join(dir, ".git")
	if _, err := from.Run("-c", "protocol.file.allow=always", "clone", "--quiet", "--mirror", "--shared", "--template=", "--origin=origin", "--", from.Dir, gitDir); err != nil {
		return nil, err
	}
	for _, change := range [][]string{
		{"--remove-section", "remote.origin"}, {"core.bare", "false"}, {"gc.auto", "0"}, {"lfs.storage", filepath.Join(from.CommonDir, "lfs")},
	} {
		if _, err := from.Run(append([]string{"config", "--file", filepath.Join(gitDir, "config")}, change...)...); err != nil {
			return nil, err
		}
	}
	repo, err := git.Open(dir, s.Environ)
	if err != nil {
		return nil, err
	}
	if _, err := repo.Run("checkout", "--quiet", "--no-recurse-submodules", "--detach", commit, "--"); err != nil {
		return nil, err
	}
	return repo, s.cloneSubmodules(from, repo, tip)
}

// cloneSubmodules takes those that the owner has initialised.
func (s Scratch) cloneSubmodules(from, to *git.Repo, tip string) error {
	if _, absent := fs.Stat(from.FS(tip), ".gitmodules"); absent != nil {
		return nil //nolint:nilerr // there are none
	}
	listed, err := from.List("ls-tree", "-r", "-d", "-z", tip)
	for _, entry := range listed {
		meta, name, _ := strings.Cut(entry, "\t")
		commit, isSubmodule := strings.CutPrefix(meta, "160000 commit ")
		if _, absent := os.Lstat(filepath.Join(from.Dir, name, ".git")); !isSubmodule || absent != nil {
			continue
		}
		sub, err := git.Open(filepath.Join(from.Dir, name), s.Environ)
		if err == nil {
			_, err = s.clone(sub, filepath.Join(to.Dir, name), commit, commit)
		}
		if err != nil {
			return fmt.Errorf("the submodule %s: %w; try `git submodule update`", name, err)
		}
	}
	return err
}

// Remove deletes the clone, also the folders that a tool has made read-only.
func (s Scratch) Remove() error {
	if os.RemoveAll(s.Dir) == nil {
		return nil
	}
	err := filepath.WalkDir(s.Dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.Chmod(name, 0o700)
		}
		return err
	})
	return errors.Join(err, os.RemoveAll(s.Dir))
}
