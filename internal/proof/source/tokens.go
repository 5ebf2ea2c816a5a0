package source

import "strings"

type kind int

const (
	none kind = iota
	word
	number
	// quoted is a string between two plain quotes.
	quoted
	// opaque is any other literal: a character, a raw or interpolated string, a regular expression, markup.
	opaque
	operator
	comment
)

type token struct {
	kind       kind
	text       string
	start, end int
	// line and lastLine count from 0.
	line, lastLine int
	// parent is the bracket that is open around the token, and partner is a bracket's other half. Both are -1 if there is none.
	parent, partner int
}

func (t token) opens() bool  { return t.kind == operator && among(t.text, "( [ {") }
func (t token) closes() bool { return t.kind == operator && among(t.text, ") ] }") }

// endsValue reports whether an operator after the token has a left side.
func (t token) endsValue() bool {
	if t.kind == word {
		return !among(t.text, "return case if else elif while for in of and or not is yield await throw match move mut typeof default when")
	}
	return t.kind == number || t.kind == quoted || t.kind == opaque || t.closes()
}

// listing is a source file as tokens, with the comments apart.
type listing struct {
	lang             language
	text             string
	tokens, comments []token
}

func read(lang language, text string) *listing {
	l := &listing{lang: lang, text: text}
	s := scanner{lang: lang, text: text, at: len(text) - len(strings.TrimPrefix(text, bom)), inPage: lang == php}
	open, line, counted := -1, 0, 0
	for t := s.next(); t.kind != none; t = s.next() {
		t.line = line + strings.Count(text[counted:t.start], "\n")
		t.lastLine = t.line + strings.Count(t.text, "\n")
		line, counted = t.lastLine, t.end
		t.parent, t.partner = open, -1
		switch {
		case t.kind == comment:
			l.comments = append(l.comments, t)
			continue
		case t.opens():
			open = len(l.tokens)
		case t.closes() && open >= 0:
			l.tokens[open].partner = len(l.tokens)
			t.partner, t.parent = open, l.tokens[open].parent
			open = t.parent
		}
		l.tokens = append(l.tokens, t)
	}
	return l
}

// at returns a token, or an empty one outside the file.
func (l *listing) at(i int) token {
	if i < 0 || i >= len(l.tokens) {
		return token{line: -1, lastLine: -1, parent: -1, partner: -1}
	}
	return l.tokens[i]
}

func (l *listing) startsLine(i int) bool { return l.at(i-1).lastLine != l.at(i).line }

// lineStart returns where the line that holds an offset begins.
func (l *listing) lineStart(offset int) int {
	if start := strings.LastIndexByte(l.text[:offset], '\n') + 1; start > 0 || !strings.HasPrefix(l.text, bom) {
		return start
	}
	return len(bom)
}

func (l *listing) indent(i int) int { return l.tokens[i].start - l.lineStart(l.tokens[i].start) }

// spell joins the tokens from one up to another with spaces.
func (l *listing) spell(from, to int) string {
	var texts []string
	for _, t := range l.tokens[from:to] {
		texts = append(texts, t.text)
	}
	return strings.Join(texts, " ")
}

// isDocstring reports whether a token is a Python string that stands as a statement of its own.
func (l *listing) isDocstring(i int) bool {
	t := l.at(i)
	return l.lang == python && (t.kind == quoted || t.kind == opaque) && t.parent < 0 && strings.IndexAny(strings.TrimLeft(t.text, "rRuU"), `"'`) == 0 &&
		l.startsLine(i) && l.startsLine(i+1) && l.at(i-1).text != `\`
}
