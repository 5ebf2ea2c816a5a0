package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

const privateFolder = "private"

// Private is the worktree in which runs work in place of a checkout. It lies in that checkout's home, and stays from run to run.
type Private struct {
	Owner   *git.Repo
	Home    journal.Home
	Loop    config.Loop
	Environ []string
}

// Dir ends in the checkout's own name, which some tools take for the project's.
func (p Private) Dir() string { return p.Home.Path(privateFolder, filepath.Base(p.Owner.Dir)) }

// HomeAround returns the home that dir is the private worktree of, or "".
func HomeAround(dir string) journal.Home {
	home := journal.Home(filepath.Dir(filepath.Dir(dir)))
	if _, err := os.Stat(home.Log()); err != nil || filepath.Base(filepath.Dir(dir)) != privateFolder {
		return ""
	}
	return home
}

func (p Private) lastUsed() string { return p.Home.Path("last-run-was-private") }

// WasUsed reports whether the last run worked here, and not in the checkout.
func (p Private) WasUsed() bool {
	_, err := os.Stat(p.lastUsed())
	return err == nil
}

// SetUsed notes where the present run works.
func (p Private) SetUsed(used bool) error {
	if used {
		return os.WriteFile(p.lastUsed(), nil, 0o600)
	}
	return os.RemoveAll(p.lastUsed())
}

// Describe returns what a repository needs to know to act as the private worktree.
func (p Private) Describe() (*git.Private, error) {
	refs := []string{"refs/remotes/" + p.Loop.Remote + "/" + p.Loop.Base, "refs/heads/" + p.Loop.Base}
	if p.Loop.NoPR {
		refs[0], refs[1] = refs[1], refs[0]
	}
	for _, ref := range refs {
		if start, err := p.Owner.Resolve(ref); start != "" || err != nil {
			return &git.Private{Owner: p.Owner, Base: p.Loop.Base, Start: start, StateDir: p.Home.Path("private-workspace")}, err
		}
	}
	return nil, work.Faultf(work.Usage, "the branch %s has no commit to start from; make one, fetch it, or name the base with --base", p.Loop.Base)
}

// Find returns the worktree, or nil if it is gone or git knows it no more.
func (p Private) Find(as *git.Private) *git.Repo {
	repo, err := git.Open(p.Dir(), p.Environ)
	if dir, _ := filepath.EvalSymlinks(p.Dir()); err != nil || repo.Dir != dir || repo.CommonDir != p.Owner.CommonDir {
		return nil
	}
	repo.Private = as
	return repo
}

// Make returns the worktree, which has no files yet if it is new: see Fill. The caller holds the home's lock.
func (p Private) Make(as *git.Private, warn func(string)) (*git.Repo, error) {
	if repo := p.Find(as); repo != nil {
		return repo, nil
	}
	if entries, _ := os.ReadDir(p.Dir()); len(entries) > 0 {
		aside := p.Dir() + "-" + time.Now().UTC().Format(stampLayout)
		if err := os.Rename(p.Dir(), aside); err != nil {
			return nil, err
		}
		warn("git no longer lists the private worktree, so ralph creates a new one; the old files are in " + aside)
	}
	if err := os.RemoveAll(as.StateDir); err != nil {
		return nil, err
	}
	// Forced twice, git replaces its record of a folder that was deleted by hand, even a locked one.
	_, err := p.Owner.Run("worktree", "add", "--quiet", "--force", "--force", "--no-checkout", "--detach", p.Dir(), as.Start)
	if err != nil {
		return nil, fmt.Errorf("cannot make the private worktree %s: %w", p.Dir(), err)
	}
	if repo := p.Find(as); repo != nil {
		return repo, nil
	}
	return nil, work.Faultf(work.Broken, "git cannot work in the private worktree %s; `git status` there says why", p.Dir())
}

// Fill checks the files of a new worktree out. That can run git's filters, so the guard comes first.
func Fill(repo *git.Repo) error {
	_, err := os.Stat(filepath.Join(repo.GitDir, "index"))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = repo.Run("read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
	}
	return err
}
