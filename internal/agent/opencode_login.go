package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

// openCodeSettings is the part of OpenCode's own settings that says how it reaches a model.
type openCodeSettings struct {
	Model string
	// providers holds each file's entry for a provider, as it is written.
	providers map[string][]json.RawMessage
	// files are the project's, for a probe.
	files []job.File
	err   error
}

// readOpenCodeSettings takes the project's files from the base branch. On the host a person's own count too, and those that are not committed.
func readOpenCodeSettings(m Machine, env variables) openCodeSettings {
	s := openCodeSettings{providers: map[string][]json.RawMessage{}}
	if dir := cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config")); !m.Isolated && filepath.IsAbs(dir) {
		for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
			s.read(fileIn(filepath.Join(dir, "opencode"), name))
		}
	}
	for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"} {
		file := settingsFile{files: m.Base, name: name}
		if !m.Isolated && !isFile(m.Base, name) {
			file = fileIn(m.Repo.Dir, name)
		}
		text, schema := s.read(file)
		if strings.TrimSpace(text) == "" {
			continue
		}
		s.files = append(s.files, job.File{Name: name, Data: []byte(text)})
		if schema == "" && isFile(m.Base, name) {
			s.err = cmp.Or(s.err, fmt.Errorf(`OpenCode would change the protected file %s in every call, since it names no schema; `+
				`add "$schema": "https://opencode.ai/config.json" to it on the base branch`, name))
		}
	}
	return s
}

func (s *openCodeSettings) read(f settingsFile) (text, schema string) {
	var file struct {
		Schema   string `json:"$schema"`
		Model    string
		Provider map[string]json.RawMessage
	}
	text, err := textfile.Read(f.files, f.name, maxSettingsMiB)
	if err == nil && strings.TrimSpace(text) != "" {
		err = json.Unmarshal(pretty.Spec([]byte(text)), &file) // which takes comments and last commas out
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.err = fmt.Errorf("%s cannot be read: %w; fix that file, since it may say how OpenCode logs in", filepath.Join(f.dir, f.name), err)
	}
	s.Model = cmp.Or(file.Model, s.Model)
	for id, entry := range file.Provider {
		s.providers[id] = append(s.providers[id], entry)
	}
	return text, file.Schema
}

// providerVariables has the better-known providers whose key is not in PROVIDER_API_KEY, or that need more than a key.
var providerVariables = map[string]string{
	"amazon-bedrock":          config.BedrockToken + " AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_PROFILE AWS_REGION",
	"azure":                   "AZURE_API_KEY AZURE_RESOURCE_NAME",
	"google":                  "GOOGLE_GENERATIVE_AI_API_KEY GEMINI_API_KEY GOOGLE_API_KEY",
	"google-vertex":           "GOOGLE_APPLICATION_CREDENTIALS GOOGLE_VERTEX_PROJECT GOOGLE_VERTEX_LOCATION GOOGLE_CLOUD_PROJECT",
	"google-vertex-anthropic": "GOOGLE_APPLICATION_CREDENTIALS GOOGLE_VERTEX_PROJECT GOOGLE_VERTEX_LOCATION GOOGLE_CLOUD_PROJECT",
	"alibaba":                 "DASHSCOPE_API_KEY", "fireworks-ai": "FIREWORKS_API_KEY", "huggingface": "HF_TOKEN", "moonshotai": "MOONSHOT_API_KEY",
	"ollama-cloud": "OLLAMA_API_KEY", "opencode-go": "OPENCODE_API_KEY", "togetherai": "TOGETHER_API_KEY", "vercel": "AI_GATEWAY_API_KEY",
	"zai": "ZHIPU_API_KEY", "zai-coding-plan": "ZHIPU_API_KEY",
}

var namedVariable = regexp.MustCompile(`\{env:(\w+)\}`)

// openCodeLogin holds the variables of one model's provider.
type openCodeLogin struct {
	keyLogin
	model, provider, gateway string
	// wanted names the variable that would log it in.
	wanted string
	files  []job.File
}

func (o openCode) login(model string) login { return o.keys(model) }

func (o openCode) keys(model string) openCodeLogin {
	provider, _, _ := strings.Cut(model, "/")
	l := openCodeLogin{keyLogin: keyLogin{isolated: o.isolated}, model: model, provider: provider, files: o.settings().files}
	prefix := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(provider))
	usual := strings.Fields(cmp.Or(providerVariables[provider], prefix+"_API_KEY"))
	var keys, others []string
	for _, written := range o.settings().providers[provider] {
		var entry struct {
			Env     []string
			Options struct{ APIKey, BaseURL string }
		}
		_ = json.Unmarshal(written, &entry) // OpenCode refuses a wrong type, and says where
		keys, l.gateway = append(keys, entry.Env...), cmp.Or(entry.Options.BaseURL, l.gateway)
		for _, m := range namedVariable.FindAllStringSubmatch(string(written), -1) {
			if strings.Contains(entry.Options.APIKey, m[0]) {
				keys = append(keys, m[1])
			} else {
				others = append(others, m[1])
			}
		}
	}
	if l.wanted = slices.Concat(keys, usual)[0]; len(keys) > 0 {
		usual = slices.DeleteFunc(usual, func(name string) bool { return config.LooksSecret(name, "") })
	}
	if o.env[config.BedrockToken] != "" && slices.Contains(usual, config.BedrockToken) { // the account's own keys can do more
		usual = []string{config.BedrockToken, "AWS_REGION"}
	}
	usual = slices.DeleteFunc(usual, func(name string) bool { return name == "AWS_PROFILE" && o.isolated })
	for _, name := range slices.Concat(keys, usual, others, []string{prefix + "_BASE_URL"}) {
		l.take(o.env, name, slices.Contains(keys, name))
	}
	// Claude Code adds the version to this address, and OpenCode does not.
	if address := strings.TrimSuffix(l.given[baseURL], "/"); address != "" && !strings.HasSuffix(address, "/v1") {
		l.given[baseURL] = address + "/v1"
	}
	if l.gateway != "" { // a container is given a way to the addresses on this machine that its variables name
		l.take(variables{"RALPH_MODEL_URL": l.gateway}, "RALPH_MODEL_URL", false)
	}
	l.gateway = cmp.Or(l.gateway, l.given[prefix+"_BASE_URL"])
	return l
}

// account has OpenCode list the provider's models. It lists none unless it can log in, and gives the price of each.
func (l openCodeLogin) account(ctx context.Context, ask probe) (account, error) {
	found := account{payer: "OpenCode will use " + l.provider + " as its own login or settings say"}
	if l.credential != "" {
		found.payer = billed(l.credential, l.gateway) + ", for OpenCode"
	}
	listed, err := ask(ctx, job.Job{Argv: []string{"models", l.provider, "--verbose"}, Env: openCodeEnv, Login: l.given.pairs(), Files: l.files})
	_, facts, known := strings.Cut("\n"+listed.stdout, "\n"+l.model+"\n")
	switch {
	case err != nil:
		return found, err
	case strings.Contains(listed.stderr, "Provider not found") && l.isolated:
		return found, work.Faultf(work.Usage, "OpenCode has no credential for a provider %s, and its own login is not available in a container; set %s"+orOnHost, l.provider, l.wanted)
	case strings.Contains(listed.stderr, "Provider not found"):
		return found, work.Faultf(work.Usage, "OpenCode has no credential for a provider %s; run `opencode auth login`, or set %s", l.provider, l.wanted)
	case !listed.ok:
		return found, unsure{fmt.Errorf("`opencode models %s` fails: %s", l.provider, brief(listed.stderr))}
	case !known:
		return found, work.Faultf(work.Usage, "OpenCode has no model %s; choose one that `opencode models %s` lists", l.model, l.provider)
	}
	var model struct {
		Cost struct{ Input, Output float64 }
	}
	err = json.NewDecoder(strings.NewReader(facts)).Decode(&model)
	found.unpriced = err == nil && model.Cost.Input+model.Cost.Output == 0
	return found, nil
}
