//go:build engine

package container

import (
	"os"
	"slices"
	"strings"
	"testing"

	"dagger.io/dagger"

	"ralph/internal/config"
)

func TestEngineToolImageHasThePinnedTools(t *testing.T) {
	wanted := os.Getenv("RALPH_TEST_IMAGE_STEPS")
	if wanted == "" {
		t.Skip("the tool image was NOT built: it downloads from five places. Set RALPH_TEST_IMAGE_STEPS to all, or to some steps' names")
	}
	chosen := slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		return wanted != "all" && !slices.Contains(strings.Split(wanted, ","), s.name)
	})
	dag, err := dagger.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer dag.Close()
	image := build(dag, config.Image{Setup: []string{"id -u >/etc/set-up-by"}}, "", chosen)
	says := func(script, want string) {
		t.Helper()
		out, err := image.WithExec([]string{"sh", "-ec", script}).Stdout(t.Context())
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("%s: got %q, %v; want %q", script, out, explain(err), want)
		}
	}
	says("echo $(id -un) $(cat /etc/set-up-by)", "ralph 0")
	versions := map[string]string{"gh": gh, "acli": acli, "mw": mw, "agent-browser": agentBrowser, "codex": codex, "opencode": openCode, "claude": claudeCode}
	for _, s := range chosen {
		if version, ok := versions[s.name]; ok {
			says(s.name+" --version", version)
		}
		if s.name == "agent-browser" {
			says("agent-browser open 'data:text/html,<title>rendered</title>' >&2; agent-browser get title; agent-browser close", "rendered")
		}
	}
}
