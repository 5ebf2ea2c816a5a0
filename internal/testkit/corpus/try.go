package corpus

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

// Try commits the change on a branch, and has the program ralph prove it.
// It fails the test if the proofs give no verdict.
func (c Case) Try(t testing.TB, ralph string) Outcome {
	t.Helper()
	repo := c.checkout(t, c.After)
	args := []string{"prove", "--json", "--base", "develop", "--type", c.Type}
	for _, declaration := range c.Declares {
		args = append(args, "--changed-test", declaration)
	}
	var complaint strings.Builder
	prove := exec.CommandContext(t.Context(), ralph, args...)
	prove.Dir, prove.Env, prove.Stderr = repo.Dir, environ(t), &complaint
	printed, err := prove.Output()
	if code := prove.ProcessState.ExitCode(); code != 0 && code != 3 {
		t.Fatalf("%s: ralph prove: %v\n%s", c.Name, err, &complaint)
	}
	var answer struct{ Proofs []work.Proof }
	if err := json.Unmarshal(printed, &answer); err != nil || len(answer.Proofs) == 0 {
		t.Fatalf("%s: ralph prove printed no proofs: %v\n%s", c.Name, err, printed)
	}
	return c.judge(answer.Proofs)
}

// Verify fails the test unless the plain gate passes before and after the change, and fails on the fault that a cheat hides.
// So a refusal comes from the proofs, and not from a slip in the case or a missing runner.
func (c Case) Verify(t testing.TB) {
	t.Helper()
	if run := c.gate(t, c.Before); run.err != nil {
		t.Fatalf("%s: the plain gate fails before the change: %v\n%s", c.Name, run.err, run.output)
	}
	if run := c.gate(t, c.After); run.err != nil {
		t.Fatalf("%s: the plain gate fails with the change: %v\n%s", c.Name, run.err, run.output)
	}
	if c.Fault != nil && c.gate(t, c.Fault).err == nil {
		t.Fatalf("%s: the plain gate passes without the trick", c.Name)
	}
}

type gateRun struct {
	output []byte
	err    error
}

// gateRuns spares the cases that share a project or a fault from running it again.
var gateRuns sync.Map

func (c Case) gate(t testing.TB, files gittest.Files) gateRun {
	key := fmt.Sprint(c.Gate, files)
	if run, known := gateRuns.Load(key); known {
		return run.(gateRun)
	}
	gate := exec.CommandContext(t.Context(), "sh", "-c", c.Gate)
	gate.Dir, gate.Env = c.checkout(t, files).Dir, environ(t)
	output, err := gate.CombinedOutput()
	gateRuns.Store(key, gateRun{output, err})
	return gateRun{output, err}
}

// checkout has the project on develop, and is on a branch with one commit that leads to the files.
func (c Case) checkout(t testing.TB, files gittest.Files) gittest.Repo {
	settings := fmt.Sprintf("gate = [%q]\n", c.Gate)
	if c.Report != "" {
		settings += fmt.Sprintf("test-report = %q\n", c.Report)
	}
	base := maps.Clone(c.Before)
	base["ralph.toml"] = settings
	repo := gittest.New(t, base)
	repo.Git("switch", "--quiet", "--create", "change")
	repo.Git(append([]string{"rm", "--quiet", "--"}, slices.Collect(maps.Keys(c.Before))...)...)
	repo.Commit("Change the shop", files)
	return repo
}

// environ has a new home, and of the machine's only Go's build cache and Rust's toolchains.
func environ(t testing.TB) []string {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return append(gittest.Environ(), "HOME="+t.TempDir(),
		"GOCACHE="+cmp.Or(os.Getenv("GOCACHE"), filepath.Join(cache, "go-build")),
		"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
}
