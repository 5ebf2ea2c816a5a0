package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"ralph/internal/cli/worktree"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/loop"
)

func (a *app) privateTree(p *project) worktree.Private {
	return worktree.Private{Owner: p.Repo.Main(), Home: p.Home, Loop: p.Settings.Loop, Environ: a.Environ}
}

// workspace decides where a run works, and returns nil for the checkout. Interrupted work goes on where its files are.
func (a *app) workspace(p *project, state journal.State) (*git.Private, error) {
	if worktree.HomeAround(p.Root) != "" {
		return nil, usagef("this is ralph's private worktree; start ralph in your own checkout, which `git worktree list` shows")
	}
	tree, private := a.privateTree(p), p.Settings.Workspace == config.WorkspacePrivate
	switch interrupted := len(state.Live()) > 0 || state.Call != nil; {
	case interrupted && tree.WasUsed():
		if !private {
			a.warn("the last run was interrupted in the private worktree, so this one works there too")
		}
	case !private:
		return nil, nil
	case interrupted:
		return nil, usagef("the last run was interrupted in your checkout, which still contains its unfinished work; finish that run with --workspace checkout")
	case hasSite(p.Base) || hasSite(os.DirFS(p.Root)):
		return nil, usagef("DDEV serves your checkout, and would not see the work in a private worktree; set workspace to checkout, " +
			"or use `ralph worktree spawn KEY`, which gives a story a worktree with a site of its own")
	}
	return tree.Describe()
}

func hasSite(files fs.FS) bool {
	_, err := fs.Stat(files, ".ddev/config.yaml")
	return err == nil
}

// at returns the project with its work in another working tree. The home stays the checkout's.
func (a *app) at(p *project, repo *git.Repo) *project {
	there := *p
	there.Root, there.Repo, there.Settings.Runtime = repo.Dir, repo, a.runtime(p)
	return &there
}

// projectForPreview returns the project for a command that changes nothing. Unless a story is
// unfinished in the private worktree, it reads the checkout, under the rules of a private worktree.
func (a *app) projectForPreview(p *project) (*project, error) {
	state, err := p.Home.State()
	if err != nil {
		return p, err
	}
	private, err := a.workspace(p, state)
	if private == nil || err != nil {
		return p, err
	}
	if len(state.Live()) > 0 {
		if repo := a.privateTree(p).Find(private); repo != nil {
			return a.at(p, repo), nil
		}
	}
	standIn := *p.Repo
	standIn.Private = private
	return a.at(p, &standIn), nil
}

// enter returns the project as it is where a run works, and makes a private worktree ready. The caller holds the lock.
func (a *app) enter(ctx context.Context, p *project, state journal.State) (*project, error) {
	tree := a.privateTree(p)
	private, err := a.workspace(p, state)
	if err == nil {
		err = tree.SetUsed(private != nil)
	}
	if private == nil || err != nil {
		return p, err
	}
	repo, err := tree.Make(private, a.warn)
	if err != nil {
		return nil, err
	}
	p = a.at(p, repo)
	a.println("Working in the private worktree " + p.Root)
	if err := a.checkOut(ctx, p, len(state.Live()) == 0); err != nil {
		return nil, err
	}
	copied, err := worktree.CopyIgnored(repo.Main(), repo, p.Settings.CopyIgnored, a.warn)
	// Containers get no ignored file but these.
	p.Settings.DDEV.Dependencies = slices.Concat(p.Settings.DDEV.Dependencies, copied)
	return p, err
}

// checkOut brings the private worktree's files up to date: those of the base if it is idle.
func (a *app) checkOut(ctx context.Context, p *project, idle bool) error {
	site, err := a.site(p, a.printed())
	if err != nil {
		return err
	}
	defer site.Close()
	if err := site.Verify(); err != nil {
		return fmt.Errorf("in %s: %w", p.Root, err)
	}
	if err := worktree.Fill(p.Repo); err != nil {
		return err
	}
	if err := p.Repo.UpdateSubmodules(ctx); err != nil || !idle {
		return err
	}
	checkout, err := p.Repo.Checkout(p.Home.Path("git"))
	if err != nil {
		return err
	}
	return (&loop.Project{Site: site, Checkout: checkout, Home: p.Home, Settings: p.Settings}).Tidy(a.warn)
}

// enterForTrial is enter for doctor, whose trial takes the lock again.
func (a *app) enterForTrial(ctx context.Context, p *project) (*project, error) {
	lock, err := p.lock("ralph doctor --gate")
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	return a.enter(ctx, p, lock.State())
}
