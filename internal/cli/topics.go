package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/work"
)

const settingsIntro = `A setting can be given as a flag (--jira-url), an environment variable (RALPH_JIRA_URL) or a key in
ralph.toml (url under [jira]). A flag overrides a variable, and a variable overrides the file.
A flag that is shown with TEXT... takes a list: repeat the flag for each item.
ralph.toml is read from the base branch, so a change counts once it is committed there.

  --config FILE	read this file instead of the base branch's ralph.toml
  --set KEY=VALUE	give any setting by its key, such as jira.project=SHOP
`

func printSettings(w io.Writer) {
	fmt.Fprint(w, settingsIntro)
	group := ""
	for _, key := range distinctKeys() {
		if key.Group != group {
			group = key.Group
			fmt.Fprintf(w, "\n%s:\n", group)
		}
		shown := settingFlag(key)
		fmt.Fprintf(w, "  %s\t%s\n", shown.spelling, shown.help)
	}
	fmt.Fprintf(w, "\nPHASE is one of %s.\n", phaseNames())
}

// distinctKeys lists the settings, with those that every phase has shown once, under the table PHASE.
func distinctKeys() []config.Key {
	var keys []config.Key
	for _, key := range config.Keys() {
		if key.Group == "" {
			key.Group = "General"
		}
		if work.Phase(key.Table) == work.PhasePlan {
			key.Table = "PHASE"
		}
		if !slices.Contains(work.Phases(), work.Phase(key.Table)) {
			keys = append(keys, key)
		}
	}
	return keys
}

func phaseNames() string {
	var names []string
	for _, phase := range work.Phases() {
		names = append(names, string(phase))
	}
	return strings.Join(names, ", ")
}

var credentialUses = []struct{ name, use string }{
	{config.AnthropicAPIKey, "an API key for Claude Code"},
	{config.ClaudeOAuthToken, "a Claude subscription's token for Claude Code; with --runtime host, being logged in to Claude Code is enough"},
	{config.GatewayToken, "Claude Code's token for the gateway at ANTHROPIC_BASE_URL"},
	{config.BedrockToken, "Claude Code's key for Amazon Bedrock, with CLAUDE_CODE_USE_BEDROCK; AWS access keys and profiles also work"},
	{config.FoundryAPIKey, "Claude Code's key for Microsoft Foundry, with CLAUDE_CODE_USE_FOUNDRY"},
	{config.CodexAPIKey, "an API key for Codex; with --runtime host, being logged in to Codex is enough"},
	{"PROVIDER_API_KEY", "OpenCode's key for the model's provider, such as OPENAI_API_KEY for a model openai/MODEL"},
	{config.JiraEmail, "the email address of the Jira account that ralph works as"},
	{config.JiraAPIToken, "that account's API token, classic or scoped"},
	{config.GHToken, "a GitHub token for pull requests and issues; with --runtime host, being logged in to gh is enough"},
	{config.GHEnterpriseToken, "used instead of GH_TOKEN for GitHub Enterprise Server"},
	{config.MittwaldAPIToken, "a mittwald API token, to find the production database when db.source is mittwald"},
	{config.MittwaldSSHKey, "the private SSH key with which that database is dumped: its text, not its path"},
}

func printCredentials(w io.Writer) {
	fmt.Fprint(w, "ralph reads credentials from environment variables, never from ralph.toml.\nEach program that it starts gets only those that it needs.\n\n")
	for _, credential := range credentialUses {
		fmt.Fprintf(w, "  %s\t%s\n", credential.name, credential.use)
	}
}

var exitMeanings = []struct {
	code    int
	meaning string
}{
	{work.ExitOK, "finished, or nothing to do"},
	{work.ExitError, "stopped by an error"},
	{work.ExitUsage, "the command line or a setting is wrong, or a credential is missing"},
	{work.ExitAttention, "finished, but a person is needed: a story is blocked or has a question, a pull request is a draft, or a proof failed"},
	{work.ExitPaused, "paused by a budget, the model's usage limit or a person; the run's summary says how to continue"},
}

func printExitCodes(w io.Writer) {
	for _, exit := range exitMeanings {
		fmt.Fprintf(w, "%d\t%s\n", exit.code, exit.meaning)
	}
}
