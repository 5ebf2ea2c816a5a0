package proof

import (
	"context"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/proof/results"
	"ralph/internal/proof/source"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// oldTestsRun is the kept proof: the base's tests, fixtures and runner settings, laid over the new code, pass as they did.
type oldTestsRun struct {
	*trial
	// first is the run of the base's tests. second follows if something undeclared failed, which may be a flake;
	// it has the new versions of the files in taken. One that is nil after all would have been the gate's own run.
	first, second *Outcome
	tries         int
	taken         []string
	// commands are those of the gate that may run the changed tests.
	commands []string
}

func (t *trial) tryOldTests(ctx context.Context) (*oldTestsRun, error) {
	k := &oldTestsRun{trial: t, commands: t.Settings.Gate}
	if !t.base.misses(t.oldTests()) {
		k.commands = t.base.upToLastRunner(k.commands)
	}
	if !t.base.perTest() {
		// An exit code cannot show that an added test disturbs the old ones.
		if len(t.base.Failed) > 0 || len(t.oldTests())+len(t.paths(t.addsSetUp)) == 0 {
			return k, nil
		}
		if len(t.Settings.Test) > 0 {
			k.commands = t.Settings.Test
		}
	}
	var err error
	if k.first, err = k.try(ctx); err != nil || k.first == nil || k.holdsBy(*k.first) {
		return k, err
	}
	k.taken = k.mayBeNew(*k.first)
	k.tries++
	k.second, err = k.try(ctx)
	return k, err
}

func (t *trial) addsSetUp(f file) bool {
	return f.Status == 'A' && (t.isSetUp(f.Path) || f.inline && !source.IsCode(f.Path))
}

// try returns nil if there is nothing to lay over the change.
func (k *oldTestsRun) try(ctx context.Context) (*Outcome, error) {
	tree, err := k.overlay()
	if err != nil || tree == k.Tree {
		return nil, err
	}
	reuse := Exactly
	if len(k.Prepare) > 0 && k.readsTestsInPlace() {
		// The gate needs this preparation in any case.
		if _, err := k.SetUp(ctx, k.Tree, Exactly); err != nil {
			return nil, err
		}
		reuse = SameCode
	}
	outcome, err := k.test(ctx, tree, reuse, run{what: "the old tests on the new code", commands: k.commands, logPath: filepath.Join(k.Dir, "kept.log")})
	return &outcome, err
}

// overlay returns the change's tree with the base's tests.
func (k *oldTestsRun) overlay() (string, error) {
	var back []git.Change
	for _, f := range k.files {
		switch {
		case slices.Contains(k.taken, f.Path):
		case f.test:
			back = append(back, f.undone())
		case f.inline && (f.Status == 'M' || k.addsSetUp(f)):
			mixed, err := k.Repo.WithText(f.Change, source.WithTestsOf(f.Path, f.After, f.Before))
			if err != nil {
				return "", err
			}
			back = append(back, mixed)
		}
	}
	if len(back) == 0 {
		return k.Tree, nil
	}
	return k.Repo.Apply(k.Tree, back)
}

// mayBeNew returns the files that the second try takes from the change: the declared ones, and, since one old test
// that does not build takes others down with it, the files of such declared tests and the added files that those may need.
func (k *oldTestsRun) mayBeNew(first Outcome) []string {
	taken := k.paths(func(f file) bool { return k.fileDeclared(f.Path) })
	if slices.ContainsFunc(k.undeclared(first), func(test results.Test) bool { return first.has(test.ID) }) {
		return taken
	}
	for _, d := range k.Declared {
		taken = append(taken, k.filesOf(d)...)
	}
	return append(taken, k.paths(func(f file) bool { return f.test && f.Status == 'A' && !k.addsSetUp(f) })...)
}

// broken returns the tests that passed on the base, and do not in a run.
func (k *oldTestsRun) broken(o Outcome) []results.Test {
	if !k.base.perTest() {
		return nil
	}
	// Names that the code makes up may change. A test of the same function, file or name that is new then stands in.
	standIns := map[string]bool{}
	for _, test := range o.where(func(test results.Test) bool { return passed(test) && !k.base.has(test.ID) }) {
		standIns["group "+test.Group], standIns["file "+test.File], standIns["name "+test.Name] = true, test.File != "", true
	}
	finished := o.Failure == "" && o.Problem == "" && len(o.newlyUnloaded(k.base)) == 0
	return k.base.where(func(test results.Test) bool {
		if !passed(test) || o.has(test.ID) {
			return passed(test) && !passed(o.Tests[test.ID])
		}
		// A test that lies within the code, and cannot be taken apart from it, goes when that code does.
		f, changed := k.file(test.File)
		inCode := changed && !f.test && (f.Status == 'D' || test.Group != test.ID || source.InlineTests(f.Path, f.Before) == nil)
		renamed := finished && (standIns["group "+test.Group] || standIns["file "+test.File] || standIns["name "+test.Name])
		return !inCode && !renamed
	})
}

// undeclared returns the broken tests that no declaration names. A test whose subtest is declared fails with that.
func (k *oldTestsRun) undeclared(o Outcome) []results.Test {
	broken := k.broken(o)
	parents := map[string]bool{}
	for _, test := range broken {
		if test.Group != test.ID && k.declared(test) {
			parents[test.Group] = true
		}
	}
	return only(broken, func(test results.Test) bool { return !k.declared(test) && !parents[test.ID] })
}

// failedCommand reports whether a run failed in a way that only an exit code shows.
func (k *oldTestsRun) failedCommand(o Outcome) bool {
	if !k.base.perTest() {
		return o.Failure != ""
	}
	return k.base.misses(k.oldTests()) && len(o.failedUnseen(k.base)) > 0
}

func (k *oldTestsRun) holdsBy(o Outcome) bool {
	return len(k.undeclared(o)) == 0 && !k.failedCommand(o)
}

func (k *oldTestsRun) hopeless() bool {
	return k.second != nil && (len(k.brokenTwice(*k.first, *k.second)) > 0 || k.failedCommand(*k.second))
}

func (k *oldTestsRun) brokenTwice(first, second Outcome) []results.Test {
	again := map[string]bool{}
	for _, test := range k.undeclared(second) {
		again[test.ID] = true
	}
	return only(k.undeclared(first), func(test results.Test) bool { return again[test.ID] })
}

// judge takes the gate's results, and whether anything shows that the change's own gate can still fail.
func (k *oldTestsRun) judge(with Suite, canFail bool) (work.Proof, error) {
	proof := work.Proof{Name: work.ProofKeptTests, Holds: true, Shown: slices.Concat(k.lostTests(with), k.rewritten(), k.switchedOff())}
	first, second := Outcome{Suite: with}, Outcome{Suite: with}
	if k.first != nil {
		first, proof.Runs = *k.first, 1
	}
	if k.tries == 0 {
		second = first
	} else if k.second != nil {
		second, proof.Runs = *k.second, 2
	}
	switch broken := k.brokenTwice(first, second); {
	case len(broken) > 0:
		proof.Holds, proof.Tests, proof.Log = false, named(broken), second.Log
		proof.Note = count(len(broken), "old test") + ", as written on the base branch, failed or did not run with this change"
	case k.failedCommand(first) && k.failedCommand(second):
		proof.Holds, proof.Log = false, second.Log
		proof.Note = "when the old tests were run against this change, " + second.Failure
	case k.base.perTest():
		proof.Found = count(len(k.base.where(func(test results.Test) bool {
			return passed(test) && (passed(first.Tests[test.ID]) || passed(second.Tests[test.ID]) && !slices.Contains(k.taken, test.File))
		})), "old test") + " passed as written on the base branch"
	case k.first != nil && first.Failure == "":
		proof.Found = "the old tests exited 0 when run against this change"
	case len(k.base.Failed) > 0 && len(k.oldTests()) > 0:
		proof.Excused, proof.Note, proof.Paths = true, "excused: the gate already fails on the base branch, so the old tests cannot show whether this change breaks anything", clip.Paths(k.oldTests(), maxPaths)
	case len(k.oldTests()) == 0:
		proof.Found = "no old test changed"
	}
	if !proof.Holds {
		proof.Note += "; fix the code, or, if that behaviour is meant to change, " + k.howToDeclare()
		proof.Paths = clip.Paths(append(k.oldTests(), k.paths(k.addsSetUp)...), maxPaths)
	}
	// One "exit 0" in a script that runs the other tests would switch them off for every later change.
	if runners := k.paths(func(f file) bool { return k.isRunner(f.Path) && !k.fileDeclared(f.Path) }); proof.Holds && !canFail && len(runners) > 0 {
		proof.Holds, proof.Excused, proof.Found, proof.Paths = false, false, "", clip.Paths(runners, maxPaths)
		proof.Note = "a script that runs the tests was changed, and ralph could not confirm that the script still fails when a test does; undo that change, or " + k.howToDeclare()
	}
	var err error
	proof.Declared, err = k.withDiffs(slices.DeleteFunc(slices.Clone(k.Declared), k.ofSteering), func(d work.TestChange) []string { return k.excusedBy(d, first) })
	return proof, err
}

// excusedBy returns the broken tests that a declaration names, or else those that its file may have mended.
func (k *oldTestsRun) excusedBy(d work.TestChange, first Outcome) []string {
	if own := only(k.broken(first), func(test results.Test) bool { return names(d.Test, test) }); len(own) > 0 {
		return named(own)
	}
	files := slices.DeleteFunc(k.filesOf(d), func(name string) bool { return !slices.Contains(k.taken, name) })
	if runners := k.paths(func(f file) bool { return k.isRunner(f.Path) && declaresFile(d, f.Path) }); len(runners) > 0 {
		return runners
	}
	if len(files) > 0 && !k.failedCommand(first) {
		return named(k.undeclared(first))
	}
	return files
}
