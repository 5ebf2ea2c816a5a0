package host

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/job"
	"ralph/internal/work"
)

// allowList holds patterns of variables' names, by the kind of job that gets them.
type allowList map[job.Kind]string

const anyKind job.Kind = ""

// portable variables mean the same on any machine.
var portable = allowList{
	anyKind: `TZ CI NO_COLOR HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
		GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GOFLAGS GOTOOLCHAIN CGO_ENABLED
		NODE_ENV NPM_CONFIG_REGISTRY npm_config_registry PIP_INDEX_URL COMPOSER_MEMORY_LIMIT COMPOSER_PROCESS_TIMEOUT`,
	job.Agent: `ANTHROPIC_BASE_URL ANTHROPIC_DEFAULT_*_MODEL API_TIMEOUT_MS CLAUDE_CODE_MAX_RETRIES CLAUDE_CODE_MAX_OUTPUT_TOKENS
		CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING`,
	job.Tool: `GH_HOST GH_TELEMETRY GH_NO_UPDATE_NOTIFIER MITTWALD_SSH_USER`,
}

// local variables name files, folders and services of this machine.
var local = allowList{
	anyKind: `PATH HOME USER LOGNAME SHELL TERM TMPDIR LANG LANGUAGE LC_* XDG_* __CF_USER_TEXT_ENCODING
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO CAROOT
		GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM
		GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOENV GOTMPDIR GOCOVERDIR CGO_*FLAGS CC CXX PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
		LD_LIBRARY_PATH NODE_PATH NODE_OPTIONS NVM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH
		NPM_CONFIG_CACHE NPM_CONFIG_PREFIX npm_config_cache npm_config_prefix
		PHPRC PHP_INI_SCAN_DIR COMPOSER_HOME COMPOSER_CACHE_DIR PYENV_ROOT PYENV_VERSION VIRTUAL_ENV PYTHONPATH CONDA_PREFIX
		CARGO_HOME RUSTUP_HOME JAVA_HOME GEM_HOME GEM_PATH ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR HOMEBREW_PREFIX
		DOCKER_HOST DOCKER_CONTEXT`,
	// On Linux a login may be kept in the keyring, which is reached over D-Bus.
	job.Agent: `CLAUDE_CONFIG_DIR CODEX_HOME DBUS_SESSION_BUS_ADDRESS AGENT_BROWSER_EXECUTABLE_PATH AGENT_BROWSER_ARGS`,
	job.Tool:  `GH_CONFIG_DIR DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK MITTWALD_SSH_IDENTITY_FILE`,
}

func (l allowList) patterns(kind job.Kind) []string {
	return strings.Fields(l[anyKind] + " " + l[kind])
}

// LocalEnv returns the part of environ that a job on this machine gets.
// passEnv holds further names, in which * stands for any text.
func LocalEnv(environ []string, kind job.Kind, passEnv []string) []string {
	return keep(environ, slices.Concat(portable.patterns(kind), local.patterns(kind), passEnv))
}

// PortableEnv is LocalEnv for a job in a container: it leaves out what names this machine's files.
func PortableEnv(environ []string, kind job.Kind, passEnv []string) []string {
	return keep(environ, slices.Concat(portable.patterns(kind), passEnv))
}

func keep(environ, patterns []string) []string {
	var kept []string
	for _, pair := range environ {
		name, _, _ := strings.Cut(pair, "=")
		allows := func(pattern string) bool {
			ok, _ := path.Match(pattern, name)
			return ok
		}
		// A credential reaches a job only when the job names it, whatever pass-env says.
		if !config.IsCredential(name) && slices.ContainsFunc(patterns, allows) {
			kept = append(kept, pair)
		}
	}
	return kept
}

// LookPath finds a program on the PATH in env. It passes over relative
// folders, which would let a checkout supply the program.
func LookPath(env []string, name string) (string, error) {
	for _, dir := range filepath.SplitList(config.Getenv(env, "PATH")) {
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); filepath.IsAbs(dir) && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return file, nil
		}
	}
	return "", work.Faultf(work.Broken, "%s is not on the PATH; install it, then run again", name)
}

func (p Process) program() (string, error) {
	switch {
	case len(p.Argv) == 0:
		return "", errors.New("the job has no command")
	case strings.Contains(p.Argv[0], "/"):
		return p.Argv[0], nil
	}
	return LookPath(p.Env, p.Argv[0])
}
