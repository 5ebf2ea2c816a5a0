package cli

import (
	"context"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/backlog/prd"
	"ralph/internal/loop"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/work"
)

// ofTheRun are the settings that say which stories a run takes, or how far it takes them.
var ofTheRun = []string{"max", "follow-up", "follow-up-rounds", "plan-only", "backlog", "prd", "task", "session", "goal", "goal-policy", "base", "no-pr"}

// ofTheStory are those of them that still hold when one of the run's stories is taken again.
var ofTheStory = []string{"backlog", "base", "no-pr"}

// storyFlags are this run's flags for a call of story, but for those that name a PRD.
func (a *app) storyFlags() (flags []string) {
	if a.configFile != "" {
		flags = []string{"--config", a.configFile}
	}
	for _, arg := range a.flags.Args() {
		pair := strings.TrimPrefix(arg, "--set=")
		if name, _, _ := strings.Cut(pair, "="); !slices.Contains(ofTheRun, name) || slices.Contains(ofTheStory, name) {
			flags = append(flags, "--set", pair)
		}
	}
	return flags
}

// reviseLine is a call of revise, with settings as KEY=VALUE.
type reviseLine struct {
	key, config string
	settings    []string
}

// reviseLineFor carries this run's flags over, since a project may have no ralph.toml, and adds what leads to the pull request's story.
func (a *app) reviseLineFor(p *project, pull work.OpenPull) reviseLine {
	line, base := reviseLine{key: pull.Key, config: a.configFile}, pull.Base != p.Settings.Loop.Base
	for _, arg := range a.flags.Args() {
		pair := strings.TrimPrefix(arg, "--set=")
		if name, _, _ := strings.Cut(pair, "="); !slices.Contains(ofTheRun, name) {
			line.settings = append(line.settings, pair)
		} else if name == "base" {
			base = true
		}
	}
	if base {
		line.settings = append(line.settings, "base="+pull.Base)
	}
	switch backlog := work.BacklogOf(pull.Key, p.Settings.Jira.Project); {
	case backlog == work.GitHubBacklog:
		line.key = "#" + strings.TrimPrefix(pull.Key, work.GitHubKeyPrefix) // which chooses GitHub in any project
	case backlog == work.JiraBacklog && p.Settings.Backlog != "":
		line.settings = append(line.settings, "backlog="+backlog)
	case pull.Key == p.loosePRD && p.Settings.PRD.Path != "":
		line.settings = append(line.settings, "prd="+p.Settings.PRD.Path)
	}
	return line
}

// text is the line for a shell. dagger is how the module is called, or "" for ralph itself.
func (l reviseLine) text(dagger string) string {
	args := []string{"ralph", "revise", l.key}
	if dagger != "" {
		args = append(strings.Fields(dagger), "revise", "--key", l.key)
	}
	if l.config != "" {
		args = append(args, "--config", l.config)
	}
	for _, pair := range l.settings {
		args = append(args, "--set", pair)
	}
	return shellescape.QuoteCommand(args)
}

// reviseCommands words the commands in the way that this one was started.
func (a *app) reviseCommands(p *project) func(work.OpenPull) string {
	return func(pull work.OpenPull) string {
		line := a.reviseLineFor(a.loaded, pull)
		if a.caller.Sandbox != nil {
			if wiring, err := install.Plan(p.Repo.Main(), a.Environ); err == nil {
				return line.text(wiring.Command())
			}
		}
		return line.text("")
	}
}

// showPending ends a dry run's list. Like a run, it goes on if the pull requests cannot be read.
func (a *app) showPending(ctx context.Context, project *loop.Project, flow loop.Flow) (taken int) {
	state, err := project.Home.State()
	var pending []work.PendingPull
	if err == nil {
		pending, err = project.Pending(ctx, flow, state)
	}
	if err != nil {
		a.warn(err.Error())
	}
	for _, pull := range pending {
		verb := "open   "
		if settings := project.Settings.Loop; settings.FollowUp && !settings.PlanOnly && pull.Held == "" {
			verb, taken = "revise ", taken+1
		}
		a.println(verb + " " + strings.Join(pull.Lines(), "\n          "))
	}
	return taken
}

// namedPRD opens the PRD whose key revise was given: the project's own, or else the one on that key's pull request.
func (a *app) namedPRD(ctx context.Context, p *project, run *loop.Run) (*prd.Backlog, error) {
	if backlog, err := a.openPRD(p); err == nil && backlog.Key == p.namedPRD {
		return backlog, nil
	}
	pull, err := run.OpenPull(ctx, p.namedPRD)
	if err != nil {
		return nil, err
	}
	return prd.OfPull(pull, p.prdOptions())
}
