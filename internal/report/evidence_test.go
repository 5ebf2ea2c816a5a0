package report

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func TestThePageShowsWhatEachProofAndCriterionRestsOn(t *testing.T) {
	t.Parallel()
	wantAll(t, readPage(t, render(t, twoRuns(t, "Cart").source(), Selection{})),
		"mutants excused changed test testSum for criterion The cart shows a total agent's reason Cart tests affected Cart @@ -3 +3 @@ -old sum +Cart gate 41 tests pass",
		"skipped Cart is skipped now.", "1 test fails without the change — testTotal", "mutants excused no source line was added",
		"implement Cart 1m00s $2.00", "confirmed testSum — Cart", "to try the code, not committed: 1 file +1 −0 ralph_scratch.php",
		"failed before The cart shows a total — Failed before, passes now: testTotal",
		"no test seen Cart — Only the model judged this. Named by the model, but ralph did not see it pass: Cart")
}

func TestThePageClaimsNoMoreForTheFirstReleaseThanThatProved(t *testing.T) {
	t.Parallel()
	built := work.Built{
		Proofs:   []work.Proof{{Name: work.ProofKeptTests, Holds: true}, {Name: work.ProofRed, Holds: true, Note: "excused: only CSS changed"}},
		Evidence: []work.Evidence{{N: 1, Criterion: "It is blue", Result: work.Pass}},
	}
	r := record(t).start(firstRun).add(claiming("SHOP-1", "Cart"), event("SHOP-1", &journal.Proved{Proofs: built.Proofs}), event("SHOP-1", &journal.Committed{Built: &built}))
	page := render(t, r.source(), Selection{})
	wantAll(t, page, `"chip doubt">red first excused<`)
	wantAll(t, readPage(t, page), "from exit codes only", "no test seen It is blue")
}

func TestProgressTellsOfExcusesDeclarationsAndRemarks(t *testing.T) {
	t.Parallel()
	p, out := follow(t, Options{})
	twoRuns(t, "Cart").play(p, secondRun)
	wantAll(t, out.String(), "gate ok, kept-tests ok, red ok, mutants excused", "declared as changed: testSum: Cart",
		"kept-tests: Cart is skipped now.", "mutants: no source line was added")

	_, lines := describeProof(work.Proof{Name: work.ProofKeptTests, Holds: true, Shown: slices.Repeat([]work.Remark{{Text: "A test is gone."}}, 100)})
	if len(lines) != maxRemarks || !strings.Contains(lines[maxRemarks-1], "93 more") {
		t.Errorf("100 remarks give %q", lines)
	}
}
