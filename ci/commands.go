package main

import (
	"context"
	"errors"
	"strings"

	"ralph/internal/sandbox/dagger/worker"
)

// Work through the backlog: one proven pull request per story
//
// +cache="session"
func (r *Ralph) Run(
	ctx context.Context,
	// The maximum number of stories to work on
	// +optional
	max *int, //nolint:revive // the name is that of the flag
	// Show what would be done, and change nothing
	// +optional
	dryRun bool,
	// The tracker that the work comes from: jira or github
	// +optional
	backlog string,
	// Take the work from this PRD instead of a tracker
	// +optional
	prd string,
	// Describe the work in words; ralph drafts a PRD from them and builds it
	// +optional
	task string,
	// Who reviews a PRD's work: architect, critic or codex
	// +optional
	critic string,
	// Skip plans and contracts: implement and check each task, and review once
	// +optional
	lean *bool,
	// Stop before anything is built, and show the plans
	// +optional
	planOnly *bool,
	// Keep a drafted PRD and its progress out of the branch
	// +optional
	noRecords *bool,
	// Leave the finished work on a local branch, and open no pull request
	// +optional
	noPr *bool,
	// Leave out the clean-up of the code that follows the review
	// +optional
	noDeslop *bool,
	// Push a blocked story's branch and its last attempt
	// +optional
	pushBlocked *bool,
	// The most that this run may spend, in US dollars
	// +optional
	budgetUsd string,
	// The most that one story may spend over all runs, in US dollars
	// +optional
	storyBudgetUsd string,
	// A ready-made image for all jobs
	// +optional
	image string,
	// A settings file to read instead of the base branch's ralph.toml
	// +optional
	config string,
	// Further settings, each as key=value
	// +optional
	set []string,
	// The coding agent: claude, codex or opencode
	// +optional
	agent string,
	// The coding agent's model
	// +optional
	model string,
	// The most tokens that this run may use on models with no known price
	// +optional
	budgetTokens *int,
	// First work through ralph's open pull requests that have a failed check, an unanswered review or a conflict
	// +optional
	followUp *bool,
) (string, error) {
	line := worker.CommandLine{"run"}.Int("max", max).Switch("dry-run", dryRun).Text("backlog", backlog).Text("prd", prd).Text("task", task).
		Text("critic", critic).Bool("follow-up", followUp).Bool("lean", lean).Bool("plan-only", planOnly).
		Bool("no-records", noRecords).Bool("no-pr", noPr).Bool("no-deslop", noDeslop).Bool("push-blocked", pushBlocked).
		Text("budget-usd", budgetUsd).Text("story-budget-usd", storyBudgetUsd).
		Agent(agent, model, budgetTokens).Common(image, config, set)
	return r.call(ctx, call{line: line})
}

// Build one story and open its pull request
//
// +cache="session"
func (r *Ralph) Story(
	ctx context.Context,
	// The key of the story or of one of its tasks, or the number or URL of an issue on GitHub
	key string,
	// Start the story over
	// +optional
	restart bool,
	// Take the work from this PRD instead of a tracker
	// +optional
	prd string,
	// Skip plans and contracts: implement and check each task, and review once
	// +optional
	lean *bool,
	// Stop before anything is built, and show the plans
	// +optional
	planOnly *bool,
	// Keep a drafted PRD and its progress out of the branch
	// +optional
	noRecords *bool,
	// Leave the finished work on a local branch, and open no pull request
	// +optional
	noPr *bool,
	// Leave out the clean-up of the code that follows the review
	// +optional
	noDeslop *bool,
	// Push a blocked story's branch and its last attempt
	// +optional
	pushBlocked *bool,
	// The most that this run may spend, in US dollars
	// +optional
	budgetUsd string,
	// The most that one story may spend over all runs, in US dollars
	// +optional
	storyBudgetUsd string,
	// A ready-made image for all jobs
	// +optional
	image string,
	// A settings file to read instead of the base branch's ralph.toml
	// +optional
	config string,
	// Further settings, each as key=value
	// +optional
	set []string,
	// The coding agent: claude, codex or opencode
	// +optional
	agent string,
	// The coding agent's model
	// +optional
	model string,
	// The most tokens that this run may use on models with no known price
	// +optional
	budgetTokens *int,
) (string, error) {
	line := worker.CommandLine{"story"}.Switch("restart", restart).Text("prd", prd).Bool("lean", lean).Bool("plan-only", planOnly).
		Bool("no-records", noRecords).Bool("no-pr", noPr).Bool("no-deslop", noDeslop).Bool("push-blocked", pushBlocked).
		Text("budget-usd", budgetUsd).Text("story-budget-usd", storyBudgetUsd).
		Agent(agent, model, budgetTokens).Common(image, config, set).Arg(key)
	return r.call(ctx, call{line: line})
}

// Run one phase alone. It commits nothing, and changes nothing in Jira or on GitHub
//
// +cache="session"
func (r *Ralph) Phase(
	ctx context.Context,
	// The phase, such as check
	name string,
	// The task (default: the interrupted one, else the working tree's diff)
	// +optional
	key string,
	// Print the prompt, and call no model
	// +optional
	dryRun bool,
	// Take the work from this PRD instead of a tracker
	// +optional
	prd string,
	// The most that this run may spend, in US dollars
	// +optional
	budgetUsd string,
	// The most that one story may spend over all runs, in US dollars
	// +optional
	storyBudgetUsd string,
	// A ready-made image for all jobs
	// +optional
	image string,
	// A settings file to read instead of the base branch's ralph.toml
	// +optional
	config string,
	// Further settings, each as key=value
	// +optional
	set []string,
	// The coding agent: claude, codex or opencode
	// +optional
	agent string,
	// The coding agent's model
	// +optional
	model string,
	// The most tokens that this run may use on models with no known price
	// +optional
	budgetTokens *int,
) (string, error) {
	line := worker.CommandLine{"phase"}.Text("name", name).Text("key", key).Switch("dry-run", dryRun).Text("prd", prd).
		Text("budget-usd", budgetUsd).Text("story-budget-usd", storyBudgetUsd).
		Agent(agent, model, budgetTokens).Common(image, config, set)
	return r.call(ctx, call{line: line})
}

// Act on the review comments, failed checks and conflicts of a story's pull request
//
// +cache="session"
func (r *Ralph) Revise(
	ctx context.Context,
	// The story whose pull request to revise
	// +optional
	key string,
	// The most that this run may spend, in US dollars
	// +optional
	budgetUsd string,
	// The most that one story may spend over all runs, in US dollars
	// +optional
	storyBudgetUsd string,
	// A ready-made image for all jobs
	// +optional
	image string,
	// A settings file to read instead of the base branch's ralph.toml
	// +optional
	config string,
	// Further settings, each as key=value
	// +optional
	set []string,
	// The coding agent: claude, codex or opencode
	// +optional
	agent string,
	// The coding agent's model
	// +optional
	model string,
	// The most tokens that this run may use on models with no known price
	// +optional
	budgetTokens *int,
) (string, error) {
	line := worker.CommandLine{"revise"}.Text("budget-usd", budgetUsd).Text("story-budget-usd", storyBudgetUsd).
		Agent(agent, model, budgetTokens).Common(image, config, set).Arg(key)
	return r.call(ctx, call{line: line})
}

// Check the settings, the credentials, the site and the containers
//
// +cache="session"
func (r *Ralph) Doctor(
	ctx context.Context,
	// Check for a run from this tracker: jira or github
	// +optional
	backlog string,
	// Check for a run from this PRD instead of a tracker
	// +optional
	prd string,
	// Check for a run that stops at a local branch
	// +optional
	noPr *bool,
	// Also run the prepare commands and the gate
	// +optional
	gate bool,
	// A ready-made image for all jobs
	// +optional
	image string,
	// A settings file to read instead of the base branch's ralph.toml
	// +optional
	config string,
	// Further settings, each as key=value
	// +optional
	set []string,
	// The coding agent: claude, codex or opencode
	// +optional
	agent string,
	// The coding agent's model
	// +optional
	model string,
	// The most tokens that this run may use on models with no known price
	// +optional
	budgetTokens *int,
) (string, error) {
	line := worker.CommandLine{"doctor"}.Text("backlog", backlog).Text("prd", prd).Bool("no-pr", noPr).Switch("gate", gate).
		Agent(agent, model, budgetTokens).Common(image, config, set)
	return r.call(ctx, call{line: line})
}

// Run ralph's proofs on the current branch, whoever wrote it. It calls no model
//
// +cache="session"
func (r *Ralph) Prove(
	ctx context.Context,
	// The branch, tag or commit to prove against (default: the base branch)
	// +optional
	base string,
	// The change's type, such as feat, fix or refactor
	// +optional
	changeType string,
	// The old tests that have to change, one "TEST -- reason" on each line
	// +optional
	changedTest string,
	// Why no test can show the change
	// +optional
	checkOnly string,
	// json or markdown, in place of the table
	// +optional
	format string,
	// A ready-made image for all jobs
	// +optional
	image string,
	// A settings file to read instead of the base branch's ralph.toml
	// +optional
	config string,
	// Further settings, each as key=value
	// +optional
	set []string,
) (string, error) {
	if format != "" && format != "json" && format != "markdown" {
		return "", errors.New("--format must be json or markdown")
	}
	line := worker.CommandLine{"prove"}.Text("base", base).Text("type", changeType).Text("check-only", checkOnly).
		Switch(format, format != "").Common(image, config, set)
	for declaration := range strings.Lines(changedTest) {
		line = line.Text("changed-test", strings.TrimSpace(declaration))
	}
	return r.call(ctx, call{line: line, quiet: format != ""})
}
