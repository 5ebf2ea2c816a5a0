package source

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// item is a Rust item that only tests use, with its attributes and the rest of its lines.
type item struct {
	start, end int
	// scope names the modules and impl blocks around it, and name tells it from the others there.
	scope, name string
}

// InlineTests returns the tests that stand inside a source file: in Rust, every item under #[cfg(test)] or #[test].
// pytest's section of a project's settings counts too. It returns nil if there are none.
func InlineTests(path string, text []byte) (tests []byte) {
	if holdsPytestSettings(path) {
		tests, _ = splitPytestSettings(text)
		return tests
	}
	if languageOf(path) != rust || len(text) > maxBytes {
		return nil
	}
	for _, it := range read(rust, string(text)).testItems() {
		tests = append(tests, strings.TrimSpace(clean(text[it.start:it.end]))+"\n"...)
	}
	return tests
}

// WithTestsOf returns code with its inline tests replaced by those of the file tests. Each takes the place of its namesake,
// or else goes to the end of its module. One whose module the code lacks is left out.
func WithTestsOf(path string, code, tests []byte) []byte {
	if holdsPytestSettings(path) {
		_, rest := splitPytestSettings(code)
		return append(rest, InlineTests(path, tests)...)
	}
	if languageOf(path) != rust || len(code) > maxBytes || len(tests) > maxBytes {
		return code
	}
	type edit struct {
		start, end int
		text       string
	}
	ours, theirs := read(rust, string(code)), read(rust, string(tests))
	var edits []edit
	places := map[string]int{}
	for i, it := range ours.testItems() {
		edits, places[it.scope+it.name] = append(edits, edit{start: it.start, end: it.end}), i
	}
	ends := ours.scopeEnds()
	for _, it := range theirs.testItems() {
		text := theirs.text[it.start:it.end]
		if i, found := places[it.scope+it.name]; found {
			edits[i].text = text
		} else if end, found := ends[it.scope]; found {
			edits = append(edits, edit{end, end, ours.lineBreak() + text})
		}
	}
	if len(edits) == 0 {
		return code
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	result, at := []byte{}, 0
	for _, e := range edits {
		if e.start >= at { // Otherwise its module was a test, and has gone.
			result, at = append(append(result, code[at:e.start]...), e.text...), e.end
		}
	}
	return append(result, code[at:]...)
}

// isInside reports whether an offset lies in one of the items.
func isInside(items []item, offset int) bool {
	i := sort.Search(len(items), func(i int) bool { return items[i].end > offset })
	return i < len(items) && items[i].start <= offset
}

func (l *listing) lineBreak() string {
	if strings.Contains(l.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

var (
	testAttribute = regexp.MustCompile(`# (! )?\[ (cfg \( (all \( ([^()]* , )?)?test [,)]|(\w+ :: )*(test|rstest|test_case|bench|quickcheck) [\](])`)
	rustItem      = regexp.MustCompile(`\b(fn|mod|struct|enum|union|trait|type|const|static|macro_rules !) (fn |mut |\$ )?\S+`)
)

func (l *listing) testItems() []item {
	if l.lang != rust {
		return nil
	}
	var items []item
	seen, twins := map[string]int{}, map[string]bool{}
	for i := 0; i < len(l.tokens); i++ {
		body := l.pastAttributes(i)
		if body == i {
			continue
		}
		attributes := l.spell(i, body)
		test := testAttribute.FindStringSubmatch(attributes)
		first := i
		if i = body - 1; test == nil && !strings.Contains(attributes, "cfg ( not ( test ) )") {
			continue
		}
		scope, holdsItems := l.scope(l.at(first).parent)
		switch {
		case !holdsItems:
			continue
		case test != nil && test[1] != "" && scope == "":
			return []item{{start: l.lineStart(0), end: len(l.text)}}
		}
		last, name := l.itemEnd(body)
		if i = last; test == nil {
			twins[scope+name] = true
			continue
		}
		start, end := l.wholeLines(first, last)
		items = append(items, item{start, end, scope, name + "#" + strconv.Itoa(seen[scope+name])})
		seen[scope+name]++
	}
	// The code needs an item that has a twin under #[cfg(not(test))].
	return slices.DeleteFunc(items, func(it item) bool { return twins[it.scope+strings.TrimSuffix(it.name, "#0")] })
}

// pastAttributes returns the first token from i on that is in no attribute. An inner attribute stands alone.
func (l *listing) pastAttributes(i int) int {
	if l.at(i).text == "#" && l.at(i+1).text == "!" && l.at(i+2).opens() && l.at(i+2).partner > 0 {
		return l.at(i+2).partner + 1
	}
	for l.at(i).text == "#" && l.at(i+1).text == "[" && l.at(i+1).partner > 0 {
		i = l.at(i+1).partner + 1
	}
	return i
}

// itemEnd returns the last token and the name of the item that starts at a token.
func (l *listing) itemEnd(first int) (last int, name string) {
	for last = first; last < len(l.tokens) && l.at(last).text != ";"; last++ {
		t := l.at(last)
		if t.closes() {
			break
		}
		if t.opens() && t.partner > 0 {
			if last = t.partner; t.text == "{" && l.at(last+1).text != ";" {
				return last, itemName(l.spell(first, l.at(last).partner))
			}
		}
	}
	name = itemName(l.spell(first, last))
	if l.at(last).text != ";" {
		last--
	}
	return last, name
}

func itemName(head string) string { return cmp.Or(rustItem.FindString(head), head) }

// wholeLines widens a run of tokens to the doc comments before it, and to its lines if nothing else stands on them.
func (l *listing) wholeLines(first, last int) (start, end int) {
	start, end = l.at(first).start, l.at(last).end
	next, _ := slices.BinarySearchFunc(l.comments, l.at(first-1).end, func(c token, offset int) int { return cmp.Compare(c.start, offset) })
	for _, c := range l.comments[next:] {
		if c.start > start || strings.HasPrefix(c.text, "///") || strings.HasPrefix(c.text, "/**") {
			start = min(start, c.start)
			break
		}
	}
	if !l.startsLine(first) {
		return start, end
	}
	if from := l.lineStart(start); strings.TrimSpace(l.text[from:start]) == "" {
		start = from
	}
	if to := through(l.text, end, "\n"); strings.TrimSpace(l.text[end:to]) == "" {
		end = to
	}
	return start, end
}

// scope names the block that a brace opens, and reports whether items stand in it rather than statements or fields.
func (l *listing) scope(brace int) (name string, holdsItems bool) {
	for depth := 0; brace >= 0; brace, depth = l.at(brace).parent, depth+1 {
		head := l.head(brace)
		kind, _, _ := strings.Cut(itemName(head), " ")
		if depth == maxDepth || among(kind, "fn struct enum union const static") && !strings.HasPrefix(head, "impl ") {
			return "", false
		}
		name = itemName(head) + "/" + name
	}
	return name, true
}

// head spells what leads up to a bracket in its item, attributes aside.
func (l *listing) head(bracket int) string {
	first := bracket
	for ; first > 0 && bracket-first < 200; first-- {
		t := l.at(first - 1)
		if t.opens() || among(t.text, "; }") || t.text == "]" && among(l.at(t.partner-1).text, "# !") {
			break
		}
		if t.closes() && t.partner >= 0 {
			first = t.partner + 1
		}
	}
	return l.spell(first, bracket)
}

// scopeEnds returns where an item can be added to each scope.
func (l *listing) scopeEnds() map[string]int {
	ends := map[string]int{"": len(l.text)}
	for i, t := range l.tokens {
		if t.text == "{" && t.partner > 0 {
			if name, holdsItems := l.scope(i); holdsItems {
				ends[name] = l.at(t.partner).start
			}
		}
	}
	return ends
}
