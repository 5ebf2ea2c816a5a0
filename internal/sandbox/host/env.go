package host

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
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
	job.Agent: config.ModelVariables,
	job.Tool:  `GH_HOST GH_TELEMETRY GH_NO_UPDATE_NOTIFIER MITTWALD_SSH_USER`,
}

// local variables name files, folders and services of this machine.
var local = allowList{
	anyKind: `PATH HOME USER LOGNAME SHELL TERM TMPDIR LANG LANGUAGE LC_* XDG_* __CF_USER_TEXT_ENCODING
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO CAROOT
		GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM
		GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOENV GOTMPDIR GOCOVERDIR CGO_*FLAGS CC CXX PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
		LD_LIBRARY_PATH NODE_PATH NODE_OPTIONS PNPM_HOME COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH
		NPM_CONFIG_CACHE NPM_CONFIG_PREFIX npm_config_cache npm_config_prefix
		PHPRC PHP_INI_SCAN_DIR COMPOSER_HOME COMPOSER_CACHE_DIR VIRTUAL_ENV PYTHONPATH CONDA_PREFIX
		CARGO_HOME JAVA_HOME GEM_HOME GEM_PATH HOMEBREW_PREFIX
		DOCKER_HOST DOCKER_CONTEXT`,
	// On Linux a login may be kept in the keyring, which is reached over D-Bus.
	job.Agent: `CLAUDE_CONFIG_DIR CODEX_HOME DBUS_SESSION_BUS_ADDRESS AGENT_BROWSER_EXECUTABLE_PATH AGENT_BROWSER_ARGS`,
	job.Tool:  `GH_CONFIG_DIR DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK MITTWALD_SSH_IDENTITY_FILE`,
}

// versionChoices name a tool's version, and so hold in a container too, unless they name it by its path.
const versionChoices = `MISE_ENV MISE_*_VERSION ASDF_*_VERSION RUSTUP_TOOLCHAIN UV_PYTHON USE_BAZEL_VERSION
	PYENV_VERSION RBENV_VERSION NODENV_VERSION GOENV_VERSION PHPENV_VERSION JENV_VERSION PLENV_VERSION TFENV_TERRAFORM_VERSION`

// versionManagers covers all that such a program reads, which includes its tokens. See holdsNoSecret.
const versionManagers = `MISE_* ASDF_* RUSTUP_* PROTO_* AQUA_* PYENV_* RBENV_* NODENV_* GOENV_* PHPENV_* JENV_* PLENV_* TFENV_*
	NVM_* FNM_* VOLTA_* N_PREFIX SDKMAN_* PHPBREW_* GVM_ROOT RUBY_ROOT RUBY_VERSION RUBY_ENGINE GEM_ROOT MY_RUBY_HOME rvm_path BUNDLE_GEMFILE BUNDLER_VERSION
	UV_PYTHON_* UV_MANAGED_PYTHON UV_NO_MANAGED_PYTHON UV_PROJECT_ENVIRONMENT UV_CACHE_DIR UV_TOOL_DIR CONDA_DEFAULT_ENV CONDA_EXE MAMBA_ROOT_PREFIX
	MAVEN_HOME M2_HOME GRADLE_HOME GRADLE_USER_HOME ANDROID_HOME DOTNET_ROOT BUN_INSTALL DENO_INSTALL TOOLCHAINS`

// userInURL also finds a token that stands where the user's name would.
var userInURL = regexp.MustCompile(`://[^/\s]*@`)

func holdsNoSecret(name, value string) bool {
	return !config.LooksSecret(name, value) && !userInURL.MatchString(value)
}

func (l allowList) allows(kind job.Kind, name string) bool {
	return config.NameIn(name, l[anyKind]) || config.NameIn(name, l[kind])
}

// LocalEnv returns the part of environ that a job on this machine gets.
// passEnv holds further names, in which * stands for any text.
func LocalEnv(environ []string, kind job.Kind, passEnv []string) []string {
	return keep(environ, passEnv, func(name, value string) bool {
		choosesVersion := config.NameIn(name, versionChoices) || config.NameIn(name, versionManagers)
		return portable.allows(kind, name) || local.allows(kind, name) || choosesVersion && holdsNoSecret(name, value)
	})
}

// PortableEnv is LocalEnv for a job in a container: it leaves out what names this machine's files.
func PortableEnv(environ []string, kind job.Kind, passEnv []string) []string {
	return keep(environ, passEnv, func(name, value string) bool {
		return portable.allows(kind, name) || config.NameIn(name, versionChoices) && !strings.Contains(value, "/")
	})
}

func keep(environ, passEnv []string, allowed func(name, value string) bool) []string {
	var kept []string
	passed := strings.Join(passEnv, " ")
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		// A credential reaches a job only when the job names it, whatever pass-env says.
		if !config.IsCredential(name) && (allowed(name, value) || config.NameIn(name, passed)) {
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
