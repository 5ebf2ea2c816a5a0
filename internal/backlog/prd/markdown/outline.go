package markdown

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"ralph/internal/text/clip"
)

// outline is a text's headings and checkboxes. Lines count from 0.
type outline struct {
	source []byte
	starts []int
	// lines are the text without its checkboxes, so that a tick changes no task's words.
	lines []string
	// settled marks the lines that need no remark: they have a checkbox that was read, or are an example.
	settled  []bool
	front    string
	headings []*entry
	items    []*entry
	remarks  []Remark
}

// entry is a heading, or a list item with a checkbox.
type entry struct {
	// It starts in line, its label ends before body, and an item ends before end.
	line, body, end int
	level           int
	label           string
	// box is nil for most headings. sign is what it holds, and optional is Kiro's asterisk after it.
	box      *Box
	sign     string
	optional bool
	// section is the heading above, and owner the item with a checkbox that it is nested in.
	section, owner *entry
	// path has the labels of the items without a checkbox that it is nested in.
	path []string
}

var (
	blocks      = parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	frontMatter = regexp.MustCompile(`\A---[ \t]*\r?\n((?:[ \t]*\r?\n)*[\w-]+:(?s:.*?)\n)---[ \t]*\r?\n`)
	// A letter or digit in brackets, such as spec-kit's [P], is no checkbox, and nor is a link.
	checkbox = regexp.MustCompile(`^\[([ \t]*(?:[xX]|[^\pL\pN\[\]\n]\x{FE0F}?)?[ \t]*)\](\\?\*(?:[ \t]|$))?([^(\[]|$)`)
	// starredNumber is Kiro's asterisk in its other places: 2.3* and *2.3.
	starredNumber = regexp.MustCompile(`^(\d[\d.]*\*\s|\* ?\d[\d.]* [^*]*$)`)
	likeOpenBox   = regexp.MustCompile(`^[\s>\x{A0}]*(?:(?:[-*+•–]|\d+[.)])[\s\x{A0}]*)?(?:\*\*|\\)?(?:\[ \\?\]|☐)|\|\s*(?:- )?\[ \]`)
)

func outlineOf(data []byte) *outline {
	o := &outline{source: slices.Clone(data), starts: []int{0}}
	if !bytes.Contains(data, []byte("\n")) {
		o.source = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	if found := frontMatter.FindSubmatchIndex(o.source); found != nil {
		o.front = strings.TrimSpace(strings.ReplaceAll(string(o.source[found[2]:found[3]]), "\r", ""))
		for i, c := range o.source[:found[1]] {
			if c != '\n' {
				o.source[i] = ' '
			}
		}
	}
	for line := range strings.Lines(string(o.source)) {
		o.starts, o.lines = append(o.starts, o.starts[len(o.lines)]+len(line)), append(o.lines, strings.TrimRight(line, " \t\r\n"))
	}
	o.settled = make([]bool, len(o.lines))
	o.walk(blocks.Parse(text.NewReader(o.source)), len(o.lines), nil, nil)
	for n, line := range o.lines {
		if !o.settled[n] && likeOpenBox.MatchString(line) {
			o.remark(n, "this is not read as a checkbox, since in Markdown it does not start a list item; write `- [ ] ` and check its indent")
		}
	}
	return o
}

func (o *outline) remark(line int, text string) {
	o.remarks = append(o.remarks, Remark{line + 1, text})
}

func (o *outline) lineAt(offset int) int {
	n, _ := slices.BinarySearch(o.starts, offset+1)
	return min(n, len(o.lines)) - 1
}

// walk reads the children of a node that ends before the line end.
func (o *outline) walk(parent ast.Node, end int, owner *entry, path []string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node.Pos() < 0 {
			continue
		}
		line, until := o.lineAt(node.Pos()), end
		if next := node.NextSibling(); next != nil && next.Pos() >= 0 {
			until = max(line+1, o.lineAt(next.Pos()))
		}
		switch node := node.(type) {
		case *ast.Heading:
			if parent.Kind() == ast.KindDocument {
				o.addHeading(o.entry(node, line), node.Level)
			}
		case *ast.List:
			o.walk(node, until, owner, path)
		case *ast.ListItem:
			e := o.entry(node.FirstChild(), line)
			if e.end, e.owner, e.path = until, owner, path; e.box == nil {
				o.walk(node, until, owner, append(slices.Clip(path), e.label))
				continue
			}
			o.items = append(o.items, e)
			o.walk(node, until, e, path)
		case *ast.FencedCodeBlock:
			o.checkClosed(line, line+1+node.Lines().Len())
			o.settle(line, until)
		case *ast.HTMLBlock:
			if node.HTMLBlockType == ast.HTMLBlockType2 { // a comment
				o.settle(line, until)
			}
		}
	}
}

// checkClosed tells of a code block whose fence does not follow its last line.
func (o *outline) checkClosed(line, after int) {
	if after >= len(o.lines) {
		o.remark(line, "this code block is never closed, so no task after it is read")
	} else if fence := strings.TrimSpace(o.lines[after]); !strings.HasPrefix(fence, "```") && !strings.HasPrefix(fence, "~~~") {
		o.remark(after, "this line is indented less than the code block above, so it ends that block, and a later fence may hide tasks; indent it")
	}
}

func (o *outline) settle(from, to int) {
	for n := from; n < to; n++ {
		o.settled[n] = true
	}
}

func (o *outline) addHeading(e *entry, level int) {
	for e.level = level; e.section != nil && e.section.level >= level; {
		e.section = e.section.section
	}
	o.headings = append(o.headings, e)
}

// entry reads a heading, or the first block of a list item.
func (o *outline) entry(block ast.Node, line int) *entry {
	e := &entry{line: line, body: line + 1}
	if len(o.headings) > 0 {
		e.section = o.headings[len(o.headings)-1]
	}
	if block == nil || block.IsRaw() || block.Lines().Len() == 0 {
		return e
	}
	lines := block.Lines()
	start, stop := lines.At(0).Start, lines.At(lines.Len()-1).Stop
	e.body = max(e.body, o.lineAt(stop-1)+1)
	if found := checkbox.FindSubmatchIndex(o.source[start:lines.At(0).Stop]); found != nil {
		e.sign, e.optional = strings.TrimSpace(string(o.source[start+found[2]:start+found[3]])), found[4] >= 0
		e.box = &Box{Start: start + found[2], End: start + found[3], Ticked: strings.ContainsAny(e.sign, "xX✓✔✅☑")}
		n := o.lineAt(start)
		o.lines[n] = string(o.source[o.starts[n]:start]) + strings.TrimSpace(string(o.source[start+found[6]:o.starts[n+1]]))
		o.settled[n], start = true, start+found[6]
	}
	e.label = clip.Line(string(o.source[start:stop]))
	e.optional = e.optional || starredNumber.MatchString(e.label)
	return e
}

var blankLines = regexp.MustCompile(`\n{3,}`)

// text returns the lines from one to before another, but for those to leave out, and takes their common indent off.
func (o *outline) text(from, to int, leaveOut func(line int) bool) string {
	var kept []string
	indent := -1
	for n := from; n < to; n++ {
		if line := o.lines[n]; leaveOut == nil || !leaveOut(n) {
			if width := len(line) - len(strings.TrimLeft(line, " \t")); line != "" && (indent < 0 || width < indent) {
				indent = width
			}
			kept = append(kept, line)
		}
	}
	for i, line := range kept {
		if line != "" {
			kept[i] = line[indent:]
		}
	}
	return blankLines.ReplaceAllString(strings.Trim(strings.Join(kept, "\n"), "\n"), "\n\n")
}

// place names the headings below the title, and the list items, that an entry stands under.
func (e *entry) place() string {
	path := slices.Clone(e.path)
	for h := e.section; h != nil && (h.level > 1 || h == e.section); h = h.section {
		path = slices.Insert(path, 0, h.label)
	}
	return strings.Join(path, " > ")
}

var struckOut = regexp.MustCompile(`^[*_]*(?:\S+ )?~~.*~~`)

// leftOut says why an open checkbox is not to be built, or returns "".
func (e *entry) leftOut() string {
	switch {
	case e.optional:
		return "it is optional; remove its * to have it built"
	case strings.HasPrefix(strings.TrimLeft(e.label, "*_"), "~~"), struckOut.MatchString(e.label) && strings.HasSuffix(e.label, "~~"):
		return "it is struck out"
	}
	return ""
}

// unclear reports whether the checkbox holds a sign that means begun to some people, and dropped to others.
func (e *entry) unclear() bool { return e.sign != "" && !e.box.Ticked }
