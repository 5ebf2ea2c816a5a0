package agent

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"ralph/internal/sandbox/host"
)

// agentWith has a key for each agent, and programs that only say their version. Its base branch holds the files.
func agentWith(t *testing.T, settings string, written files) *Agent {
	t.Helper()
	const version = "#!/bin/sh\necho 1.0\n"
	all := files{"~/bin/claude": version, "~/bin/codex": version}
	maps.Copy(all, written)
	m, s := newMachine(t, "", "ANTHROPIC_API_KEY=a CODEX_API_KEY=c PATH=@HOME/bin:/usr/bin:/bin", all), settingsOf(t, settings)
	a, err := New(Options{
		Settings: s.Agent, Budget: s.Budget, Critic: s.PRD.Critic, Root: m.root, Files: os.DirFS(m.root),
		Drivers: NewDrivers(m.seenFrom(false)), Sandbox: host.Sandbox{Root: m.root, StateDir: t.TempDir(), Environ: m.environ},
	})
	must(t, err)
	return a
}

func TestARunStopsForSettingsThatOpenCodeWouldRewrite(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"opencode.json", ".opencode/opencode.jsonc"} {
		a := agentWith(t, `agent = "opencode"`, files{name: `{"model": "a/b"}`})
		err := a.Require(t.Context(), "", func(string) bool { return true })
		if want := "OpenCode would change the protected file " + name; !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
