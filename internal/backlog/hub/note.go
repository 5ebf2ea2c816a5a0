package hub

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/backlog/tracker"
)

// A note stands between two comments, which HTML and Markdown both hide.
const (
	noteStart = "<!-- ralph:note %s -->"
	noteEnd   = "<!-- /ralph:note -->"
	// maxNoteLine keeps one long answer from filling a page.
	maxNoteLine = 4000
)

// A block never spans another comment, so one whose end a person deleted cannot swallow what follows.
var noteBlock = regexp.MustCompile(`<!-- ralph:note [0-9a-f]+ -->(?:[^<]|<[^!])*` + noteEnd)

// note is one addition to a page.
type note struct {
	id, title, text string
	lists           []list
}

type list struct {
	title string
	items []string
}

func (n note) marker() string { return fmt.Sprintf(noteStart, tracker.Digest(n.id)) }

func (n note) empty() bool {
	return oneLine(n.text) == "" && !slices.ContainsFunc(n.lists, func(l list) bool { return len(l.filled()) > 0 })
}

func (l list) filled() []string {
	return slices.DeleteFunc(slices.Clone(l.items), func(item string) bool { return oneLine(item) == "" })
}

// syntax is how one of the two formats writes a note.
type syntax struct {
	title, text, listTitle, listStart, item, listEnd string
	escape                                           func(string) string
}

var (
	htmlSyntax = syntax{
		title: "<h3>%s</h3>\n", text: "<p>%s</p>\n", listTitle: "<h4>%s</h4>\n",
		listStart: "<ul>\n", item: "<li>%s</li>\n", listEnd: "</ul>\n", escape: html.EscapeString,
	}
	markdownSyntax = syntax{
		title: "**%s**\n\n", text: "%s\n\n", listTitle: "%s:\n\n", item: "- %s\n", listEnd: "\n", escape: escapeMarkdown,
	}

	inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]~|$]")
	blockMarkup  = regexp.MustCompile(`^([-+#=]|\d+[.)])`)
	angles       = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

func escapeMarkdown(line string) string {
	line = angles.Replace(inlineMarkup.ReplaceAllString(line, `\$0`))
	if mark := blockMarkup.FindString(line); mark != "" {
		return mark[:len(mark)-1] + `\` + line[len(mark)-1:]
	}
	return line
}

func (n note) render(markdown bool) string {
	s := htmlSyntax
	var out strings.Builder
	out.WriteString(n.marker() + "\n")
	if markdown {
		s = markdownSyntax
		out.WriteString("\n")
	}
	line := func(format, text string) {
		if text = oneLine(shortened(text, maxNoteLine)); text != "" {
			fmt.Fprintf(&out, format, s.escape(text))
		}
	}
	line(s.title, n.title)
	line(s.text, n.text)
	for _, l := range n.lists {
		if items := l.filled(); len(items) > 0 {
			line(s.listTitle, l.title)
			out.WriteString(s.listStart)
			for _, item := range items {
				line(s.item, item)
			}
			out.WriteString(s.listEnd)
		}
	}
	return out.String() + noteEnd + "\n"
}
