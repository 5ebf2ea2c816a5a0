package box

import (
	"cmp"
	"context"
	"fmt"

	"dagger.io/dagger"

	"ralph/internal/config"
	"ralph/internal/wire"
)

// Every version in the tool image. Debian's packages (git, Chromium) are those of
// the base's release: Debian keeps no older builds to pin them to.
const (
	baseImage    = "debian:bookworm-slim"
	nodeImage    = "node:24.21.0-bookworm-slim"
	claudeCode   = "2.1.328"
	codex        = "0.177.3"
	agentBrowser = "0.27.0"
	gh           = "2.102.0"
	mw           = "1.25.0"
	acli         = "1.3.21-stable"
	acliAMD64    = "f158f6e8f6ae7e279d1ced8ce85a93647aa70c42c29f0d5ad303ebd3c727f956"
	acliARM64    = "b6104cd1737613fe4b24c20619965bb59b7b9bc09e39fb95f41a671b2b320ab8"
)

// A step is a shell script that installs something and shows that it runs.
type step struct{ name, script string }

// steps are in the order of how rarely they change, so that a new Claude Code rebuilds one layer.
var steps = []step{
	{"packages", `apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
  ca-certificates chromium curl fonts-liberation git git-lfs jq make openssh-client procps rsync unzip
rm -rf /var/lib/apt/lists/*
git --version; chromium --version; node --version`},

	{"user", fmt.Sprintf(`useradd --uid %d --user-group --create-home --shell /bin/bash ralph`, wire.User)},

	{"gh", `cd "$(mktemp -d)"; name=gh_` + gh + `_linux_$(dpkg --print-architecture)
release=https://github.com/cli/cli/releases/download/v` + gh + `
curl -fsSL -O "$release/$name.tar.gz" -o sums "$release/gh_` + gh + `_checksums.txt"
sha256sum --check --ignore-missing sums
tar -xzf "$name.tar.gz"; install "$name/bin/gh" /usr/local/bin/; rm -r "$PWD"; cd /
gh --version`},

	{"acli", `cd "$(mktemp -d)"; arch=$(dpkg --print-architecture)
case $arch in amd64) sum=` + acliAMD64 + `;; arm64) sum=` + acliARM64 + `;; esac
curl -fsSL -o acli.tar.gz "https://acli.atlassian.com/linux/` + acli + `/acli_` + acli + `_linux_$arch.tar.gz"
echo "$sum  acli.tar.gz" | sha256sum --check
tar -xzf acli.tar.gz; install "$(find . -type f -name acli)" /usr/local/bin/; rm -r "$PWD"; cd /
acli --version`},

	npm("mw", "@mittwald/cli@"+mw),
	npm("agent-browser", "agent-browser@"+agentBrowser),
	npm("codex", "@openai/codex@"+codex),
	npm("claude", "@anthropic-ai/claude-code@"+claudeCode),
}

func npm(program, pkg string) step {
	return step{program, "npm install --global --no-audit --no-fund --cache /tmp/npm " + pkg + "\nrm -rf /tmp/npm\n" + program + " --version"}
}

// Image returns the ID of the jobs' image. An empty platform is the engine's own.
func (e *Engine) Image(ctx context.Context, image config.Image, platform string) (string, error) {
	id, err := e.image(image, dagger.Platform(platform)).ID(ctx)
	return string(id), err
}

func (e *Engine) image(image config.Image, platform dagger.Platform) *dagger.Container {
	var c *dagger.Container
	if image.Ref != "" {
		c = e.dag.Container(dagger.ContainerOpts{Platform: platform}).From(image.Ref)
	} else {
		c = build(e.dag, image, platform, steps)
	}
	if e.Overlay != "" {
		c = c.WithDirectory("/", dagger.Ref[*dagger.Directory](e.dag, dagger.ID(e.Overlay)))
	}
	return c
}

func build(dag *dagger.Client, image config.Image, platform dagger.Platform, steps []step) *dagger.Container {
	from := dag.Container(dagger.ContainerOpts{Platform: platform}).From
	c := from(cmp.Or(image.Base, baseImage)).WithUser("0").
		WithDirectory("/opt/node", from(nodeImage).Directory("/usr/local")).
		WithEnvVariable("PATH", "/opt/node/bin:${PATH}", dagger.ContainerWithEnvVariableOpts{Expand: true})
	for _, s := range steps {
		c = c.WithExec([]string{"sh", "-ec", s.script})
	}
	for _, command := range image.Setup {
		c = c.WithExec([]string{"sh", "-ec", command})
	}
	// agent-browser cannot fetch a Chrome for arm64, and Chromium's own sandbox needs rights that a container lacks.
	return c.WithEnvVariable("AGENT_BROWSER_EXECUTABLE_PATH", "/usr/bin/chromium").
		WithEnvVariable("AGENT_BROWSER_ARGS", "--no-sandbox,--disable-background-networking").
		WithEnvVariable("DISABLE_AUTOUPDATER", "1").
		WithEnvVariable("LANG", "C.UTF-8").
		WithUser("ralph")
}
