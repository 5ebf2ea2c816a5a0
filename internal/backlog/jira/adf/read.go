package adf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	tooDeep = "[nested too deeply to show]"
	maxSpan = 50
)

// Markdown renders a document. Text is not escaped, since a model reads it and
// must see names such as field_price as they were typed.
func Markdown(doc Node) string { return strings.Trim(block(doc, 0), "\n") }

func block(n Node, depth int) string {
	if depth > MaxDepth {
		return tooDeep
	}
	inner := func() string { return blocks(n.Content, depth+1) }
	switch n.Type {
	case "heading":
		return strings.Repeat("#", number(n.Attrs.Level, 1, 6)) + " " + inner()
	case "bulletList", "orderedList", "taskList", "decisionList":
		return list(n, depth)
	case "codeBlock":
		code := n.Plain()
		fence := backticks(code, 3)
		return fence + str(n.Attrs.Language) + "\n" + strings.TrimSuffix(code, "\n") + "\n" + fence
	case "blockquote":
		return indent(inner(), "> ", "> ")
	case "panel":
		gap := "\n\n" // so that a heading, list or table stays one
		if len(n.Content) == 0 || n.Content[0].Type == "paragraph" {
			gap = " "
		}
		return indent("**"+cmp.Or(str(n.Attrs.PanelType), "note")+":**"+gap+inner(), "> ", "> ")
	case "expand", "nestedExpand":
		return strings.TrimSpace(wrap(str(n.Attrs.Title), "**", "**") + "\n\n" + inner())
	case "rule":
		return "---"
	case "table":
		return table(n, depth)
	case "blockCard", "embedCard", "media":
		return inline(n)
	default:
		// A type that Atlassian adds later still gives its content.
		return cmp.Or(inner(), n.Text, str(n.Attrs.Text))
	}
}

var inlineTypes = []string{
	"text", "hardBreak", "mention", "status", "emoji", "date", "inlineCard", "mediaInline", "inlineExtension", "placeholder",
}

// blocks joins children, which may be blocks, inline nodes or a mix.
func blocks(nodes []Node, depth int) string {
	var out strings.Builder
	wasInline := false
	for _, n := range nodes {
		isInline := slices.Contains(inlineTypes, n.Type)
		var text string
		if isInline {
			text = inline(n)
		} else {
			text = block(n, depth)
		}
		if text == "" {
			continue
		}
		switch {
		case out.Len() == 0, isInline && wasInline:
		case wasInline || strings.HasSuffix(n.Type, "List"):
			out.WriteString("\n")
		default:
			out.WriteString("\n\n")
		}
		out.WriteString(text)
		wasInline = isInline
	}
	return out.String()
}

func inline(n Node) string {
	switch n.Type {
	case "text":
		return marked(n)
	case "hardBreak":
		return "\n"
	case "status":
		return wrap(str(n.Attrs.Text), "[", "]")
	case "emoji":
		return cmp.Or(str(n.Attrs.Text), str(n.Attrs.ShortName))
	case "date":
		ms, err := strconv.ParseInt(str(n.Attrs.Timestamp), 10, 64)
		if err != nil {
			return str(n.Attrs.Timestamp)
		}
		return time.UnixMilli(ms).UTC().Format(time.DateOnly)
	case "inlineCard", "blockCard", "embedCard":
		return wrap(str(n.Attrs.URL), "<", ">")
	case "media", "mediaInline":
		return "[attachment: " + cmp.Or(str(n.Attrs.Alt), str(n.Attrs.URL), "not shown") + "]"
	case "placeholder": // the editor's hint in an empty field, which nobody wrote
		return ""
	default:
		return str(n.Attrs.Text)
	}
}

func marked(n Node) string {
	text := n.Text
	mark := func(name string) int { return slices.IndexFunc(n.Marks, func(m Node) bool { return m.Type == name }) }
	if mark("code") >= 0 {
		if ticks := backticks(text, 1); len(ticks) > 1 {
			text = wrap(text, ticks+" ", " "+ticks)
		} else {
			text = wrap(text, ticks, ticks)
		}
	}
	for _, style := range [][2]string{{"em", "*"}, {"strong", "**"}, {"strike", "~~"}} {
		if mark(style[0]) >= 0 {
			text = wrap(text, style[1], style[1])
		}
	}
	if at := mark("link"); at >= 0 {
		if href := str(n.Marks[at].Attrs.Href); href != n.Text {
			text = wrap(text, "[", "]("+href+")")
		}
	}
	return text
}

func list(n Node, depth int) string {
	var items []string
	next := 1
	if n.Attrs.Order != nil {
		next = number(n.Attrs.Order, 0, 1e8)
	}
	for _, item := range n.Content {
		bullet, box := "- ", ""
		switch {
		case item.Type == "taskList": // a nested checklist is its parent item's sibling
			items = append(items, indent(block(item, depth+1), "  ", "  "))
			continue
		case n.Type == "orderedList":
			bullet = strconv.Itoa(next) + ". "
			next++
		case n.Type == "decisionList":
			box = "Decision: "
		case n.Type == "taskList" && str(item.Attrs.State) == "DONE":
			box = "[x] "
		case n.Type == "taskList":
			box = "[ ] "
		}
		items = append(items, indent(box+block(item, depth+1), bullet, strings.Repeat(" ", len(bullet))))
	}
	return strings.Join(items, "\n")
}

var cellText = strings.NewReplacer("|", `\|`, "\n\n", "<br>", "\n", "<br>")

func table(n Node, depth int) string {
	var rows [][]string
	width := 0
	lastRow := map[int]int{} // by column: how far down its newest cell reaches. Markdown can only repeat such a cell.
	for i, row := range n.Content {
		var cells []string
		repeat := func() {
			for i > 0 && lastRow[len(cells)] >= i && len(cells) < len(rows[i-1]) {
				cells = append(cells, rows[i-1][len(cells)])
			}
		}
		for _, cell := range row.Content {
			repeat()
			text := cellText.Replace(block(cell, depth+2))
			for range number(cell.Attrs.Colspan, 1, maxSpan) {
				lastRow[len(cells)] = i + number(cell.Attrs.Rowspan, 1, maxSpan) - 1
				cells, text = append(cells, text), ""
			}
		}
		repeat()
		rows, width = append(rows, cells), max(width, len(cells))
	}
	if width == 0 {
		return ""
	}
	// Markdown drops the cells that the first row has no column for.
	rows[0] = append(rows[0], make([]string, width-len(rows[0]))...)
	rows = slices.Insert(rows, 1, slices.Repeat([]string{"---"}, width))
	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = "| " + strings.Join(cells, " | ") + " |"
	}
	return strings.Join(lines, "\n")
}

// wrap puts delimiters around text, inside its outer white space, where Markdown wants them.
func wrap(text, left, right string) string {
	core := strings.TrimSpace(text)
	if core == "" {
		return text
	}
	before, after, _ := strings.Cut(text, core)
	return before + left + core + right + after
}

func indent(text, first, rest string) string {
	return first + strings.ReplaceAll(text, "\n", "\n"+rest)
}

// backticks returns a run of at least n that is longer than any in text.
func backticks(text string, n int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

func number(v Value, least, most int) int {
	n, _ := strconv.Atoi(str(v))
	return min(max(n, least), most)
}
