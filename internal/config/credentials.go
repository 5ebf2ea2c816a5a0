package config

import (
	"maps"
	"slices"
	"strings"
)

// The variables that hold credentials. A job names those that it needs.
const (
	AnthropicAPIKey   = "ANTHROPIC_API_KEY"
	ClaudeOAuthToken  = "CLAUDE_CODE_OAUTH_TOKEN"
	GatewayToken      = "ANTHROPIC_AUTH_TOKEN"
	BedrockToken      = "AWS_BEARER_TOKEN_BEDROCK"
	FoundryAPIKey     = "ANTHROPIC_FOUNDRY_API_KEY"
	CodexAPIKey       = "CODEX_API_KEY"
	JiraEmail         = "JIRA_EMAIL"
	JiraAPIToken      = "JIRA_API_TOKEN"
	GHToken           = "GH_TOKEN"
	GHEnterpriseToken = "GH_ENTERPRISE_TOKEN"
	MittwaldAPIToken  = "MITTWALD_API_TOKEN"
	MittwaldSSHKey    = "MITTWALD_SSH_KEY" // the private key's text
)

// Credentials come from the environment or from Dagger secrets, never from a file of ralph's.
type Credentials struct {
	AnthropicAPIKey   string `env:"ANTHROPIC_API_KEY"`
	ClaudeOAuthToken  string `env:"CLAUDE_CODE_OAUTH_TOKEN"`
	GatewayToken      string `env:"ANTHROPIC_AUTH_TOKEN"`
	BedrockToken      string `env:"AWS_BEARER_TOKEN_BEDROCK"`
	FoundryAPIKey     string `env:"ANTHROPIC_FOUNDRY_API_KEY"`
	CodexAPIKey       string `env:"CODEX_API_KEY"`
	JiraEmail         string `env:"JIRA_EMAIL"`
	JiraAPIToken      string `env:"JIRA_API_TOKEN"`
	GHToken           string `env:"GH_TOKEN"`
	GHEnterpriseToken string `env:"GH_ENTERPRISE_TOKEN"`
	MittwaldAPIToken  string `env:"MITTWALD_API_TOKEN"`
	MittwaldSSHKey    string `env:"MITTWALD_SSH_KEY"`

	// OfModel names the further variables that log the agent in. They depend on its provider:
	// AWS_SECRET_ACCESS_KEY is among them with Bedrock, and is otherwise the project's own affair.
	OfModel []string
}

// Withhold returns environ without the variables that hold credentials.
func (c Credentials) Withhold(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return IsCredential(name) || slices.Contains(c.OfModel, name)
	})
}

// IsCredential reports whether a variable holds one of ralph's credentials.
func IsCredential(name string) bool {
	_, known := Credentials{}.byName()[name]
	return known
}

func (c Credentials) byName() map[string]string {
	return map[string]string{
		AnthropicAPIKey: c.AnthropicAPIKey, ClaudeOAuthToken: c.ClaudeOAuthToken, CodexAPIKey: c.CodexAPIKey,
		GatewayToken: c.GatewayToken, BedrockToken: c.BedrockToken, FoundryAPIKey: c.FoundryAPIKey,
		JiraEmail: c.JiraEmail, JiraAPIToken: c.JiraAPIToken, GHToken: c.GHToken, GHEnterpriseToken: c.GHEnterpriseToken,
		MittwaldAPIToken: c.MittwaldAPIToken, MittwaldSSHKey: c.MittwaldSSHKey,
	}
}

// Secrets returns the values that must never be printed or stored. The Jira account's
// address is secret only as half of a Basic header.
func (c Credentials) Secrets() []string {
	values := c.byName()
	delete(values, JiraEmail)
	secrets := slices.Collect(maps.Values(values))
	if c.JiraEmail != "" && c.JiraAPIToken != "" {
		secrets = append(secrets, c.JiraEmail+":"+c.JiraAPIToken)
	}
	return secrets
}

// Environ returns the NAME=value pairs of those of the named credentials that are set.
func (c Credentials) Environ(names []string) []string {
	var pairs []string
	for _, name := range names {
		if value := c.byName()[name]; value != "" {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}
