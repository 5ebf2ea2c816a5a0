package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"text/tabwriter"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// ProofsTable is the result of `ralph prove` for a terminal. Its last line is the verdict.
func ProofsTable(r work.BranchProof) string {
	page := newProofsPage(r)
	var out strings.Builder
	line := func(indent, text string) { fmt.Fprintln(&out, indent+flat(text)) }
	if page.heading != "" {
		line("", page.heading)
		for _, fact := range page.facts {
			line("", fact)
		}
		var table strings.Builder
		columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
		for _, row := range page.rows {
			fmt.Fprintf(columns, "%s\t%s\t%s\n", row[0], row[1], flat(row[2]))
		}
		columns.Flush()
		out.WriteString("\n")
		for row := range strings.Lines(table.String()) {
			fmt.Fprintln(&out, strings.TrimSpace(row))
		}
		out.WriteString("\n")
	}
	for _, s := range page.sections {
		line("", s.title)
		for _, item := range s.items {
			line("  - ", item)
		}
		for text := range strings.Lines(Plain(s.output)) {
			fmt.Fprintln(&out, strings.TrimRight("  | "+clip.Chars(text, maxLine), " \n"))
		}
		if s.advice != "" {
			line("  ", s.advice)
		}
		for _, command := range s.commands {
			fmt.Fprintln(&out, "    "+command)
		}
		out.WriteString("\n")
	}
	if r.Result == work.NotProven {
		line("", "The whole output is in "+r.Logs)
	}
	line("", page.verdict)
	return out.String()
}

// ProofsMarkdown is the same for a job summary. Each part is an HTML block on one line, in which Markdown means nothing.
func ProofsMarkdown(r work.BranchProof) string {
	page := newProofsPage(r)
	var out strings.Builder
	block := func(tag, inner string) { fmt.Fprintf(&out, "<%s>%s</%[1]s>\n\n", tag, inner) }
	list := func(items []string) {
		if len(items) > 0 {
			block("ul", each("li", items...))
		}
	}
	verbatim := func(text string) {
		if text != "" {
			block("pre", strings.ReplaceAll(html.EscapeString(Plain(text)), "\n", "&#10;"))
		}
	}
	out.WriteString("## ralph prove\n\n")
	block("p", each("strong", page.verdict))
	if page.heading != "" {
		rows := "<tr>" + each("th", "Proof", "Result", "Found") + "</tr>"
		for _, row := range page.rows {
			rows += "<tr>" + each("td", row[:]...) + "</tr>"
		}
		block("table", rows)
		list(append([]string{page.heading}, page.facts...))
	}
	for _, s := range page.sections {
		out.WriteString(each("h3", s.title) + "\n\n")
		list(s.items)
		verbatim(s.output)
		if s.advice != "" {
			out.WriteString(each("p", s.advice) + "\n\n")
		}
		verbatim(strings.Join(s.commands, "\n"))
	}
	return out.String()
}

// flat is oneLine with room for a long command.
func flat(text string) string { return Plain(clip.Chars(clip.Line(visible(text)), 4*maxLine)) }

// each puts each text into an element of its own. What stands between backticks becomes code.
func each(tag string, texts ...string) string {
	var out strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&out, "<%s>%s</%[1]s>", tag, codeSpan.ReplaceAllString(html.EscapeString(flat(text)), "<code>$1</code>"))
	}
	return out.String()
}

var codeSpan = regexp.MustCompile("`([^`]+)`")
