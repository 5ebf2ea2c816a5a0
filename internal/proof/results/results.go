// Package results learns from a gate's command how each of its tests ended, with no setting.
// Small hooks go into the job, make the test runners that it starts write what they see
// into the job's out folder, and are read back afterwards.
package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/text/clip"
)

// Status is how a test ended.
type Status string

// The ways in which a test ends.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"  // an assertion did not hold
	Crashed Status = "crashed" // an exception, a panic, a timeout, or it started and never ended
	Missing Status = "missing" // an error only because a name, module, class, method or service does not exist
	Skipped Status = "skipped"
)

// byWeight says which status wins when a test runs twice: the later in this list.
var byWeight = []Status{Skipped, Passed, Missing, Crashed, Failed}

// Test is one test, subtest or data set.
type Test struct {
	// ID is unique in a report, and the same on every run and in every checkout.
	ID string `json:"id"`
	// Name is its last part, as people say it.
	Name string `json:"name"`
	// Group is the same for a function's subtests and data sets, and for a crate's or module's doc tests. Else it is ID.
	Group string `json:"group"`
	// File is relative to the repository's root, or empty when it is not known.
	File   string `json:"file,omitempty"`
	Status Status `json:"status"`
	// Message is the start of a failure's text.
	Message string `json:"message,omitempty"`
}

// Report is what one command's runners saw. Its lists are sorted.
type Report struct {
	// Runners were seen to start, even if they reported nothing. "report" stands for the test-report file.
	Runners []string `json:"runners,omitempty"`
	Tests   []Test   `json:"tests,omitempty"`
	// Unloaded holds the packages and files that did not build or load.
	Unloaded []string `json:"unloaded,omitempty"`
	// Problem says why this report is no pass, whatever it lists.
	Problem string `json:"problem,omitempty"`
}

// The limits of one command's report. docs/test-results.md states them.
const (
	maxBytes   = 256 << 20 // of all files that are read
	maxToken   = 1 << 20   // of a line, whose rest is passed over
	maxText    = 16 << 20  // of one tag or text in XML
	maxDepth   = 100       // of elements and subtests
	maxTests   = 50_000
	maxRunning = 1000     // tests of one run that have started and not ended
	maxKept    = 10 << 20 // bytes of names and messages
	maxName    = 400      // characters
	maxMessage = 300
)

const neverEnded = "it started and never ended"

// A collector merges the runs of one command into a Report.
type collector struct {
	root     string // the checkout on the host
	runners  []string
	tests    []Test
	index    map[string]int
	repeats  map[string]int // how often the present run has used an ID
	unloaded map[string]bool
	problem  string
	kept     int
}

func newCollector(root string) *collector {
	return &collector{root: root, index: map[string]int{}, repeats: map[string]int{}, unloaded: map[string]bool{}}
}

// start begins one run of a runner.
func (c *collector) start(runner string) {
	c.runners = append(c.runners, runner)
	clear(c.repeats)
}

// fail keeps the first problem.
func (c *collector) fail(format string, args ...any) {
	if c.problem == "" {
		c.problem = tidy(fmt.Sprintf(format, args...), 2*maxMessage)
	}
}

// room counts what is about to be kept, and reports whether it is within the limits.
func (c *collector) room(bytes int) bool {
	c.kept += bytes
	if c.kept > maxKept || len(c.tests)+len(c.unloaded) >= maxTests {
		c.fail("one command reported more than %d tests, or more than %d MiB of names and messages; split that gate command into several", maxTests, maxKept>>20)
		return false
	}
	return true
}

// add records a test, and counts its ID up if this run has used that before.
func (c *collector) add(t Test) {
	t.ID = tidy(t.ID, maxName)
	first := t.ID
	if n := c.repeats[first]; n > 0 {
		t.ID = fmt.Sprintf("%s #%d", first, n+1)
	}
	if c.merge(t) {
		c.repeats[first]++
	}
}

// merge records a test. Of two results for one ID, a failure wins.
func (c *collector) merge(t Test) bool {
	t.Name, t.Group, t.File = tidy(t.Name, maxName), cmp.Or(tidy(t.Group, maxName), t.ID), tidy(t.File, maxName)
	if t.Message = firstLines(t.Message); t.Status == Passed || t.Status == Skipped {
		t.Message = ""
	}
	i, seen := c.index[t.ID]
	switch {
	case !seen && !c.room(len(t.ID)+len(t.Name)+len(t.Group)+len(t.File)+len(t.Message)):
		return false
	case !seen:
		c.index[t.ID] = len(c.tests)
		c.tests = append(c.tests, t)
	case slices.Index(byWeight, t.Status) > slices.Index(byWeight, c.tests[i].Status):
		c.tests[i].Status, c.tests[i].Message = t.Status, t.Message
	}
	return true
}

func (c *collector) unload(name string) {
	if name = tidy(name, maxName); !c.unloaded[name] && c.room(len(name)) {
		c.unloaded[name] = true
	}
}

func (c *collector) report() Report {
	slices.Sort(c.runners)
	slices.SortFunc(c.tests, func(a, b Test) int { return strings.Compare(a.ID, b.ID) })
	return Report{Runners: slices.Compact(c.runners), Tests: c.tests, Unloaded: slices.Sorted(maps.Keys(c.unloaded)), Problem: c.problem}
}

// tidy returns a bounded copy of text on one line, which keeps no larger string alive.
func tidy(text string, chars int) string {
	text = strings.ToValidUTF8(text[:min(len(text), 8*chars)], "?")
	return strings.Clone(clip.Chars(clip.Line(text), chars))
}

// firstLines returns the first two lines that hold anything.
func firstLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
		if len(lines) == 2 {
			break
		}
	}
	return tidy(strings.Join(lines, " "), maxMessage)
}
