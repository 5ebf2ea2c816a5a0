package hub

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/unicode/norm"
)

var (
	unseen = []atom.Atom{atom.Head, atom.Script, atom.Style, atom.Template, atom.Svg}
	blocks = []atom.Atom{
		atom.P, atom.Div, atom.Section, atom.Article, atom.Ul, atom.Ol, atom.Dl, atom.Dt, atom.Dd, atom.Table, atom.Tr,
		atom.Caption, atom.Pre, atom.Blockquote, atom.Details, atom.Summary, atom.Header, atom.Footer, atom.Br, atom.Hr,
	}
	headings = []atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}
)

// headingLevel is 1 to 6 for a heading, else 0.
func headingLevel(tag atom.Atom) int { return slices.Index(headings, tag) + 1 }

func attribute(attributes []html.Attribute, name string) string {
	for _, a := range attributes {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// target returns where a link with words in it leads, or "". Google Docs wraps each address in a redirect of its own.
func target(n *html.Node) string {
	if n.DataAtom != atom.A || !hasText(n) {
		return ""
	}
	href := oneLine(attribute(n.Attr, "href"))
	if query, ok := strings.CutPrefix(href, "https://www.google.com/url?"); ok {
		values, _ := url.ParseQuery(query) // what can be read of it is enough
		return cmp.Or(values.Get("q"), href)
	}
	return href
}

func hasText(n *html.Node) bool {
	for d := range n.Descendants() {
		if d.Type == html.TextNode && strings.TrimSpace(d.Data) != "" {
			return true
		}
	}
	return false
}

// isBold reports whether all the words under n are bold.
func isBold(n *html.Node) bool {
	for d := range n.Descendants() {
		if d.Type == html.TextNode && words(d.Data) != "" && !hasAncestor(d, atom.B, atom.Strong) {
			return false
		}
	}
	return hasText(n)
}

// textWriter turns a tree into the lines that a reader sees.
type textWriter struct {
	strings.Builder
	// marked keeps what a prompt needs beside the words: headings, bullets, the targets of links.
	marked bool
}

// plainText renders a page for a prompt.
func plainText(n *html.Node) string { return strings.Join(render(n, true), "\n") }

// lines returns the bare words under n, a line for each block.
func lines(n *html.Node) []string { return render(n, false) }

func render(n *html.Node, marked bool) []string {
	w := textWriter{marked: marked}
	w.node(n, false)
	var out []string
	for line := range strings.Lines(norm.NFC.String(w.String())) {
		if line = oneLine(line); line != "" {
			out = append(out, line)
		}
	}
	return out
}

func (w *textWriter) node(n *html.Node, preformatted bool) {
	switch {
	case n.Type == html.TextNode && preformatted:
		w.WriteString(n.Data)
	case n.Type == html.TextNode:
		w.WriteString(strings.ReplaceAll(n.Data, "\n", " "))
	case !slices.Contains(unseen, n.DataAtom):
		before, after := w.frame(n)
		w.WriteString(before)
		for child := range n.ChildNodes() {
			w.node(child, preformatted || n.DataAtom == atom.Pre)
		}
		w.WriteString(after)
	}
}

func (w *textWriter) frame(n *html.Node) (before, after string) {
	mark := func(text string) string {
		if w.marked {
			return text
		}
		return ""
	}
	switch level := headingLevel(n.DataAtom); {
	case level > 0:
		return "\n" + mark(strings.Repeat("#", level)+" "), "\n"
	case n.DataAtom == atom.Li && hasText(n):
		return "\n" + mark("- "), "\n"
	case n.DataAtom == atom.P && n.Parent != nil && n.Parent.DataAtom == atom.Li:
		return "", "\n"
	case slices.Contains(blocks, n.DataAtom):
		return "\n", "\n"
	case n.DataAtom == atom.Td || n.DataAtom == atom.Th:
		return "", " " + mark("| ")
	case target(n) != "":
		return "", mark(" (" + target(n) + ")")
	case n.Type == html.ElementNode && n.DataAtom == 0 && !strings.ContainsAny(n.Data, "-:"):
		// No such element exists: the author wrote /node/<nid> and meant text.
		words := []string{n.Data}
		for _, a := range n.Attr {
			words = append(words, a.Key)
		}
		return "<" + strings.Join(words, " ") + ">", ""
	}
	return "", ""
}

var invisible = strings.NewReplacer("\u200b", "", "\u00ad", "", "\x00", "", byteOrderMark, "")

func oneLine(text string) string {
	return strings.Join(strings.Fields(invisible.Replace(strings.ToValidUTF8(text, "\ufffd"))), " ")
}

// shortened drops the middle of a long text: a page opens with its purpose, and grows at its end.
func shortened(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := text[:limit/2], text[len(text)-limit/2:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-len(head)-len(tail), tail), "")
}

// newest joins as many of the last notes as fit.
func newest(notes []string, limit int) string {
	var kept []string
	room := limit
	for i, note := range slices.Backward(notes) {
		note = shortened(note, limit/2)
		if room -= len(note) + len("\n\n"); room < 0 {
			kept = append(kept, fmt.Sprintf("[%d older entries left out]", i+1))
			break
		}
		kept = append(kept, note)
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n\n")
}
