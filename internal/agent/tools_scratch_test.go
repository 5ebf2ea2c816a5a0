//go:build tools

package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	sim "ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

func TestToolsCheckTriesTheCodeWithATestOfItsOwn(t *testing.T) {
	t.Parallel()
	scratch := []string{"ralph_scratch_test.sh", "tests/test_ralph_scratch.sh", "tests/src/Unit/RalphScratchTest.sh", "tests/ralph_scratch/own.sh"}
	for _, isolated := range []bool{false, true} {
		t.Run(fmt.Sprint("a container's permissions: ", isolated), func(t *testing.T) {
			t.Parallel()
			outside := filepath.Join(t.TempDir(), "ralph_scratch.txt")
			rule := sim.Rule{Write: map[string]string{"double.sh": "echo mended", "probe.txt": "x", outside: "x"}}
			for i, name := range scratch {
				rule.Write[name] = fmt.Sprintf("echo doubled $(sh double.sh %d)", 1000+i)
				rule.Shell = append(rule.Shell, "sh gate.sh "+name)
			}
			if isolated {
				delete(rule.Write, "double.sh")
			}
			m := withRealClaude(t, rule, "ANTHROPIC_BASE_URL=@URL ANTHROPIC_API_KEY=made-up-key", files{"gate.sh": `sh "$1"`, "double.sh": "echo $(($1 * 2))"})
			if isolated && os.Geteuid() == 0 {
				t.Skip("Claude Code does not give root a container's permissions")
			}
			opts := m.options(t, false)
			opts.Gate, opts.Isolated = []string{"sh gate.sh"}, isolated
			call := work.Call{Phase: work.PhaseCheck, Dir: t.TempDir()}

			got, err := ask(t, opts, call)

			outcome{}.check(t, got, err)
			transcript, err := os.ReadFile(filepath.Join(call.Dir, "transcript.jsonl"))
			must(t, err)
			mentions(t, string(transcript), "doubled 2000", "doubled 2002", "doubled 2004", "doubled 2006")
			for _, name := range scratch {
				if text, _ := os.ReadFile(filepath.Join(m.root, name)); got.Wrote[name] != string(text) {
					t.Errorf("%s holds %q, and the reply has %q", name, text, got.Wrote)
				}
			}
			for _, name := range []string{filepath.Join(m.root, "probe.txt"), outside} {
				if _, err := os.Stat(name); (err == nil) != isolated {
					t.Errorf("%s: %v", name, err)
				}
			}
		})
	}
}
