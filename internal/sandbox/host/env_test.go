package host

import (
	"slices"
	"testing"

	"ralph/internal/sandbox/job"
)

func TestWhatChoosesAToolsVersionReachesJobsAndItsTokensDoNot(t *testing.T) {
	t.Parallel()
	everywhere := []string{
		"MISE_NODE_VERSION=22", "MISE_ENV=ci", "ASDF_NODEJS_VERSION=22.1.0", "RUSTUP_TOOLCHAIN=nightly", "PYENV_VERSION=3.12",
		"RBENV_VERSION=3.3.0", "NODENV_VERSION=20", "GOENV_VERSION=1.26", "PHPENV_VERSION=8.3", "JENV_VERSION=21", "UV_PYTHON=3.13",
	}
	onThisMachine := []string{
		"MISE_CONFIG_DIR=/m", "MISE_TRUSTED_CONFIG_PATHS=/p", "ASDF_DATA_DIR=/a", "RBENV_ROOT=/r", "NVM_BIN=/n", "FNM_MULTISHELL_PATH=/f",
		"VOLTA_HOME=/v", "SDKMAN_DIR=/s", "UV_PYTHON=/usr/bin/python3", "RUSTUP_DIST_SERVER=https://mirror.example",
	}
	nowhere := []string{
		"MISE_GITHUB_TOKEN=t", "MISE_GITHUB_ENTERPRISE_TOKEN=t", "MISE_SOPS_AGE_KEY=k", "__MISE_DIFF=encoded", "AQUA_GITHUB_TOKEN=t", "NVM_AUTH_HEADER=h",
		"UV_PUBLISH_TOKEN=t", "UV_INDEX_OWN_PASSWORD=p", "CARGO_REGISTRY_TOKEN=t", "NVM_NODEJS_ORG_MIRROR=https://t0ken@mirror.example",
	}
	environ := slices.Concat(everywhere, onThisMachine, nowhere)
	for _, kind := range []job.Kind{job.Gate, job.Agent} {
		if got, want := LocalEnv(environ, kind, nil), slices.Concat(everywhere, onThisMachine); !slices.Equal(got, want) {
			t.Errorf("the %s on the host gets %q, want %q", kind, got, want)
		}
		if got := PortableEnv(environ, kind, nil); !slices.Equal(got, everywhere) {
			t.Errorf("the %s in a container gets %q, want %q", kind, got, everywhere)
		}
	}
}
