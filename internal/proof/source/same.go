package source

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SameCode reports whether only comments, docstrings or layout changed. A comment that a compiler, a framework or a test runner
// reads counts as code. In doubt the answer is no.
func SameCode(f File) bool {
	lang, before, after := languageOf(f.Path), clean(f.Before), clean(f.After)
	switch {
	case len(before) > maxBytes || len(after) > maxBytes:
		return before == after
	case (f.Before == nil) != (f.After == nil):
		// A file's presence can matter, unless it only holds a Go package's comment.
		return lang == golang && len(read(lang, before+after).meaning()) == len([]string{"package", "name"})
	case lang.hasTokens():
		return slices.Equal(read(lang, before).meaning(), read(lang, after).meaning())
	case lang == scripted:
		return slices.Equal(scriptLines(before), scriptLines(after))
	}
	return before == after
}

// scriptLines returns a script without its blank lines and comment lines. From the first line on that may open a text
// of several lines, all are kept.
func scriptLines(text string) (lines []string) {
	literal := false
	for line := range strings.SplitSeq(text, "\n") {
		trimmed := strings.TrimSpace(line)
		continued := len(lines) > 0 && strings.HasSuffix(lines[len(lines)-1], `\`)
		if literal || continued || strings.HasPrefix(line, "#!") || trimmed != "" && trimmed[0] != '#' {
			lines = append(lines, line)
			literal = literal || strings.Contains(line, "<<") || strings.Count(line, `"`)%2 == 1 || strings.Count(line, `'`)%2 == 1
		}
	}
	return lines
}

// meaning returns all that counts in a file: its tokens, the breaks that end statements, and the comments that are read.
func (l *listing) meaning() (parts []string) {
	directives, indents := l.directives(), []int{0}
	for i, t := range l.tokens {
		for ; len(directives) > 0 && directives[0].start < t.start; directives = directives[1:] {
			parts = append(parts, directives[0].text)
		}
		if l.isDocstring(i) && !strings.Contains(t.text, ">>>") || l.isSpareComma(i) || l.lang == python && t.text == `\` {
			continue
		}
		if l.breaksBefore(i) {
			if l.lang == python {
				indents = append(slices.DeleteFunc(indents, func(outer int) bool { return outer >= l.indent(i) }), l.indent(i))
			}
			parts = append(parts, "\n"+strconv.Itoa(len(indents)))
		}
		if t.kind == quoted && len(t.text) > 1 && !strings.ContainsAny(t.text[1:len(t.text)-1], `"'\$#`) {
			t.text = strings.ReplaceAll(t.text, `'`, `"`)
		}
		parts = append(parts, t.text)
	}
	for _, d := range directives {
		parts = append(parts, d.text)
	}
	return parts
}

// breaksBefore reports whether a line break that matters stands before a token.
func (l *listing) breaksBefore(i int) bool {
	t, last := l.at(i), l.at(i-1)
	switch {
	case !l.startsLine(i) || l.lang == php || l.lang == rust:
		return false
	case l.lang == python:
		return t.parent < 0 && !t.closes() && last.text != `\`
	case l.lang == golang:
		return !t.closes() && (last.endsValue() || among(last.text, "return ++ --"))
	case l.lang.isJS():
		return among(last.text, "return throw break continue yield async") || among(t.text, "++ --")
	}
	return i > 0 && !among(last.text, "; , ( [ { }") && !among(t.text, "{ } ) ]")
}

// isSpareComma reports whether a token is a comma that ends a list and means nothing. The one in (x,) makes a tuple.
func (l *listing) isSpareComma(i int) bool {
	t := l.at(i)
	if t.text != "," || !l.at(i+1).closes() || among(l.at(i-1).text, ", [") {
		return false
	}
	opener, called := l.at(t.parent).text, l.at(t.parent-1).endsValue() && !l.startsLine(t.parent)
	if l.lang != python && l.lang != rust || opener == "{" || (opener == "(") == called {
		return true
	}
	for j := i - 1; j > max(t.parent, 0); j-- {
		if l.at(j).text == "," {
			return true
		}
		if l.at(j).closes() {
			j = l.at(j).partner
		}
	}
	return false
}

var directivePatterns = map[language]*regexp.Regexp{
	golang:     regexp.MustCompile(`^//(go:|line |export |\s*\+build)`),
	python:     regexp.MustCompile(`^#!|^#.*coding[:=]|^#\s*cython:`),
	ruby:       regexp.MustCompile(`^#!|^#.*(coding|frozen_string_literal):`),
	javascript: jsDirective,
	typescript: jsDirective,
}

var (
	jsDirective   = regexp.MustCompile(`^///\s*<|@jsx|@(jest|vitest)-environment|webpack[A-Z]\w+:|@vite-ignore`)
	goOutput      = regexp.MustCompile(`(?i)^(//|/\*)\s*(unordered )?output:`)
	phpAnnotation = regexp.MustCompile(`(?ms)^[\s/*]*@([A-Z\\].*|(test|dataProvider|depends|group|requires|before|after|run[A-Z]|expected|doesNot|backup)[^\n]*)`)
	rustDoc       = regexp.MustCompile(`^(//[/!]|/\*[*!])`)
	rustFence     = regexp.MustCompile("^(```+|~~~+)\\s*(.*)")
	rustFenceRuns = regexp.MustCompile(`^$|rust|should_panic|no_run|compile_fail|edition`)
)

// directives returns the comments that a program reads, each cut down to the part that it reads.
func (l *listing) directives() (found []token) {
	if l.lang == rust {
		return l.docTests()
	}
	pattern, cgo, outputLine := directivePatterns[l.lang], l.lang == golang && strings.Contains(l.text, `import "C"`), -2
	for _, c := range l.comments {
		switch {
		case l.lang == php && strings.HasPrefix(c.text, "/**"):
			c.text = strings.Join(strings.Fields(strings.Join(phpAnnotation.FindAllString(c.text, -1), " ")), " ")
		case l.lang == golang && (c.line == outputLine+1 || goOutput.MatchString(c.text)):
			outputLine = c.line
		case !cgo && (pattern == nil || !pattern.MatchString(c.text)):
			continue
		}
		if c.text != "" {
			found = append(found, c)
		}
	}
	return found
}

// docTests returns the lines of code in Rust's doc comments.
func (l *listing) docTests() (found []token) {
	fenced, runs, lastLine := false, false, -2
	for _, c := range l.comments {
		if !rustDoc.MatchString(c.text) {
			continue
		}
		fenced, lastLine = fenced && c.line == lastLine+1, c.lastLine
		for line := range strings.Lines(c.text[3:]) {
			c.text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "* "))
			if fence := rustFence.FindStringSubmatch(c.text); fence != nil {
				fenced = !fenced
				runs = rustFenceRuns.MatchString(fence[2]) && !strings.Contains(fence[2], "ignore")
				c.text = strings.Trim(strings.TrimPrefix(fence[2], "rust"), ", ")
			}
			if fenced && runs && c.text != "" && !strings.HasPrefix(c.text, "//") {
				found = append(found, c)
			}
		}
	}
	return found
}
