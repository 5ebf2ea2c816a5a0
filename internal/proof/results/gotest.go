package results

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/text/textfile"
)

// goEvent is a line of `go test -json`. The hook adds a first with the action "folder", and a last with "exit".
type goEvent struct{ Action, Package, Test, Output string }

// A goPackage is one whose tests are running.
type goPackage struct {
	running map[string]*Test
	files   map[string]string // by the name of a test function
	// ran says that a test started, or that none was to. ended says that the testing package gave its verdict.
	ran, ended, failed bool
	said               string
	// mute holds the tests that have just failed with no word. If a panic follows, that was why.
	mute []string
}

type goRun struct {
	*collector
	folder   string // where go ran, relative to the root
	packages map[string]*goPackage
	open     int // tests that are running
	exited   bool
}

var (
	goFraming = regexp.MustCompile(`^\s*(=== [A-Z]+ |--- [A-Z]+: )`)
	goCrash   = regexp.MustCompile(`^(panic|fatal error): `)
	goNoBuild = regexp.MustCompile(`^FAIL\s+(\S+) \[(build|setup) failed\]`)
	goFunc    = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`)
)

func readGo(c *collector, r io.Reader) error {
	c.start("go test")
	run := goRun{collector: c, packages: map[string]*goPackage{}}
	err := eachLine(r, func(line []byte) {
		var event goEvent
		if json.Unmarshal(line, &event) != nil {
			event = goEvent{Output: string(line)} // before Go 1.24, a failed build is plain text
		}
		run.take(event)
	})
	for _, name := range slices.Sorted(maps.Keys(run.packages)) {
		run.endPackage(name, "fail")
	}
	if !run.exited {
		c.fail("go test started and never finished")
	}
	return err
}

func (r *goRun) take(e goEvent) {
	switch noBuild := goNoBuild.FindStringSubmatch(e.Output); {
	case e.Action == "exit":
		r.exited = true
	case e.Action == "" && strings.HasPrefix(e.Output, "folder "):
		r.folder = cmp.Or(r.folder, path.Clean("./"+strings.TrimPrefix(e.Output, "folder ")))
	case noBuild != nil && e.Test == "":
		r.unload(noBuild[1])
	case e.Package == "":
	case e.Test == "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip"):
		r.endPackage(e.Package, e.Action)
	case r.packages[e.Package] == nil && !r.room(len(e.Package)+200):
	default:
		if r.packages[e.Package] == nil {
			r.packages[e.Package] = &goPackage{running: map[string]*Test{}}
		}
		r.inPackage(r.packages[e.Package], e)
	}
}

func (r *goRun) inPackage(p *goPackage, e goEvent) {
	test := p.running[e.Test]
	switch {
	case e.Output == "PASS\n" || e.Output == "FAIL\n":
		p.ended = p.ended || e.Test == ""
	case strings.HasPrefix(e.Test, "Benchmark"), strings.Contains(e.Output, "[no tests to run]"), strings.HasPrefix(e.Output, "testing: warning: no tests"):
		p.ran = true
	case e.Test == "" && p.ran:
	case e.Test == "":
		p.said = cmp.Or(p.said, firstLines(e.Output))
	case e.Action == "run" && test == nil && r.open < maxTests && r.room(len(e.Test)):
		p.ran, p.mute, p.running[e.Test] = true, nil, &Test{Name: e.Test}
		r.open++
	case test == nil:
	case e.Action == "output" && goCrash.MatchString(e.Output):
		test.Status, test.Message = Crashed, firstLines(e.Output)
		for _, name := range p.mute {
			if i, ok := r.index[goID(e.Package, name)]; ok && strings.HasPrefix(name, e.Test+"/") {
				r.tests[i].Status, r.tests[i].Message = Crashed, test.Message
			}
		}
	case strings.Contains(e.Output, "--- PASS: "+e.Test+" "):
		test.Status = Passed
	case e.Action == "output" && test.Status == "" && len(test.Message) < maxMessage && !goFraming.MatchString(e.Output):
		test.Message += tidy(e.Output, maxMessage) + "\n"
	case e.Action == "pass" && test.Status == Passed: // when a program ends early, go makes up a pass with no verdict
		r.endTest(e.Package, test, Passed)
	case e.Action == "skip":
		r.endTest(e.Package, test, Skipped)
	case e.Action == "fail":
		if test.Message == "" {
			p.mute = append(p.mute, e.Test)
		}
		if test.Status != Crashed {
			test.Status = Failed
		}
		r.endTest(e.Package, test, test.Status)
	}
}

func goID(pkg, test string) string { return tidy(pkg+"."+test, maxName) }

func (r *goRun) endTest(pkg string, t *Test, status Status) {
	p := r.packages[pkg]
	delete(p.running, t.Name)
	r.open--
	function, _, _ := strings.Cut(t.Name, "/")
	if p.files == nil {
		p.files = goFiles(r.root, r.folder, pkg, function)
	}
	p.failed = p.failed || status != Passed && status != Skipped
	r.merge(Test{ID: goID(pkg, t.Name), Name: t.Name, Group: pkg + "." + function, File: p.files[function], Status: status, Message: t.Message})
}

func (r *goRun) endPackage(name, action string) {
	p := r.packages[name]
	if p == nil {
		return
	}
	for _, test := range p.running {
		test.Message = cmp.Or(test.Message, neverEnded)
		r.endTest(name, test, Crashed)
	}
	delete(r.packages, name)
	switch {
	case action == "skip" || p.failed || p.ran && p.ended || r.unloaded[name]:
	case action == "fail" && !p.ran:
		r.unload(name)
	case strings.HasPrefix(p.said, name+" coverage:"): // a package with no tests, under -cover
	default:
		r.fail("the tests of %s started and never finished: the program ended before they did", name)
	}
}

// goFiles finds the folder of a package that has this test function, and returns the file of each of its tests.
// The folder is an end of the import path, below the folder where go ran or one above that.
func goFiles(root, folder, pkg, function string) map[string]string {
	checkout := os.DirFS(root)
	parts := strings.Split(pkg, "/")
	for i := range len(parts) + 1 {
		for base := cmp.Or(folder, "."); fs.ValidPath(base); base = path.Join(base, "..") {
			if files := goFunctions(checkout, path.Join(base, path.Join(parts[i:]...))); files[function] != "" {
				return files
			}
		}
	}
	return map[string]string{}
}

func goFunctions(checkout fs.FS, dir string) map[string]string {
	files := map[string]string{}
	entries, _ := fs.ReadDir(checkout, dir) // most of the folders that are tried do not exist
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); strings.HasSuffix(name, "_test.go") {
			source, _ := textfile.Bytes(checkout, name, 4)
			for _, match := range goFunc.FindAllSubmatch(source, -1) {
				files[string(match[1])] = name
			}
		}
	}
	return files
}
