package config

// The variables that hold credentials. A job names those that it needs.
const (
	AnthropicAPIKey   = "ANTHROPIC_API_KEY"
	ClaudeOAuthToken  = "CLAUDE_CODE_OAUTH_TOKEN"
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
	CodexAPIKey       string `env:"CODEX_API_KEY"`
	JiraEmail         string `env:"JIRA_EMAIL"`
	JiraAPIToken      string `env:"JIRA_API_TOKEN"`
	GHToken           string `env:"GH_TOKEN"`
	GHEnterpriseToken string `env:"GH_ENTERPRISE_TOKEN"`
	MittwaldAPIToken  string `env:"MITTWALD_API_TOKEN"`
	MittwaldSSHKey    string `env:"MITTWALD_SSH_KEY"`
}

// Lookup returns the credential with the given variable's name, or "".
func (c Credentials) Lookup(name string) string { return c.byName()[name] }

// IsCredential reports whether a variable holds one of ralph's credentials.
func IsCredential(name string) bool {
	_, known := Credentials{}.byName()[name]
	return known
}

func (c Credentials) byName() map[string]string {
	return map[string]string{
		AnthropicAPIKey: c.AnthropicAPIKey, ClaudeOAuthToken: c.ClaudeOAuthToken, CodexAPIKey: c.CodexAPIKey,
		JiraEmail: c.JiraEmail, JiraAPIToken: c.JiraAPIToken, GHToken: c.GHToken, GHEnterpriseToken: c.GHEnterpriseToken,
		MittwaldAPIToken: c.MittwaldAPIToken, MittwaldSSHKey: c.MittwaldSSHKey,
	}
}

// Secrets returns the values that must never be printed or stored. The Jira account's
// address is secret only as half of a Basic header.
func (c Credentials) Secrets() []string {
	secrets := []string{
		c.AnthropicAPIKey, c.ClaudeOAuthToken, c.CodexAPIKey, c.JiraAPIToken,
		c.GHToken, c.GHEnterpriseToken, c.MittwaldAPIToken, c.MittwaldSSHKey,
	}
	if c.JiraEmail != "" && c.JiraAPIToken != "" {
		secrets = append(secrets, c.JiraEmail+":"+c.JiraAPIToken)
	}
	return secrets
}
