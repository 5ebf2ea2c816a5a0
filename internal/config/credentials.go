package config

import (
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
	AnthropicAPIKey   string
	ClaudeOAuthToken  string
	GatewayToken      string
	BedrockToken      string
	FoundryAPIKey     string
	CodexAPIKey       string
	JiraEmail         string
	JiraAPIToken      string
	GHToken           string
	GHEnterpriseToken string
	MittwaldAPIToken  string
	MittwaldSSHKey    string

	// OfModel names the further variables that log the agent in. They depend on its provider:
	// AWS_SECRET_ACCESS_KEY is among them with Bedrock, and is otherwise the project's own affair.
	OfModel []string
}

// ReadCredentials takes the credentials from environ, without the white space that pasting adds.
func ReadCredentials(environ []string) (c Credentials) {
	for name, field := range c.byName() {
		if *field = Getenv(environ, name); name != MittwaldSSHKey {
			*field = strings.TrimSpace(*field)
		}
	}
	return c
}

// Withhold returns environ without the variables that hold credentials.
func (c Credentials) Withhold(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return IsCredential(name) || slices.Contains(c.OfModel, name)
	})
}

// IsCredential reports whether a variable holds one of ralph's credentials.
func IsCredential(name string) bool { return new(Credentials).byName()[name] != nil }

func (c *Credentials) byName() map[string]*string {
	return map[string]*string{
		AnthropicAPIKey: &c.AnthropicAPIKey, ClaudeOAuthToken: &c.ClaudeOAuthToken, CodexAPIKey: &c.CodexAPIKey,
		GatewayToken: &c.GatewayToken, BedrockToken: &c.BedrockToken, FoundryAPIKey: &c.FoundryAPIKey,
		JiraEmail: &c.JiraEmail, JiraAPIToken: &c.JiraAPIToken, GHToken: &c.GHToken, GHEnterpriseToken: &c.GHEnterpriseToken,
		MittwaldAPIToken: &c.MittwaldAPIToken, MittwaldSSHKey: &c.MittwaldSSHKey,
	}
}

// Secrets returns the values that must never be printed or stored. The Jira account's
// address is secret only as half of a Basic header.
func (c Credentials) Secrets() []string {
	var secrets []string
	for name, value := range c.byName() {
		if name != JiraEmail {
			secrets = append(secrets, *value)
		}
	}
	if c.JiraEmail != "" && c.JiraAPIToken != "" {
		secrets = append(secrets, c.JiraEmail+":"+c.JiraAPIToken)
	}
	return secrets
}

// Environ returns the NAME=value pairs of those of the named credentials that are set.
func (c Credentials) Environ(names []string) []string {
	var pairs []string
	for _, name := range names {
		if value := c.byName()[name]; value != nil && *value != "" {
			pairs = append(pairs, name+"="+*value)
		}
	}
	return pairs
}
