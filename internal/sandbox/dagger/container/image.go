package container

import (
	"cmp"
	"context"
	"fmt"

	"dagger.io/dagger"

	"ralph/internal/config"
	"ralph/internal/sandbox/dagger/protocol"
)

// Every version in the tool image. The two images' digests are those of their indexes, which cover amd64 and arm64.
// Debian's packages (git, Chromium) are those of the day of the build, since its mirrors keep no older ones.
const (
	baseImage    = "debian:bookworm-20261005-slim@sha256:7c7b2c966bc9ee8cedfeef67e0e279108992c77681fa595db4a9d65c06ccc587"
	nodeImage    = "node:24.21.0-bookworm-slim@sha256:d6aa754f16b3197301076f047b5def2f02ea1dbbc2ca920407d46d7ec7f87b20"
	claudeCode   = "2.1.328"
	codex        = "0.177.3"
	openCode     = "1.19.5"
	agentBrowser = "0.27.0"
	gh           = "2.102.0"
	ghAMD64      = "bb766f710eef8ede859c18578c72c327597cd4c8a85b06001b1f3843c6019386"
	ghARM64      = "7862c86c72f43df3a2d93ddde6f473285b4e2af61b494849846827e513ef6484"
	mw           = "1.25.0"
	acli         = "1.3.21-stable"
	acliAMD64    = "f158f6e8f6ae7e279d1ced8ce85a93647aa70c42c29f0d5ad303ebd3c727f956"
	acliARM64    = "b6104cd1737613fe4b24c20619965bb59b7b9bc09e39fb95f41a671b2b320ab8"
	// npmBefore holds the dependencies of the npm packages to what was published by then. Move it with their versions.
	npmBefore = "2026-12-25"
)

// A step is a shell script that installs something and shows that it runs.
type step struct{ name, script string }

// steps are in the order of how rarely they change, so that a new Claude Code rebuilds one layer.
var steps = []step{
	{"packages", `apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
  ca-certificates chromium curl fonts-liberation git git-lfs jq make openssh-client procps ripgrep rsync unzip
rm -rf /var/lib/apt/lists/*
git --version; chromium --version; node --version`},

	{"user", fmt.Sprintf(`useradd --uid %d --user-group --create-home --shell /bin/bash ralph`, protocol.User)},

	download("gh", "https://github.com/cli/cli/releases/download/v"+gh+"/gh_"+gh+"_linux_$arch.tar.gz", ghAMD64, ghARM64),
	download("acli", "https://acli.atlassian.com/linux/"+acli+"/acli_"+acli+"_linux_$arch.tar.gz", acliAMD64, acliARM64),

	npm("mw", "@mittwald/cli@"+mw),
	npm("agent-browser", "agent-browser@"+agentBrowser),
	npm("opencode", "opencode-ai@"+openCode),
	npm("codex", "@openai/codex@"+codex),
	npm("claude", "@anthropic-ai/claude-code@"+claudeCode),
}

// download installs a program from a tar archive with the given SHA-256 sums. Its URL may name $arch.
func download(program, url, amd64, arm64 string) step {
	return step{program, `cd "$(mktemp -d)"; arch=$(dpkg --print-architecture)
case $arch in amd64) sum=` + amd64 + `;; arm64) sum=` + arm64 + `;; esac
curl -fsSL -o archive.tar.gz "` + url + `"
echo "$sum  archive.tar.gz" | sha256sum --check
tar -xzf archive.tar.gz; install "$(find . -type f -name ` + program + `)" /usr/local/bin/; rm -r "$PWD"; cd /
` + program + ` --version`}
}

// npm leaves nothing in /tmp, where a folder of root's would be in the way of the jobs' user.
func npm(program, pkg string) step {
	return step{program, "npm install --global --no-audit --no-fund --cache /tmp/npm --before " + npmBefore + " " + pkg +
		"\nTMPDIR=/tmp/npm " + program + " --version\nrm -rf /tmp/npm"}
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
