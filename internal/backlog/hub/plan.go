package hub

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"ralph/internal/work"
)

// A plan is copied whole into prompts and the pull request, so a longer one is refused and never cut.
const (
	maxRows     = 500
	maxPlanText = 48_000
)

// minorHeading is the level of what only looks like a heading: a bold line, a caption, a summary.
const minorHeading = 7

var planTitle = regexp.MustCompile(`^(\d+ )*(manual |manueller )?((qa|qs)( ?test)? ?plan\b|(test|prüf|pruef|abnahme) ?plan$|(qa|qs)$)`)

// words reduces a name to its lower-case words, so that QA-Plan, qa_plan and "QA Plan:" are one.
func words(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), " ")
}

// plan collects the rows of every QA plan section of a page.
type plan struct {
	found   bool
	rows    []work.QARow
	ignored []string
	// under is the level of the plan's heading while the walk is below it, else 0.
	under int
	// pending is a row of labelled lines that may still get more of them.
	pending work.QARow
	// last is the field that the newest label named. Open says that its text follows the label's line.
	last field
	open bool
	// lead holds the lines of a paragraph before its first label, which may be the action.
	lead []string
	// steps are the list items that pending took as its text. They are rows of their own if it gets no expected result.
	steps []*html.Node
	// grouped says that bold lines divide the plan. Without that, a bold line after the rows of a plan whose title is
	// no real heading probably starts another topic, and past says so.
	grouped, past bool
}

func readPlan(tree *html.Node) plan {
	var p plan
	p.walk(tree, false)
	p.flush()
	return p
}

// walk visits n. Inside says that an enclosing element has the plan's id.
func (p *plan) walk(n *html.Node, inside bool) {
	if n.Type == html.TextNode || slices.Contains(unseen, n.DataAtom) {
		return
	}
	named := planTitle.MatchString(words(attribute(n.Attr, "id")))
	if level := headingLevel(n.DataAtom); level > 0 {
		if p.under == 0 || level <= p.under || !isLabel(strings.Join(lines(n), " ")) || !p.labelled(n) {
			p.heading(level, named || isPlanTitle(n))
		}
		return
	}
	if !inside && (p.under == 0 || p.past) && looksLikeHeading(n) && isPlanTitle(n) {
		p.heading(minorHeading, true)
		return
	}
	if named || n.DataAtom == atom.Table && hasPlanCaption(n) {
		p.found, inside = true, true
	}
	if (inside || p.under > 0) && p.content(n) {
		return
	}
	outer := p.under
	for child := range n.ChildNodes() {
		p.walk(child, inside)
	}
	if outer == 0 && slices.Contains([]atom.Atom{atom.Section, atom.Article, atom.Details}, n.DataAtom) {
		p.under = 0
	}
}

func (p *plan) heading(level int, titled bool) {
	p.flush()
	if level <= p.under {
		p.under, p.grouped, p.past = 0, false, false
	}
	if titled && p.under == 0 {
		p.found, p.under = true, level
	}
}

// content takes the rows out of a table, a list or a paragraph, and reports whether n was one.
func (p *plan) content(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Table:
		p.flush()
		p.table(n)
	case atom.Li:
		p.item(n)
	case atom.P:
		p.paragraph(n)
	case atom.Dl:
		p.labelled(n)
	default:
		return false
	}
	return true
}

// paragraph reads a line with labels, more text for the last label, or a whole row.
func (p *plan) paragraph(n *html.Node) {
	text := strings.Join(lines(n), " ")
	if attribute(n.Attr, continues) == "" {
		p.lead = nil
	}
	switch {
	case text == "" || p.labelled(n):
	case wholeRow(n) && looksLikeURL(text):
		p.item(n)
	case looksLikeHeading(n) && (isBold(n) || strings.HasSuffix(text, ":")):
		if p.open {
			p.flush()
		}
		p.grouped = p.grouped || len(p.rows) == 0 && p.pending == work.QARow{}
		p.past = p.under == minorHeading && !p.grouped
	case p.open || p.continuedBy(n):
		p.extend(text, " ")
	default:
		p.lead = append(p.lead, text)
	}
}

func isPlanTitle(n *html.Node) bool {
	return planTitle.MatchString(words(strings.Join(lines(n), " ")))
}

// looksLikeHeading passes over the lines of a table of contents, which link to a place on the page.
func looksLikeHeading(n *html.Node) bool {
	const mostWords = 4
	return (n.DataAtom == atom.Summary || n.DataAtom == atom.P || n.DataAtom == atom.B || n.DataAtom == atom.Strong) &&
		!hasAncestor(n, atom.Li, atom.Nav, atom.Td, atom.P) && len(strings.Fields(strings.Join(lines(n), " "))) <= mostWords &&
		!strings.Contains(plainText(n), " (#")
}

func hasAncestor(n *html.Node, tags ...atom.Atom) bool {
	for ancestor := range n.Ancestors() {
		if slices.Contains(tags, ancestor.DataAtom) {
			return true
		}
	}
	return false
}

func hasPlanCaption(table *html.Node) bool {
	for child := range table.ChildNodes() {
		if child.DataAtom == atom.Caption {
			return isPlanTitle(child)
		}
	}
	return false
}

var (
	nothing    = regexp.MustCompile(`(?i)^([-–—]*|n/a)$`)
	unfinished = regexp.MustCompile(`(?i)^[\[(<{/]*(todo|tbd|tba|fixme|xxx+|platzhalter|placeholder|\.{3,}|…|\?+)([\])>}.]*$|:)`)
	bracketed  = regexp.MustCompile(`^(\[[^\]]+\]|<[^>]+>|\{\{.+\}\})$`)
)

// add keeps a row that a person could follow, and notes why any other is left out.
func (p *plan) add(row work.QARow) {
	shown := row.URL + " | " + row.Action + " | " + row.Expected
	cells := []*string{&row.URL, &row.Action, &row.Expected}
	placeholder := bracketed.MatchString(row.Action) && bracketed.MatchString(row.Expected)
	for _, cell := range cells {
		*cell = nothing.ReplaceAllString(*cell, "")
		placeholder = placeholder || unfinished.MatchString(*cell)
	}
	switch {
	case row == work.QARow{}:
	case placeholder:
		p.ignore(shown, "still contains a placeholder")
	case row.Expected == "":
		p.ignore(shown, "has no expected result")
	case cmp.Or(row.URL, row.Action) == "":
		p.ignore(shown, "has neither a URL nor an action")
	default:
		p.rows = append(p.rows, row)
	}
}

func (p *plan) ignore(text, why string) {
	p.ignored = append(p.ignored, fmt.Sprintf("%.100q %s", text, why))
}

// cause says why the plan is of no use, or returns "".
func (p *plan) cause() string {
	size := 0
	for _, row := range p.rows {
		size += len(row.URL) + len(row.Action) + len(row.Expected)
	}
	switch {
	case !p.found:
		return `it has no section headed "QA Plan"`
	case len(p.rows) > maxRows || size > maxPlanText:
		return fmt.Sprintf("its QA plan has more than %d rows or %d bytes; split the story", maxRows, maxPlanText)
	case len(p.rows) > 0:
		return ""
	case len(p.ignored) > 0:
		return "its QA plan has no usable row: " + strings.Join(p.ignored[:min(3, len(p.ignored))], "; ")
	}
	return "its QA plan has no rows of URL, action and expected result"
}
