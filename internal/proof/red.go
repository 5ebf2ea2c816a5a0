package proof

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/proof/results"
	"ralph/internal/proof/source"
	"ralph/internal/work"
)

// runWithout is the red proof: with the change's tests laid over the base, one of them fails.
type runWithout struct {
	*trial
	// excuse, if set, says why the proof is not made.
	excuse string
	// first is the run without the change, and again repeats its failures. With no new test, first is the base's own.
	first, again Outcome
	// sourceless is the run that lacks only the change's source. It follows a first in which the tests did not load.
	sourceless Outcome
	tries      int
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
	tree, err := t.baseWithTests(nil)
	if err != nil {
		return nil, err
	}
	before := t.runs
	defer func() { r.tries = t.runs - before }()
	tests := run{what: "the tests without the change", commands: t.testCommands(), logPath: filepath.Join(t.Dir, "red.log")}
	r.first, err = t.test(ctx, tree, SameCode, tests)
	if err == nil && r.first.Failure == "" && r.first.Reused && !t.readsTestsInPlace() {
		r.first, err = t.test(ctx, tree, Exactly, tests)
	}
	// What does not build will not the next time either.
	failed, unloaded := r.first.where(broke), len(r.first.where(failing))+len(r.first.newlyUnloaded(t.base)) > 0
	if err == nil && !r.first.SiteBroken && len(failed) == 0 && unloaded {
		return r, r.trySourceless(ctx, tests)
	}
	if err != nil || r.first.SiteBroken || len(failed) == 0 && r.first.Failure == "" {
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

// trySourceless gives the tests what they may have lacked only to load, such as a new module's manifest.
func (r *runWithout) trySourceless(ctx context.Context, tests run) error {
	others := r.paths(func(f file) bool { return !f.test && !f.inline && !r.isLogic(f) })
	if !slices.ContainsFunc(r.files, r.isLogic) || !slices.ContainsFunc(others, func(name string) bool { return !Match(documents, name) }) {
		return nil
	}
	tree, err := r.baseWithTests(others)
	if err == nil {
		r.sourceless, err = r.test(ctx, tree, SameCode, tests)
	}
	return err
}

var documents = []string{"**/*.{md,rst,txt,adoc}", "docs/**", "**/.gitignore"}

func (t *trial) redExcuse() string {
	switch {
	case t.CheckOnly != "":
		return t.CheckOnly
	case !slices.ContainsFunc(t.files, func(f file) bool { return !Match(t.Settings.TestExempt, f.Path) }):
		return "only test-exempt paths changed"
	case t.Type == "" && !slices.ContainsFunc(t.files, t.isLogic):
		return "only tests and comments changed"
	}
	return ""
}

// baseWithTests returns the base's tree with the change's tests, and with some of its other files.
func (t *trial) baseWithTests(others []string) (string, error) {
	var tests []git.Change
	for _, f := range t.files {
		switch {
		// The change's ignore rules stay, or files that it has built would be taken for uncommitted ones.
		case f.test || path.Base(f.Path) == ".gitignore" || slices.Contains(others, f.Path):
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
