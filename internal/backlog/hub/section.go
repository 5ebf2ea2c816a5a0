package hub

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// section is the part of a page that ralph adds to.
type section struct {
	id, title string
	// names matches the words of its id or heading as people write them.
	names *regexp.Regexp
}

var (
	notesSection = section{
		"implementation-notes", "Implementation notes",
		regexp.MustCompile(`^(\d+ )*(implementation ?notes|(implementierungs|umsetzungs) ?(notizen|hinweise))$`),
	}
	findsSection   = section{"finds", "Finds", regexp.MustCompile(`^finds$`)}
	lessonsSection = section{"lessons", "Lessons", regexp.MustCompile(`^(lessons( learned)?|lektionen)$`)}
)

// add returns the page's source with the note in the section, unless it is there already.
func (s section) add(p page, n note) string {
	if n.empty() || strings.Contains(p.source, n.marker()) {
		return p.source
	}
	return s.append(p, n.render(p.markdown()))
}

// append returns the page's source with one run of bytes inserted: the
// addition at the end of the section, which is made if need be.
func (s section) append(p page, addition string) string {
	if addition == "" {
		return p.source
	}
	if p.markdown() {
		at, found := s.markdownEnd(p.source)
		if !found {
			addition = "## " + s.title + "\n\n" + addition
		}
		if at < len(p.source) {
			addition += "\n"
		}
		return insert(p.source, at, "\n"+addition)
	}
	at, found := s.htmlEnd(p.source)
	if !found {
		addition = fmt.Sprintf("<section id=%q>\n<h2>%s</h2>\n%s</section>\n", s.id, s.title, addition)
	}
	return insert(p.source, at, addition)
}

// insert puts whole lines into source, with the line ends and the encoding that it has.
func insert(source string, at int, addition string) string {
	if indented := strings.TrimRight(source[:at], " \t"); strings.HasSuffix(indented, "\n") {
		at = len(indented)
	} else if at > 0 {
		addition = "\n" + addition
	}
	if strings.Contains(source, "\r\n") {
		addition = strings.ReplaceAll(addition, "\n", "\r\n")
	}
	if legacy := legacyEncoding(source); legacy != nil {
		addition, _ = legacy.NewEncoder().String(addition) // a character that it lacks becomes an entity
	}
	return source[:at] + addition + source[at:]
}

// tag is a start or end tag with its place in the source.
type tag struct {
	html.Token
	start, end int
}

// tags uses the tokenizer because the parser keeps no positions. Both skip comments and scripts.
func tags(source string) []tag {
	var found []tag
	tokens := html.NewTokenizer(strings.NewReader(source))
	for at := 0; ; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return found
		}
		end := at + len(tokens.Raw())
		if kind == html.StartTagToken || kind == html.EndTagToken || kind == html.SelfClosingTagToken {
			found = append(found, tag{tokens.Token(), at, end})
		}
		at = end
	}
}

// htmlEnd returns where the section's content ends, or else where a new section belongs.
func (s section) htmlEnd(source string) (at int, found bool) {
	all := tags(source)
	for i, t := range all {
		if t.Type != html.EndTagToken && s.names.MatchString(words(attribute(t.Attr, "id"))) {
			return cmp.Or(closing(t, all[i+1:]), nextSection(all[i+1:]), bodyEnd(source, all[i+1:])), true
		}
	}
	return bodyEnd(source, all), false
}

// titleEnd returns where the page's first h1 ends, or else where its body does.
func titleEnd(source string) int {
	all := tags(source)
	for _, t := range all {
		if t.Type == html.EndTagToken && t.DataAtom == atom.H1 {
			return len(source) - len(strings.TrimLeft(source[t.end:], "\r\n"))
		}
	}
	return bodyEnd(source, all)
}

// closing returns where the container that opens with t is closed, or 0.
func closing(t tag, rest []tag) int {
	if headingLevel(t.DataAtom) > 0 {
		return 0
	}
	depth := 1
	for _, next := range rest {
		if next.Data != t.Data {
			continue
		}
		if next.Type != html.EndTagToken {
			depth++
		} else if depth--; depth == 0 {
			return next.start
		}
	}
	return 0
}

// nextSection ends a section that has no end tag of its own. Its first heading is its title.
func nextSection(rest []tag) int {
	for i, t := range rest {
		title := i == 0 && t.Type == html.StartTagToken && t.DataAtom != atom.Section
		if !title && (t.DataAtom == atom.Section || t.DataAtom == atom.H2 && t.Type == html.StartTagToken) {
			return t.start
		}
	}
	return 0
}

func bodyEnd(source string, all []tag) int {
	for _, t := range all {
		if t.Type == html.EndTagToken && (t.DataAtom == atom.Main || t.DataAtom == atom.Body || t.DataAtom == atom.Html) {
			return t.start
		}
	}
	return len(source)
}

// markdownEnd is htmlEnd for Markdown, where the section is a heading or the same element.
func (s section) markdownEnd(source string) (at int, found bool) {
	body := []byte(strings.TrimPrefix(source, byteOrderMark))
	offset := len(source) - len(body)
	level := 0
	for n := markdown.Parser().Parse(text.NewReader(body)).FirstChild(); n != nil; n = n.NextSibling() {
		if n.Lines().Len() == 0 {
			continue
		}
		content := string(n.Lines().Value(body))
		start := offset + bytes.LastIndexByte(body[:n.Lines().At(0).Start], '\n') + 1
		switch n := n.(type) {
		case *ast.Heading:
			if n.Level <= level {
				return start, true
			}
			if title, _, _ := strings.Cut(content, "{#"); level == 0 && s.names.MatchString(words(title)) {
				level = n.Level
			}
		case *ast.HTMLBlock:
			if _, opens := s.htmlEnd(content); opens && level == 0 {
				end, _ := s.htmlEnd(source[start:])
				return start + end, true
			}
		}
	}
	return len(source), level > 0
}
