package github_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/forge/github"
	"ralph/internal/work"
)

func wantTexts(t *testing.T, body string, want map[string]bool) {
	t.Helper()
	for text, there := range want {
		if strings.Contains(body, text) != there {
			t.Errorf("whether the body has %q is not %v:\n%.3000s", text, there, body)
		}
	}
}

func TestASliceOfTheFirstReleaseClaimsNoMoreThanThatProved(t *testing.T) {
	t.Parallel()
	const stored = `{"task": "SHOP-2", "slice": 1, "commit": "a1a1", "proofs": [
		{"name": "change", "holds": true}, {"name": "kept-tests", "holds": true}, {"name": "green", "holds": true},
		{"name": "red", "holds": true, "note": "excused: only test-exempt paths changed"}],
		"evidence": [{"n": 1, "criterion": "It ships free", "result": "pass", "proof": "testFree failed before"}]}`
	d := work.Delivery{Built: make([]work.Built, 1)}
	if err := json.Unmarshal([]byte(stored), &d.Built[0]); err != nil {
		t.Fatal(err)
	}
	wantTexts(t, render(t, d).Body, map[string]bool{
		"red: **excused**": true, "The red proof was excused: only test-exempt": true, "from exit codes only": true, "1 that only the model judged": true,
		"Only the model judged this.<br>The model says: testFree": true, "red: holds": false, "passes now": false, "Changed Tests": false,
	})
}

func TestAGateThatFailedOnAPersonsCommitsIsNotCalledANote(t *testing.T) {
	t.Parallel()
	d := work.Delivery{Built: []work.Built{{ByHand: true, Proofs: []work.Proof{{Name: work.ProofGreen, Note: "exit 1"}}}}}
	wantTexts(t, render(t, d).Body, map[string]bool{"gate: **does not hold**": true, "The gate proof does not hold: exit 1": true})
}

func TestEveryTemplateShowsTheChangedTestsOnce(t *testing.T) {
	t.Parallel()
	for source, start := range map[string]string{
		"{{.Key}}":                                           "## Changed Tests",
		`{{define "summary"}}Ours{{end}}`:                    "## Changed Tests",
		`{{define "changed-tests"}}None{{end}}`:              "## Changed Tests",
		`Ours {{template "changed-tests" .}}`:                "Ours ## Changed Tests",
		"{{range .ChangedTests}}Ours: {{.Reason}}{{end}}":    "Ours: It charged",
		strings.Repeat("x", 70000) + "{{len .ChangedTests}}": "## Changed Tests",
	} {
		r, err := github.NewRenderer(fstest.MapFS{"pr.md": {Data: []byte(source)}}, "pr.md", nil)
		if err != nil {
			t.Fatal(err)
		}
		if text, err := r.Render(delivery()); !strings.HasPrefix(text.Body, start) || strings.Count(text.Body, "It charged shipping") != 1 {
			t.Errorf("%.60q gave %.600q, %v", source, text.Body, err)
		}
	}
}

func TestALongPullRequestSaysWhatItLeavesOutOfTheChangedTests(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tests, diffLines, remarks int
		want                      map[string]bool
	}{
		{3, 20000, 0, map[string]bool{"T2T": true, "+line\n": true, "are listed here": false}},
		{200, 200, 0, map[string]bool{"T199T": true, "are listed here": false}},
		{600, 1, 0, map[string]bool{"T0T": true, "T599T": false, " of 600 are listed here": true, "diff is left out": true}},
		{15, 1, 2000, map[string]bool{"T14T": true, " of 15 are listed": false, "R0R": true, " of 2005 are listed here": true}},
	} {
		d := delivery()
		kept := work.Proof{Name: work.ProofKeptTests, Holds: true}
		for i := range c.tests {
			one := declared(fmt.Sprint("T", i, "T"))
			one.Diff = strings.Repeat("+line\n", c.diffLines)
			kept.Declared = append(kept.Declared, one)
		}
		for i := range c.remarks {
			kept.Shown = append(kept.Shown, work.Remark{Text: fmt.Sprint("R", i, "R is skipped now, as are many others.")})
		}
		d.Built[0].Proofs = []work.Proof{kept, {Name: work.ProofGreen, Holds: true, Note: "flaky"}}
		body := render(t, d).Body
		c.want["Cut to fit"], c.want["Shipping is 0 €"], c.want["Coupons are ignored"] = true, true, true
		if wantTexts(t, body, c.want); len(body) > 65536 || strings.Count(body, "```")%2 != 0 {
			t.Errorf("%d tests: %d bytes, or a code block is left open", c.tests, len(body))
		}
	}
}
