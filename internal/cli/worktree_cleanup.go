package cli

import (
	"context"
	"flag"
	"fmt"

	"ralph/internal/cli/worktree"
	"ralph/internal/journal"
	"ralph/internal/site/ddev"
	"ralph/internal/work"
)

func cleanupCommand() command {
	var keepSite bool
	return command{
		name:     "cleanup",
		args:     "KEY",
		summary:  "Stop a worktree's run, and delete the worktree and its site",
		help:     "Its branch and its log are kept, and uncommitted edits are saved: see \"ralph saved\". Files that git ignores are deleted.",
		examples: []string{"ralph worktree cleanup SHOP-12"},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&keepSite, "keep-site", false, "do not delete the DDEV project, for example when DDEV is not running")
		},
		inProject: func(ctx context.Context, a *app, p *project, args []string) error {
			return runCleanup(ctx, a, p, args[0], keepSite)
		},
	}
}

func runCleanup(ctx context.Context, a *app, p *project, key string, keepSite bool) error {
	set, err := worktree.Open(p.Repo, a.Environ)
	if err != nil {
		return err
	}
	tree, found, err := set.Find(key)
	if err != nil {
		return err
	}
	if !found {
		return usagef("there is no worktree %q; `ralph worktree list` shows them", key)
	}
	there, err := a.in(p, tree.Dir)
	if err != nil {
		return err
	}
	lock, err := a.endRun(ctx, there, tree)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := a.clearTree(ctx, there, set, tree, keepSite); err != nil {
		return err
	}
	if err := set.Remove(tree); err != nil {
		return err
	}
	archive, err := set.Archive(tree)
	if err == nil {
		a.println(fmt.Sprintf("Removed %s. Its log and artifacts are in %s", tree.Dir, archive))
	}
	return err
}

// endRun stops a checkout's run and its jobs, and takes the lock so that no other starts.
func (a *app) endRun(ctx context.Context, p *project, tree worktree.Tree) (*journal.Journal, error) {
	_, running, err := p.Home.Running()
	if err == nil && running {
		err = a.runIn(ctx, tree, "stop", "--now")
	}
	if err != nil {
		return nil, err
	}
	return p.lock("ralph worktree cleanup")
}

// clearTree saves the worktree's work and gives up what it holds outside of its folder.
func (a *app) clearTree(ctx context.Context, p *project, set *worktree.Set, tree worktree.Tree, keepSite bool) error {
	p.Settings.DB.Source = "" // whatever it was, the site may be gone
	site, err := a.site(p, a.printed())
	if err != nil {
		return err
	}
	defer site.Close()
	if !tree.Missing() {
		// Reading the edits would run a filter that a job has planted.
		if err := site.Verify(); err != nil {
			return fmt.Errorf("in %s: %w", tree.Dir, err)
		}
	}
	ref, err := set.Rescue(tree)
	if err != nil {
		return err
	}
	if ref != "" {
		a.println("Its uncommitted edits are saved in " + ref)
	}
	if tree.Missing() {
		a.warn("the worktree's folder is gone, so ralph cannot delete its DDEV project, if it had one; `ddev list` shows it")
	} else if site.Exists() && !keepSite {
		primary, err := a.siteIn(p, set.Primary.Dir)
		if err == nil {
			err = site.Delete(ctx, primary)
		}
		if err != nil {
			return fmt.Errorf("%w. With --keep-site the worktree is removed anyway", err)
		}
	}
	for _, tracker := range []string{work.JiraBacklog, work.GitHubBacklog} {
		if err := a.releaseClaims(ctx, p, site, tracker); err != nil {
			a.warn(fmt.Sprintf("ralph could not release its claim in %s; delete ralph's claim comment on the story yourself: %v", work.TrackerOf(tracker), err))
		}
	}
	return nil
}

// releaseClaims frees an unfinished story, which no other checkout could take otherwise.
func (a *app) releaseClaims(ctx context.Context, p *project, site *ddev.Site, tracker string) error {
	claims, err := worktree.LiveClaims(p.Home, tracker)
	if err != nil || len(claims) == 0 {
		return err
	}
	sandbox := a.sandbox(p, site, nil, a.printed())
	backlog, err := p.tracker(tracker, sandbox, a.printed(), p.github(sandbox, a.printed()))
	if err != nil {
		return err
	}
	if err := backlog.Check(ctx); err != nil {
		return err
	}
	for _, claim := range claims {
		if err := backlog.Release(ctx, claim.Story, claim.Checkout); err != nil {
			return err
		}
		a.println("Released the claim on " + claim.Story.Key)
	}
	return nil
}
