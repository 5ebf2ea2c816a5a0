package report

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"ralph/internal/work"
)

func TestTheProofsTableSaysWhatToDoNext(t *testing.T) {
	t.Parallel()
	got := ProofsTable(work.BranchProof{
		Result: work.NotProven, Branch: "cart", Base: "main", Commit: "1111111111", MergeBase: "2222222222", Commits: 2,
		Settings: "guessed for Go", Gate: []string{"go test ./..."}, Uncommitted: []string{"notes.txt"}, Logs: "/logs",
		Proofs: []work.Proof{
			{Name: work.ProofChange, Holds: true},
			{Name: work.ProofGreen, Holds: true, Found: "3 tests pass", Shown: []work.Remark{{Text: "TestOld is skipped now."}}},
			{Name: work.ProofKeptTests, Note: "1 old test fails", Tests: []string{"it's free"}, Log: "want 5",
				Declared: []work.Declared{{TestChange: work.TestChange{Test: "TestTax", Reason: "a new rate"}, Broken: []string{"TestTax"}, Diff: "-19\n+21\n"}}},
			{Name: work.ProofRed, Holds: true, Excused: true, Note: "only a look shows it"},
		},
	})
	for _, part := range []string{
		"cart against main: 2 commits since 22222222\nGate (guessed for Go): go test ./...\n",
		"Gate             holds    3 tests pass\nKept tests       FAILS    1 old test fails\nRed              excused  only a look shows it\nMutants          not run\n",
		"  - it's free\n  | want 5\n",
		`--changed-test 'it'"'"'s free -- REASON'`, `--trailer 'Changed-Test: it'"'"'s free -- REASON'`,
		"Declared: TestTax\n  - Reason: a new rate\n  - Old tests that may fail because of this declaration: TestTax\n  | -19\n  | +21\n", "  - TestOld is skipped now.\n",
		"\nNot proven. What fails: kept tests. This result is for the commit 11111111 only: your uncommitted changes were NOT proven (notes.txt).\n",
	} {
		if !strings.Contains(got, part) {
			t.Errorf("the table lacks %q:\n%s", part, got)
		}
	}
}

func TestUsersTextStaysTextInTheProofs(t *testing.T) {
	t.Parallel()
	const text = "</td></table></pre>\n\n# big **bold** [a](https://example.com) <img src=x> | \x1b[2J\n::error::x\n\n```\n"
	list := []string{text}
	result := work.BranchProof{
		Result: work.NotProven, Branch: text, Base: text, Settings: text, Gate: list, Prepare: list, Notes: list, Uncommitted: list, FailsOnBase: text,
		Proofs: []work.Proof{{Name: work.ProofGreen, Note: text, Log: text}, {
			Name: work.ProofKeptTests, Found: text, Tests: list, Paths: list, Shown: []work.Remark{{Text: text}},
			Declared: []work.Declared{{TestChange: work.TestChange{Test: text, Reason: text}, Broken: list, Diff: text}},
		}},
	}
	for line := range strings.Lines(ProofsTable(result)) {
		if strings.Contains(line, "\x1b") || strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("the table has the line %q", line)
		}
	}
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe())).Convert([]byte(ProofsMarkdown(result)), &page); err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(&page)
	if err != nil {
		t.Fatal(err)
	}
	cells, allowed := 0, strings.Fields("html head body h2 h3 p strong table tbody tr th td ul li pre code")
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && !slices.Contains(allowed, node.Data) {
			t.Errorf("the summary has a <%s>", node.Data)
		} else if node.Data == "td" {
			cells++
		}
	}
	if cells != 3*len(proofTitles) {
		t.Errorf("the summary's table has %d cells", cells)
	}
}
