//go:build tools

package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/sandbox/host"
	sim "ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// The rules are judged by the real Claude Code. The programs that it starts only note their arguments.
func TestToolsTheToolchainRunsAndDenialsAreTold(t *testing.T) {
	t.Parallel()
	allowed := []string{"go test -run 'TestA|TestB' ./cart", "gofmt -w .", "go get example.com/dep@v1.0.0", "npm install", "npm install -D left-pad", "npm test -- -g cart"}
	refused := []string{"go install ./...", "npm install -g left-pad", "npm install left-pad --global", "npm run deploy"}
	for _, phase := range []work.Phase{work.PhaseImplement, work.PhaseCheck} {
		t.Run(string(phase), func(t *testing.T) {
			t.Parallel()
			rule := sim.Rule{Shell: slices.Concat(refused, allowed, []string{"ls | head -n 1 && go vet ./...", "mkdir made"})}
			m := withRealClaude(t, rule, "ANTHROPIC_BASE_URL=@URL ANTHROPIC_API_KEY=made-up-key", files{"go.mod": "module shop", "package.json": "{}"})
			bin := t.TempDir()
			for _, name := range []string{"go", "gofmt", "npm"} {
				must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho "+name+` "$*" >>`+bin+"/ran\n"), 0o755))
			}
			opts := m.options(t, false)
			opts.Gate = []string{"go vet ./..."}
			opts.Sandbox = host.Sandbox{Root: m.root, Environ: append(m.environ, "PATH="+bin+":"+os.Getenv("PATH"))}

			got, err := ask(t, opts, work.Call{Phase: phase})

			outcome{}.check(t, got, err)
			ran, err := os.ReadFile(filepath.Join(bin, "ran"))
			must(t, err)
			for _, command := range slices.Concat(allowed, refused, opts.Gate) {
				want := command == opts.Gate[0] || phase.Writes() && slices.Contains(allowed, command)
				if did := slices.Contains(strings.Split(string(ran), "\n"), strings.ReplaceAll(command, "'", "")); did != want {
					t.Errorf("%s ran: %v", command, did)
				}
			}
			if _, err := os.Stat(filepath.Join(m.root, "made")); (err == nil) != phase.Writes() {
				t.Errorf("mkdir: %v", err)
			}
			t.Log(got.Denied)
			mentions(t, got.Denied, "was not allowed to use `go install ./...`", `"Bash(go install *)"`, `"Bash(npm run deploy *)"`)
		})
	}
}
