package proof

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/proof/results"
	"ralph/internal/proof/source"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// runWithout is the red proof: with the change's tests laid over the base, one of them fails.
type runWithout struct {
	*trial
	// excuse, if set, says why the proof is not made.
	excuse string
	// first is the run without the change, and again repeats its failures. With no new test, first is the base's own.
	first, again Outcome
	tries        int
}

// tryWithout returns nil for a type of change that needs no red proof.
func (t *trial) tryWithout(ctx context.Context) (*runWithout, error) {
	if t.Type != "" && t.Type != work.Feat && t.Type != work.Fix {
		return nil, nil
	}
	r := &runWithout{trial: t, excuse: t.redExcuse(), first: Outcome{Suite: t.base}}
	if r.excuse != "" || len(t.newTests()) == 0 && len(t.base.where(broke)) == 0 {
		return r, nil
	}
	tree, err := t.withTestsAlone()
	if err != nil {
		return nil, err
	}
	before := t.runs
	defer func() { r.tries = t.runs - before }()
	tests := run{commands: t.testCommands(), logPath: filepath.Join(t.Dir, "red.log")}
	r.first, err = t.test(ctx, tree, SameCode, tests)
	if err == nil && r.first.Failure == "" && r.first.Reused && !t.readsTestsInPlace() {
		r.first, err = t.test(ctx, tree, Exactly, tests)
	}
	// What does not build will not the next time either.
	failed, unloaded := r.first.where(broke), len(r.first.where(failing))+len(r.first.newlyUnloaded(t.base)) > 0
	if err != nil || r.first.SiteBroken || len(failed) == 0 && (unloaded || r.first.Failure == "") {
		return r, err
	}
	for _, test := range failed {
		tests.only = append(tests.only, test.File)
	}
	if tests.only = slices.Compact(slices.Sorted(slices.Values(tests.only))); slices.Contains(tests.only, "") {
		tests.only = nil
	}
	r.again, err = t.test(ctx, tree, SameCode, tests)
	return r, err
}

func (t *trial) redExcuse() string {
	switch {
	case t.CheckOnly != "":
		return t.CheckOnly
	case !slices.ContainsFunc(t.files, func(f file) bool { return !Match(t.Settings.TestExempt, f.Path) }):
		return "only test-exempt paths changed"
	case t.Type == "" && !slices.ContainsFunc(t.files, t.isLogic):
		return "no source changed but tests and comments"
	}
	return ""
}

// withTestsAlone returns the base's tree with the change's tests.
func (t *trial) withTestsAlone() (string, error) {
	var tests []git.Change
	for _, f := range t.files {
		switch {
		// The change's ignore rules stay, or files that it has built would be taken for uncommitted ones.
		case f.test || path.Base(f.Path) == ".gitignore":
			tests = append(tests, f.Change)
		case f.inline && f.Status == 'M':
			mixed, err := t.Repo.WithText(f.Change, source.WithTestsOf(f.Path, f.Before, f.After))
			if err != nil {
				return "", err
			}
			tests = append(tests, mixed)
		}
	}
	return t.Repo.Apply(t.Base, tests)
}

func (r *runWithout) failedTwice(id string) bool {
	return broke(r.first.Tests[id]) && broke(r.again.Tests[id])
}

// byExitCode reports whether a command failed twice without the change, where the results cannot say why.
func (r *runWithout) byExitCode(with Suite) bool {
	if !with.perTest() {
		return r.first.Failure != "" && (r.again.Failure != "" || len(r.first.Unloaded) > 0)
	}
	return r.failedUnseenTwice(with)
}

// failedUnseenTwice reports whether a command with no results failed twice, and may be the one that runs a changed test.
func (r *runWithout) failedUnseenTwice(known Suite) bool {
	return known.misses(r.newTests()) && len(r.first.failedUnseen(known)) > 0 && len(r.again.failedUnseen(known)) > 0
}

// weak reports whether the proof can hold at best because a test did not build or run without the change.
func (r *runWithout) weak() bool {
	if r == nil || r.excuse != "" || len(r.first.Runners)+len(r.base.Runners) == 0 || r.failedUnseenTwice(r.base) {
		return false
	}
	didNotBuild := len(r.first.where(failing))+len(r.first.newlyUnloaded(r.base)) > 0 || r.first.Unprepared
	return (didNotBuild || r.Type != "") && len(r.first.where(func(t results.Test) bool { return r.failedTwice(t.ID) })) == 0
}

// hopeless reports whether the proof fails whatever the gate shows.
func (r *runWithout) hopeless() bool {
	return r != nil && r.excuse == "" && (r.first.SiteBroken || r.Type != "" && !r.base.perTest() && r.first.Failure == "" && len(r.base.Runners) == 0)
}

// didNotRun returns the passing tests that did not get as far as a verdict without the change. New ones come first, if there are any.
func (r *runWithout) didNotRun(with Suite) []results.Test {
	if r.first.Failure == "" && len(with.where(passed)) <= len(r.first.where(passed)) {
		return nil // only names have changed
	}
	tests := with.where(func(test results.Test) bool {
		before := r.first.Tests[test.ID]
		_, changed := r.file(test.File)
		return passed(test) && !passed(before) && !broke(before) && (changed || test.File == "" || !passed(r.base.Tests[test.ID]))
	})
	if added := only(tests, func(test results.Test) bool { return !r.base.has(test.ID) }); len(added) > 0 {
		return added
	}
	return tests
}

// judge also notes in the gate's results how each test did without the change.
func (r *runWithout) judge(ctx context.Context, with *Suite) (work.Proof, error) {
	if r.excuse != "" {
		return excused(work.ProofRed, r.excuse), nil
	}
	proof := work.Proof{Name: work.ProofRed, Runs: r.tries, Log: r.first.Log}
	if r.first.SiteBroken {
		proof.Note = "without the rest of the change the site does not work at all, so any test would fail: " + r.first.Failure
		return proof, nil
	}
	if r.needsOwnRun(*with) {
		own, err := r.run(ctx, run{commands: r.Settings.Test, logPath: filepath.Join(r.Dir, "gate.log"), watch: true})
		if proof.Runs++; err != nil || own.Failure != "" {
			proof.Note, proof.Log = "with the change in place, "+own.Failure, own.Log
			return proof, err
		}
		with.addTests(own.where(passed))
	}
	failed := with.where(func(test results.Test) bool { return passed(test) && r.failedTwice(test.ID) })
	unrun := r.didNotRun(*with)
	with.Before = map[string]work.Showing{}
	for _, test := range unrun {
		with.Before[test.ID] = work.UnloadedBefore
	}
	for _, test := range failed {
		with.Before[test.ID] = work.FailedBefore
	}
	switch proof.Holds = true; {
	case len(failed) > 0:
		proof.Found, proof.Tests = count(len(failed), "test")+" failed twice without the change, and passed with it", named(failed)
	case r.byExitCode(*with):
		proof.Found = "without the change, " + r.first.Failure
	case len(unrun) > 0:
		proof.Found, proof.Tests = count(len(unrun), "test")+" did not build, load or run without the change, and passed with it", named(unrun)
		proof.Shown = []work.Remark{{Kind: work.RemarkWeakRed, Text: "Without the change the new and changed tests did not build, load or run. That does not show that they assert anything."}}
	default:
		return r.notRed(proof, *with), nil
	}
	return proof, nil
}

// needsOwnRun reports whether test has commands that the gate lacks, and that may fail with the change too.
func (r *runWithout) needsOwnRun(with Suite) bool {
	if r.first.Failure == "" || !slices.ContainsFunc(r.Settings.Test, func(c string) bool { return !slices.Contains(r.Settings.Gate, c) }) {
		return false
	}
	return len(with.where(func(test results.Test) bool { return passed(test) && r.failedTwice(test.ID) })) == 0
}

// notRed says why no test shows the change. One of no given type may be a refactoring, unless it brings a new test.
func (r *runWithout) notRed(proof work.Proof, with Suite) work.Proof {
	added := with.where(func(test results.Test) bool { return !r.base.has(test.ID) })
	bringsTest := len(with.Tests) > len(r.base.Tests) || !with.perTest() && slices.ContainsFunc(r.files, func(f file) bool { return f.test && f.Status == 'A' })
	if r.Type == "" && !bringsTest {
		excuse := excused(work.ProofRed, "no test was added, so this is taken for a change that keeps the behaviour")
		excuse.Runs = proof.Runs
		return excuse
	}
	proof.Holds, proof.Paths, proof.Tests = false, clip.Paths(r.newTests(), maxPaths), named(added)
	switch {
	case len(r.newTests()) == 0:
		proof.Note = "no test was added or changed; write one that fails without this change"
	case len(added) > 0 && len(only(added, passed)) == 0:
		proof.Note = "the new tests are skipped, so they prove nothing; make them run"
	case r.first.Failure != "" && r.again.Failure == "" && r.tries > 1:
		proof.Note = "without the rest of the change the tests failed once and then passed, so they prove nothing; make one fail every time without it"
	case r.Outside:
		proof.Note = "the tests pass without the rest of the change, so they prove nothing of it; make one fail without it, or, if no behaviour changes, give the type refactor"
	default:
		proof.Note = "the tests pass without the rest of the change, so they prove nothing; " +
			"make one fail without it, or, if the behaviour is there already, change nothing and say so"
	}
	return proof
}
