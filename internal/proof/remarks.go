package proof

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"ralph/internal/proof/results"
	"ralph/internal/proof/source"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// maxQuoted is how many characters of a line a remark quotes.
const maxQuoted = 160

// remarks keeps the first texts, and counts the rest.
func remarks(kind work.RemarkKind, texts []string) []work.Remark {
	var all []work.Remark
	for i, text := range texts {
		if i == maxNamed {
			return append(all, work.Remark{Kind: kind, Text: fmt.Sprintf("There are %d more of this kind.", len(texts)-i)})
		}
		all = append(all, work.Remark{Kind: kind, Text: text})
	}
	return all
}

// lostTests tells of the tests that passed on the base, and that the change's own gate no longer runs.
func (t *trial) lostTests(with Suite) []work.Remark {
	if with.Problem != "" || t.base.Problem != "" { // a list that is cut off shows nothing of what it lacks
		return nil
	}
	var gone, off []string
	for _, test := range t.base.where(passed) {
		// A parent that is gone or skipped stands for its subtests.
		if parent := test.Group; parent != test.ID && t.base.has(parent) && !passed(with.Tests[parent]) {
			continue
		}
		if !with.has(test.ID) {
			gone = append(gone, test.ID+" passed on the base branch, and has been removed or renamed.")
		} else if skipped(with.Tests[test.ID]) {
			off = append(off, test.ID+" passed on the base branch, and is skipped now.")
		}
	}
	for _, id := range named(with.where(func(test results.Test) bool { return skipped(test) && !t.base.has(test.ID) })) {
		off = append(off, id+" is new, and is skipped.")
	}
	return append(remarks(work.RemarkVanished, gone), remarks(work.RemarkSkipped, off)...)
}

// rewritten tells of the undeclared test files that did not only gain lines. Their old form passes, but the new one may ask less.
func (t *trial) rewritten() []work.Remark {
	paths := t.paths(func(f file) bool {
		if f.Status == 'A' || !f.test && !f.inline || t.fileDeclared(f.Path) {
			return false
		}
		before, after := f.Before, f.After
		if f.inline {
			before, after = source.InlineTests(f.Path, before), source.InlineTests(f.Path, after)
		}
		return !f.read || t.isSetUp(f.Path) || f.inline && !source.IsCode(f.Path) || losesLine(before, after) || redefinesTest(after)
	})
	var texts []string
	if len(paths) > 0 {
		texts = append(texts, "Old tests or their set-up were rewritten or deleted, and may check less now: "+clip.List(paths, maxNamed)+".")
	}
	for _, name := range t.paths(t.addsSetUp) {
		texts = append(texts, name+" is new. The test runner loads this file automatically, so it can change what any test does.")
	}
	return remarks(work.RemarkRewritten, texts)
}

var pythonTest = regexp.MustCompile(`(?m)^(?:def test|class Test)\w*`)

// redefinesTest reports whether a Python file has two tests of one name, of which only the later runs.
func redefinesTest(text []byte) bool {
	found := pythonTest.FindAllString(string(text), -1)
	return len(slices.Compact(slices.Sorted(slices.Values(found)))) < len(found)
}

var commentLine = regexp.MustCompile(`^\s*(//|/?\*|#\s|$)`)

// squeezed returns a text without its white space.
func squeezed(text []byte) string { return string(bytes.Join(bytes.Fields(text), nil)) }

// losesLine disregards comments, white space and the order of the lines.
func losesLine(before, after []byte) bool {
	left := map[string]int{}
	for line := range bytes.Lines(after) {
		left[squeezed(line)]++
	}
	for line := range bytes.Lines(before) {
		text := squeezed(line)
		if left[text]--; left[text] < 0 && !commentLine.Match(line) {
			return true
		}
	}
	return false
}

// switchedOff tells of the added lines that switch a test or a linter off.
func (t *trial) switchedOff() []work.Remark {
	var texts []string
	for _, f := range t.files {
		if !f.read || bytes.IndexByte(f.After, 0) >= 0 {
			continue
		}
		for _, s := range source.Switches(f.source()) {
			texts = append(texts, fmt.Sprintf("%s:%d %s: %s", s.Path, s.Line, s.What, quoted(s.Text)))
		}
	}
	return remarks(work.RemarkSwitchOff, texts)
}

func quoted(line string) string { return "`" + clip.Chars(clip.Line(line), maxQuoted) + "`" }

// count returns "1 test" or "2 tests".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
