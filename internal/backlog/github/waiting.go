package github

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"ralph/internal/work"
)

// referenceForms are the ways to write an issue in a text. A pull request's URL is among them, so that it is not passed over in silence.
const referenceForms = `(?:https?://[^\s/]+/[\w.-]+/[\w.-]+/(?:issues|pull)/|(?:\b[\w.-]+/[\w.-]+|\B)#|\b` + work.GitHubKeyPrefix + `)[1-9]\d{0,8}\b`

var (
	reference      = regexp.MustCompile(`(?i)` + referenceForms)
	referenceFirst = regexp.MustCompile(`(?i)^[^\pL\d#]*` + referenceForms)
	// waitingWords open a line, after any marks such as an empty box or an emoji.
	waitingWords = regexp.MustCompile(`(?i)^[^\pL\d]*(?:depends (?:up)?on|blocked[ -](?:by|on)|(dependencies))[*_: ]*(.*)`)
	trackedIssue = regexp.MustCompile(`(?i)^\[ \] +(` + referenceForms + `)$`)

	link         = regexp.MustCompile(`\[[^\[\]]*\]\((https?://[^\s()]+/(?:issues|pull)/\d+)[^\s()]*\)`)
	struckOrCode = regexp.MustCompile("~~[^~]*~~|`[^`]*`")
	aside        = regexp.MustCompile(`\([^()]*\)`)
	// otherMatter is where a line stops naming what it waits for.
	otherMatter = regexp.MustCompile(`(?i)(^\W*(none|nothing|no|n/a|x\])(\W|$)|\.\s|\b((un)?blocks|blocking|related|see|parent|part of)\b).*`)
)

// waitsFor returns the references that a text names as its blockers, and those that are the whole of an empty box.
func waitsFor(source string) (blockers, tracked []string) {
	walk(parse(source), func(block ast.Node) {
		lines := linesOf(block, source)
		for n, line := range lines {
			if m := trackedIssue.FindStringSubmatch(line); m != nil {
				tracked = append(tracked, m[1])
			}
			m := waitingWords.FindStringSubmatch(line)
			if m == nil {
				continue
			}
			items, prose := []string{m[2]}, []string(nil)
			if m[2] == "" {
				items, prose = below(block, lines[n+1:], source)
			}
			if m[1] != "" { // "Dependencies" are also libraries, and what waits for this issue
				items, prose = nil, append(items, prose...)
			}
			for _, item := range append(items, slices.DeleteFunc(prose, func(l string) bool { return !referenceFirst.MatchString(l) })...) {
				blockers = append(blockers, referencesIn(item)...)
			}
		}
	})
	return blockers, tracked
}

// linesOf returns a heading's or a paragraph's lines, without code and what is struck through. A link to an issue becomes its URL.
func linesOf(block ast.Node, source string) (lines []string) {
	if !slices.Contains([]ast.NodeKind{ast.KindHeading, ast.KindParagraph, ast.KindTextBlock}, block.Kind()) {
		return nil
	}
	for _, line := range block.Lines().Sliced(0, block.Lines().Len()) {
		lines = append(lines, strings.TrimSpace(link.ReplaceAllString(struckOrCode.ReplaceAllString(source[line.Start:line.Stop], ""), "$1")))
	}
	return lines
}

// below returns the list items and the other lines that a title stands over. rest is what follows it in its own paragraph.
func below(title ast.Node, rest []string, source string) (items, prose []string) {
	if len(rest) > 0 {
		return nil, slices.Clone(rest[:min(len(rest), maxWrittenBlockers)])
	}
	for block := title.NextSibling(); block != nil; block = block.NextSibling() {
		if _, level := titleOf(block, source); level > 0 && (level < belowHeadings || len(items)+len(prose) > 0) {
			break
		}
		prose = append(prose, linesOf(block, source)...)
		for item := block.FirstChild(); item != nil && block.Kind() == ast.KindList; item = item.NextSibling() {
			if item.HasChildren() {
				items = append(items, strings.Join(linesOf(item.FirstChild(), source), " "))
			}
		}
		if title.Kind() != ast.KindHeading {
			break
		}
	}
	return items, prose
}

// referencesIn takes those in brackets only where there is no other: "#12 (which needs #3)", but "the schema (#12)".
func referencesIn(line string) []string {
	if found := reference.FindAllString(otherMatter.ReplaceAllString(aside.ReplaceAllString(line, ""), ""), -1); found != nil {
		return found
	}
	return reference.FindAllString(otherMatter.ReplaceAllString(line, ""), -1)
}
