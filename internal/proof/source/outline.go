package source

import "strings"

// row is a line of code. Rows form a tree by their indentation, which works alike in every language.
type row struct {
	// first and end bound its tokens.
	first, end int
	// code is its tokens with spaces between them, and with "" for each literal.
	code   string
	indent int
	// parent is the row that it stands under, or -1.
	parent   int
	children []int
}

// outline returns a file's rows, and the row of each token.
func (l *listing) outline() (rows []row, rowOf []int) {
	rowOf = make([]int, len(l.tokens))
	for first := 0; first < len(l.tokens); {
		r := row{first: first, indent: l.indent(first), parent: len(rows) - 1}
		var words []string
		for r.end = first; r.end < len(l.tokens) && (r.end == first || !l.startsLine(r.end)); r.end++ {
			rowOf[r.end] = len(rows)
			if t := l.at(r.end); t.kind == quoted || t.kind == opaque {
				words = append(words, `""`)
			} else {
				words = append(words, t.text)
			}
		}
		r.code = strings.Join(words, " ")
		// What closes a list of parameters, or opens a body on a line of its own, belongs to the row that began it.
		continues := among(words[0], ") { where")
		for r.parent >= 0 && (rows[r.parent].indent > r.indent || rows[r.parent].indent == r.indent && !continues) {
			r.parent = rows[r.parent].parent
		}
		if r.parent >= 0 {
			rows[r.parent].children = append(rows[r.parent].children, len(rows))
		}
		if continues {
			r.indent += len(l.text) // Nothing stands under it.
		}
		rows, first = append(rows, r), r.end
	}
	return rows, rowOf
}

// callee returns the dotted name before a bracket, such as "log.Printf" or "new Error".
func (l *listing) callee(bracket int) string {
	first := bracket
	for bracket-first < 12 && !l.startsLine(first) && (l.at(first-1).kind == word || among(l.at(first-1).text, ". :: -> ?. !")) {
		first--
	}
	return l.spell(first, bracket)
}
