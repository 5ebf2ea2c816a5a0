package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/work"
)

const settingsIntro = `Each setting is a flag (--jira-url), a variable (RALPH_JIRA_URL) and a key in ralph.toml
(url under [jira]), in that order of precedence. Repeat a TEXT... flag for each item.
ralph.toml is read from the base branch, so a change counts once it is committed there.

  --config FILE	read this file in its place
  --set KEY=VALUE	any setting, such as jira.project=SHOP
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
	{config.AnthropicAPIKey, "pays for Claude Code"},
	{config.ClaudeOAuthToken, "the same from a Claude subscription; on the host runtime Claude Code's own login serves too"},
	{config.GatewayToken, "the same through the gateway at ANTHROPIC_BASE_URL"},
	{config.BedrockToken, "the same with CLAUDE_CODE_USE_BEDROCK; AWS access keys and profiles serve too"},
	{config.FoundryAPIKey, "the same with CLAUDE_CODE_USE_FOUNDRY"},
	{config.CodexAPIKey, "pays for Codex; on the host runtime its own login serves too"},
	{"PROVIDER_API_KEY", "pays for OpenCode with a model PROVIDER/MODEL, as OPENAI_API_KEY does for openai"},
	{config.JiraEmail, "the Jira account that claims the stories"},
	{config.JiraAPIToken, "that account's API token, classic or scoped"},
	{config.GHToken, "opens pull requests and works with issues; on the host runtime gh's own login serves too"},
	{config.GHEnterpriseToken, "the same for GitHub Enterprise Server"},
	{config.MittwaldAPIToken, "finds the production database, for db.source mittwald"},
	{config.MittwaldSSHKey, "the text of the private key that dumps it"},
}

func printCredentials(w io.Writer) {
	fmt.Fprint(w, "Credentials come only from the environment. Each job gets only those that it needs.\n\n")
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
	{work.ExitUsage, "wrong usage or settings, or a credential that is not set"},
	{work.ExitAttention, "finished, with a story blocked, in draft or waiting for an answer, or a proof that fails"},
	{work.ExitPaused, "paused by a budget, a limit or a person; the summary says how to go on"},
}

func printExitCodes(w io.Writer) {
	for _, exit := range exitMeanings {
		fmt.Fprintf(w, "%d\t%s\n", exit.code, exit.meaning)
	}
}
