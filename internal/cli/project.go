package cli

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/agent"
	"ralph/internal/cli/worktree"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/site/mittwald"
	"ralph/internal/text/redact"
)

// project is the checkout that a command works on, with its settings.
type project struct {
	Root string
	Repo *git.Repo
	Home journal.Home
	// Settings always name the base.
	Settings    config.Settings
	Credentials config.Credentials
	Drivers     agent.Drivers
	Redactor    *redact.Redactor
	// Base holds the base branch's files. It is the working tree where that branch has no commit.
	Base fs.FS
	// Source names the settings file for people. It is empty when there is none.
	Source string
	// baseCommit is the commit that Base shows, or "".
	baseCommit string

	// namedIssue is the issue on GitHub that the command names, and namedAfresh says that work on it starts over.
	namedIssue  string
	namedAfresh bool
	// namedPRD is the key of the PRD that revise names, and loosePRD that of the run's own, if git does not have it.
	namedPRD, loosePRD string
	// beforeRun, if assemble has set it, brings the backlog up to date.
	beforeRun func(context.Context) error
}

// checkout finds the repository and its state, for commands that must work whatever ralph.toml holds.
func (a *app) checkout() (*git.Repo, journal.Home, error) {
	repo, err := git.Open(a.Dir, a.Environ)
	if err != nil {
		return nil, "", err
	}
	if home := worktree.HomeAround(repo.Dir); home != "" {
		return repo, home, nil
	}
	home, err := journal.HomeOf(a.getenv, repo.Dir)
	return repo, home, err
}

// project reads the settings, once. It changes nothing and asks no server.
func (a *app) project() (*project, error) {
	if a.loaded != nil {
		return a.loaded, nil
	}
	repo, home, err := a.checkout()
	if err != nil {
		return nil, err
	}
	reader, err := a.settingsReader(repo)
	if err != nil {
		return nil, err
	}
	var found foundSettings
	if a.configFile != "" {
		found, err = reader.fromFile(a.path(a.configFile), a.configFile)
	} else {
		found, err = reader.fromBase()
		if note := found.differs(repo.Dir); note != "" {
			a.warn(note)
		}
	}
	if err != nil {
		return nil, err
	}
	if found.settings.DB.Source == config.SourceMittwald {
		if a.credentials, err = mittwald.WithKeyFile(a.credentials, found.settings.Mittwald); err != nil {
			return nil, err
		}
	}
	found.settings.DDEV.Dependencies = ddev.Dependencies(repo.Dir, found.settings.DDEV)
	p := &project{
		Root: repo.Dir, Repo: repo, Home: home, Settings: found.settings,
		Credentials: a.credentials, Base: os.DirFS(repo.Dir), Source: found.source, baseCommit: found.commit,
	}
	if found.commit != "" {
		p.Base = repo.FS(found.commit)
	}
	p.Drivers = agent.NewDrivers(agent.Machine{Environ: a.Environ, Repo: repo, Base: p.Base, Isolated: a.runtime(p) == config.RuntimeDagger})
	var ofModels []string
	p.Credentials.OfModel, ofModels = p.Drivers.Secrets(p.Settings.Agent, p.Settings.PRD.Critic)
	passedOn := host.LocalEnv(p.Credentials.Withhold(a.Environ), job.Agent, p.Settings.PassEnv)
	a.hide(slices.Concat(config.SecretsIn(passedOn), ofModels, []string{p.Settings.Reports.Webhook, a.credentials.MittwaldSSHKey})...)
	p.Redactor, a.loaded = a.redactor, p
	return p, nil
}

// path resolves a path that the caller gave.
func (a *app) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.Dir, name)
}
