package proof

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/proof/results"
	"ralph/internal/proof/source"
)

// A mutant that makes a command take this long, beyond three times what it took before, has timed out.
const mutantPatience = 15 * time.Second

// fate is what came of one mutant.
type fate int

const (
	untried   fate = iota
	didNotRun      // it did not build, or a command failed with no test to say why
	survived
	brushed // a test failed, but not in the way that was asked for
	timedOut
	noticed
)

// mutation is the proof by mutants: of some small faults put into the added lines, the tests notice one.
type mutation struct {
	*trial
	mutants []source.Mutant
	fates   []fate
	// strict asks for a new test's own assertion, since nothing else has shown that it has one.
	strict bool
	// by are the tests that noticed one.
	by       []results.Test
	limit    time.Duration
	deadline time.Time
	// narrowed says that the quick pass takes only some tests. thorough is set once the mutants get all, and a preparation of their own.
	narrowed, thorough bool
	tries              int
}

// tryMutants stops at the first that is noticed, once each new file has had one. It returns nil if they are turned off, or no source gained a line.
func (t *trial) tryMutants(ctx context.Context, red *runWithout) (*mutation, error) {
	var files []source.File
	for _, f := range t.files {
		if f.read && f.Status != 'D' && t.isLogic(f) {
			files = append(files, f.source())
		}
	}
	if t.Settings.Mutants == 0 || t.Settings.MutationTime == 0 || len(files) == 0 {
		return nil, nil
	}
	m := &mutation{trial: t, mutants: source.Mutants(files, t.Settings.Mutants), strict: red.weak(), limit: mutantPatience + 3*t.base.Longest}
	if m.fates = make([]fate, len(m.mutants)); len(m.mutants) == 0 {
		return m, nil
	}
	if red != nil {
		m.limit = max(m.limit, mutantPatience+3*red.first.Longest)
	}
	if len(t.Prepare) > 0 {
		if setUp, err := t.SetUp(ctx, t.Tree, Exactly); err != nil || setUp.Failure != "" {
			return m, err
		}
	}
	// A quick pass takes only the changed tests, and no new preparation. What survives that is tried in full.
	started, concerned := time.Now(), t.newTests()
	if red == nil || red.first.Failure == "" || t.base.misses(concerned) { // nothing says that they concern the added lines
		concerned = nil
	}
	m.deadline, m.narrowed = started.Add(t.Settings.MutationTime/2), len(concerned) > 0
	if m.narrowed || len(t.Prepare) > 0 {
		if err := m.pass(ctx, ForMutant, concerned); err != nil || m.tally(noticed)+m.tally(timedOut) > 0 || m.thorough && m.tally(untried) == 0 {
			return m, err
		}
	}
	for i, fate := range m.fates {
		if fate == survived && !m.thorough {
			m.fates[i] = untried
		}
	}
	m.deadline, m.thorough = started.Add(t.Settings.MutationTime), true
	return m, m.pass(ctx, Exactly, nil)
}

func (m *mutation) pass(ctx context.Context, reuse Reuse, concerned []string) error {
	for i, mutant := range m.mutants {
		timeout := min(m.limit, m.Settings.GateTimeout, time.Until(m.deadline))
		f, _ := m.file(mutant.Path)
		if m.fates[i] != untried || timeout <= m.base.Longest || m.tally(noticed)+m.tally(timedOut) > 0 && (f.Status != 'A' || m.triedIn(f.Path)) {
			continue
		}
		changed, err := m.Repo.WithText(f.Change, mutant.Text)
		if err != nil {
			return err
		}
		tree, err := m.Repo.Apply(m.Tree, []git.Change{changed})
		if err != nil {
			return err
		}
		m.tries++
		outcome, err := m.test(ctx, tree, reuse, run{what: "the tests with a small fault put into the code", commands: m.testCommands(), logPath: filepath.Join(m.Dir, "mutants.log"), only: concerned, timeout: timeout})
		if err != nil || outcome.TimedOut && timeout < m.limit {
			return err
		}
		m.fates[i] = m.fateOf(outcome)
		if m.fates[i] == survived && len(m.Prepare) == 0 && len(m.base.where(func(t results.Test) bool { return !outcome.has(t.ID) })) == 0 {
			m.thorough = true // the changed files hold every test, or the runner took them all
		}
	}
	return nil
}

func (m *mutation) triedIn(path string) bool {
	for i, mutant := range m.mutants {
		if mutant.Path == path && m.fates[i] != untried {
			return true
		}
	}
	return false
}

func (m *mutation) fateOf(o Outcome) fate {
	failed := o.newlyFailing(m.base)
	if m.strict {
		if failed = m.newAssertions(o); len(failed) == 0 && (o.TimedOut || len(o.newlyFailing(m.base)) > 0) {
			return brushed
		}
	}
	byExitCode := len(o.Runners)+len(m.base.Runners) == 0 || m.base.misses(m.newTests()) && len(o.failedUnseen(m.base)) > 0
	switch {
	case o.Unprepared:
		return didNotRun
	case o.TimedOut:
		return timedOut
	case len(failed) > 0 || o.Failure != "" && byExitCode:
		m.by = append(m.by, only(failed, func(test results.Test) bool { return !slices.Contains(m.by, test) })...)
		return noticed
	case o.Failure != "" || m.base.perTest() && len(o.Tests) == 0 || len(o.newlyUnloaded(m.base)) > 0 || o.Problem != m.base.Problem:
		return didNotRun
	}
	return survived
}

// newAssertions returns the new tests whose assertions failed. Where none is new, or old ones are declared, those of changed files count too.
func (m *mutation) newAssertions(o Outcome) []results.Test {
	isNew := func(test results.Test) bool { return !m.base.has(test.ID) }
	rewritten := len(m.Declared) > 0 || len(o.where(isNew)) == 0
	return only(o.newlyFailing(m.base), func(test results.Test) bool {
		_, changed := m.file(test.File)
		return test.Status == results.Failed && (isNew(test) || rewritten && (changed || test.File == ""))
	})
}

func (m *mutation) tally(f fate) int {
	return len(slices.DeleteFunc(slices.Clone(m.fates), func(other fate) bool { return other != f }))
}
