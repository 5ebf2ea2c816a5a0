// Package worktree owns the checkouts in ../<repo>-worktrees, in each of which one story or
// prompt runs beside the primary checkout: making them, saying where each stands, and taking
// them away with nothing lost. It also makes a checkout's private worktree, and touches no other.
package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// validKey keeps a key fit to name a folder, a ref and a DDEV project's host.
var validKey = regexp.MustCompile(`^[A-Za-z0-9]([\w-]{0,61}[A-Za-z0-9])?$`)

// Tree is one worktree.
type Tree struct {
	git.Worktree
	Key  string
	Home journal.Home
}

// Missing reports whether the folder was deleted by hand.
func (t Tree) Missing() bool {
	_, err := os.Lstat(t.Dir)
	return errors.Is(err, fs.ErrNotExist)
}

// Set is the worktrees of one repository.
type Set struct {
	// Primary is the checkout that the repository was cloned into.
	Primary *git.Repo

	dir     string
	environ []string
}

// Open finds the set from any checkout of the repository.
func Open(repo *git.Repo, environ []string) (*Set, error) {
	all, err := repo.Worktrees()
	if err != nil {
		return nil, err
	}
	primary, err := git.Open(all[0].Dir, environ)
	if err != nil {
		return nil, err
	}
	dir := primary.Dir + "-worktrees"
	if target, err := filepath.EvalSymlinks(dir); err == nil { // git lists real paths
		dir = target
	}
	return &Set{Primary: primary, dir: dir, environ: environ}, nil
}

// List returns the worktrees in order of their keys.
func (s *Set) List() (trees []Tree, err error) {
	all, err := s.Primary.Worktrees()
	for _, tree := range all {
		if filepath.Dir(tree.Dir) == s.dir {
			home, err := s.homeOf(tree.Dir)
			if err != nil {
				return nil, err
			}
			trees = append(trees, Tree{Worktree: tree, Key: filepath.Base(tree.Dir), Home: home})
		}
	}
	slices.SortFunc(trees, func(a, b Tree) int { return strings.Compare(a.Key, b.Key) })
	return trees, err
}

func (s *Set) homeOf(dir string) (journal.Home, error) {
	return journal.HomeOf(func(name string) string { return config.Getenv(s.environ, name) }, dir)
}

// Find returns the worktree with the key, in any letter case as host names are.
func (s *Set) Find(key string) (Tree, bool, error) {
	trees, err := s.List()
	if at := slices.IndexFunc(trees, func(t Tree) bool { return strings.EqualFold(t.Key, key) }); at >= 0 {
		return trees[at], true, nil
	}
	return Tree{}, false, err
}

// Add makes the worktree at the base, or returns the one that is there. Its HEAD is detached,
// since git lets only one checkout have the base. branch is the one that its run will need, or "".
func (s *Set) Add(key, branch string, loop config.Loop) (Tree, error) {
	if !validKey.MatchString(key) {
		return Tree{}, work.Faultf(work.Usage, "%q cannot name a worktree and its site; use up to 63 letters, digits and dashes, such as SHOP-12", key)
	}
	tree, found, err := s.Find(key)
	if err != nil {
		return Tree{}, err
	}
	if err := s.checkBranch(branch, tree.Dir); err != nil {
		return Tree{}, err
	}
	if found && tree.Missing() {
		return Tree{}, work.Faultf(work.Broken, "the folder %s is gone; run `ralph worktree cleanup %s` first", tree.Dir, key)
	}
	if found {
		return tree, nil
	}
	base, err := s.baseCommit(loop)
	if err != nil {
		return Tree{}, err
	}
	if err := checkSiteName(s.Primary.FS(base)); err != nil {
		return Tree{}, err
	}
	if _, err := s.Primary.Run("worktree", "add", "--quiet", "--detach", filepath.Join(s.dir, key), base); err != nil {
		return Tree{}, fmt.Errorf("making the worktree %s: %w", key, err)
	}
	tree, _, err = s.Find(key)
	return tree, err
}

func (s *Set) checkBranch(branch, own string) error {
	all, err := s.Primary.Worktrees()
	for _, other := range all {
		if branch != "" && other.Branch == branch && other.Dir != own {
			return work.Faultf(work.Usage, "the branch %s is checked out in %s; switch to another branch there first", branch, other.Dir)
		}
	}
	return err
}

func (s *Set) baseCommit(loop config.Loop) (string, error) {
	for _, ref := range []string{"refs/heads/" + loop.Base, "refs/remotes/" + loop.Remote + "/" + loop.Base} {
		if commit, err := s.Primary.Resolve(ref); commit != "" || err != nil {
			return commit, err
		}
	}
	return "", work.Faultf(work.Usage, "there is no branch %s; fetch it, or set base", loop.Base)
}
