package github

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"ralph/internal/forge/gh"
)

var (
	markdown = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList))
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

func parse(source string) ast.Node { return markdown.Parser().Parse(text.NewReader([]byte(source))) }

// walk visits each node in the order of the text.
func walk(root ast.Node, visit func(ast.Node)) {
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // only visit could fail
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil
	})
}

// span is a part of a text, in bytes.
type span struct{ start, stop int }

func spanOf(lines *text.Segments) span {
	if lines.Len() == 0 {
		return span{}
	}
	return span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
}

func (s span) of(source string) string { return source[s.start:s.stop] }

// rewrite passes each span through inside, and the text between them through outside. The spans are in order.
func rewrite(source string, spans []span, inside, outside func(string) string) string {
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done && s.stop > s.start {
			out.WriteString(outside(source[done:s.start]) + inside(s.of(source)))
			done = s.stop
		}
	}
	return out.String() + outside(source[done:])
}

var (
	hidden        = regexp.MustCompile(`(?s)<!--.*?(-->|$)|^\s*\[.*`)
	tagCharacters = regexp.MustCompile(`[\x{E0000}-\x{E007F}]`)
)

// visible leaves out what GitHub does not show, and so nobody has approved: HTML comments,
// link definitions that nothing uses, and Unicode's tag characters. Code stays as it is.
func visible(source string) string {
	source = tagCharacters.ReplaceAllString(lineEnds.Replace(source), "")
	root, used := parse(source), map[string]bool{}
	walk(root, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Link:
			used[string(node.Destination)+" "+string(node.Title)] = true
		case *ast.Image:
			used[string(node.Destination)+" "+string(node.Title)] = true
		}
	})
	var spans []span
	walk(root, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.RawHTML:
			spans = append(spans, spanOf(node.Segments))
		case *ast.HTMLBlock:
			whole := spanOf(node.Lines())
			spans = append(spans, span{whole.start, max(whole.stop, node.ClosureLine.Stop)})
		case *ast.LinkReferenceDefinition:
			if !used[string(node.Destination)+" "+string(node.Title)] {
				spans = append(spans, spanOf(node.Lines()))
			}
		}
	})
	return strings.TrimSpace(rewrite(source, spans, func(part string) string { return hidden.ReplaceAllString(part, "") }, strings.Clone))
}

var markup = strings.NewReplacer("<", "<"+gh.Joiner, "![", "!"+gh.Joiner+"[")

// inert keeps mentions, HTML and images in a comment as text. In code they are that already.
func inert(source string) string {
	var code []span
	walk(parse(source), func(node ast.Node) {
		if node.Kind() == ast.KindFencedCodeBlock {
			code = append(code, spanOf(node.Lines()))
		} else if part, ok := node.(*ast.Text); ok && node.Parent().Kind() == ast.KindCodeSpan {
			code = append(code, span{part.Segment.Start, part.Segment.Stop})
		}
	})
	return rewrite(source, code, strings.Clone, func(part string) string { return markup.Replace(gh.Unmention(part)) })
}

var fence = regexp.MustCompile("(?m)^`{3,}")

// closeFence ends the code block that a cut has left open.
func closeFence(source string) string {
	open := ""
	for _, found := range fence.FindAllString(source, -1) {
		if open == "" {
			open = found
		} else if len(found) >= len(open) {
			open = ""
		}
	}
	return strings.TrimSuffix(source+"\n"+open, "\n")
}

func firstCodeBlock(source string) string {
	source = lineEnds.Replace(source)
	for block := parse(source).FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() == ast.KindFencedCodeBlock {
			return strings.TrimSpace(spanOf(block.Lines()).of(source))
		}
	}
	return ""
}
