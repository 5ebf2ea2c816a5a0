package github_test

import (
	"strings"
	"testing"

	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

// save changes the text as a person does in GitHub's editor.
func (w *world) save(change func(string) string) {
	w.Edit(1, func(p *ghsim.Pull) {
		p.Body = strings.ReplaceAll(strings.ReplaceAll(change(p.Body), "\r\n", "\n"), "\n", "\r\n")
	})
}

// text fails unless the pull request's text has each part once.
func (w *world) text(parts ...string) string {
	w.t.Helper()
	body := w.Pulls()[0].Body
	for _, part := range parts {
		if n := strings.Count(body, part); n != 1 {
			w.t.Fatalf("the text has %q %d times:\n%s", part, n, body)
		}
	}
	return body
}

// revised adds a slice that changes an old test.
func revised(d work.Delivery, commit string) work.Revision {
	built := work.Built{
		Task: "SHOP-1", Commit: strings.Repeat(commit, 20), Subject: "fix(SHOP-1): round",
		Proofs:   []work.Proof{{Name: work.ProofKeptTests, Holds: true, Declared: []work.Declared{declared("CartTest::test" + commit)}}},
		Evidence: []work.Evidence{{N: 1, Criterion: "It rounds " + commit, Result: work.Inconclusive}},
	}
	d.Built, d.CostUSD = append(d.Built, built), 99
	return work.Revision{Whole: &d, Added: work.Delivery{Story: d.Story, Branch: d.Branch, Built: []work.Built{built}, CostUSD: 7, Calls: 3}}
}

func keepsTicksAndWords(t *testing.T, w *world) {
	w.deliver(delivery())
	w.save(func(body string) string {
		return "Anna's note\n\n" + strings.Replace(body, "- [ ] ", "- [X] ", 1) + "\n\n![screenshot](a.png)"
	})
	w.Edit(1, func(p *ghsim.Pull) { p.Title, p.Draft = "Anna's title", false })
	revision := revised(delivery(), "e5")
	w.ok(w.forge().Revise(t.Context(), revision))
	body := w.text("Anna's note\n\n## Changed Tests", "- [x] **high**", "| e5e5e5e5e5 |", "Test: `CartTest::teste5`", "by hand: It rounds e5", "99.00 USD", "-->\n\n![screenshot]", "## Story Summary")
	if got := w.Pulls()[0]; got.Title != "Anna's title" || got.Draft {
		t.Errorf("a revision left %q, draft %v", got.Title, got.Draft)
	}
	if w.deliver(*revision.Whole); w.text() != body {
		t.Errorf("a later delivery made it:\n%s", w.text())
	}

	w.save(func(body string) string { return strings.Replace(body, "## Review", "## Review\n\nAnna disagrees.", 1) })
	edited := w.text()
	w.ok(w.forge().Revise(t.Context(), revised(*revision.Whole, "f6")))
	w.text(edited, "\n## Revision up to f6f6f6f6f6")
	w.deliver(delivery())
	if shown, folded, _ := strings.Cut(w.text("Anna disagrees.", "![screenshot]", "\n## Revision up"), "<details>"); !strings.Contains(shown, "- [x] **high**") || !strings.Contains(folded, "Anna disagrees.") {
		t.Errorf("after an edit within, a delivery made it:\n%s", w.text())
	}
}

func losesNothing(t *testing.T, w *world) {
	w.deliver(delivery())
	first, revision := w.text(), revised(delivery(), "e5")
	revision.Whole = nil
	w.Fail(simhttp.Failure{Kind: "edit-pull", Applied: true})
	w.ok(w.forge().Revise(t.Context(), revision))
	body := w.text(first, "Existing tests that it changed: 1.", "\n## Revision up to e5e5e5e5e5\n\n### Changed Tests", "| e5e5e5e5e5 |", "by hand: It rounds e5", "7.00 USD")
	if !strings.HasPrefix(body, "**ralph has added commits") || len(w.open()) != 1 {
		t.Errorf("it is:\n%s", body)
	}

	fresh := delivery()
	for i, b := range fresh.Built {
		fresh.Built[i] = work.Built{Task: b.Task, Commit: b.Commit, Subject: b.Subject}
	}
	w.Fail(simhttp.Failure{Kind: "edit-pull", Applied: true})
	w.deliver(fresh)
	shown, _, _ := strings.Cut(first, "\n\n<!--")
	w.text(shown, "<details>", "| e5e5e5e5e5 |")

	w.save(func(body string) string { return body + strings.Repeat("x", 64000-len(body)) })
	full := w.text()
	revision = revised(delivery(), "f6")
	revision.Whole = nil
	if w.ok(w.forge().Revise(t.Context(), revision)); w.text() != full || len(w.warnings) != 1 {
		t.Errorf("with no room it warned %q", w.warnings)
	}
}

func keepsOnePointer(t *testing.T, w *world) {
	w.deliver(delivery())
	for _, commit := range []string{"e5", "f6", "a7"} {
		revision := revised(delivery(), commit)
		if revision.Whole = nil; commit != "e5" {
			revision.Added.Built[0].Proofs = nil
		}
		w.ok(w.forge().Revise(t.Context(), revision))
	}
	if body := w.text(`See "Revision up to a7`, "Existing tests that it changed: 1.", "## Revision up to f6"); strings.Contains(body, `See "Revision up to f6`) {
		t.Errorf("it is:\n%s", body)
	}
}

func keepsTicksNearTheLimit(t *testing.T, w *world) {
	d := delivery()
	w.deliver(d)
	w.save(func(body string) string { return body + "\n\n" + strings.Repeat("é", 27000) })
	for i, commit := range []string{"e5", "f6", "a7"} {
		w.save(func(body string) string {
			return "Note " + commit + "\n\n" + strings.Replace(body, "- [ ] ", "- [x] ", 1)
		})
		revision := revised(d, commit)
		if d = *revision.Whole; i == 1 {
			revision.Whole = nil
		} else if i == 2 {
			d.Built[len(d.Built)-1].Proofs[0].Name = work.ProofMerge
			d.Built[len(d.Built)-1].Proofs = append(d.Built[len(d.Built)-1].Proofs, work.Proof{Name: work.ProofKeptTests, Holds: true, Declared: []work.Declared{declared("VERSION")}})
		}
		w.ok(w.forge().Revise(t.Context(), revision))
	}
	body := w.text("Note e5", "Note f6", "Note a7", strings.Repeat("é", 27000), "A merge of the base leaves out a part of this file or test: `VERSION`")
	if strings.Count(body, "- [x] ") != 3 || len(body) > 65536 || len(w.warnings) > 0 {
		t.Errorf("it warned %q, and has %d bytes:\n%s", w.warnings, len(body), strings.ReplaceAll(body, "é", ""))
	}
}
