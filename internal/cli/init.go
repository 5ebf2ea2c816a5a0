package cli

import (
	"context"
	"errors"
	"flag"
	"io"

	"ralph/internal/cli/setup"
	"ralph/internal/git"
	"ralph/internal/sandbox/dagger/install"
)

func initCommand() command {
	var extras setup.Extras
	return command{
		name:    "init",
		summary: "Set this repository up for ralph",
		help: `Writes a ralph.toml with a gate that fits the project (Drupal, PHP, Go, Rust, Maven, Gradle, Python,
Node), and with any settings that you give as flags. If Dagger is installed, it also adds .ralph/dagger/,
a dagger.json and three lines in .env, all hidden from git, so that "dagger call run" works here.
It overwrites nothing, writes no secret, and is safe to run again. "ralph uninit" undoes it.`,
		examples: []string{
			"ralph init",
			"ralph init --jira-url https://example.atlassian.net --jira-project SHOP --hub-template",
			"ralph init --backlog github --workflow",
			`ralph init --runtime host --gate "make test"  # without Dagger`,
			"ralph init --workflow --skills",
		},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&extras.Workflow, "workflow", false, "add a GitHub Actions workflow that runs ralph")
			set.BoolVar(&extras.ProveWorkflow, "prove-workflow", false, "add a GitHub Actions workflow that runs \"ralph prove\" on each pull request")
			set.BoolVar(&extras.HubTemplate, "hub-template", false, "add a template for hubs, the pages that hold each Jira story's QA plan")
			set.BoolVar(&extras.Skills, "skills", false, "add two Claude Code skills: one starts and watches runs, the other builds one story")
		},
		settings: []string{"base", "gate", "runtime", "workspace", "backlog", "jira-url", "jira-project"},
		run:      func(ctx context.Context, a *app, _ []string) error { return a.initialise(ctx, extras) },
	}
}

func (a *app) initialise(ctx context.Context, extras setup.Extras) error {
	repo, err := git.Open(a.Dir, a.Environ)
	if err != nil {
		return err
	}
	// Variables are left out: they belong to this machine, and the file is for the whole team.
	flags, err := a.flags.Layer()
	if err != nil {
		return err
	}
	found, note := setup.AskJira(ctx, repo.Dir, flags, a.Environ)
	if note != "" {
		a.println(note)
	}
	outcome, err := setup.Init(repo, append(flags, found...), extras)
	if err != nil {
		return err
	}
	if outcome.WantsDagger(repo.Dir, a.Environ) {
		var plan install.Wiring
		if plan, err = install.Plan(repo, a.Environ); err == nil {
			outcome.Wired, err = setup.Wire(repo, plan)
		}
		if err == nil {
			outcome.Call, outcome.Warnings = plan.Command(), plan.Warnings(a.Environ)
		}
	}
	_, printErr := io.WriteString(a.Stdout, outcome.Text(a.Environ))
	return errors.Join(err, printErr)
}
