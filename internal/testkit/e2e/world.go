package e2e

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
)

// ModelKey is the made-up credential for the model.
const ModelKey = "model-key-of-the-stand-in"

// Options vary a World. The zero value is the host runtime with stand-ins for everything.
type Options struct {
	// Bridge runs the jobs over the bridge protocol, with local processes for containers.
	Bridge bool
	// RealTools takes claude and gh from the PATH, and points them at the stand-ins' servers.
	RealTools bool
	// DDEV makes the project a site, whose gate goes through ddev.
	DDEV *ddevsim.Config
	// Files are added to the project's first commit, or replace its own.
	Files gittest.Files
	// Settings are lines for ralph.toml. They may open tables other than jira and github.
	Settings string
	// Binary is a built ralph to run in place of the test binary, on the host runtime.
	Binary string
}

// World is one checkout with all that surrounds it. Its methods fail the test on an error.
type World struct {
	Repo gittest.Repo
	// Origin is the bare remote's path.
	Origin string
	Jira   *jirasim.Server
	GitHub *ghsim.Server
	// Bin holds the stand-ins and their state.
	Bin string
	// Env is ralph's whole environment. See Setenv.
	Env []string

	t       testing.TB
	options Options
	volumes string
}

// OnBothRuntimes runs a scenario in parallel on the host runtime and over the bridge.
func OnBothRuntimes(t *testing.T, options Options, scenario func(t *testing.T, w *World)) {
	t.Parallel()
	for name, bridge := range map[string]bool{"host": false, "bridge": true} {
		options := options
		options.Bridge = bridge
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, New(t, options))
		})
	}
}

// New makes a project on the branch develop, whose gate runs each tests/*_test.sh, and an agent that works honestly.
func New(t testing.TB, options Options) *World {
	t.Helper()
	w := &World{t: t, options: options, Bin: t.TempDir(), volumes: t.TempDir(), Jira: jirasim.New("SHOP")}
	w.Repo = gittest.New(t, projectFiles(options, w.serve(w.Jira)))
	w.Origin = w.Repo.AddOrigin()
	w.GitHub = ghsim.New(repoName, w.Origin)
	w.Env = gittest.Environ()
	w.Setenv("HOME", t.TempDir())
	w.Setenv("XDG_STATE_HOME", t.TempDir())
	w.Setenv("PATH", w.Bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	w.Setenv("RALPH_RETRY_WAIT", "1ms")
	w.Setenv(config.AnthropicAPIKey, ModelKey)
	w.Setenv(config.JiraEmail, jirasim.Email)
	w.Setenv(config.JiraAPIToken, jirasim.Token)
	w.Setenv(config.GHToken, ghsim.Token)

	w.must(installRalph(w.Bin))
	if options.RealTools {
		w.useRealTools()
	} else {
		w.must(errors.Join(claudesim.Install(w.Bin, claudesim.Script{}), ghsim.Install(w.Bin, w.serve(w.GitHub))))
	}
	if options.DDEV != nil {
		w.must(ddevsim.Install(w.Bin, *options.DDEV))
	}
	w.Script()
	return w
}

const repoName = "example/shop"

func projectFiles(options Options, jiraURL string) gittest.Files {
	gate := "sh tests/run.sh"
	files := gittest.Files{
		".gitignore":         "/.env\n",
		"src/shop.txt":       "shop\n",
		"tests/run.sh":       "for test in tests/*_test.sh; do\n\tsh \"$test\" || { echo \"FAIL $test\"; exit 1; }\ndone\n",
		"tests/shop_test.sh": "grep -q shop src/shop.txt\n",
	}
	if options.DDEV != nil {
		gate = "ddev exec " + gate
		maps.Copy(files, ddevsim.Files("shop"))
	}
	files[config.FileName] = fmt.Sprintf("gate = [%q]\n%s\n[jira]\nurl = %q\nproject = \"SHOP\"\n\n[github]\nrepo = %q\n",
		gate, options.Settings, jiraURL, repoName)
	maps.Copy(files, options.Files)
	return files
}

func (w *World) useRealTools() {
	if w.options.Bridge && os.Geteuid() == 0 {
		w.t.Skip("Claude Code refuses a container's permissions to root, and a local guest runs as the test's user; run as another user")
	}
	for _, program := range []string{"claude", "gh"} {
		if _, err := exec.LookPath(program); err != nil {
			w.t.Fatalf("this test needs the real %s; run `make tools`", program)
		}
	}
	w.Setenv("ANTHROPIC_BASE_URL", w.serve(claudesim.NewAPI(w.Bin)))
	w.Setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")

	w.Env = append(w.Env, w.GitHub.ForRealGH(w.t))
}

func (w *World) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.t.Cleanup(server.Close)
	return server.URL
}

// Setenv sets a variable for the commands that follow. An empty value counts as not set.
func (w *World) Setenv(name, value string) { w.Env = append(slices.Clip(w.Env), name+"="+value) }

// EngineEnviron returns what dagger needs of this process's environment to find its engine, and turns its colours off.
func EngineEnviron() []string {
	environ := []string{"NO_COLOR=1"}
	for _, pair := range os.Environ() {
		for _, prefix := range []string{"_EXPERIMENTAL_DAGGER_", "DAGGER_NO_", "DO_NOT_TRACK=", "DOCKER_"} {
			if strings.HasPrefix(pair, prefix) {
				environ = append(environ, pair)
			}
		}
	}
	return environ
}

// Clone returns a second checkout of the project, as on another machine with the same accounts.
func (w *World) Clone() *World {
	other := *w
	other.Repo, other.volumes = gittest.Clone(w.t, w.Origin), w.t.TempDir()
	other.Setenv("XDG_STATE_HOME", w.t.TempDir())
	return &other
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
