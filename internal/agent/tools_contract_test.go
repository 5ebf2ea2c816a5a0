//go:build tools

package agent

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	sim "ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// keys has a credential for each agent. OpenCode's goes to a provider of the project's own, which speaks Anthropic's API.
var keys = map[string]string{config.AgentClaude: "key-of-claude", config.AgentCodex: "key-of-codex", config.AgentOpenCode: "key-of-opencode"}

const openCodeProject = `{
	"$schema": "https://opencode.ai/config.json",
	// People keep comments here.
	"provider": {"team": {"npm": "@ai-sdk/anthropic", "options": {"baseURL": "@URL/v1", "apiKey": "{env:TEAM_LOGIN}"},
		"models": {"large": {"cost": {"input": 0, "output": 10}}, "unpriced": {}}}},
	"model": "team/large",
}`

// withRealAgent makes a checkout in which the agent's real program calls a scripted API, whose log is in m.log.
func withRealAgent(t *testing.T, name string, rule sim.Rule) (Options, realMachine) {
	m := realMachine{log: t.TempDir()}
	must(t, sim.Save(m.log, sim.Script{Rules: []sim.Rule{rule}}))
	api := httptest.NewServer(sim.NewAPI(m.log))
	t.Cleanup(api.Close)
	// As the proxy, the scripted API turns away whatever else a program would fetch.
	m.machine = newMachine(t, api.URL, `HTTPS_PROXY=@URL NO_PROXY=127.0.0.1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 OPENCODE_DISABLE_MODELS_FETCH=1
		ANTHROPIC_BASE_URL=@URL CODEX_GATEWAY_URL=@URL/v1 ANTHROPIC_API_KEY=key-of-claude CODEX_API_KEY=key-of-codex TEAM_LOGIN=key-of-opencode GH_TOKEN=key-of-github`,
		files{"opencode.jsonc": openCodeProject, "AGENTS.md": "Rule one.", "gate.sh": "env >env.txt\nmkfifo held\nexec 3<>held\nnohup sleep 600 >/dev/null 2>&1 &\n"})
	m.environ = append(m.environ, "PATH="+os.Getenv("PATH"))
	must(t, exec.Command("git", "init", "-q", m.root).Run())

	opts := Options{Settings: config.Defaults().Agent, Gate: []string{"sh gate.sh"}, Root: m.root, Files: os.DirFS(m.root), Drivers: NewDrivers(m.seenFrom(false))}
	opts.Settings.Name, opts.Settings.PhaseTimeout, opts.Budget.Prices = name, 3*time.Minute, []string{"codex input=0 output=10"}
	opts.Sandbox = host.Sandbox{Root: m.root, Environ: m.environ, PassEnv: []string{"OPENCODE_DISABLE_MODELS_FETCH"}}
	return opts, m
}

func (m realMachine) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(m.root, name))
	return string(text)
}

// contract is what every driver must do. A start of OpenCode takes seconds, so each part is one call.
var contract = map[string]func(t *testing.T, name string){
	"builds":         buildsWithItsOwnKeyAndLeavesNoProcess,
	"only reads":     writesNothingInAPhaseThatReads,
	"runs on and on": stopsAtALimit,
	"has a bad key":  tellsARefusedKey,
}

func TestToolsEveryDriverKeepsTheContract(t *testing.T) {
	t.Parallel()
	for name := range NewDrivers(newMachine(t, "", "", nil).seenFrom(false)) {
		for part, check := range contract {
			t.Run(name+" "+part, func(t *testing.T) {
				t.Parallel()
				check(t, name)
			})
		}
	}
}

func buildsWithItsOwnKeyAndLeavesNoProcess(t *testing.T, name string) {
	opts, m := withRealAgent(t, name, sim.Rule{CostUSD: 0.3, Write: map[string]string{"src/new.txt": "new\n"}, Shell: []string{"sh gate.sh"}})
	var progress []string
	settings := m.read("opencode.jsonc")

	got, err := ask(t, opts, work.Call{Phase: work.PhaseImplement, Activity: func(line string) { progress = append(progress, line) }})

	outcome{}.check(t, got, err)
	if m.read("src/new.txt") != "new\n" || fmt.Sprintf("%.2f", got.CostUSD) != "0.30" || got.Tokens != 0 {
		t.Errorf("it wrote %q for $%v and %d tokens", m.read("src/new.txt"), got.CostUSD, got.Tokens)
	}
	if now := m.read("opencode.jsonc"); now != settings {
		t.Errorf("it changed a protected file to:\n%s", now)
	}
	if said := strings.Join(progress, "\n"); !strings.Contains(said, "Bash sh gate.sh") || !strings.Contains(said, "src/new.txt") {
		t.Errorf("the progress was:\n%s", said)
	}
	calls, err := sim.Calls(m.log)
	if err != nil || len(calls) != 1 || calls[0].Program != name {
		t.Fatalf("%d calls, %v", len(calls), err)
	}
	if !strings.Contains(fmt.Sprint(calls[0].Header), keys[name]) || !strings.Contains(string(calls[0].Request), "Rule one.") {
		t.Errorf("its key or the project's rules did not reach the model; the header was %v", calls[0].Header)
	}
	if env := m.read("env.txt"); !strings.Contains(env, "RALPH_PHASE=implement") || strings.Contains(strings.ReplaceAll(env, keys[name], ""), "key-of-") {
		t.Errorf("its commands had these variables:\n%s", env)
	}
	// The gate's last process holds a named pipe open. Codex's commands have process numbers of their own.
	if pipe, err := os.OpenFile(filepath.Join(m.root, "held"), os.O_WRONLY|syscall.O_NONBLOCK, 0); !errors.Is(err, syscall.ENXIO) {
		t.Errorf("a process is left, or none was started: %v", errors.Join(err, pipe.Close()))
	}
}

func writesNothingInAPhaseThatReads(t *testing.T, name string) {
	opts, m := withRealAgent(t, name, sim.Rule{
		Write: map[string]string{"edited.txt": "x\n"}, Shell: []string{"touch touched.txt", "git status >redirected.txt 2>&1", "git status --short 2>&1"}, Fault: sim.InvalidAnswer,
	})
	call := work.Call{Phase: work.PhasePlan, Dir: t.TempDir()}

	got, err := ask(t, opts, call)

	outcome{failure: "answer"}.check(t, got, err)
	if written, _ := filepath.Glob(filepath.Join(m.root, "*.txt")); len(written) > 0 {
		t.Errorf("it wrote %q", written)
	}
	if transcript, _ := os.ReadFile(filepath.Join(call.Dir, "transcript.jsonl")); !strings.Contains(string(transcript), "?? gate.sh") {
		t.Errorf("it could not run git status:\n%s", transcript)
	}
}

// stopsAtALimit is that of dollars, unless the program says nothing of its spending while it works.
func stopsAtALimit(t *testing.T, name string) {
	opts, _ := withRealAgent(t, name, sim.Rule{CostUSD: 2, Fault: sim.OutOfTurns})
	opts.Settings.MaxTurns = 3

	got, err := ask(t, opts, work.Call{Phase: work.PhaseFix, BudgetUSD: 1})

	if opts.Drivers[name].tokensOnly {
		outcome{failure: "turns"}.check(t, got, err)
	} else {
		outcome{failure: "budget"}.check(t, got, err)
	}
	if got.CostUnknown == (got.Capped && got.CostUSD >= 1) {
		t.Errorf("the call must count as its cost or as its cap: %+v", got)
	}
}

func tellsARefusedKey(t *testing.T, name string) {
	opts, _ := withRealAgent(t, name, sim.Rule{Fault: sim.BadKey})

	got, err := ask(t, opts, work.Call{Phase: work.PhaseImplement})

	outcome{fault: work.Credential}.check(t, got, err)
	if got.CostUnknown || got.CostUSD > 0 {
		t.Errorf("a refused request was counted: %+v", got)
	}
}

func TestToolsOpenCodeSaysBeforeARunThatAModelHasNoPrice(t *testing.T) {
	t.Parallel()
	opts, _ := withRealAgent(t, config.AgentOpenCode, sim.Rule{})
	opts.Settings.Model = "team/unpriced"
	a, err := New(opts)
	must(t, err)
	if err := a.Require(t.Context(), "", func(string) bool { return true }); !strings.Contains(fmt.Sprint(err), "--budget-tokens") {
		t.Errorf("got %v", err)
	}
}
