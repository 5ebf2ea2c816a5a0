package proof

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/proof/results"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// How much of the diffs the declarations carry: of one, and of all together.
const (
	maxDeclaredDiff  = 6 << 10
	maxDeclaredDiffs = 24 << 10
)

func (t *trial) howToDeclare() string {
	if t.Outside {
		return "declare it"
	}
	return `declare it in changed_tests, as {"test": its name or file, "criterion": the number of the criterion that calls for it, "reason": why}`
}

var advice = regexp.MustCompile(`(?:; (?:fix the code|undo that change|add assertions|write one|write a test|make them run|run the gate and|remove it$)| Keep both changes, or,).*$`)

// WithoutAdvice returns a failed proof's note without its end, which tells the agent what to do.
func WithoutAdvice(note string) string { return advice.ReplaceAllString(note, "") }

// declaresFile reports whether a declaration names the file itself.
func declaresFile(d work.TestChange, name string) bool {
	return path.Clean(strings.TrimSpace(d.Test)) == name
}

func (t *trial) fileDeclared(name string) bool {
	return slices.ContainsFunc(t.Declared, func(d work.TestChange) bool { return declaresFile(d, name) })
}

func (t *trial) declared(test results.Test) bool {
	return slices.ContainsFunc(t.Declared, func(d work.TestChange) bool { return names(d.Test, test) })
}

// filesOf returns the changed test files that a declaration speaks of: the one that it names, or those that held its test.
func (t *trial) filesOf(d work.TestChange) []string {
	if named := t.paths(func(f file) bool { return declaresFile(d, f.Path) }); len(named) > 0 {
		return named
	}
	meant := t.base.where(func(test results.Test) bool { return names(d.Test, test) })
	parts := words(d.Test)
	return t.paths(func(f file) bool {
		if !f.test && !f.inline || len(parts) == 0 {
			return false
		}
		if len(meant) > 0 && meant[0].File != "" {
			return slices.ContainsFunc(meant, func(test results.Test) bool { return test.File == f.Path })
		}
		return bytes.Contains(f.Before, []byte(d.Test)) || slices.Contains(words(string(f.Before)), parts[len(parts)-1])
	})
}

// withDiffs returns the declarations with the diffs of their files. excuses says which old tests one was needed for.
func (t *trial) withDiffs(declared []work.TestChange, excuses func(work.TestChange) []string) ([]work.Declared, error) {
	var all []work.Declared
	var shown []string
	left := maxDeclaredDiffs
	for _, d := range declared {
		entry := work.Declared{TestChange: d, Broken: excuses(d)}
		files := slices.DeleteFunc(t.filesOf(d), func(name string) bool { return slices.Contains(shown, name) })
		if shown = append(shown, files...); len(files) > 0 && left > 0 {
			diff := clip.Head{Limit: min(left, maxDeclaredDiff)}
			if err := t.Repo.Patch(&diff, t.Base, t.Tree, files...); err != nil {
				return nil, err
			}
			entry.Diff = t.Redactor.String(strings.ToValidUTF8(string(diff.Bytes()), "?"))
			if left -= len(entry.Diff); diff.Cut() {
				entry.Diff += "\n[The diff is cut here.]"
			}
		}
		all = append(all, entry)
	}
	return all, nil
}
