package proof

import (
	"context"
	"path/filepath"
	"slices"

	"ralph/internal/proof/results"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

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
		proof.Note = "with only the tests of this change applied the site does not work at all, so a failing test proves nothing: " + r.first.Failure
		return proof, nil
	}
	if r.needsOwnRun(*with) {
		own, err := r.run(ctx, run{what: "the tests with the change", commands: r.Settings.Test, logPath: filepath.Join(r.Dir, "gate.log"), watch: true})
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
	case len(unrun) > 0 && !slices.ContainsFunc(unrun, func(test results.Test) bool { return !passed(r.sourceless.Tests[test.ID]) }):
		proof.Holds, proof.Tests, proof.Paths, proof.Log = false, named(unrun), clip.Paths(r.paths(r.isLogic), maxPaths), ""
		proof.Note = "the tests still pass when the changed source files are left out, so they do not test that code; add assertions on what the code does"
	case len(unrun) > 0:
		proof.Found, proof.Tests = count(len(unrun), "test")+" did not build, load or run without the change, and passed with it", named(unrun)
		proof.Shown = []work.Remark{{Kind: work.RemarkWeakRed, Text: "Without the change the new and changed tests did not build, load or run. So ralph did not see their assertions fail."}}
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
		excuse := excused(work.ProofRed, "no test was added, so ralph treats this as a change that keeps the behaviour")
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
		proof.Note = "without the rest of the change the tests failed once and then passed, so they prove nothing; write a test that fails every time without the change"
	case r.Outside:
		proof.Note = "the tests pass without the rest of the change, so they do not test it; write a test that fails without the change, or, if no behaviour changes, declare the type refactor"
	default:
		proof.Note = "the tests pass without the rest of the change, so they prove nothing; " +
			"write a test that fails without the change, or, if the behaviour is there already, change nothing and say so"
	}
	return proof
}
