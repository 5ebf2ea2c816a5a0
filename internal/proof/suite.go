package proof

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"ralph/internal/proof/results"
	"ralph/internal/work"
)

// Suite is what a list of commands showed of each test.
type Suite struct {
	Tests    map[string]results.Test `json:"tests,omitempty"` // by ID
	Unloaded []string                `json:"unloaded,omitempty"`
	Problem  string                  `json:"problem,omitempty"`
	// Runners are the commands that started a test runner, and Failed those that did not exit 0.
	Runners []string `json:"runners,omitempty"`
	Failed  []string `json:"failed,omitempty"`
	// Reported says that the test-report file was written.
	Reported bool `json:"reported,omitempty"`
	// Longest is the time of the slowest command.
	Longest time.Duration `json:"longest,omitempty"`
	// Before has the tests that pass, and did not without the change.
	Before map[string]work.Showing `json:"before,omitempty"`
}

// add takes in one command's report. Of two results for a test, a failure wins, and a skip loses.
func (s *Suite) add(command string, report results.Report) {
	if len(report.Runners) > 0 {
		s.Runners = append(s.Runners, command)
	}
	s.Reported = s.Reported || slices.Contains(report.Runners, "report")
	s.Unloaded = append(s.Unloaded, report.Unloaded...)
	s.Problem = cmp.Or(s.Problem, report.Problem)
	s.addTests(report.Tests)
}

func (s *Suite) addTests(tests []results.Test) {
	if s.Tests == nil {
		s.Tests = map[string]results.Test{}
	}
	for _, test := range tests {
		if earlier, seen := s.Tests[test.ID]; !seen || skipped(earlier) || passed(earlier) && !skipped(test) {
			s.Tests[test.ID] = test
		}
	}
}

func passed(t results.Test) bool  { return t.Status == results.Passed }
func skipped(t results.Test) bool { return t.Status == results.Skipped }

// broke reports whether a test ran, and found the code wrong.
func broke(t results.Test) bool { return t.Status == results.Failed || t.Status == results.Crashed }

func failing(t results.Test) bool { return broke(t) || t.Status == results.Missing }

// where returns the tests that fit, by ID.
func (s Suite) where(fits func(results.Test) bool) []results.Test {
	tests := slices.DeleteFunc(slices.Collect(maps.Values(s.Tests)), func(t results.Test) bool { return !fits(t) })
	slices.SortFunc(tests, func(a, b results.Test) int { return strings.Compare(a.ID, b.ID) })
	return tests
}

func (s Suite) has(id string) bool { return s.Tests[id].Status != "" }

// perTest reports whether the results say more than the exit codes.
func (s Suite) perTest() bool { return len(s.Tests) > 0 && s.Problem == "" }

// newlyFailing returns the tests that fail here, and did not on the base.
func (s Suite) newlyFailing(base Suite) []results.Test {
	return s.where(func(t results.Test) bool { return failing(t) && !failing(base.Tests[t.ID]) })
}

func (s Suite) newlyUnloaded(base Suite) []string {
	return slices.DeleteFunc(slices.Clone(s.Unloaded), func(name string) bool { return slices.Contains(base.Unloaded, name) })
}

// failedUnseen returns the commands that failed with no runner to say why, and did not on the base.
func (s Suite) failedUnseen(base Suite) []string {
	return slices.DeleteFunc(slices.Clone(s.Failed), func(command string) bool {
		return slices.Contains(s.Runners, command) || slices.Contains(base.Runners, command) || slices.Contains(base.Failed, command)
	})
}

// misses reports whether one of the files is of another kind than all whose tests were seen, so that some other command may run it.
func (s Suite) misses(files []string) bool {
	kinds := map[string]bool{}
	for _, test := range s.Tests {
		kinds[path.Ext(test.File)] = true
	}
	return slices.ContainsFunc(files, func(name string) bool { return !kinds[path.Ext(name)] })
}

// upToLastRunner drops the commands that follow the last one that ran tests. Those before it may build what it needs.
func (s Suite) upToLastRunner(commands []string) []string {
	for i, command := range slices.Backward(commands) {
		if s.perTest() && slices.Contains(s.Runners, command) {
			return commands[:i+1]
		}
	}
	return commands
}

// maxNamed is how many tests a proof names.
const maxNamed = 10

// named returns the IDs of the first tests. A subtest stands for its parents.
func named(tests []results.Test) []string {
	var ids []string
	for i, test := range tests {
		isParent := i+1 < len(tests) && tests[i+1].Group == test.ID
		if !isParent && len(ids) < maxNamed {
			ids = append(ids, test.ID)
		}
	}
	return ids
}

func only(tests []results.Test, fits func(results.Test) bool) []results.Test {
	return slices.DeleteFunc(slices.Clone(tests), func(t results.Test) bool { return !fits(t) })
}
