package agent

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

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

// These tests write a program and then start it, which a parallel test's fork could make busy.
func TestWhatDoctorSaysOfPricesAndAddresses(t *testing.T) {
	own := files{"~/.codex/config.toml": "openai_base_url = 'https://llm.example/v1'"}
	for settings, want := range map[string]string{
		`agent = "codex"; model = "big"; prices = ["codex input=1 output=1", "big input=1 output=1", "bgi input=1 output=1"]`: "prices has bgi, which",
		`prices = ["sonnet input=1 output=1", "claude input=1 output=1"]`:                                                     "prices has sonnet, claude, which",
		`critic = "codex"`: "CODEX_API_KEY will be billed, by the gateway at llm.example",
	} {
		if got := fmt.Sprint(agentWith(t, settings, own).Inspect(t.Context())); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestDoctorStartsAWrapperInTheCheckout(t *testing.T) {
	a := agentWith(t, `agent-command = "./mine.sh"`, files{"mine.sh": "#!/bin/sh\n. tools/login.sh\nexec claude \"$@\"\n", "tools/login.sh": ":\n"})
	if got := a.Inspect(t.Context())[0]; got.Text != "./mine.sh 1.0" {
		t.Errorf("got %+v", got)
	}
	a.opts.Files = fstest.MapFS{}
	if got := a.Inspect(t.Context())[0]; !got.Warning || !strings.Contains(got.Text, "not on the base branch") {
		t.Errorf("for one that is not committed, got %+v", got)
	}
}
