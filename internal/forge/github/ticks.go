package github

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// boxLine matches an item of a to-do list: what stands before its mark, the mark, and the rest of the line.
	boxLine    = regexp.MustCompile(`(?m)^((?:[ \t>]*(?:[-*+]|\d+[.)]))+[ \t]+\[)([ xX])(\][ \t].*)$`)
	linkTarget = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
)

func unticked(text string) string { return boxLine.ReplaceAllString(text, "${1} ${3}") }

// box is an item of a to-do list.
type box struct {
	// text is without links' targets, which differ with the local site. under is its heading, and the lines that it is indented under.
	text, under string
	ticked      bool
	at          int // where its mark is
}

func (b box) id() string { return digest(b.under + "\n" + b.text)[:6] }

func boxesIn(markdown string) (boxes []box) {
	type parent struct {
		indent int
		text   string
	}
	words := func(text string) string {
		return strings.Join(strings.Fields(linkTarget.ReplaceAllString(text, "$1")), " ")
	}
	var parents []parent
	var heading string
	at := 0
	for line := range strings.Lines(markdown) {
		start := at
		if at += len(line); strings.TrimSpace(line) == "" {
			continue
		}
		this := parent{len(line) - len(strings.TrimLeft(line, " \t")), line}
		parents = slices.DeleteFunc(parents, func(p parent) bool { return p.indent >= this.indent })
		if m := boxLine.FindStringSubmatchIndex(line); m != nil {
			this.text = line[m[6]+1:]
			under := heading
			for _, p := range parents {
				under += p.text
			}
			boxes = append(boxes, box{words(this.text), words(under), line[m[4]] != ' ', start + m[4]})
		} else if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "**") {
			heading = line
		}
		parents = append(parents, this)
	}
	return boxes
}

// ownTicks names the boxes that a template has ticked itself, up to a number that fits a seal.
func ownTicks(markdown string) (ids []string) {
	const most = 50
	for _, b := range boxesIn(markdown) {
		if b.ticked && len(ids) < most {
			ids = append(ids, b.id())
		}
	}
	return ids
}

// keepTicks repeats in a new text what people have ticked or unticked in the old one, of which own names the template's ticks.
// Like rows in one place pair up in order. A row that moved to another place is known only if no other reads the same.
func keepTicks(old string, own []string, text string) string {
	byText := func(markdown string) map[string][]box {
		groups := map[string][]box{}
		for _, b := range boxesIn(markdown) {
			groups[b.text] = append(groups[b.text], b)
		}
		return groups
	}
	before, out := byText(old), []byte(text)
	for words, now := range byText(text) {
		was := before[words]
		unique := len(was) == 1 && len(now) == 1
		for _, b := range now {
			i := slices.IndexFunc(was, func(old box) bool { return unique || old.under == b.under })
			if i < 0 {
				continue
			}
			if was[i].ticked != slices.Contains(own, was[i].id()) {
				if out[b.at] = ' '; was[i].ticked {
					out[b.at] = 'x'
				}
			}
			was = slices.Delete(was, i, i+1)
		}
	}
	return string(out)
}
