package adf

import (
	"bufio"
	"bytes"
	"encoding/json"
	"html"
	"slices"
	"sort"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

// CutNote ends a text that Fit had to shorten.
const CutNote = "(Cut to fit Jira's limit. The rest is in the run's artifacts.)"

// Fit returns a document of the Markdown and then the footer, whose JSON takes at most limit bytes.
func Fit(markdown string, limit int, footer ...Node) Node {
	build := func(length int) Node {
		content := FromMarkdown(strings.ToValidUTF8(markdown[:length], ""))
		if length < len(markdown) {
			content = append(content, Line(CutNote, "em"))
		}
		return Doc(append(content, footer...)...)
	}
	fits := func(doc Node) bool {
		data, err := json.Marshal(doc)
		return err == nil && len(data) <= limit
	}
	length := min(len(markdown), limit)
	if doc := build(length); fits(doc) {
		return doc
	}
	return build(max(0, sort.Search(length, func(n int) bool { return !fits(build(n)) })-1))
}

// FromMarkdown returns the blocks of a text. HTML and @names stay text, and only web addresses become links.
func FromMarkdown(markdown string) []Node {
	src := source(markdown)
	root := goldmark.New(goldmark.WithExtensions(extension.Linkify)).Parser().Parse(text.NewReader(src))
	return src.blocks(root, 0)
}

type source []byte

// maxNesting keeps what is written well inside what is read: a list costs two levels.
const maxNesting = MaxDepth / 4

func (s source) blocks(parent ast.Node, depth int) []Node {
	if depth > maxNesting {
		return []Node{Line(tooDeep)}
	}
	var out []Node
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		out = append(out, s.block(n, depth)...)
	}
	return out
}

// block heeds that lists and quotes may hold only paragraphs, lists and code.
func (s source) block(n ast.Node, depth int) []Node {
	out := Node{Type: "paragraph"}
	switch n := n.(type) {
	case *ast.Heading:
		if out.Content = s.inlines(n, nil, 0); depth == 0 {
			out.Type, out.Attrs.Level = "heading", value(n.Level)
		}
	case *ast.ThematicBreak:
		if depth == 0 {
			return []Node{{Type: "rule"}}
		}
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		code := n.Lines().Value(s)
		if tag, ok := n.(*ast.HTMLBlock); ok && tag.HasClosure() {
			code = slices.Concat(code, tag.ClosureLine.Value(s))
		}
		out = Node{Type: "codeBlock", Content: leaf(strings.TrimRight(string(code), "\n"), nil)}
	case *ast.Blockquote:
		if out = (Node{Type: "blockquote", Content: s.blocks(n, depth+1)}); depth > 0 {
			return out.Content
		}
	case *ast.List:
		out = s.list(n, depth)
	default:
		out.Content = s.inlines(n, nil, 0)
	}
	if len(out.Content) == 0 {
		return nil
	}
	return []Node{out}
}

func (s source) list(n *ast.List, depth int) Node {
	out := Node{Type: "bulletList"}
	if n.IsOrdered() {
		out = Node{Type: "orderedList", Attrs: Attrs{Order: value(n.Start)}}
	}
	for item := n.FirstChild(); item != nil; item = item.NextSibling() {
		content := s.blocks(item, depth+1)
		if len(content) == 0 || strings.HasSuffix(content[0].Type, "List") {
			content = slices.Insert(content, 0, Node{Type: "paragraph"})
		}
		out.Content = append(out.Content, Node{Type: "listItem", Content: content})
	}
	return out
}

func (s source) inlines(parent ast.Node, marks []Node, depth int) []Node {
	if depth > maxNesting {
		return leaf(tooDeep, nil)
	}
	var out []Node
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		for _, next := range s.inline(n, marks, depth+1) {
			// The parser splits text at every space, and each node costs room in a comment.
			if last := len(out) - 1; last >= 0 && sameStyle(out[last], next) {
				out[last].Text += next.Text
			} else {
				out = append(out, next)
			}
		}
	}
	return out
}

func sameStyle(a, b Node) bool {
	return a.Type == "text" && b.Type == "text" && slices.EqualFunc(a.Marks, b.Marks, func(a, b Node) bool {
		return a.Type == b.Type && bytes.Equal(a.Attrs.Href, b.Attrs.Href)
	})
}

func (s source) inline(n ast.Node, marks []Node, depth int) []Node {
	switch n := n.(type) {
	case *ast.Text:
		words := string(n.Value(s))
		if !n.IsRaw() {
			words = unescape(n.Value(s))
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			return append(leaf(words, marks), Node{Type: "hardBreak"})
		}
		return leaf(words, marks)
	case *ast.RawHTML:
		return leaf(string(n.Segments.Value(s)), marks)
	case *ast.CodeSpan: // code goes with no other mark but a link
		links := slices.DeleteFunc(slices.Clone(marks), func(m Node) bool { return m.Type != "link" })
		return s.inlines(n, with(links, Node{Type: "code"}), depth)
	case *ast.Emphasis:
		return s.inlines(n, with(marks, Node{Type: []string{"em", "strong"}[n.Level-1]}), depth)
	case *ast.AutoLink:
		return leaf(string(n.Label(s)), linked(marks, string(n.URL(s))))
	case *ast.Link:
		return s.inlines(n, linked(marks, unescape(n.Destination)), depth)
	default:
		return s.inlines(n, marks, depth)
	}
}

// unescape resolves backslashes and entities in one pass, which goldmark offers only on the way to HTML.
func unescape(raw []byte) string {
	var out strings.Builder
	w := bufio.NewWriterSize(&out, len(raw))
	goldhtml.DefaultWriter.Write(w, raw)
	_ = w.Flush() // a Builder takes everything
	return html.UnescapeString(out.String())
}

func linked(marks []Node, href string) []Node {
	if !strings.HasPrefix(href, "https://") && !strings.HasPrefix(href, "http://") {
		return marks
	}
	return with(marks, Node{Type: "link", Attrs: Attrs{Href: value(href)}})
}

func with(marks []Node, mark Node) []Node {
	if slices.ContainsFunc(marks, func(m Node) bool { return m.Type == mark.Type }) {
		return marks
	}
	return append(slices.Clone(marks), mark)
}

// leaf returns no node for no text, because Jira refuses an empty one.
func leaf(words string, marks []Node) []Node {
	if words == "" {
		return nil
	}
	return []Node{{Type: "text", Text: words, Marks: marks}}
}
