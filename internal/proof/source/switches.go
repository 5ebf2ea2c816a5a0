package source

import (
	"regexp"
	"slices"
	"strings"
)

// Switch is an added line that turns a test or a linter off.
type Switch struct {
	Path string
	Line int
	// Text is the trimmed line, and What says what it does, such as "skips a test".
	Text, What string
}

// Switches returns the added lines that turn a test or a linter off, or take a test's worth in another way. A switch that the
// change only moved, or whose line it edited, is not new.
func Switches(f File) (switches []Switch) {
	rules := rulesFor(f.Path)
	if len(rules) == 0 || f.After == nil || max(len(f.Before), len(f.After)) > maxBytes {
		return nil
	}
	before, after := viewOf(f.Path, clean(f.Before)), viewOf(f.Path, clean(f.After))
	removed, added := changedLines(before[whole], after[whole])
	gone := map[[2]string]int{}
	for _, i := range removed {
		what, match := before.match(rules, i)
		gone[[2]string{what, match}]++
	}
	var exits []int
	if lang := languageOf(f.Path); lang.hasTokens() && f.Before != nil {
		exits = earlyExits(read(lang, clean(f.After)), added)
		slices.Sort(exits)
	}
	for _, i := range added {
		what, match := after.match(rules, i)
		if _, isExit := slices.BinarySearch(exits, i); isExit && what == "" {
			what = leavesEarly
		}
		key := [2]string{what, match}
		if gone[key]--; what != "" && gone[key] < 0 {
			switches = append(switches, Switch{Path: f.Path, Line: i + 1, Text: after[whole][i], What: what})
		}
	}
	return switches
}

// maxLine is the length past which a line is taken for a program's output.
const maxLine = 2000

// part is the part of a line that a rule looks at.
type part int

const (
	whole part = iota
	// inCode is a line without its comments, and with "" for each literal.
	inCode
	inComments
	// inProduct and inTests are a line's tokens with their literals, outside tests and in them.
	inProduct
	inTests
	// afterHead is the first line of a block, as inCode has it, after the line that opens the block.
	afterHead
	// inSettings is a line of a file that has no tokens, after the names of the section and the keys that it stands under.
	inSettings
)

// view holds each part of each line.
type view [inSettings + 1][]string

func (v view) match(rules []rule, line int) (what, match string) {
	for _, r := range rules {
		if text := v[r.part][line]; text != "" && len(text) < maxLine {
			if match := r.pattern.FindString(text); match != "" {
				return r.what, match
			}
		}
	}
	return "", ""
}

func viewOf(path, text string) (v view) {
	lines := strings.Split(text, "\n")
	for p := range v {
		v[p] = make([]string, len(lines))
	}
	for i, line := range lines {
		v[whole][i] = strings.TrimSpace(line)
	}
	lang := languageOf(path)
	if !lang.hasTokens() {
		v[inComments], v[inSettings] = v[whole], settingLines(lines)
		return v
	}
	l := read(lang, text)
	rows, _ := l.outline()
	for i, r := range rows {
		line := l.at(r.first).line
		v[inCode][line], v[afterHead][line] = r.code, headOf(rows, i)+r.code
	}
	v[inTests] = l.codeLines()
	if !testFile.MatchString(path) {
		v[inProduct], v[inTests] = v[inTests], v[inProduct]
		tests := l.testItems()
		for _, r := range rows {
			if t := l.at(r.first); isInside(tests, t.start) {
				v[inTests][t.line], v[inProduct][t.line] = v[inProduct][t.line], ""
			}
		}
	}
	for _, c := range l.comments {
		for i, line := range strings.Split(c.text, "\n") {
			if len(v[inComments][c.line+i]) < maxLine {
				v[inComments][c.line+i] += line
			}
		}
	}
	return v
}

// headOf returns the code that opens the block which a row begins, or "" if it begins none.
func headOf(rows []row, i int) string {
	switch parent := rows[i].parent; {
	case parent >= 0 && parent == i-1:
		return rows[parent].code + " "
	case parent >= 0 && parent == i-2 && rows[i-1].code == "{":
		return rows[parent].code + " { "
	}
	return ""
}

var (
	section    = regexp.MustCompile(`^\[+[^\]]+\]+$`)
	settingKey = regexp.MustCompile(`^(?:- )?["'<]?([\w./*@-]+)["']?\s*[:=>]`)
)

// settingLines puts before each line the section and keys above it, as in "[tool.ruff] ignore » E501". It reads YAML, TOML, INI,
// JSON and XML alike, by their indentation. Comments and lines that only open or close a list come back empty.
func settingLines(lines []string) []string {
	type key struct {
		indent int
		name   string
	}
	var above []key
	result := make([]string, len(lines))
	for i, line := range lines {
		trimmed := strings.TrimSpace(line)
		indent := 2 * (len(line) - len(strings.TrimLeft(line, " \t")))
		switch {
		case strings.Trim(trimmed, "[]{},") == "" || among(trimmed[:1], "# ;") || strings.HasPrefix(trimmed, "//") || strings.HasPrefix(trimmed, "<!--"):
			continue
		case indent == 0 && section.MatchString(trimmed):
			above = []key{{-1, trimmed}}
			continue
		case strings.HasPrefix(trimmed, "- "):
			indent++ // YAML lets a list stand level with its key.
		}
		for len(above) > 0 && above[len(above)-1].indent >= indent {
			above = above[:len(above)-1]
		}
		for _, k := range above[max(0, len(above)-6):] {
			result[i] += k.name + " "
		}
		result[i] += "» " + trimmed
		if m := settingKey.FindStringSubmatch(trimmed); m != nil {
			above = append(above, key{indent, m[1]})
			if strings.Trim(trimmed[len(m[0]):], " [{") == "" {
				result[i] = ""
			}
		}
	}
	return result
}
