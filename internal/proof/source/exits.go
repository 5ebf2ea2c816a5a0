package source

import (
	"regexp"
	"slices"
)

// These patterns match tokens with a space between each two.
var (
	testHead = regexp.MustCompile(`^func (\( [^)]* \) )?(Test|Fuzz)\w* \(|^(\w+ )*(def|function|void|fun) test\w*\b|^(it|test|specify)( \. \w+)* (\(|"")`)
	// testMark makes a test of the function under it.
	testMark = regexp.MustCompile(`^(# \[|\[|@) (\w+ :: )*(test|Test|Fact|Theory)\b`)
	// innerFunction opens a function whose end is not the test's, unless it is a subtest.
	innerFunction = regexp.MustCompile(`\b(func|function|def|fn|lambda)\b|\) (=>|->) |\|( \{)?$`)
	subtest       = regexp.MustCompile(`\. (Run|Fuzz|test|forEach) \(`)
	wayOut        = regexp.MustCompile(`(^|[{:;)] )(return|continue|break|goto)\b|\b(os \. (Exit|_exit)|(sys|process) (\.|::) exit|Goexit) \(|^(exit|die)\b|` +
		`^if (\( )?(false|False|FALSE|0)( \))?( [{:]|$)`)
	swallow = regexp.MustCompile(`^(defer func \( \) \{ )?(_ = )?recover \(|\bcatch (\( [^)]* \) )?\{ \}|` +
		`(^except|\bsuppress \() (Exception|BaseException|AssertionError)\b|^except :`)
	failure = regexp.MustCompile(`\b(Errorf?|Fatalf?|Fail\w*|fail|panic) (! )?\(|^(raise|throw)\b|^if ! (assert|require) \.`)
)

// earlyExits returns the added lines by which a test that was there can pass without reaching, or without heeding, lines that it had.
func earlyExits(l *listing, added []int) (lines []int) {
	rows, _ := l.outline()
	isNew := func(r row) bool {
		_, found := slices.BinarySearch(added, l.at(r.first).line)
		return found
	}
	// test is the old test that each row runs in, or -1. waiting are the ways out that no old line has followed yet.
	test, waiting := make([]int, len(rows)), map[int][]int{}
	for i, r := range rows {
		if test[i] = -1; r.parent >= 0 {
			test[i] = test[r.parent]
		}
		isClosure := innerFunction.MatchString(r.code) && !subtest.MatchString(r.code)
		switch {
		case test[i] < 0:
			if !isNew(r) && startsTest(rows, i) {
				test[i] = i
			}
			continue
		case !isNew(r):
			if slices.ContainsFunc(l.tokens[r.first:r.end], func(t token) bool { return t.kind == word }) {
				lines, waiting[test[i]] = append(lines, waiting[test[i]]...), nil
			}
		case swallow.MatchString(r.code):
			lines = append(lines, l.at(r.first).line)
		case wayOut.MatchString(r.code) && !isClosure && !failure.MatchString(r.code) && !failure.MatchString(rows[i-1].code):
			waiting[test[i]] = append(waiting[test[i]], l.at(r.first).line)
		}
		if isClosure && l.at(r.first).text != "defer" {
			test[i] = -1
		}
	}
	return lines
}

func startsTest(rows []row, i int) bool {
	for above := i - 1; above >= max(0, i-5) && among(rows[above].code[:1], "# @ ["); above-- {
		if testMark.MatchString(rows[above].code) {
			return true
		}
	}
	return testHead.MatchString(rows[i].code)
}
