package hub

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"ralph/internal/work"
)

// maxColumns bounds what colspan can make of a row.
const maxColumns = 64

// field is one of a row's three parts.
type field int

const (
	fieldURL field = iota
	fieldAction
	fieldExpected
)

func (f field) of(row *work.QARow) *string {
	return [...]*string{&row.URL, &row.Action, &row.Expected}[f]
}

// fieldNames has each field's names, the clearer ones first: beside "Erwartet",
// "Ergebnis" is the tester's column, and beside "Action", "Step" holds a number.
var fieldNames = [...][]string{
	fieldURL: {`urls?`, `pfad|path|link|adresse|route`, `seite|page|wo|where`},
	fieldAction: {
		`actions?|aktion(?:en)?|handlung|vorgehen|durchführung`, `what to do|was (?:ist zu )?tun`,
		`(?:test ?)?(?:steps?|schritte?)`,
	},
	fieldExpected: {
		`expected(?: results?| outcome| behaviou?r)?|expect(?:ation)?|erwartete?s?(?: ergebnis(?:se)?| resultat| verhalten)?|erwartung|soll[- ]?(?:ergebnis|zustand)?`,
		`results?|outcome|ergebnis|resultat`,
	},
}

var columnNames = func() (patterns [len(fieldNames)][]*regexp.Regexp) {
	for f, names := range fieldNames {
		for _, name := range names {
			patterns[f] = append(patterns[f], regexp.MustCompile(`^(?:`+name+`)(?: |$)`))
		}
	}
	return patterns
}()

type cell struct {
	text, link string
	header     bool
	// spans counts the rows below that the cell reaches into.
	spans int
}

// mayNameColumn keeps a step such as "Result is shown in red" from being taken for a header.
func (c cell) mayNameColumn() bool {
	return c.header || !looksLikeURL(c.text) && len(strings.Fields(c.text)) <= 3
}

// columns holds each field's position in a row, or -1.
type columns [len(fieldNames)]int

// headerColumns reads a row as the table's header, if it is one.
func headerColumns(row []cell) (columns, bool) {
	at := columns{-1, -1, -1}
	for f, names := range columnNames {
		for _, name := range names {
			if at[f] < 0 {
				at[f] = slices.IndexFunc(row, func(c cell) bool { return c.mayNameColumn() && name.MatchString(words(c.text)) })
			}
		}
	}
	return at, at[fieldExpected] >= 0 && max(at[fieldURL], at[fieldAction]) >= 0
}

func (p *plan) table(n *html.Node) {
	rows := grid(n)
	start := slices.IndexFunc(rows, func(row []cell) bool { _, ok := headerColumns(row); return ok })
	at := columns{0, 1, 2}
	var header []cell
	switch {
	case len(rows) == 0:
		return
	case start >= 0:
		header = rows[start]
		at, _ = headerColumns(header)
	case len(rows[0]) != len(at) || !looksLikeURL(rows[0][0].url()):
		p.ignore(rowText(rows[0]), "does not name the columns URL, Action and Expected result (or URL, Aktion and Erwartetes Ergebnis)")
		return
	}
	for _, row := range rows[start+1:] {
		if rowText(row) != rowText(header) {
			p.add(at.read(row))
		}
	}
}

func (at columns) read(row []cell) work.QARow {
	get := func(f field) cell {
		if at[f] < 0 || at[f] >= len(row) {
			return cell{}
		}
		return row[at[f]]
	}
	return work.QARow{URL: get(fieldURL).url(), Action: get(fieldAction).text, Expected: get(fieldExpected).text}
}

// url prefers the words to the link's target when they are an address themselves.
func (c cell) url() string {
	if c.link == "" || looksLikeURL(c.text) {
		return c.text
	}
	return c.link
}

func rowText(row []cell) string {
	texts := make([]string, len(row))
	for i, c := range row {
		texts[i] = c.text
	}
	return strings.Join(texts, " | ")
}

// grid lays the table out as a browser does: a cell with rowspan repeats below, and colspan leaves blanks.
func grid(table *html.Node) [][]cell {
	var rows [][]cell
	var above []cell
	for group := range table.ChildNodes() {
		for tr := range group.ChildNodes() {
			if tr.DataAtom == atom.Tr {
				above = gridRow(tr, above)
				if slices.ContainsFunc(above, func(c cell) bool { return c.text != "" }) {
					rows = append(rows, above)
				}
			}
		}
	}
	return rows
}

func gridRow(tr *html.Node, above []cell) []cell {
	var row []cell
	inherit := func() {
		for len(row) < len(above) && above[len(row)].spans > 0 {
			c := above[len(row)]
			c.spans--
			row = append(row, c)
		}
	}
	for td := range tr.ChildNodes() {
		if td.DataAtom != atom.Td && td.DataAtom != atom.Th || len(row) >= maxColumns {
			continue
		}
		inherit()
		spans := span(td, "rowspan") - 1
		row = append(row, cell{text: strings.Join(lines(td), " "), link: firstLink(td), header: td.DataAtom == atom.Th, spans: spans})
		for range min(span(td, "colspan"), maxColumns) - 1 {
			row = append(row, cell{spans: spans})
		}
	}
	inherit()
	return row
}

func span(td *html.Node, name string) int {
	n, err := strconv.Atoi(attribute(td.Attr, name))
	if err != nil {
		return 1
	}
	return max(n, 1)
}

func firstLink(n *html.Node) string {
	for d := range n.Descendants() {
		if link := target(d); link != "" && link[0] != '#' { // a footnote or a comment is no page to test
			return link
		}
	}
	return ""
}
