package agent

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
)

// Login is how Claude Code reaches its model and who pays. It holds one provider's credential
// only, so that no other can be billed or be sent to a gateway. The zero value leaves
// Claude Code to the login that it has stored.
type Login struct {
	root, configDir string
	isolated        bool
	// all is the shell's environment with the settings' env laid over it, and given is the part that the agent gets.
	all, given variables
	// settings are what Claude Code must be told, since it loads the project's settings only.
	settings loginSettings
	// personal holds the commands of the user's own settings, which ralph runs for a container.
	personal loginSettings

	cloud *cloud
	// chosenBy is the cloud's switch, and credential names what logs in. Either may be empty.
	chosenBy, credential string
}

// What Login.credential says when no variable holds the credential.
const (
	byHelper  = "apiKeyHelper"
	byAccount = "the cloud account's credentials"
	byGateway = "the gateway's own credentials"
)

type variables map[string]string

// first returns the first of the names that is set.
func (v variables) first(names string) string {
	for name := range strings.FieldsSeq(names) {
		if v[name] != "" {
			return name
		}
	}
	return ""
}

func (v variables) on(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(v[name]))
}

func (v variables) pairs() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		pairs = append(pairs, name+"="+v[name])
	}
	return pairs
}

// ReadLogin finds the login that claude would use in a checkout whose base branch
// holds the files of base. For containers it passes over the checkout's local settings: an agent
// can write those, and must not choose what ralph runs on the host or hands to it.
func ReadLogin(environ []string, repo *git.Repo, base fs.FS, isolated bool) (Login, error) {
	l := Login{root: repo.Dir, configDir: configDir(environ), isolated: isolated, all: variables{}, given: variables{}}
	user, project, local := fileIn(l.configDir, "settings.json"), settingsFile{files: base, name: projectSettings}, localSettingsOf(repo)
	if isolated {
		local = settingsFile{}
	}
	var merged, ofProject, ofCheckout loginSettings
	err := cmp.Or(readOver(&merged, user), readOver(&merged, project), readOver(&merged, local),
		readOver(&l.personal, user), readOver(&ofProject, project), readOver(&ofCheckout, local))
	if ofProject.APIKeyHelper != "" { // which wins, and runs in the container
		l.personal.APIKeyHelper = ""
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		l.all[name] = strings.TrimSpace(value)
	}
	for name, value := range merged.Env {
		l.all[name] = strings.TrimSpace(string(value))
	}

	wanted := l.choose(merged.APIKeyHelper != "")
	for name, value := range l.all {
		// A command that logs in may need anything that its author has put beside it.
		_, beside := merged.Env[name]
		beside = beside && !isolated && merged.runsCommands() && !config.IsCredential(name)
		if value != "" && (beside || config.NameIn(name, wanted)) {
			l.given[name] = value
		}
	}
	l.settings = loginSettings{ModelOverrides: merged.ModelOverrides}
	if !isolated {
		// As plain variables the checkout's own would lose against the project's settings.
		maps.DeleteFunc(ofCheckout.Env, func(name string, _ envValue) bool {
			_, alsoInProject := ofProject.Env[name]
			return !alsoInProject
		})
		l.settings, l.settings.Env = merged, ofCheckout.Env
	}
	return l, err
}

// choose settles who is billed, in Claude Code's own order, and returns the names of the variables for that.
func (l *Login) choose(hasHelper bool) string {
	wanted := []string{anyProvider}
	if !l.isolated {
		wanted = append(wanted, anyProviderOnHost)
	}
	for _, c := range clouds {
		for name := range strings.FieldsSeq(c.switches) {
			if l.cloud == nil && l.all.on(name) {
				l.cloud, l.chosenBy = c, name
			}
		}
	}
	if l.cloud == nil {
		if l.credential = l.all.first(config.GatewayToken + " " + config.AnthropicAPIKey); l.credential == "" && hasHelper {
			l.credential = byHelper
		}
		l.credential = cmp.Or(l.credential, l.all.first(config.ClaudeOAuthToken))
		return strings.Join(append(wanted, l.credential), " ")
	}

	skipAuth := strings.Replace(l.chosenBy, "_USE_", "_SKIP_", 1) + "_AUTH"
	wanted = append(wanted, l.cloud.switches, l.cloud.variables, l.cloud.keys, "CLAUDE_CODE_SKIP_*_AUTH")
	switch key := l.all.first(l.cloud.keys); {
	case l.all.on(skipAuth):
		l.credential, wanted = byGateway, append(wanted, config.GatewayToken)
	case key != "":
		l.credential = key
	case l.isolated:
		l.credential, wanted = byAccount, append(wanted, l.cloud.account)
	default:
		l.credential, wanted = byAccount, append(wanted, l.cloud.account, l.cloud.accountOnHost)
	}
	return strings.Join(wanted, " ")
}

// Payer says who is billed. It is empty when that is left to the login that Claude Code has stored.
func (l Login) Payer() string {
	switch gateway := l.gateway(); {
	case l.cloud != nil && l.credential == byAccount && l.all["AWS_PROFILE"] != "" && l.cloud == aws && l.all.first(aws.indicators) == "":
		return fmt.Sprintf("AWS will be billed, as %s says, through the profile %s", l.chosenBy, l.all["AWS_PROFILE"])
	case l.cloud != nil:
		return fmt.Sprintf("%s will be billed, as %s says, through %s", l.cloud.name, l.chosenBy, l.credential)
	case l.credential == "":
		return ""
	case l.credential == config.ClaudeOAuthToken:
		return "the subscription behind " + l.credential + " will be used"
	case gateway != "":
		return fmt.Sprintf("%s will be billed, by the gateway at %s", l.credential, gateway)
	}
	return l.credential + " will be billed, by usage"
}

// gateway returns the host that stands in for Anthropic's, if one does.
func (l Login) gateway() string {
	address, err := url.Parse(l.all[baseURL])
	if err != nil || address.Host == "api.anthropic.com" {
		return ""
	}
	return address.Host
}

// Warning says what about the login is probably not meant, or returns "".
func (l Login) Warning() string {
	switch subscription := l.credential == "" || l.credential == config.ClaudeOAuthToken; {
	case subscription && l.gateway() != "":
		return fmt.Sprintf("your personal Claude login is sent to %s, since %s names it with no key of its own; set %s if it has one", l.gateway(), baseURL, config.GatewayToken)
	case l.credential == config.AnthropicAPIKey && l.all[config.ClaudeOAuthToken] != "":
		return fmt.Sprintf("%s is used, since it wins over %s; unset it to use the subscription", l.credential, config.ClaudeOAuthToken)
	case l.lacksAccount() && !l.exportsAWS():
		return fmt.Sprintf("no credential for %s reaches the container, so calls fail unless the engine's machine has an identity there; %s", l.cloud.name, l.cloud.advice)
	}
	return ""
}

// SecretNames lists the variables that no other job may get.
func (l Login) SecretNames() []string {
	names := strings.Fields(modelSecrets)
	for name := range l.given {
		if config.NameIn(name, cloudSecrets) || config.NameIn(name, secretFiles) {
			names = append(names, name)
		}
	}
	return names
}

// Secrets returns the values to mask, wherever they were set.
func (l Login) Secrets() []string {
	var secrets, others []string
	names := l.SecretNames()
	for name, value := range l.all {
		switch {
		case name == customHeaders:
			secrets = append(secrets, secretsInHeaders(value)...)
		case config.NameIn(name, secretFiles): // only a path
		case slices.Contains(names, name), config.IsCredential(name) && name != config.JiraEmail:
			secrets = append(secrets, value)
		case l.given[name] != "" && !config.NameIn(name, "*_FILE AZURE_TOKEN_CREDENTIALS"):
			others = append(others, name+"="+value)
		}
	}
	return append(secrets, config.SecretsIn(others)...)
}

// secretsInHeaders passes over headers such as "X-Team: shop", whose values also stand in ordinary text.
func secretsInHeaders(headers string) []string {
	const longerThanAName = 24
	var secrets []string
	for line := range strings.Lines(headers) {
		name, value, _ := strings.Cut(line, ":")
		name = strings.NewReplacer("-", "_", "authorization", "auth", "cookie", "auth").Replace(strings.ToLower(strings.TrimSpace(name)))
		// The last word is the secret, after a scheme such as Bearer.
		if words := strings.Fields(value); len(words) > 0 && (config.LooksSecret(name, value) || len(words[len(words)-1]) >= longerThanAName) {
			secrets = append(secrets, strings.TrimSpace(value), words[len(words)-1])
		}
	}
	return secrets
}
