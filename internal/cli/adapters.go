package cli

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ralph/internal/agent"
	"ralph/internal/backlog/jira"
	"ralph/internal/forge/gh"
	"ralph/internal/forge/github"
	"ralph/internal/journal"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
)

// messages is where the adapters say what they do, and what went wrong without stopping them.
type messages struct {
	note, warn func(string)
	// image keeps the description of the containers' image. It is nil where there is no run to keep it with.
	image func(string)
}

// printed is for a command that keeps no journal.
func (a *app) printed() messages {
	return messages{note: func(text string) { a.println(text) }, warn: a.warn}
}

// site opens the checkout's DDEV project, or only its guard where there is none. The caller closes it.
func (a *app) site(p *project, say messages) (*ddev.Site, error) {
	options := ddev.Options{
		Root: p.Root, StateDir: p.Home.Path("site"), LockDir: filepath.Join(filepath.Dir(string(p.Home)), "sites"),
		Environ: p.Credentials.Withhold(a.Environ), DDEV: p.Settings.DDEV, DB: p.Settings.DB, Log: say.note,
	}
	if p.Repo.Private != nil && p.Root != p.Repo.Main().Dir {
		options.StateDir, options.SharedRemote = p.Home.Path("private-site"), p.Settings.Loop.Remote
	}
	return ddev.Open(options)
}

// jobsDir is where host.Reap finds the jobs of a killed run.
func (p *project) jobsDir() string { return p.Home.Path("host") }

// lock opens the journal, which takes the checkout's lock, and ends the jobs that a killed run has left.
func (p *project) lock(command string) (*journal.Journal, error) {
	log, err := journal.Open(p.Home, command, p.Redactor.String)
	if err != nil {
		return nil, err
	}
	if err := host.Reap(p.jobsDir()); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return log, nil
}

func (p *project) jira(sandbox job.Sandbox, say messages) (*jira.Backlog, error) {
	return jira.New(p.Settings.Jira, jira.Options{
		Credentials: p.Credentials, Sandbox: sandbox, Redact: p.Redactor.String, Warn: say.warn, RetryWait: p.serverRetryWait(),
	})
}

func (p *project) github(sandbox job.Sandbox, say messages) connection {
	return sync.OnceValues(func() (*gh.Client, error) {
		repo, err := p.githubRepo()
		return gh.New(repo, gh.Options{Sandbox: sandbox, Redact: p.Redactor.String, Warn: say.warn, RetryWait: p.serverRetryWait()}), err
	})
}

func (p *project) forge(connect connection) (*github.Forge, error) {
	client, err := connect()
	if err != nil {
		return nil, err
	}
	return github.New(client, p.Settings.PR, p.Base)
}

// serverRetryWait is the first pause for Jira and GitHub, which recover sooner than the model's service.
func (p *project) serverRetryWait() time.Duration {
	return min(time.Second, p.Settings.Budget.RetryWait)
}

func (p *project) agent(sandbox job.Sandbox, isolated, onSite bool) (*agent.Agent, error) {
	return agent.New(agent.Options{
		Sandbox: sandbox, Settings: p.Settings.Agent, Budget: p.Settings.Budget, Critic: p.critic(), Root: p.Root,
		Gate: slices.Concat(p.Settings.Proofs.Gate, p.Settings.Proofs.Test),
		DDEV: onSite, Isolated: isolated, Files: p.Base, Drivers: p.Drivers, StateDir: p.Home.Path(), Redactor: p.Redactor,
	})
}
