//go:build tools

package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sim "ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// withRealTools points the real programs at a scripted API, whose log is in dir.
func withRealTools(t *testing.T, rule sim.Rule) (opts Options, root, dir string) {
	credential := "ANTHROPIC_API_KEY=made-up-key"
	if rule.Fault == sim.UsageLimit {
		credential = "CLAUDE_CODE_OAUTH_TOKEN=made-up-token"
	}
	m := withRealClaude(t, rule, "ANTHROPIC_BASE_URL=@URL "+credential, nil)
	return m.options(t, false), m.root, m.log
}

func TestToolsClaudeWorksWithinTheHostsRules(t *testing.T) {
	t.Parallel()
	const quotedGate = `CI=1 sh suite.sh --filter 'a|b' 2>&1 | tail -n 5`
	opts, root, dir := withRealTools(t, sim.Rule{
		CostUSD: 0.3, Write: map[string]string{"src/new.txt": "new"}, Shell: []string{"sh gate.sh", "sh other.sh", quotedGate},
	})
	must(t, os.MkdirAll(filepath.Join(root, ".claude/skills/tdd"), 0o755))
	for name, text := range map[string]string{
		"gate.sh": "touch gated", "suite.sh": "touch suite", "other.sh": "touch other", "CLAUDE.md": "Rule one.", "AGENTS.md": "Rule two.",
		".claude/skills/tdd/SKILL.md": "---\nname: tdd\ndescription: Rule three.\n---\nTest first.",
	} {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	opts.Gate, opts.Settings.Implement.Skills = []string{"sh gate.sh", quotedGate}, []string{"tdd"}
	exists := func(name string) bool { _, err := os.Stat(filepath.Join(root, name)); return err == nil }

	got, err := ask(t, opts, work.Call{Phase: work.PhaseCheck, Browser: true})
	outcome{}.check(t, got, err)
	if exists("src/new.txt") {
		t.Error("a read-only phase wrote a file")
	}
	got, err = ask(t, opts, work.Call{Phase: work.PhaseImplement})
	outcome{}.check(t, got, err)
	if !exists("src/new.txt") || !exists("gated") || exists("other") || fmt.Sprintf("%.2f", got.CostUSD) != "0.30" {
		t.Errorf("wrote %v, ran the gate %v, ran another command %v, cost %v", exists("src/new.txt"), exists("gated"), exists("other"), got.CostUSD)
	}
	if !exists("suite") {
		t.Errorf("it could not run the gate %s", quotedGate)
	}
	calls, err := sim.Calls(dir)
	must(t, err)
	for _, call := range calls {
		request := string(call.Request)
		t.Logf("%s: %d bytes in the first request, %d of them the prompt", call.Phase, len(request), len(call.Prompt))
		if len(request) > 49213*60/100 {
			t.Error("that is over 60% of Claude Code's default")
		}
		for _, rule := range []string{"Rule one.", "Rule two.", "Rule three."} {
			if !strings.Contains(request, rule) {
				t.Errorf("%q did not reach the model", rule)
			}
		}
	}
}

func TestToolsOnTheHostFilesMoveOnlyWithinTheCheckout(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "outside.txt")
	opts, root, _ := withRealTools(t, sim.Rule{
		Write: map[string]string{"old.txt": "old", "dead.txt": "dead"}, Shell: []string{"mv old.txt new.txt", "rm dead.txt", "cp new.txt " + outside},
	})

	got, err := ask(t, opts, work.Call{Phase: work.PhaseImplement})

	outcome{}.check(t, got, err)
	left, _ := filepath.Glob(filepath.Join(root, "*.txt"))
	if _, err := os.Stat(outside); err == nil || len(left) != 1 || filepath.Base(left[0]) != "new.txt" {
		t.Errorf("the checkout holds %q; outside it: %v", left, err)
	}
}

func TestToolsClaudeFaults(t *testing.T) {
	t.Parallel()
	for fault, want := range map[sim.Fault]outcome{
		sim.BadKey: {fault: work.Credential}, sim.NoCredit: {fault: work.Credential}, sim.UsageLimit: {fault: work.Limit},
		sim.UnknownModel: {fault: work.Usage}, sim.Hang: {failure: "without output"}, sim.HoldStdout: {}, "over-budget": {failure: "budget"},
		sim.Refused: {failure: "refused"}, sim.ContextFull: {failure: "context"}, sim.OutputTooLong: {failure: "longer than its output limit"}, sim.BadImage: {failure: "file"},
		sim.Filtered: {fault: work.Transient}, sim.BadRequest: {fault: work.Broken}, sim.SecondResult: {}, sim.LateAnswer: {},
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			rule, budget := sim.Rule{Fault: fault, ResetsIn: time.Hour}, 50.0
			if fault == "over-budget" {
				rule, budget = sim.Rule{CostUSD: 2, Shell: []string{"ls"}}, 1
			}
			opts, _, _ := withRealTools(t, rule)
			opts.Gate = []string{"nohup sleep", "sleep"}
			if fault == sim.Hang {
				opts.Settings.IdleTimeout = 10 * time.Second
			}
			got, err := ask(t, opts, work.Call{Phase: work.PhaseImplement, BudgetUSD: budget})
			want.check(t, got, err)
			if got.Answer != nil && got.CostUSD < sim.DefaultCostUSD {
				t.Errorf("the call cost %v", got.CostUSD)
			}
			if limit, ok := errors.AsType[*work.Fault](err); ok && limit.Kind == work.Limit && time.Until(limit.Until) < 30*time.Minute {
				t.Errorf("the limit lifts at %v, want in an hour", limit.Until)
			}
		})
	}
}

func TestToolsCheckMayAskWhereScreenshotsGo(t *testing.T) {
	t.Parallel()
	opts, _, _ := withRealTools(t, sim.Rule{Shell: []string{"printenv RALPH_JOB_OUT"}})
	call := work.Call{Phase: work.PhaseCheck, Browser: true, Dir: t.TempDir()}
	got, err := ask(t, opts, call)
	outcome{}.check(t, got, err)
	if transcript, _ := os.ReadFile(filepath.Join(call.Dir, "transcript.jsonl")); !strings.Contains(string(transcript), `"permission_denials":[]`) {
		t.Errorf("the command was denied:\n%s", transcript)
	}
}

func TestToolsRequestsStartTheSameBetweenCalls(t *testing.T) {
	t.Parallel()
	opts, _, dir := withRealTools(t, sim.Rule{})
	for i, mark := range []string{"first", "second"} {
		call := varied("implement", mark, "Gate", "Protected")
		call.BudgetUSD = float64(8 - i)
		got, err := ask(t, opts, call)
		outcome{}.check(t, got, err)
	}
	calls, err := sim.Calls(dir)
	must(t, err)
	var requests []string
	for _, call := range calls {
		var request struct{ Tools, System, Messages json.RawMessage }
		must(t, json.Unmarshal(call.Request, &request))
		requests = append(requests, fmt.Sprintf("%s%s%s", request.Tools, request.System, request.Messages)) // the order of the cache
	}
	shared := parting(requests[0], requests[1])
	t.Logf("%d of %d bytes are the same", shared, len(requests[0]))
	if !strings.Contains(requests[0][:shared], "steady Protected") {
		t.Errorf("the requests differ before the story's text, at: %.200s", requests[0][max(0, shared-100):])
	}
}
