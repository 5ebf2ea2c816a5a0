package hub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"ralph/internal/work"
)

var (
	address = regexp.MustCompile(`(?:^|[\s(])((?:https?://|/)(?:\S*[^\s.,;:)])?)(?:$|[\s.,;:)])`)
	// label has one group for each field.
	label = regexp.MustCompile(`(?i)(?:^|[\s(])(?:(` + strings.Join(fieldNames[fieldURL], "|") + `)|(` +
		strings.Join(fieldNames[fieldAction], "|") + `)|(` + strings.Join(fieldNames[fieldExpected], "|") + `))\s*:`)
	// separators are tried in order, so that a dash inside a part survives where arrows divide the parts.
	separators = []*regexp.Regexp{
		regexp.MustCompile(`\s\|\s`), regexp.MustCompile(`→|⇒|➜|-+>|=>`), regexp.MustCompile(`\s[–—]\s`),
		regexp.MustCompile(`\s-+\s`), regexp.MustCompile(`\n`),
	}
	leadingAddress = regexp.MustCompile(`^((?:https?://|/)\S*?)(?::|,|\s+[-–—|])\s+(.+)$`)
	trailingMarks  = regexp.MustCompile(`(?:[\s,;|→⇒–—]|\s-+>?|=>)+$`)
)

func looksLikeURL(text string) bool {
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// item reads a list item: labelled parts, parts between separators, or a title over a list of rows.
func (p *plan) item(li *html.Node) {
	nested := nestedItems(li)
	parts := lines(li)
	if len(parts) == 0 {
		return
	}
	if len(nested) > 0 && !slices.ContainsFunc(nested, func(n *html.Node) bool { return !wholeRow(n) }) {
		for _, n := range nested {
			p.item(n)
		}
		return
	}
	if p.labelled(li) {
		return
	}
	if li.DataAtom == atom.Li && (p.open || p.continuedBy(li)) {
		p.extend(strings.Join(parts, " "), "; ")
		p.steps = append(p.steps, li)
		return
	}
	p.flush()
	switch row, ok := divided(strings.Join(parts, "\n"), firstLink(li)); {
	case !ok:
		p.ignore(strings.Join(parts, " "), `is not written as "URL → action → expected result"`)
	case p.past && !wholeRow(li):
		p.ignore(strings.Join(parts, " "), "is under a later heading, and lacks a URL or an action")
	default:
		p.add(row)
	}
}

// continuedBy reports whether n is a later line of the paragraph that holds the last label.
func (p *plan) continuedBy(n *html.Node) bool {
	return attribute(n.Attr, continues) != "" && p.pending != work.QARow{}
}

// extend adds text to the field that the last label named.
func (p *plan) extend(text, separator string) {
	if value := p.last.of(&p.pending); *value == "" {
		*value = text
	} else if len(*value) <= maxPlanText { // a longer one is refused anyway
		*value += separator + text
	}
}

// isLabel reports whether a line is nothing but a field's name.
func isLabel(line string) bool {
	line = strings.TrimSuffix(line, ":") + ":"
	return label.FindString(line) == line
}

func nestedItems(li *html.Node) []*html.Node {
	var items []*html.Node
	for list := range li.ChildNodes() {
		for item := range list.ChildNodes() {
			if item.DataAtom == atom.Li {
				items = append(items, item)
			}
		}
	}
	return items
}

func wholeRow(li *html.Node) bool {
	text := strings.Join(lines(li), "\n")
	row, _ := divided(text, firstLink(li))
	return row.URL != "" && row.Action != ""
}

// divided reads "URL → action → expected result", or "action → expected result" with the URL somewhere in the action.
func divided(text, link string) (work.QARow, bool) {
	for _, separator := range separators {
		parts := separator.Split(text, -1)
		if len(parts) < 2 {
			continue
		}
		for i := range parts {
			parts[i] = oneLine(parts[i])
		}
		last := len(parts) - 1
		row := work.QARow{Expected: parts[last]}
		if looksLikeURL(parts[0]) && !strings.Contains(parts[0], " ") || last > 1 && link != "" {
			row.URL, parts = cell{text: parts[0], link: link}.url(), parts[1:]
		}
		row.Action = strings.Join(parts[:len(parts)-1], " → ")
		return withAddress(row, link), true
	}
	return work.QARow{}, false
}

// withAddress finds the URL of a row that names it only in its action.
func withAddress(row work.QARow, link string) work.QARow {
	if row.URL != "" {
		return row
	}
	if match := leadingAddress.FindStringSubmatch(row.Action); match != nil {
		row.URL, row.Action = match[1], match[2]
	} else if match := address.FindStringSubmatch(row.Action); match != nil {
		row.URL = match[1]
	}
	row.URL = cmp.Or(row.URL, link)
	return row
}

// labelled reads "URL: … Action: … Expected: …", which may be spread over
// several items or paragraphs. It reports whether n has such labels.
func (p *plan) labelled(n *html.Node) bool {
	var text string
	for _, line := range lines(n) {
		if n.DataAtom != atom.Li && isLabel(line) {
			line = strings.TrimSuffix(line, ":") + ":"
		}
		text += line + " "
	}
	matches := label.FindAllStringSubmatchIndex(text, -1)
	if len(matches) == 0 {
		return false
	}
	lead := text[:matches[0][0]]
	if attribute(n.Attr, continues) != "" {
		lead = strings.Join(append(p.lead, lead), " ")
	}
	p.lead = nil
	if lead = trailingMarks.ReplaceAllString(lead, ""); lead != "" {
		p.flush()
		switch first := labelField(matches[0]); {
		case first == fieldExpected && (n.DataAtom == atom.Li || address.MatchString(lead)):
			p.pending = withAddress(work.QARow{Action: lead}, "")
		case first == fieldAction:
			p.pending.URL = withAddress(work.QARow{Action: lead}, firstLink(n)).URL
		}
	}
	for i, match := range matches {
		end := len(text)
		if i+1 < len(matches) {
			end = matches[i+1][0]
		}
		f := labelField(match)
		if *f.of(&p.pending) != "" {
			p.flush()
		}
		value := cell{text: oneLine(trailingMarks.ReplaceAllString(text[match[1]:end], ""))}
		if f == fieldURL {
			value.link = firstLink(n)
		}
		*f.of(&p.pending) = value.url()
		p.last, p.open = f, value.url() == ""
	}
	if len(matches) > 1 && p.pending.Expected != "" && n.DataAtom == atom.Li {
		p.flush()
	}
	return true
}

func labelField(match []int) field {
	for _, f := range []field{fieldURL, fieldAction} {
		if match[2+2*f] >= 0 {
			return f
		}
	}
	return fieldExpected
}

func (p *plan) flush() {
	row, steps := p.pending, p.steps
	p.pending, p.open, p.steps = work.QARow{}, false, nil
	if len(steps) == 0 || row.Expected != "" && cmp.Or(row.URL, row.Action) != "" {
		p.add(withAddress(row, ""))
		return
	}
	for _, li := range steps {
		p.item(li)
	}
}
