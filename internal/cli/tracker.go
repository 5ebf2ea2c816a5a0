package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	issues "ralph/internal/backlog/github"
	"ralph/internal/backlog/hub"
	"ralph/internal/backlog/prd"
	"ralph/internal/cli/setup"
	"ralph/internal/config"
	"ralph/internal/forge/gh"
	"ralph/internal/loop"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// trackerName names the backlog where that is a tracker. The work comes from a file where the settings name one, or no tracker.
func (p *project) trackerName() string {
	switch prd, jira := p.Settings.PRD, p.Settings.Jira; {
	case prd.Path != "" || prd.Task != "" || prd.Session != "" || prd.Goal != "" || p.namedPRD != "":
		return ""
	case jira.URL != "" || jira.Project != "":
		return cmp.Or(p.Settings.Backlog, work.JiraBacklog)
	}
	return p.Settings.Backlog
}

func (p *project) prdMode() bool { return p.trackerName() == "" }

func (p *project) onGitHub() bool { return p.trackerName() == work.GitHubBacklog }

// trackerRunsJobs reports whether the tracker is reached through a program, and so needs a runtime.
func (p *project) trackerRunsJobs() bool {
	return p.onGitHub() || !p.prdMode() && p.Settings.Jira.Driver == "acli"
}

// tracker opens the tracker of that name. It makes no request.
func (p *project) tracker(name string, sandbox job.Sandbox, say messages, github connection) (loop.Tracker, error) {
	if name == work.GitHubBacklog {
		return p.issues(github)
	}
	return p.jira(sandbox, say)
}

func (p *project) issues(github connection) (*issues.Backlog, error) {
	if _, err := p.githubRepo(); err != nil && p.Settings.GitHub.Repo == "" {
		return nil, usagef("the backlog is GitHub Issues, but the remote %s is not a GitHub repository: set github.repo to OWNER/NAME", p.Settings.Loop.Remote)
	}
	client, err := github()
	if err != nil {
		return nil, err
	}
	return issues.New(client, issues.Options{Label: p.Settings.GitHub.Label, Named: p.namedIssue, Afresh: p.namedAfresh})
}

// memory returns the settings of the hubs. People who file issues on GitHub seldom write a QA plan.
func (p *project) memory() config.Memory {
	memory := p.Settings.Memory
	if p.onGitHub() {
		memory.QAPlan = cmp.Or(memory.QAPlan, config.QAPlanOptional)
	}
	return memory
}

func (p *project) hubs() *hub.Records {
	records := hub.New(p.Root, p.memory())
	records.Numbered = p.onGitHub()
	return records
}

// name notes the key that a command was given. An issue on GitHub needs no set-up: it chooses the backlog, and a gate is guessed for it.
func (a *app) name(key string, afresh bool) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	if err := a.chooseBacklog(p, key); err != nil || !p.onGitHub() {
		return err
	}
	// Only starting a workflow by hand takes write access. Anybody can cause another event, such as a new issue.
	if event := a.getenv("GITHUB_EVENT_NAME"); event == "" || event == "workflow_dispatch" {
		p.namedIssue, p.namedAfresh = key, afresh
	} else {
		a.warn("this job was started by the event " + event + " and not by hand, so ralph builds the issue only if a person with write access has labelled it")
	}
	if p.Source != "" || len(p.Settings.Proofs.Gate) > 0 || p.baseCommit == "" {
		return nil
	}
	guessed, kind, err := setup.GuessAt(p.Repo, p.baseCommit, p.Settings)
	if err == nil && len(guessed.Proofs.Gate) > 0 {
		p.Settings = guessed
		a.println(fmt.Sprintf("Gate (guessed for %s): %s", kind, strings.Join(guessed.Proofs.Gate, "; ")))
		if prepare := guessed.Loop.Prepare; len(prepare) > 0 {
			a.println("Prepare: " + strings.Join(prepare, "; "))
		}
	}
	return err
}

// chooseBacklog turns to GitHub for a key that names an issue there and cannot be one of the project's own backlog.
func (a *app) chooseBacklog(p *project, key string) error {
	if issues.IsPullURL(key) {
		return usagef("that is the URL of a pull request; name its story instead, by its key or by its issue's number or URL")
	}
	ref, ok := issues.ParseReference(key)
	if !ok {
		return nil
	}
	if !p.onGitHub() && !strings.Contains(key, "#") && ref.Repo == "" {
		if own, err := a.mayBeOwnKey(p, key); own || err != nil {
			return err
		}
	}
	p.Settings.Backlog = work.GitHubBacklog
	if _, err := p.githubRepo(); err != nil && p.Settings.GitHub.Repo == "" {
		p.Settings.GitHub.Repo = ref.Repo
	}
	return nil
}

// mayBeOwnKey reports whether 123 or GH-123 may be meant for Jira or a PRD, where a slip must not have some issue built.
func (a *app) mayBeOwnKey(p *project, key string) (bool, error) {
	state, err := p.Home.State()
	if err != nil {
		return false, err
	}
	if past, err := p.Home.History(state, strings.ToUpper(key)); err != nil || past.Claim().Backlog == work.GitHubBacklog {
		return false, err
	}
	if !p.prdMode() {
		return true, nil
	}
	backlog, err := a.openPRD(p)
	if err != nil {
		name, err := p.usualPRD()
		return name != "", err
	}
	document, _, err := backlog.Latest()
	if err != nil {
		return false, err
	}
	return strings.EqualFold(backlog.Key, key) || slices.ContainsFunc(document.Stories, func(s *prd.Story) bool {
		_, alike := issues.ParseReference(s.ID)
		return alike
	}), nil
}

// closeMerged does for a base other than the default branch what GitHub does for that one.
func (p *project) closeMerged(ctx context.Context, backlog *issues.Backlog, say messages) error {
	closed, err := backlog.CloseMerged(ctx, p.Settings.Loop.Base)
	for _, key := range closed {
		say.note("Closed " + key + ", whose pull request is merged into " + p.Settings.Loop.Base)
	}
	return err
}

// connection returns the way to the project's repository on GitHub, the same one each time.
type connection func() (*gh.Client, error)

func (p *project) githubRepo() (gh.Repo, error) {
	url, err := p.Repo.RemoteURL(p.Settings.Loop.Remote)
	if err != nil && (p.Settings.GitHub.Repo == "" || !p.Settings.Loop.NoPR) {
		return gh.Repo{}, err
	}
	return gh.FindRepo(p.Settings.GitHub.Repo, url)
}
