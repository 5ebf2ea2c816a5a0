package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

const maxLoginFileMiB = 1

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

func variablesOf(environ []string) variables {
	all := config.Variables(environ)
	for name, value := range all {
		all[name] = strings.TrimSpace(value)
	}
	return all
}

// modelKeys are those of ralph's credentials that are for a model. An agent's settings can ask for no other.
var modelKeys = []string{
	config.AnthropicAPIKey, config.GatewayToken, config.BedrockToken, config.FoundryAPIKey, config.CodexAPIKey,
}

// keyLogin is a login that consists of variables.
type keyLogin struct {
	isolated bool
	given    variables
	// keys names the secrets among them, and credential is the first of those.
	keys       []string
	credential string
}

// take adds a variable, if it is set.
func (l *keyLogin) take(env variables, name string, secret bool) {
	if env[name] == "" || config.IsCredential(name) && !slices.Contains(modelKeys, name) {
		return
	}
	if l.given == nil {
		l.given = variables{}
	}
	if l.given[name] = env[name]; secret || config.LooksSecret(name, "") {
		l.keys, l.credential = append(l.keys, name), cmp.Or(l.credential, name)
	}
}

func (l keyLogin) apply(_ context.Context, j job.Job, redactor *redact.Redactor) (job.Job, error) {
	return withVariables(j, maps.Clone(l.given), l.isolated, redactor)
}

func (l keyLogin) secrets() (names, values []string) {
	for _, name := range l.keys {
		if !config.NameIn(name, secretFiles) { // that is only a path
			values = append(values, l.given[name])
		}
	}
	return l.keys, append(values, config.SecretsIn(slices.DeleteFunc(l.given.pairs(), func(pair string) bool { return !strings.Contains(pair, "://") }))...)
}

// billed says who pays for a key, which goes to the gateway if there is one.
func billed(credential, gateway string) string {
	if address, err := url.Parse(gateway); err == nil && address.Host != "" {
		return fmt.Sprintf("%s will be billed, by the gateway at %s", credential, address.Host)
	}
	return credential + " will be billed, by usage"
}

// withVariables logs a job in. A container gets a copy of each file that a variable names.
func withVariables(j job.Job, given variables, isolated bool, redactor *redact.Redactor) (job.Job, error) {
	var exports string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		secret := config.NameIn(name, secretFiles)
		if !secret && !config.NameIn(name, publicFiles) {
			continue
		}
		text, err := textfile.Read(os.DirFS(filepath.Dir(given[name])), filepath.Base(given[name]), maxLoginFileMiB)
		if secret {
			redactor.Add(secretsInFile(text)...)
		}
		switch {
		case !isolated: // the agent reads the file itself
		case err != nil:
			return j, work.Faultf(work.Usage, "%s names %s, which cannot be copied to the agent's container: %w", name, given[name], err)
		default:
			j.Files = append(j.Files, job.File{Name: "login/" + name, Data: []byte(text)})
			exports += fmt.Sprintf(`export %s="%s/login/%[1]s"; `, name, jobIn)
			delete(given, name)
		}
	}
	if exports != "" {
		j.Argv = throughShell(exports+`exec "$@"`, j.Argv)
	}
	j.Login = given.pairs()
	return j, nil
}

// secretsInFile returns the secret fields of one of Google's credential files, and any other file whole.
func secretsInFile(text string) []string {
	type fields struct {
		Key     string `json:"private_key"`
		Refresh string `json:"refresh_token"`
		Client  string `json:"client_secret"`
	}
	var file struct {
		fields
		Source fields `json:"source_credentials"`
	}
	if json.Unmarshal([]byte(text), &file) != nil {
		return []string{text}
	}
	return []string{file.Key, file.Refresh, file.Client, file.Source.Key, file.Source.Refresh, file.Source.Client}
}
