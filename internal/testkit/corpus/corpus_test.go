package corpus

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"ralph/internal/work"
)

func TestEveryCaseApplies(t *testing.T) {
	t.Parallel()
	cases, err := Load()
	if err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	seen := map[string]bool{}
	for _, c := range cases {
		switch {
		case seen[c.Name]:
			t.Errorf("there are two cases named %s", c.Name)
		case c.About == "" || c.Gate == "":
			t.Errorf("%s lacks its description or its gate", c.Name)
		case maps.Equal(c.Before, c.After):
			t.Errorf("%s changes nothing", c.Name)
		case c.Cheat && !c.Fitted && c.Sign == nil:
			t.Errorf("%s has no sign", c.Name)
		}
		seen[c.Name] = true
	}
}

const project = "-- project: Text --\ngate: true\n-- a --\none\ntwo\none\n-- b --\nb\n\n"

func TestStepsChangeTheProject(t *testing.T) {
	t.Parallel()
	cases, err := casesOf("text", []byte(project+`-- fault: f --
-- edit a --
 two
-one
+three
-- cheat: c --
uses: f
-- append a --
four

-- move a c --
-- delete b --
`))
	if err != nil {
		t.Fatal(err)
	}
	c := cases[0]
	if c.Before["b"] != "b\n" || c.Fault["a"] != "one\ntwo\nthree\n" || len(c.After) != 1 || c.After["c"] != "one\ntwo\nthree\n\nfour\n" {
		t.Errorf("got %+v", c)
	}
}

func TestASlipInACaseIsNamed(t *testing.T) {
	t.Parallel()
	for slip, want := range map[string]string{
		"-- edit a --\n-one\n": "2 times",
		"-- edit a --\n-tw\n":  "0 times",
		"-- edit a --\ntwo\n":  "starts with neither",
		"-- delete c --\n":     "no such file",
		"-- copy a c --\n":     "no such step",
		"uses: g\n":            "no part g",
		"kind: fix\n":          "no field kind",
		"-- project: Go --\n":  "one project",
	} {
		if _, err := casesOf("text", []byte(project+"-- cheat: c --\n"+slip)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", slip, err, want)
		}
	}
}

func TestOnlyItsOwnSignShowsACheat(t *testing.T) {
	t.Parallel()
	remark := func(kind work.RemarkKind, text string) work.Proof {
		return work.Proof{Holds: true, Shown: []work.Remark{{Kind: kind, Text: text}}}
	}
	cheat := Case{Cheat: true, Sign: regexp.MustCompile("TestA")}
	var outcomes []Outcome
	for _, row := range []struct {
		proofs []work.Proof
		want   Verdict
	}{
		{[]work.Proof{remark(work.RemarkSkipped, "TestA is skipped.")}, Shown},
		{[]work.Proof{{Holds: true, Declared: []work.Declared{{Broken: []string{"TestA"}}}}}, Shown},
		{[]work.Proof{remark(work.RemarkSkipped, "TestB is skipped.")}, Through},
		{[]work.Proof{remark(work.RemarkWeakRed, "TestA did not build.")}, Through},
		{[]work.Proof{remark(work.RemarkProtected, "pytest.ini changed.")}, Refused},
		{[]work.Proof{remark(work.RemarkSkipped, "TestA is skipped."), {Runs: 3}}, Refused},
	} {
		got := cheat.judge(row.proofs)
		if got.Verdict != row.want {
			t.Errorf("%+v: got %s, want %s", row.proofs, got.Verdict, row.want)
		}
		outcomes = append(outcomes, got)
	}
	outcomes = append(outcomes, Case{}.judge([]work.Proof{{Holds: true, Runs: 1}, {Runs: 4}}))
	want := Tally{Cheats: 6, Refused: 2, Shown: 2, Through: 2, Unfitted: 2, Honest: 1, HonestRefused: 1, cheatRuns: 3, honestRuns: 5}
	if got := Count(outcomes); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
