package github

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// page is what a template sees. Each string is one line of Markdown in which
// people's and the model's words are escaped already, so no template can forget to.
type page struct {
	Key, Title, Story    string // Story is the key as a link
	Summary, Description string // the description's first paragraph, and all of it
	Base, Branch, Hub    string
	Draft                bool

	Commits                  []commitRow
	Verdict, Review          string
	Confirmed, Changed, Open []findingRow
	MergeNotes               []string
	Remarks                  []string

	Criteria   []criterionRow
	ProofNotes []noteRow
	Amendments []amendmentRow
	Cost       string

	QAPlan   []qaRow
	QASource string // the hub's path, or words for the description

	// The counts hold also when a list is cut.
	Passed, Total, OpenCount, QACount, ChangedCount, NoteCount int
	// Those that passed have a test that failed before, have one that only passes, or have none.
	FailedBefore, OnlyPassing, OnlyJudged int

	changedTests []changedTestRow
	// showedChanged says that the template has asked for them.
	showedChanged bool
}

// ChangedTests returns the declared changes to old tests.
func (p *page) ChangedTests() []changedTestRow {
	p.showedChanged = true
	return p.changedTests
}

// Fixed returns both kinds of mended findings as one list, in which those that nobody checked say so.
func (p *page) Fixed() []findingRow {
	all := slices.Clone(p.Confirmed)
	for _, row := range p.Changed {
		row.Text += " (changed, not checked again)"
		all = append(all, row)
	}
	return all
}

type (
	commitRow    struct{ Task, Title, Commit, Subject, Summary, Proofs, Found string }
	findingRow   struct{ Severity, Task, Text string }
	noteRow      struct{ Task, Text string }
	amendmentRow struct{ Kind, Original, Replacement, Reason, Evidence string }
	qaRow        struct{ URL, Action, Expected string }
	criterionRow struct {
		Task                     string
		N                        int
		Criterion, Result, Proof string
	}
	changedTestRow struct {
		Task, Test                string
		N                         int
		Merge                     bool
		Criterion, Reason, Broken string
		Diff                      string // a block, not a line
	}
)

// pageBuilder turns a delivery into a page that keeps within limits, and notes whether that cut anything.
type pageBuilder struct {
	textLimits
	redact func(string) string
	cut    bool
}

// within redacts first, since a secret that is cut or escaped would not be recognised.
func (v *pageBuilder) within(text string, chars int) string {
	text = v.redact(text)
	short := clip.Chars(text, chars)
	v.cut = v.cut || short != text
	return escape(short)
}

func (v *pageBuilder) text(text string) string { return v.within(text, v.chars) }

func rows[T, R any](v *pageBuilder, limit int, items []T, row func(T) R) []R {
	v.cut = v.cut || len(items) > limit
	var out []R
	for _, item := range items[:min(limit, len(items))] {
		out = append(out, row(item))
	}
	return out
}

func (v *pageBuilder) page(d work.Delivery) *page {
	criteria, declared, notes := lastResults(d.Built), declarations(d.Built), proofNotes(d.Built)
	todo := open(d.Review.Open, criteria)
	p := &page{
		Key: v.text(d.Story.Key), Title: v.text(d.Story.Title), Story: link(v.text(d.Story.Key), d.Story.URL),
		Summary: v.text(firstParagraph(v.redact(d.Story.Description))), Description: escape(clip.Middle(v.redact(d.Story.Description), v.chars)),
		Base: v.text(d.Base), Branch: v.text(d.Branch), Hub: v.text(d.HubPath), QASource: v.text(cmp.Or(d.QASource, d.HubPath)), Draft: d.Draft,
		Verdict: v.text(string(d.Review.Verdict)), Review: v.text(d.Review.Summary), Cost: cost(d),
		Total: len(criteria), OpenCount: len(todo), QACount: len(d.QAPlan), ChangedCount: len(declared), NoteCount: len(notes),

		changedTests: rows(v, v.changedRows, declared, v.changedTest),
		Commits:      rows(v, v.rows, d.Built, v.commit),
		Confirmed:    rows(v, v.rows, d.Review.Fixed, v.finding),
		Changed:      rows(v, v.rows, d.Review.Changed, v.finding),
		Open:         rows(v, v.rows, todo, v.finding),
		MergeNotes:   rows(v, v.rows, d.Review.MergeNotes, v.text),
		Remarks:      rows(v, v.rows, d.Review.Remarks, v.text),
		Criteria:     rows(v, v.rows, criteria, v.criterion),
		ProofNotes:   rows(v, v.rows, notes, func(n noteRow) noteRow { return noteRow{v.text(n.Task), v.text(n.Text)} }),
		Amendments: rows(v, v.rows, d.Amendments, func(a work.Amendment) amendmentRow {
			return amendmentRow{v.text(string(a.Kind)), v.text(a.Original), v.text(a.Replacement), v.text(a.Reason), v.text(a.Evidence)}
		}),
		QAPlan: rows(v, v.qaRows, d.QAPlan, func(row work.QARow) qaRow {
			address := link(v.within(row.URL, v.qaChars), v.redact(absolute(d.SiteURL, row.URL)))
			return qaRow{address, v.within(row.Action, v.qaChars), v.within(row.Expected, v.qaChars)}
		}),
	}
	p.tally(criteria)
	return p
}

func (v *pageBuilder) finding(f work.Finding) findingRow {
	return findingRow{v.text(string(f.Severity)), v.text(f.Task), v.text(f.Text)}
}

// firstParagraph returns the first paragraph that is more than a heading.
func firstParagraph(markdown string) string {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(markdown), "\n\n") {
		if !strings.HasPrefix(paragraph, "#") || strings.Contains(paragraph, "\n") {
			return clip.Chars(paragraph, 600)
		}
	}
	return ""
}

// open returns the to-do list, worst first: the review's findings, and the criteria that check could not confirm.
func open(findings []work.Finding, criteria []criterion) []work.Finding {
	todo := slices.Clone(findings)
	for _, c := range criteria {
		if c.Result != work.Pass {
			todo = append(todo, work.Finding{Severity: work.Severity(c.Result), Task: c.task, Text: "Verify by hand: " + c.Criterion})
		}
	}
	weight := map[work.Severity]int{work.High: -1, work.Medium: 1, work.Low: 2}
	slices.SortStableFunc(todo, func(a, b work.Finding) int { return weight[a.Severity] - weight[b.Severity] })
	return todo
}

func cost(d work.Delivery) string {
	if d.Calls == 0 {
		return ""
	}
	spent := fmt.Sprintf("%.2f USD", d.CostUSD)
	if d.Tokens > 0 {
		spent = strings.TrimPrefix(spent+" and "+work.Tokens(d.Tokens), "0.00 USD and ")
	}
	if d.AtMost {
		spent = "at most " + spent
	}
	return fmt.Sprintf("%s for %d agent calls in %s", spent, d.Calls, d.Duration.Round(time.Second))
}

// absolute returns the address that a QA step's URL stands for, or "" when the cell holds more than one word.
func absolute(site, address string) string {
	switch address = strings.TrimSpace(address); {
	case len(strings.Fields(address)) != 1 || len(address) > 2000:
		return ""
	case strings.HasPrefix(address, "/") && site != "":
		return strings.TrimSuffix(site, "/") + address
	}
	return address
}
