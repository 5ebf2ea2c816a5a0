package agent

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

// codexGateway is a variable of ralph's own. Codex ignores OPENAI_BASE_URL, which may be meant for the project and must not draw the key.
const codexGateway = "CODEX_GATEWAY_URL"

// codexLogin is how Codex reaches its model: through the provider in a person's own settings, with CODEX_API_KEY, or as it has stored.
type codexLogin struct {
	keyLogin
	home string
	// provider is the person's own, and gateway the address that stands in for OpenAI's. At most one is set.
	provider, gateway string
	// ownAddress stands in for OpenAI's by the person's own settings, unless one of those is set.
	ownAddress string
}

func readCodexLogin(env variables, isolated bool) codexLogin {
	var own struct {
		Provider  string `toml:"model_provider"`
		Address   string `toml:"openai_base_url"`
		Providers map[string]struct {
			Key     string            `toml:"env_key"`
			Headers map[string]string `toml:"env_http_headers"`
		} `toml:"model_providers"`
	}
	l := codexLogin{keyLogin: keyLogin{isolated: isolated}}
	if dir := cmp.Or(env["CODEX_HOME"], filepath.Join(env["HOME"], ".codex")); !isolated && filepath.IsAbs(dir) {
		text, _ := textfile.Read(os.DirFS(dir), "config.toml", maxSettingsMiB)
		_, _ = toml.Decode(text, &own) // Codex refuses a file that it cannot read, and says why
		l.home, l.ownAddress = env["CODEX_HOME"], own.Address
	}
	provider := own.Providers[own.Provider]
	l.take(env, cmp.Or(provider.Key, config.CodexAPIKey), true)
	for _, name := range provider.Headers {
		l.take(env, name, false)
	}
	if own.Provider != "" && own.Provider != "openai" {
		l.provider = own.Provider
	} else if l.credential != "" { // a stored login is sent to no other address
		l.gateway = env[codexGateway]
		l.take(env, codexGateway, false)
	}
	return l
}

func (l codexLogin) account(ctx context.Context, ask probe) (account, error) {
	switch {
	case l.provider != "":
		return account{payer: "Codex will use the provider " + l.provider + ", as its config.toml says"}, nil
	case l.credential != "":
		return account{payer: billed(l.credential, cmp.Or(l.gateway, l.ownAddress)) + ", for Codex"}, nil
	case l.isolated:
		return account{}, work.Faultf(work.Usage, "there is no credential for Codex, and its own login is not available in a container; set %s"+orOnHost, config.CodexAPIKey)
	}
	j := job.Job{Argv: []string{"login", "status"}}
	if l.home != "" {
		j.Env = []string{"CODEX_HOME=" + l.home}
	}
	status, err := ask(ctx, j)
	loggedOut := work.Faultf(work.Usage, "Codex is not logged in; run `codex login`, or set %s", config.CodexAPIKey)
	switch {
	case err != nil || status.ok:
		return account{payer: "Codex's own login will be billed; `codex login status` names the account"}, err
	case strings.Contains(status.stdout+status.stderr, "Not logged in"):
		return account{}, loggedOut
	}
	return account{}, unsure{loggedOut}
}
