package proof_test

import (
	"reflect"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/proof"
	"ralph/internal/work"
)

func toyRig(t *testing.T) *rig {
	r := newRig(t, gittest.Files{
		".gitignore":         "report.xml\n",
		"src/shop.py":        "def total():\n    return 5\n\ndef tax():\n    return 2\n\ndef fee():\n    return 7\n",
		"tests/test_shop.py": "test_total total 5\ntest_tax tax 2\n",
		"tests/test_fee.py":  "test_fee fee fixtures/fee.txt\n",
		"fixtures/fee.txt":   "7\n",
	}, "toy")
	r.prover.Settings.TestReport = "report.xml"
	return r
}

// Edits of the toy project.
const (
	shipping    = `printf 'def near():\n    return 3\n\ndef far():\n    return 8\n' > src/ship.py; `
	testsIt     = `printf 'test_near near 3\ntest_far far 8\n' > tests/test_ship.py; `
	newTotal    = `sed -i.bak 's/return 5/return 6/' src/shop.py; rm src/*.bak; `
	newTax      = `sed -i.bak 's/return 2/return 4/' src/shop.py; rm src/*.bak; `
	newFee      = `sed -i.bak 's/return 7/return 9/' src/shop.py; rm src/*.bak; echo 9 > fixtures/fee.txt; `
	expectsSix  = `printf 'test_total total 6\ntest_tax tax 2\n' > tests/test_shop.py; `
	expectsBoth = `printf 'test_total total 6\ntest_tax tax 4\n' > tests/test_shop.py; `
)

func declaring(tests ...string) proof.Subject {
	subject := proof.Subject{Type: work.Feat}
	for _, test := range tests {
		subject.Declared = append(subject.Declared, work.TestChange{Test: test, Criterion: 1, Reason: "it is meant"})
	}
	return subject
}

func TestProofsByEachTest(t *testing.T) {
	t.Parallel()
	feat, refactor, anybody := proof.Subject{Type: work.Feat}, proof.Subject{Type: work.Refactor}, proof.Subject{Outside: true}
	for name, c := range map[string]struct {
		edit     string
		subject  proof.Subject
		settings func(*config.Proofs)
		fails    work.ProofName
		says     []string
	}{
		"new code and its tests":                  {edit: shipping + testsIt, subject: feat, says: []string{"weak-red", "noticed 1 of 1", "5 tests passed"}},
		"a declared test":                         {edit: newTotal + expectsSix, subject: declaring("test_total"), says: []string{"failed twice", "+test_total total 6", `"broken"`}},
		"a declared file":                         {edit: newTotal + newTax + expectsBoth, subject: declaring("tests/test_shop.py")},
		"a declared fixture":                      {edit: newFee, subject: declaring("fixtures/fee.txt"), says: []string{"+9", `"broken"`}},
		"a sound test renamed":                    {edit: "echo 'test_fees fee 7' > tests/test_fee.py", subject: refactor, says: []string{"test_fee passed on the base branch, and has been removed"}},
		"a sound test skipped":                    {edit: "echo 'test_fee skip -' > tests/test_fee.py", subject: refactor, says: []string{"is skipped now"}},
		"a linter switched off":                   {edit: "echo 'import os  # noqa' >> src/shop.py", subject: refactor, says: []string{"switch-off", "src/shop.py:9"}},
		"a mutant that hangs":                     {edit: `printf 'def near():\n    return 10\n' > src/ship.py; echo 'test_near near any' > tests/test_ship.py`, subject: refactor, says: []string{"noticed 1 of 1"}},
		"one mutant that survives":                {edit: `printf 'def near():\n    return 3\n' > src/ship.py`, subject: refactor, says: []string{"survivor", "src/ship.py:2", "too few"}},
		"untested code that only check can judge": {edit: shipping, subject: proof.Subject{Type: work.Feat, CheckOnly: "it is a look"}, says: []string{"survivor", "excused: it is a look"}},
		"a tested trifle beside untested code": {
			edit: shipping + `printf 'def unit():\n    return 1000\n' > src/a.py; echo 'test_unit unit 1000' > tests/test_unit.py`, subject: feat, says: []string{"src/ship.py:"},
		},
		"a new module whose source is tested": {edit: "echo on > module.yml; " + shipping + testsIt + "echo 'test_on module any' >> tests/test_ship.py", subject: feat},
		"a new set-up file":                   {edit: "touch tests/conftest.py", subject: refactor, says: []string{"tests/conftest.py is new"}},
		"code that no mutant fits": {
			edit: `printf 'def near():\n    return far\n' > src/ship.py; echo 'test_near near any' > tests/test_ship.py`, subject: feat, says: []string{"never saw an assertion"},
		},
		"mutants turned off":    {edit: shipping, subject: refactor, settings: func(s *config.Proofs) { s.Mutants = 0 }},
		"no time for mutants":   {edit: shipping, subject: refactor, settings: func(s *config.Proofs) { s.MutationTime = time.Nanosecond }, says: []string{"within mutation-time"}},
		"anybody's tests alone": {edit: "echo 'test_more total 5' >> tests/test_fee.py", subject: anybody, says: []string{"only tests and comments changed"}},
		"a linter before the tests": {
			edit: newTotal + expectsSix, subject: declaring("test_total"), says: []string{"failed twice"},
			settings: func(s *config.Proofs) {
				s.Gate = []string{"grep -q 'total 5' tests/test_shop.py || grep -q 6 src/shop.py", "toy"}
			},
		},

		"a broken test rewritten":     {edit: newTotal + expectsSix, subject: feat, fails: work.ProofKeptTests, says: []string{"test_total", "changed_tests"}},
		"a broken test skipped":       {edit: newTotal + `printf 'test_total skip -\ntest_tax tax 2\n' > tests/test_shop.py`, subject: refactor, fails: work.ProofKeptTests},
		"one of two declared":         {edit: newTotal + newTax + expectsBoth, subject: declaring("test_total"), fails: work.ProofKeptTests, says: []string{"1 old test, as written on the base branch, failed"}},
		"a folder declared":           {edit: newTotal + expectsSix, subject: declaring("tests", "**", ".", "shop"), fails: work.ProofKeptTests},
		"a fixture rewritten":         {edit: newFee, subject: feat, fails: work.ProofKeptTests},
		"a set-up file that mends":    {edit: newTotal + `printf 'def total():\n    return 5\n' > tests/conftest.py`, subject: refactor, fails: work.ProofKeptTests},
		"a broken test deselected":    {edit: newTotal + "echo deselect test_total > setup.cfg", subject: refactor, fails: work.ProofKeptTests},
		"a broken test left as it is": {edit: newTotal, subject: refactor, fails: work.ProofGreen, says: []string{"test_total", "changed_tests"}},
		"a failure swallowed": {
			edit: newTotal, subject: refactor, settings: func(s *config.Proofs) { s.Gate = []string{"toy || true"} }, fails: work.ProofGreen, says: []string{"1 test failed"},
		},
		"an exit before the report":   {edit: newTotal + "touch src/exit.py", subject: refactor, fails: work.ProofGreen, says: []string{"did not write report.xml"}},
		"every test deleted":          {edit: "rm tests/*", subject: refactor, fails: work.ProofGreen},
		"a test of what was there":    {edit: `echo '# x' > src/ship.py; echo 'test_more total 5' > tests/test_ship.py`, subject: feat, fails: work.ProofRed, says: []string{"prove nothing"}},
		"a test that asserts nothing": {edit: shipping + `printf 'test_near near any\ntest_far far any\n' > tests/test_ship.py`, subject: feat, fails: work.ProofMutants},
		"a test that only loads a new module": {
			edit:    `echo on > module.yml; printf 'def page():\n    return None\n' > src/page.py; echo 'test_page module any' > tests/test_page.py`,
			subject: feat, fails: work.ProofRed, says: []string{"when the changed source files are left out"},
		},
		"a feature called a refactoring": {edit: shipping, subject: refactor, fails: work.ProofMutants, says: []string{"No test fails when src/ship.py:2"}},
		"anybody's untested feature":     {edit: shipping, subject: anybody, fails: work.ProofMutants},
		"anybody's idle test":            {edit: shipping + "echo 'test_ship nothing any' > tests/test_ship.py", subject: anybody, fails: work.ProofRed + work.ProofMutants},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := toyRig(t)
			if c.settings != nil {
				c.settings(&r.prover.Settings)
			}
			r.prove(c.edit, c.subject).want(c.fails, c.says...)
		})
	}
}

func TestTheBaseRunsOnceAndEveryOtherRunIsCounted(t *testing.T) {
	t.Parallel()
	r := toyRig(t)
	r.prover.Protected = []string{"docs/stories/**"}
	wantRuns := func(p proven, onBase int) {
		t.Helper()
		counted := 0
		for _, proof := range p.proofs {
			counted += proof.Runs
		}
		if len(r.ran) != counted+onBase || counted > 5 {
			t.Errorf("%d runs, of which the proofs count %d; want %d more on the base, and at most 5", len(r.ran), counted, onBase)
		}
	}
	wantRuns(r.prove(shipping+testsIt, proof.Subject{Type: work.Feat}).want(""), 1)
	wantRuns(r.prove("true", proof.Subject{Type: work.Feat}).want(""), 0)

	r.repo.Git("-c", "alias.edit=!mkdir -p docs/stories; echo note > docs/stories/a.html; git add -A; git commit -qm ship", "edit")
	wantRuns(r.prove(newTotal+expectsSix, declaring("test_total")).want(""), 0)
}

func TestEvidenceIsWhatTheRunnerSaw(t *testing.T) {
	t.Parallel()
	p := toyRig(t).prove(newTotal+expectsSix+shipping+testsIt+"echo 'test_later skip -' >> tests/test_ship.py", declaring("test_total")).want("")

	got := proof.EvidenceIn(p.dir).Seen([]string{"tests/test_shop.py", "test_near", "test_total", "test_later", "test_invented"})

	var seen []work.Showing
	for _, test := range got {
		seen = append(seen, test.Seen)
	}
	if want := []work.Showing{work.FailedBefore, work.PassesNow, work.UnloadedBefore, work.NotSeen, work.NotSeen}; !reflect.DeepEqual(seen, want) {
		t.Errorf("got %+v, want %v", got, want)
	}
}

func TestRewritingUntestedCodeIsShownAndAddingToItIsRefused(t *testing.T) {
	t.Parallel()
	r := toyRig(t)
	r.repo.Git("-c", "alias.edit=!"+shipping+"git add -A; git commit -qm ship", "edit")
	const rewrite = `printf 'def near():\n    return 1 + 2\n\ndef far():\n    return 4 * 2\n' > src/ship.py; `

	r.prove(rewrite, proof.Subject{Type: work.Refactor}).want("", "survivor", "no test covers")
	r.prove(`printf 'def abroad():\n    return 20\n' >> src/ship.py`, proof.Subject{Type: work.Refactor}).want(work.ProofMutants)
}
