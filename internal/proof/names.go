package proof

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"ralph/internal/proof/results"
	"ralph/internal/text/jsonfile"
	"ralph/internal/work"
)

// evidenceFile holds the Suite of a change whose gate passed, with what the red proof saw.
const evidenceFile = "evidence.json"

// maxEvidence is how many tests stand for one name.
const maxEvidence = 5

// names reports whether a name, as a person or a model gives it, means this test: by its file, by its function,
// or by its own name. What stands before the name may be left out, and the punctuation may be another runner's.
func names(name string, test results.Test) bool {
	if name = strings.TrimSpace(name); name == test.ID || name == test.Name || test.File != "" && path.Clean(name) == test.File {
		return true
	}
	id, group := test.ID, test.Group
	if test.File != "" {
		withoutFile := strings.NewReplacer(test.File, "", path.Base(test.File), "")
		name, id, group = withoutFile.Replace(name), withoutFile.Replace(id), withoutFile.Replace(group)
	}
	return slices.ContainsFunc([]string{name, strings.ReplaceAll(strings.TrimSpace(name), " ", "_")}, func(name string) bool {
		given := words(name)
		return len(given) >= len(words(test.Name)) && endsWith(words(id), given) || test.Group != test.ID && endsWith(words(group), given)
	})
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func endsWith(all, end []string) bool {
	return len(end) > 0 && len(end) <= len(all) && slices.Equal(all[len(all)-len(end):], end)
}

// Evidence is what the runner saw of each test when it proved a change.
type Evidence struct{ suite Suite }

// EvidenceIn reads it from the folder of a change's proofs. Where there is none, no test counts as seen.
func EvidenceIn(dir string) Evidence {
	var suite Suite
	if jsonfile.Read(filepath.Join(dir, evidenceFile), &suite) != nil {
		_ = jsonfile.Read(filepath.Join(dir, suiteFile), &suite) // of a gate that ran alone
	}
	return Evidence{suite}
}

// Seen returns the passing tests that the names mean, the most telling first, and each name that means none.
func (e Evidence) Seen(given []string) []work.SeenTest {
	order := []work.Showing{work.FailedBefore, work.UnloadedBefore, work.PassesNow}
	var all []work.SeenTest
	for _, name := range given[:min(len(given), 2*maxNamed)] {
		var seen []work.SeenTest
		if exact := e.suite.Tests[name]; passed(exact) {
			seen = append(seen, e.seen(exact))
		} else {
			for _, test := range e.suite.where(func(t results.Test) bool { return passed(t) && names(name, t) }) {
				seen = append(seen, e.seen(test))
			}
		}
		if len(seen) == 0 {
			seen = []work.SeenTest{{Test: name, Seen: work.NotSeen}}
		}
		slices.SortStableFunc(seen, func(a, b work.SeenTest) int { return slices.Index(order, a.Seen) - slices.Index(order, b.Seen) })
		all = work.Unique(all, seen[:min(len(seen), maxEvidence)])
	}
	return all
}

func (e Evidence) seen(test results.Test) work.SeenTest {
	return work.SeenTest{Test: test.ID, Seen: cmp.Or(e.suite.Before[test.ID], work.PassesNow)}
}
