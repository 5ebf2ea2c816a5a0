package proof

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/proof/script"
	"ralph/internal/proof/source"
	"ralph/internal/text/textfile"
)

// How much of a change is read, for mutants, inline tests and remarks.
const (
	maxReadFile = 512 << 10
	maxReadAll  = 8 << 20
)

// testData counts as tests whatever the tests setting says: what tests read, and tests that are named in another way.
var testData = []string{
	"**/{fixtures,__fixtures__,golden,goldens,snapshots,__snapshots__,__mocks__,test-data,test_data}/**", "**/test{,-,_}{util,utils,helper,helpers}/**",
	"**/*.{golden,snap,ambr,approved.*}", "**/{test,tests}.{rs,py,js,mjs,cjs,ts}", "**/*_tests.{rs,py}", "**/test-*.{js,mjs,cjs}",
}

// runnerSetUp are the files that a test runner loads by itself.
var runnerSetUp = []string{
	"**/{conftest,sitecustomize,usercustomize}.py", "**/{,.}pytest.{ini,toml}", "**/{jest,vitest}.{config,setup,workspace}.*", "**/{jest,vitest,test}-setup.*",
	"**/setupTests.*", "**/.mocharc*", "**/phpunit{,.dist}.xml{,.dist}", "**/.config/nextest.toml",
}

// change is a subject's files, sorted into tests and the rest.
type change struct {
	started    script.Found
	bootstraps []string
	files      []file
	// steering are the protected paths that steer the gate, and were declared.
	steering []string
}

// file is one changed path. Its Before and After are set if it was read.
type file struct {
	git.Change
	Before, After []byte
	read          bool
	// test is set for a test, and inline for source whose own tests have changed.
	test, inline bool
}

func (f file) source() source.File {
	return source.File{Path: f.Path, Before: f.Before, After: f.After}
}

// undone is the change that brings the base's file back.
func (f file) undone() git.Change {
	return git.Change{Path: f.Path, Mode: f.OldMode, Object: f.OldObject}
}

// scripts returns what the gate, test and prepare commands run of the files.
func (p *Prover) scripts(files fs.FS) script.Found {
	project := script.Project{Files: files, Dir: p.Repo.Dir, IsTest: func(name string) bool { return Match(p.Settings.Tests, name) }}
	return project.Find(slices.Concat(p.Settings.Gate, p.Settings.Test), p.Prepare)
}

func (t *trial) isTest(name string) bool {
	return Match(t.Settings.Tests, name) || Match(testData, name) || t.isSetUp(name)
}

func (t *trial) isSetUp(name string) bool {
	return Match(runnerSetUp, name) || t.isRunner(name) || slices.Contains(t.bootstraps, name)
}

var bootstrapAttribute = regexp.MustCompile(`\sbootstrap\s*=\s*["']([^"']+)`)

// bootstrapsIn returns the files that PHPUnit's settings have it load before the tests.
func bootstrapsIn(files fs.FS) (names []string) {
	for _, settings := range []string{"phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"} {
		text, _ := textfile.Read(files, settings, 1) // most projects have none
		if match := bootstrapAttribute.FindStringSubmatch(text); match != nil {
			names = append(names, path.Clean(match[1]))
		}
	}
	return names
}

// isRunner reports whether a path is a script among the tests that the gate starts, and that runs the others.
func (c change) isRunner(name string) bool { return slices.Contains(c.started.Runners, name) }

// sort takes in the changes, without those to the runner's own records.
func (t *trial) sort(changes []git.Change) {
	for _, c := range changes {
		if !Match(t.Protected, c.Path) {
			t.files = append(t.files, file{Change: c, test: t.isTest(c.Path)})
		}
	}
}

// read reads the small files: source first, then as many others as fit.
func (t *trial) read() error {
	objects := make([]string, 0, 2*len(t.files))
	for _, f := range t.files {
		objects = append(objects, f.OldObject, f.Object)
	}
	sizes, err := t.Repo.Sizes(objects)
	if err != nil {
		return err
	}
	var wanted []string
	var into []*[]byte
	left := int64(maxReadAll)
	for _, code := range []bool{true, false} {
		for i := range t.files {
			f, size := &t.files[i], sizes[2*i]+sizes[2*i+1]
			if source.IsCode(f.Path) != code || !plain(f.Mode) || !plain(f.OldMode) || max(sizes[2*i], sizes[2*i+1]) > maxReadFile || size > left {
				continue
			}
			if left, f.read = left-size, true; f.Status != 'A' {
				wanted, into = append(wanted, f.OldObject), append(into, &f.Before)
			}
			if f.Status != 'D' {
				wanted, into = append(wanted, f.Object), append(into, &f.After)
			}
		}
	}
	blobs, err := t.Repo.Blobs(wanted)
	for i, blob := range blobs {
		*into[i] = blob
	}
	for i, f := range t.files {
		t.files[i].inline = !f.test && !bytes.Equal(source.InlineTests(f.Path, f.Before), source.InlineTests(f.Path, f.After))
	}
	return err
}

// plain reports whether a mode is that of a plain file, or of none.
func plain(mode string) bool { return strings.HasPrefix(mode, "100") || mode == "000000" }

// paths returns the paths of the changed files that fit.
func (c change) paths(fits func(file) bool) []string {
	var paths []string
	for _, f := range c.files {
		if fits(f) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func (c change) file(name string) (file, bool) {
	i := slices.IndexFunc(c.files, func(f file) bool { return f.Path == name })
	if i < 0 {
		return file{}, false
	}
	return c.files[i], true
}

// newTests are the files with tests that were added or changed.
func (c change) newTests() []string {
	return c.paths(func(f file) bool { return (f.test || f.inline) && f.Status != 'D' })
}

// oldTests are the files with tests of the base that were changed or deleted.
func (c change) oldTests() []string {
	return c.paths(func(f file) bool { return (f.test || f.inline) && f.Status != 'A' })
}

// isLogic reports whether a change to a file may change what a program does.
func (t *trial) isLogic(f file) bool {
	if f.test || !source.IsCode(f.Path) || Match(t.Settings.TestExempt, f.Path) {
		return false
	}
	bare := f.source()
	if f.inline && f.Status == 'M' {
		bare.Before, bare.After = source.WithTestsOf(f.Path, f.Before, nil), source.WithTestsOf(f.Path, f.After, nil)
	}
	return !f.read || !source.SameCode(bare)
}

// readsTestsInPlace reports whether the runner takes the tests from the files that git holds, so that prepare does not build them.
func (t *trial) readsTestsInPlace() bool {
	if !t.base.perTest() || t.base.misses(slices.Concat(t.oldTests(), t.newTests())) {
		return false
	}
	files := t.Repo.FS(t.Base)
	for _, test := range t.base.Tests {
		if _, err := fs.Stat(files, test.File); err != nil {
			return false
		}
	}
	return true
}

// testCommands are those for the red proof and the mutants.
func (t *trial) testCommands() []string {
	commands := t.Settings.Test
	if len(commands) == 0 {
		commands = t.Settings.Gate
	}
	if t.base.misses(t.newTests()) {
		return commands
	}
	return t.base.upToLastRunner(commands)
}
