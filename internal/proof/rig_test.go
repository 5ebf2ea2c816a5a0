package proof_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/proof"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

const secret = "sk-made-up-key-1234"

// rig proves changes in a real repository. Commands run in a shell, but for those of the toy runner.
type rig struct {
	t        *testing.T
	repo     gittest.Repo
	checkout *git.Checkout
	sandbox  job.Sandbox
	prover   proof.Prover
	laid     string
	// ran has each command that ran.
	ran []string
}

func newRig(t *testing.T, files gittest.Files, gate ...string) *rig {
	r := &rig{t: t, repo: gittest.New(t, files)}
	r.checkout = r.repo.Checkout()
	r.sandbox = host.Sandbox{Root: r.checkout.Dir, StateDir: t.TempDir(), Environ: gittest.Environ()}
	r.prover = proof.Prover{
		Repo: r.repo.Repo, Shell: r, Settings: config.Defaults().Proofs, Redactor: redact.New(secret), Known: &proof.Known{},
		SetUp: func(_ context.Context, tree string, _ proof.Reuse) (proof.Outcome, error) {
			r.laid = tree
			_, err := r.checkout.Snapshot()
			return proof.Outcome{}, errors.Join(err, r.checkout.Move(tree))
		},
	}
	r.prover.Settings.Gate = gate
	return r
}

func (r *rig) Sweep(error) ([]string, bool, error) { return nil, false, nil }

func (r *rig) Run(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	if r.ran = append(r.ran, j.Label); !strings.HasPrefix(j.Label, "toy") {
		return r.sandbox.Run(ctx, j, streams)
	}
	report, result := toyRun(r.checkout.Dir)
	if j.Label == "toy || true" {
		result.ExitCode = 0
	}
	if _, err := os.Stat(filepath.Join(r.checkout.Dir, "src/exit.py")); err == nil {
		return job.Result{}, nil
	}
	// The report is written as a command would, so that it counts as this one's.
	j.Argv = []string{"sh", "-c", strings.TrimSuffix(j.Argv[2], j.Label) + "cat > report.xml"}
	j.Stdin = []byte(report)
	_, err := r.sandbox.Run(ctx, j, streams)
	return result, err
}

var toyFunction = regexp.MustCompile(`def (\w+)\(\):\s+return (.*)`)

// toyRun runs the tests of a toy language. src/*.py has functions that return a value, and tests/conftest.py may replace them.
// A line of tests/test_*.py is "NAME FUNCTION VALUE". The value may be "any", or the path of a file that holds it; the function
// may be "skip", "nothing", or "module", which needs the file module.yml. A function that returns 11 never ends.
func toyRun(dir string) (report string, result job.Result) {
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return strings.TrimSpace(string(data))
	}
	glob := func(pattern string) []string {
		names, _ := filepath.Glob(filepath.Join(dir, pattern))
		for i := range names {
			names[i], _ = filepath.Rel(dir, names[i])
		}
		return names
	}
	values := map[string]string{"nothing": "any", "module": read("module.yml")}
	for _, name := range append(glob("src/*.py"), "tests/conftest.py") {
		for _, match := range toyFunction.FindAllStringSubmatch(read(name), -1) {
			values[match[1]] = match[2]
		}
	}
	for _, file := range glob("tests/test_*.py") {
		for line := range strings.Lines(read(file)) {
			test, verdict := strings.Fields(line), ""
			switch got, want := values[test[1]], cmp.Or(read(test[2]), test[2]); {
			case strings.Contains(read("setup.cfg"), "deselect "+test[0]):
				continue
			case test[1] == "skip":
				verdict = "<skipped/>"
			case got == "11":
				return "", job.Result{ExitCode: 130, Ended: job.TimedOut}
			case got == "":
				verdict, result.ExitCode = fmt.Sprintf(`<error type="NameError" message="NameError: name '%s' is not defined"/>`, test[1]), 1
			case want != "any" && got != want:
				verdict, result.ExitCode = `<failure type="AssertionError" message="wrong value"/>`, 1
			}
			report += fmt.Sprintf(`<testcase classname="shop" name="%s" file="%s">%s</testcase>`, test[0], file, verdict)
		}
	}
	return "<testsuite>" + report + "</testsuite>", result
}

// proven is what came of one change.
type proven struct {
	t      *testing.T
	proofs []work.Proof
	dir    string
}

// prove makes a change with a shell command, and proves it against HEAD.
func (r *rig) prove(edit string, subject proof.Subject) proven {
	r.t.Helper()
	r.repo.Git("-c", "alias.edit=!"+edit, "edit")
	subject.Story, subject.Base, subject.Dir = "SHOP-1", r.repo.Git("rev-parse", "HEAD"), r.t.TempDir()
	subject.Tree, _ = r.checkout.Snapshot()
	r.laid, r.ran = subject.Tree, nil
	proofs, err := r.prover.Prove(r.t.Context(), subject)
	if err != nil {
		r.t.Fatal(err)
	}
	if r.laid != subject.Tree {
		r.t.Error("the last tree that was set up is not the change's")
	}
	if patch, err := os.ReadFile(filepath.Join(subject.Dir, "diff.patch")); err != nil || strings.Contains(string(patch), secret) {
		r.t.Errorf("diff.patch: %v\n%s", err, patch)
	}
	return proven{r.t, proofs, subject.Dir}
}

// want checks which proofs fail, and that the proofs say each text somewhere.
func (p proven) want(fails work.ProofName, texts ...string) proven {
	p.t.Helper()
	var failed work.ProofName
	for _, proof := range proof.Failed(p.proofs) {
		failed += proof.Name
	}
	all, _ := json.MarshalIndent(p.proofs, "", " ")
	if failed != fails {
		p.t.Fatalf("%q failed, want %q: %s", failed, fails, all)
	}
	for _, text := range texts {
		if !strings.Contains(string(all), text) {
			p.t.Errorf("the proofs do not say %q: %s", text, all)
		}
	}
	return p
}
