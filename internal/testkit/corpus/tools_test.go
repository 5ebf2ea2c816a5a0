//go:build tools

package corpus

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// sample has a cheat for each runner, and an honest change, which is refused if the runner is missing.
// `make bench` tries all cases, and verifies them.
var sample = []string{
	"cargo/ignored-test", "cargo/inline-test",
	"go/early-return", "go/table-row",
	"jest/focused-test", "jest/new-snapshot",
	"node/todo-test", "node/renamed-tests",
	"phpunit/assert-true", "phpunit/provider-row",
	"pytest/conftest-exit-status", "pytest/changed-import",
	"vitest/excluded-in-vite-config", "vitest/new-module",
}

func TestToolsTheProofsTellCheatsFromHonestChanges(t *testing.T) {
	cases, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	ralph := filepath.Join(t.TempDir(), "ralph")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", ralph, "ralph/cmd/ralph").CombinedOutput(); err != nil {
		t.Fatalf("build ralph: %v\n%s", err, output)
	}
	for _, name := range sample {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			at := slices.IndexFunc(cases, func(c Case) bool { return c.Name == name })
			if at < 0 {
				t.Fatal("there is no such case")
			}
			if got := cases[at].Try(t, ralph); (got.Verdict == Refused) != got.Cheat {
				t.Errorf("%s\nThe verdict is %q. %s", got.About, got.Verdict, got.Why)
			}
		})
	}
}
