package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// codex drives `codex exec`.
type codex struct {
	skillFiles
	found codexLogin
	env   variables
}

func newCodex(m Machine) codex {
	env := variablesOf(m.Environ)
	return codex{skillFiles{m.Base}, readCodexLogin(env, m.Isolated), env}
}

func (c codex) login(string) login { return c.found }

var claudeAlias = regexp.MustCompile(`^(sonnet|opus|haiku)$`)

func (codex) model(named string, _ work.Scrutiny) (string, error) {
	if claudeAlias.MatchString(named) {
		return "", fmt.Errorf("the model %s belongs to Claude Code, but the agent is Codex; name one of Codex's models, or leave the model unset", named)
	}
	return named, nil
}

func (c codex) brief(r request) briefing {
	head := c.head(r.role.skills) + "Your last message is your answer to the runner. Leave a field of it empty if it does not apply."
	if codexSandbox(r) == "read-only" {
		head += " Your commands can read files, and can neither write any nor reach the network."
	}
	return briefing{head: head + "\n\n"}
}

var namesSandbox = regexp.MustCompile(`^(-s|--sandbox)(=|$)`)

// codexSandbox lets check write, since it tries the code with a test of its own. The runner undoes what else it changes.
func codexSandbox(r request) string {
	switch {
	case r.opts.Isolated: // its own sandbox does not start inside a container
		return "danger-full-access"
	case r.call.Phase.Writes() || r.call.Phase == work.PhaseCheck:
		return "workspace-write"
	}
	return "read-only"
}

func (c codex) start(r request) (job.Job, reader, error) {
	settings := []string{
		`approval_policy="never"`,
		// A login shell would replace the job's PATH, which leads to the project's tools and to ddev.
		"allow_login_shell=false",
		// One agent works, so that the tokens and turns on record are all that there are.
		"agents.enabled=false", "features.multi_agent=false",
		// The loop waits for the service, within its own limits.
		"features.unbounded_connection_retries=false",
		`project_doc_fallback_filenames=["CLAUDE.md"]`,
	}
	if !r.opts.Settings.PersonalSetup {
		settings = append(settings, "features.plugins=false", "features.apps=false", "features.memories=false")
	}
	if c.found.gateway != "" {
		settings = append(settings, `model_provider="ralph"`, `model_providers.ralph.name="gateway"`,
			`model_providers.ralph.env_key="`+c.found.credential+`"`, "model_providers.ralph.base_url="+strconv.Quote(c.found.gateway))
	}
	sandbox := codexSandbox(r)
	argv := slices.Concat(r.role.command, []string{"exec", "--json", "--ephemeral"})
	if !slices.ContainsFunc(r.role.flags, namesSandbox.MatchString) { // Codex refuses a second one
		argv = append(argv, "--sandbox", sandbox)
	}
	late := ` --output-schema "` + jobIn + `/schema.json"`
	if sandbox == "workspace-write" {
		// Without the network there is no ddev, no test with a server, and no new dependency.
		settings = append(settings, "sandbox_workspace_write.network_access=true")
		for _, dir := range c.caches() {
			argv = append(argv, "--add-dir", dir)
		}
		if r.call.Browser {
			late += ` --add-dir "$` + job.EnvOut + `"`
		}
	}
	for _, setting := range settings {
		argv = append(argv, "--config", setting)
	}
	if r.role.model != "" {
		argv = append(argv, "--model", r.role.model)
	}
	return job.Job{
		Argv:  throughShell(`exec "$@"`+late+" -", append(argv, r.role.flags...)),
		Files: []job.File{{Name: "schema.json", Data: schemaJSON(r.call.Phase, true)}},
	}, &codexReader{meter: meter{request: r}, credential: cmp.Or(c.found.credential, "`codex login status`")}, c.require(r.role.skills)
}

// caches returns the folders outside the checkout that build tools must write to.
func (c codex) caches() (dirs []string) {
	for _, name := range []string{"XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE", "NPM_CONFIG_CACHE", "npm_config_cache", "COMPOSER_CACHE_DIR", "UV_CACHE_DIR"} {
		dirs = append(dirs, c.env[name])
	}
	dirs = append(dirs, filepath.Join(c.env["GOPATH"], "pkg"))
	for _, dir := range []string{
		".cache", "Library/Caches", "go/pkg", ".npm", ".local/share/pnpm/store", ".cargo/registry", ".cargo/git",
		".m2/repository", ".gradle", ".composer/cache", ".agent-browser",
	} {
		dirs = append(dirs, filepath.Join(c.env["HOME"], dir))
	}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil || !filepath.IsAbs(dir)
	})
}
