package cli

import (
	"context"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/site/ddev"
)

func siteCommand() command {
	return command{
		name:     "site",
		summary:  "After an interrupted run: get your database back, or accept changes in .ddev/ and .git/",
		examples: []string{"ralph site restore"},
		subcommands: []command{{
			name:      "trust",
			summary:   "Accept the changes in .ddev/ and .git/ that stopped a run",
			help:      "Files there can run code on this machine, so a run stops when they change.\nRead each file that the run named before you accept it.",
			examples:  []string{"ralph site trust"},
			inProject: onSite("trust", trustSite),
		}, {
			name:     "restore",
			summary:  "Bring back your own database, which an interrupted run had replaced",
			help:     "The next run does this too. If the database has changed since the interruption, it is saved as a snapshot first.",
			examples: []string{"ralph site restore"},
			inProject: func(ctx context.Context, a *app, p *project, args []string) error {
				if err := a.giveCheckoutBack(ctx, p.Repo, p.Home); err != nil {
					return err
				}
				return onSite("restore", restoreSite)(ctx, a, p, args)
			},
		}, {
			name:      "keep",
			summary:   "Keep the database as it is now, instead of bringing back the one from before the run",
			examples:  []string{"ralph site keep"},
			inProject: onSite("keep", keepSite),
		}},
	}
}

// onSite acts under the checkout's lock, once no job of a killed run is left to interfere.
func onSite(verb string, act func(context.Context, *app, *ddev.Site) error) func(context.Context, *app, *project, []string) error {
	return func(ctx context.Context, a *app, p *project, _ []string) error {
		lock, err := p.lock("ralph site " + verb)
		if err != nil {
			return err
		}
		defer lock.Close()

		if tree := a.privateTree(p); tree.WasUsed() && verb == "trust" {
			if repo := tree.Find(&git.Private{Owner: p.Repo}); repo != nil {
				p = a.at(p, repo)
			}
		}
		site, err := a.site(p, a.printed())
		if err != nil {
			return err
		}
		defer site.Close()
		return act(ctx, a, site)
	}
}

func trustSite(_ context.Context, a *app, site *ddev.Site) error {
	changes, err := site.Trust()
	if err != nil {
		return err
	}
	for _, change := range changes {
		a.println("Trusted " + change)
	}
	if len(changes) == 0 {
		a.println("There is no change that needs to be trusted.")
	}
	return nil
}

const nothingToRestore = "There is nothing to do: no run has left your database unrestored."

func restoreSite(ctx context.Context, a *app, site *ddev.Site) error {
	if saved, err := site.Unrestored(); err == nil && saved == "" {
		a.println(nothingToRestore)
	}
	return site.End(ctx)
}

func keepSite(ctx context.Context, a *app, site *ddev.Site) error {
	saved, err := site.Keep(ctx)
	switch {
	case err != nil:
	case saved == "":
		a.println(nothingToRestore)
	default:
		a.println("The site keeps its present database. The one from before the run is in the snapshot " + saved + ".")
	}
	return err
}

// in returns the project as it is in another checkout of the repository.
func (a *app) in(p *project, dir string) (*project, error) {
	other := *p
	var err error
	other.Root = dir
	other.Home, err = journal.HomeOf(a.getenv, dir)
	return &other, err
}

// siteIn opens the site of another checkout of the repository.
func (a *app) siteIn(p *project, dir string) (*ddev.Site, error) {
	other, err := a.in(p, dir)
	if err != nil {
		return nil, err
	}
	return a.site(other, a.printed())
}
