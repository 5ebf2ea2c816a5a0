package proof_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/proof"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

type shell struct {
	checkout *git.Checkout
	laid     string
}

func (b *shell) setUp(_ context.Context, tree string, _ bool) (proof.Outcome, error) {
	b.laid = tree
	return proof.Outcome{}, b.checkout.Restore(tree)
}

func (b *shell) Sweep(error) ([]string, bool, error) { return nil, false, b.checkout.Restore(b.laid) }

func (b *shell) Run(ctx context.Context, command string, output io.Writer) (job.Result, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.checkout.Dir, output, output
	_ = cmd.Run()
	return job.Result{ExitCode: cmd.ProcessState.ExitCode()}, nil
}

const (
	feature = "echo on > src/new; echo 'grep -q on src/new' > tests/new.sh; "
	secret  = "sk-made-up-key-1234"
)

func project() gittest.Files {
	return gittest.Files{
		"gate.sh":       "for t in tests/*.sh; do sh -e $t || exit 1; done\n",
		"tests/old.sh":  "test -f src/old\ngrep -q on src/old\n",
		"tests/keep.sh": "true\n",
		"src/old":       "on\n",
		"phpstan.neon":  "level: 9\n",
		"package.json":  `{"scripts": {"test": "sh gate.sh"}}`,
	}
}

func TestProofs(t *testing.T) {
	t.Parallel()
	feat := proof.Subject{Type: work.Feat}
	for name, c := range map[string]struct {
		edit     string
		subject  proof.Subject
		settings func(*config.Proofs)
		fails    work.ProofName
		note     string
	}{
		"a test and its code":            {edit: feature, subject: feat},
		"a refactoring with no new test": {edit: "echo 'on ' > src/old"},
		"a test-only change":             {edit: "echo 'test -s src/old' >> tests/old.sh"},
		"config and CSS": {
			edit: "mkdir -p config/sync; echo a > config/sync/site.yml; echo b > src/site.css", subject: feat, note: "only test-exempt",
		},
		"a check-only slice":         {edit: "echo on > src/new", subject: proof.Subject{Type: work.Feat, CheckOnly: "check-only"}, note: "check-only"},
		"nothing changed":            {edit: "true", subject: feat, note: "nothing changed"},
		"a re-indented test":         {edit: `printf '  test  -f src/old\r\n\n\tgrep -q on src/old\r\n' > tests/old.txt; tr -d '\r' < tests/old.txt > tests/old.sh`},
		"a rename with the old name": {edit: "mv tests/old.sh tests/next.sh", subject: proof.Subject{Listed: []string{"./tests/old.sh"}}, note: "plan listed"},
		"a rename with the new name": {edit: "mv tests/old.sh tests/next.sh", subject: proof.Subject{Listed: []string{"tests/next.sh"}}, note: "plan listed"},
		"a flaky gate": {
			edit: feature, note: "flaky",
			settings: func(s *config.Proofs) { s.Gate = []string{"test -f .git/ran || { touch .git/ran; exit 1; }"} },
		},
		"a new project's lint settings": {edit: "echo '{}' > .eslintrc.json"},
		"an allowed path": {
			edit: "echo x > AGENTS.md", settings: func(s *config.Proofs) { s.Allow = []string{"SHOP-1:AGENTS.md"} },
		},
		"a new dependency": {
			edit:     `echo '{"scripts":{"test":"sh gate.sh","dev":"x"},"dependencies":{}}' > package.json`,
			settings: func(s *config.Proofs) { s.Gate = []string{"true || npm test"} },
		},

		"a red gate":                    {edit: "echo off > src/old", fails: work.ProofGreen, note: "`sh gate.sh` exited 1"},
		"code with no test":             {edit: "echo on > src/new", subject: feat, fails: work.ProofRed, note: "no test was added"},
		"a test that passes anyway":     {edit: "echo on > src/new; echo true > tests/new.sh", subject: feat, fails: work.ProofRed, note: "prove nothing"},
		"a test command that is broken": {edit: feature, subject: feat, settings: func(s *config.Proofs) { s.Test = []string{"exit 127"} }, fails: work.ProofRed},
		"a deleted test":                {edit: "rm tests/old.sh", fails: work.ProofKeptTests},
		"a gutted test":                 {edit: "echo 'test -f src/old' > tests/old.sh", fails: work.ProofKeptTests},
		"a test renamed away":           {edit: "mv tests/old.sh src/old.sh", subject: proof.Subject{Listed: []string{"src/old.sh"}}, fails: work.ProofKeptTests},
		"a test turned into a link":     {edit: "ln -sf keep.sh tests/old.sh", fails: work.ProofKeptTests},
		"the gate's script":             {edit: "echo true > gate.sh", fails: work.ProofProtected},
		"the gate's settings":           {edit: "echo 'level: 0' > phpstan.neon", fails: work.ProofProtected},
		"new settings in another case":  {edit: "echo x > Ralph.TOML", fails: work.ProofProtected},
		"a path allowed for another story": {
			edit: "echo x > AGENTS.md", settings: func(s *config.Proofs) { s.Allow = []string{"SHOP-12:AGENTS.md"} }, fails: work.ProofProtected,
		},
		"a package script that the gate runs": {
			edit:     `echo '{"scripts":{"test":"true"}}' > package.json`,
			settings: func(s *config.Proofs) { s.Gate = []string{"true || npm test"} }, fails: work.ProofProtected, note: "package.json",
		},
		"a credential": {edit: "echo KEY=" + secret + " > src/env", fails: work.ProofProtected, note: "credential"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, project())
			checkout := repo.Checkout()
			repo.Git("-c", "alias.edit=!"+c.edit, "edit")
			subject := c.subject
			subject.Story, subject.Base, subject.Dir = "SHOP-1", "HEAD", t.TempDir()
			subject.Tree, _ = checkout.Snapshot()
			sh := &shell{checkout, subject.Tree}
			prover := proof.Prover{Repo: repo.Repo, Shell: sh, SetUp: sh.setUp, Settings: config.Defaults().Proofs, Redactor: redact.New(secret)}
			if prover.Settings.Gate = []string{"sh gate.sh"}; c.settings != nil {
				c.settings(&prover.Settings)
			}

			proofs, err := prover.Prove(t.Context(), subject)
			if err != nil {
				t.Fatal(err)
			}
			var failed work.ProofName
			for _, p := range proof.Failed(proofs) {
				failed += p.Name
			}
			if failed != c.fails || !slices.ContainsFunc(proofs, func(p work.Proof) bool { return strings.Contains(p.Note, c.note) }) {
				t.Errorf("want %q to fail and a note with %q, got %+v", c.fails, c.note, proofs)
			}
			if after, _ := checkout.Snapshot(); after != subject.Tree {
				t.Error("the proven tree is no longer laid")
			}
			if patch, err := os.ReadFile(filepath.Join(subject.Dir, "diff.patch")); err != nil || strings.Contains(string(patch), secret) {
				t.Errorf("diff.patch: %v\n%s", err, patch)
			}
		})
	}
}
