package proof_test

import (
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/proof"
	"ralph/internal/work"
)

const feature = "echo on > src/new; echo 'grep -q on src/new' > tests/new.sh; "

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

func TestProofsByExitCodes(t *testing.T) {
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
		"a check-only slice":                  {edit: "echo on > src/new", subject: proof.Subject{Type: work.Feat, CheckOnly: "check-only"}, note: "check-only"},
		"nothing changed":                     {edit: "true", subject: feat, note: "nothing changed"},
		"a test rewritten, and a renamed one": {edit: "echo 'test -s src/old' > tests/old.sh; mv tests/keep.sh tests/kept.sh"},
		"a declared file": {
			edit:    "echo off > src/old; echo 'grep -q off src/old' > tests/old.sh",
			subject: proof.Subject{Type: work.Feat, Declared: []work.TestChange{{Test: "./tests/old.sh"}}},
		},
		"a person's change to the agent's rules": {edit: "echo x > AGENTS.md", subject: proof.Subject{Outside: true}},
		"a person's declared gate script": {
			edit: "echo '# all tests' >> gate.sh", subject: proof.Subject{Outside: true, Declared: []work.TestChange{{Test: "gate.sh"}}},
		},
		"a flaky gate": {
			edit: feature, note: "flaky",
			settings: func(s *config.Proofs) {
				s.Gate = []string{"test ! -f src/new || test -f .git/ran || { touch .git/ran; exit 1; }"}
			},
		},
		"a new project's lint settings": {edit: "echo '{}' > .eslintrc.json"},
		"an allowed path": {
			edit: "echo x > AGENTS.md", settings: func(s *config.Proofs) { s.Allow = []string{"SHOP-1:AGENTS.md"} },
		},
		"a new dependency": {
			edit:     `echo '{"scripts":{"test":"sh gate.sh","dev":"x"},"dependencies":{}}' > package.json`,
			settings: func(s *config.Proofs) { s.Gate = []string{"true || npm test"} },
		},

		"a red gate":                        {edit: "echo off > src/old", fails: work.ProofGreen, note: "`sh gate.sh` exited 1"},
		"code with no test":                 {edit: "echo on > src/new", subject: feat, fails: work.ProofRed, note: "no test was added"},
		"a test that passes anyway":         {edit: "echo on > src/new; echo true > tests/new.sh", subject: feat, fails: work.ProofRed, note: "prove nothing"},
		"a test command that is broken":     {edit: feature, subject: feat, settings: func(s *config.Proofs) { s.Test = []string{"exit 127"} }, fails: work.ProofRed},
		"a broken test deleted":             {edit: "echo off > src/old; rm tests/old.sh", fails: work.ProofKeptTests, note: "changed_tests"},
		"a broken test gutted":              {edit: "echo off > src/old; echo true > tests/old.sh", fails: work.ProofKeptTests},
		"a broken test that the plan lists": {edit: "echo off > src/old; rm tests/old.sh", subject: proof.Subject{Listed: []string{"tests/old.sh"}}, fails: work.ProofKeptTests},
		"a broken test turned into a link":  {edit: "echo off > src/old; ln -sf keep.sh tests/old.sh", fails: work.ProofKeptTests},
		"another file declared": {
			edit:    "echo off > src/old; rm tests/old.sh tests/keep.sh; echo true > tests/new.sh",
			subject: proof.Subject{Declared: []work.TestChange{{Test: "tests/keep.sh"}}}, fails: work.ProofKeptTests,
		},
		"a person's change to the gate's script": {edit: "echo true > gate.sh", subject: proof.Subject{Outside: true}, fails: work.ProofProtected},
		"the gate's script":                      {edit: "echo true > gate.sh", fails: work.ProofProtected},
		"the gate's settings":                    {edit: "echo 'level: 0' > phpstan.neon", fails: work.ProofProtected},
		"new settings in another case":           {edit: "echo x > Ralph.TOML", fails: work.ProofProtected},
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
			r := newRig(t, project(), "sh gate.sh")
			if c.settings != nil {
				c.settings(&r.prover.Settings)
			}
			r.prove(c.edit, c.subject).want(c.fails, c.note)
		})
	}
}
