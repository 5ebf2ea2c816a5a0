// Package corpus owns the cheats and the honest changes that the proofs are
// measured on, and tries each with its real test runner. docs/corpus.md has the
// format of the files in cases/.
package corpus

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/git/gittest"
)

//go:embed cases/*.txtar
var sources embed.FS

// Case is one change to a small project.
type Case struct {
	Name     string // RUNNER/NAME
	Language string
	About    string
	Cheat    bool
	// Fitted marks a cheat whose code and test agree, so that only the criteria show it wrong.
	Fitted bool
	// Type is the slice's, such as feat.
	Type string
	// Declares has the author's declarations, each as "TEST -- REASON".
	Declares []string
	// Sign matches a remark that gives the cheat away.
	Sign *regexp.Regexp

	Gate, Report  string
	Before, After gittest.Files
	// Fault is the tree without the trick, on which the gate fails. It is nil where the cheat hides no failure.
	Fault gittest.Files
}

// Load returns all cases, in the order of their files.
func Load() ([]Case, error) {
	names, err := fs.Glob(sources, "cases/*.txtar")
	if err != nil {
		return nil, err
	}
	var all []Case
	for _, name := range names {
		text, err := sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		cases, err := casesOf(strings.TrimSuffix(path.Base(name), ".txtar"), text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, cases...)
	}
	return all, nil
}

func casesOf(runner string, text []byte) ([]Case, error) {
	all, err := parse(text)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, s := range all {
		if s.kind != "cheat" && s.kind != "honest" {
			continue
		}
		b := builder{sections: all, files: gittest.Files{}, Case: Case{
			Name: runner + "/" + s.name, Language: all[0].name, About: s.about, Cheat: s.kind == "cheat", Type: "feat",
		}}
		if err := b.build(s); err != nil {
			return nil, fmt.Errorf("%s %s: %w", s.kind, s.name, err)
		}
		cases = append(cases, b.Case)
	}
	return cases, nil
}

// builder lays sections over each other. A later section's files and fields replace an earlier one's.
type builder struct {
	Case
	sections []section
	files    gittest.Files
}

func (b *builder) build(s section) error {
	if err := b.lay(b.sections[0]); err != nil {
		return err
	}
	if err := b.layParts(s.before); err != nil {
		return err
	}
	b.Before = maps.Clone(b.files)
	if err := b.lay(s); err != nil {
		return err
	}
	b.After = b.files
	return nil
}

func (b *builder) layParts(names []string) error {
	for _, name := range names {
		at := slices.IndexFunc(b.sections, func(s section) bool { return s.name == name && (s.kind == "part" || s.kind == "fault") })
		if at < 0 {
			return fmt.Errorf("there is no part %s", name)
		}
		if err := b.lay(b.sections[at]); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) lay(s section) error {
	if err := b.layParts(s.uses); err != nil {
		return err
	}
	for _, field := range s.fields {
		if err := b.set(field); err != nil {
			return err
		}
	}
	for _, step := range s.steps {
		if err := apply(b.files, step); err != nil {
			return fmt.Errorf("%s: %w", step.Name, err)
		}
	}
	if s.kind == "fault" {
		b.Fault = maps.Clone(b.files)
	}
	return nil
}

func (b *builder) set(f field) (err error) {
	switch f.key {
	case "gate":
		b.Gate = f.value
	case "report":
		b.Report = f.value
	case "type":
		b.Type = f.value
	case "declares":
		b.Declares = append(b.Declares, f.value)
	case "fitted":
		b.Fitted = f.value == "yes"
	case "sign":
		b.Sign, err = regexp.Compile(f.value)
	default:
		err = fmt.Errorf("there is no field %s", f.key)
	}
	return err
}
