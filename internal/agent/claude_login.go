package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// claudeLogin is how Claude Code reaches its model and who pays. It holds one provider's credential
// only, so that no other can be billed or be sent to a gateway. The zero value leaves
// Claude Code to the login that it has stored.
type claudeLogin struct {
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
	// err says that a settings file cannot be read, so that the login is not known.
	err error
}

// What claudeLogin.credential says when no variable holds the credential.
const (
	byHelper  = "apiKeyHelper"
	byAccount = "the cloud account's credentials"
	byGateway = "the gateway's own credentials"
)

// readClaudeLogin finds the login that claude would use in the checkout.
// For containers it passes over the checkout's local settings: an agent
// can write those, and must not choose what ralph runs on the host or hands to it.
func readClaudeLogin(m Machine) claudeLogin {
	isolated := m.Isolated
	l := claudeLogin{root: m.Repo.Dir, configDir: configDir(m.Environ), isolated: isolated, all: variablesOf(m.Environ), given: variables{}}
	user, project, local := fileIn(l.configDir, "settings.json"), settingsFile{files: m.Base, name: projectSettings}, localSettingsOf(m.Repo)
	if isolated {
		local = settingsFile{}
	}
	var merged, ofProject, ofCheckout loginSettings
	l.err = cmp.Or(readOver(&merged, user), readOver(&merged, project), readOver(&merged, local),
		readOver(&l.personal, user), readOver(&ofProject, project), readOver(&ofCheckout, local))
	if ofProject.APIKeyHelper != "" { // which wins, and runs in the container
		l.personal.APIKeyHelper = ""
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
	return l
}

// choose settles who is billed, in Claude Code's own order, and returns the names of the variables for that.
func (l *claudeLogin) choose(hasHelper bool) string {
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

// orOnHost ends each agent's message that a container lacks its login.
const orOnHost = ". To use that login, with no isolation, run ralph with --runtime host"

func (l claudeLogin) account(ctx context.Context, ask probe) (account, error) {
	const mend = "set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`, or a gateway's or cloud provider's variables"
	found := account{payer: l.payer(), warning: l.warning()}
	switch {
	case found.payer != "":
		return found, nil
	case l.isolated:
		return found, work.Faultf(work.Usage, "there is no model credential, and Claude Code's own login is not available in a container; %s"+orOnHost, mend)
	}
	env := []string{"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	if dir := l.all["CLAUDE_CONFIG_DIR"]; dir != "" {
		env = append(env, "CLAUDE_CONFIG_DIR="+dir)
	}
	answer, err := ask(ctx, job.Job{Argv: []string{"auth", "status"}, Env: env, Login: l.given.pairs()})
	loggedOut := work.Faultf(work.Usage, "there is no model credential, and Claude Code is not logged in; run `claude auth login`, or %s", mend)
	status := struct{ LoggedIn bool }{true}
	switch {
	case json.Unmarshal([]byte(answer.stdout), &status) == nil && !status.LoggedIn:
		return found, loggedOut
	case err == nil && !answer.ok:
		return found, unsure{loggedOut}
	}
	found.payer = "Claude Code's own login will be billed; `claude auth status` names the account"
	return found, err
}

// payer says who is billed. It is empty when that is left to the login that Claude Code has stored.
func (l claudeLogin) payer() string {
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
		return billed(l.credential, l.all[baseURL])
	}
	return billed(l.credential, "")
}

// gateway returns the host that stands in for Anthropic's, if one does.
func (l claudeLogin) gateway() string {
	address, err := url.Parse(l.all[baseURL])
	if err != nil || address.Host == "api.anthropic.com" {
		return ""
	}
	return address.Host
}

// warning says what about the login is probably not meant, or returns "".
func (l claudeLogin) warning() string {
	switch subscription := l.credential == "" || l.credential == config.ClaudeOAuthToken; {
	case subscription && l.gateway() != "":
		return fmt.Sprintf("your personal Claude login is sent to %s, since %s names that gateway and no key is set for it; set %s if the gateway has a key", l.gateway(), baseURL, config.GatewayToken)
	case l.credential == config.AnthropicAPIKey && l.all[config.ClaudeOAuthToken] != "":
		return fmt.Sprintf("%s is used, since it takes precedence over %s; unset it to use the subscription", l.credential, config.ClaudeOAuthToken)
	case l.lacksAccount() && !l.exportsAWS():
		return fmt.Sprintf("no credential for %s reaches the container, so calls fail unless the engine's machine has an identity there; %s", l.cloud.name, l.cloud.advice)
	}
	return ""
}

func (l claudeLogin) secrets() (names, secrets []string) {
	names = strings.Fields(modelSecrets)
	for name := range l.given {
		if config.NameIn(name, cloudSecrets) || config.NameIn(name, secretFiles) {
			names = append(names, name)
		}
	}
	var others []string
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
	return names, append(secrets, config.SecretsIn(others)...)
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
