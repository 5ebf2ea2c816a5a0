package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/work"
)

const stampLayout = "20060102-150405.000"

// Rescue saves what would go with the worktree: uncommitted edits, and commits that no ref holds.
// It returns the ref, or "" when there is nothing. The caller holds the worktree's lock.
func (s *Set) Rescue(t Tree) (string, error) {
	ref := "refs/ralph/rescue/worktree-" + t.Key + "/" + time.Now().UTC().Format(stampLayout)
	if !t.Missing() {
		edits, head, err := s.edits(t)
		if err != nil {
			return "", fmt.Errorf("saving the edits in %s: %w", t.Dir, err)
		}
		if edits != head.Tree {
			_, err := s.Primary.Save(ref, edits, head.Commit, "Edits left in the worktree "+t.Key)
			return ref, err
		}
		t.Commit = head.Commit
	}
	holders, err := s.Primary.Run("for-each-ref", "--count=1", "--contains", t.Commit)
	if err != nil || holders != "" {
		return "", err
	}
	return ref, s.Primary.SetRef(ref, t.Commit)
}

// edits returns the tree of the worktree's files.
func (s *Set) edits(t Tree) (string, git.Head, error) {
	repo, err := git.Open(t.Dir, s.environ)
	if err != nil {
		return "", git.Head{}, err
	}
	checkout, err := repo.Checkout(t.Home.Path("git"))
	if err != nil {
		return "", git.Head{}, err
	}
	tree, err := checkout.Snapshot()
	if err != nil {
		return "", git.Head{}, err
	}
	if err := checkNoInnerRepository(repo); err != nil {
		return "", git.Head{}, err
	}
	head, err := repo.Head()
	return tree, head, err
}

// checkNoInnerRepository refuses a clone or a checked-out submodule, whose edits and commits no tree of this repository holds.
func checkNoInnerRepository(repo *git.Repo) error {
	entries, err := repo.List("ls-files", "-z", "--stage", "--others", "--exclude-standard")
	for _, entry := range entries {
		path := entry
		if strings.HasPrefix(entry, "160000 ") {
			_, path, _ = strings.Cut(entry, "\t")
		} else if !strings.HasSuffix(entry, "/") {
			continue
		}
		if _, err := os.Lstat(filepath.Join(repo.Dir, path, ".git")); err == nil {
			return work.Faultf(work.Broken, "%s is a repository of its own; save what you need from it, delete it, and clean up again", filepath.Clean(path))
		}
	}
	return err
}

// Remove deletes the worktree's folder, whatever is in it. Its branch stays.
func (s *Set) Remove(t Tree) error {
	if _, err := s.Primary.Run("worktree", "remove", "--force", t.Dir); err != nil {
		return err
	}
	os.Remove(s.dir) // succeeds only for the last one
	return nil
}

// Archive moves the worktree's journal, logs and artifacts below the primary checkout's state, and returns their place.
func (s *Set) Archive(t Tree) (string, error) {
	home, err := s.homeOf(s.Primary.Dir)
	if err != nil {
		return "", err
	}
	archive := home.Path("worktrees", t.Key+"-"+time.Now().UTC().Format(stampLayout))
	if err := os.MkdirAll(filepath.Dir(archive), 0o700); err != nil {
		return "", err
	}
	return archive, os.Rename(string(t.Home), archive)
}
