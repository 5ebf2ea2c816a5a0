package proof

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// red shows that the change's tests notice when the rest of it is missing.
func (p *Prover) red(ctx context.Context, s Subject, changes []git.Change) (work.Proof, error) {
	proof := work.Proof{Name: work.ProofRed}
	var withTests []git.Change
	for _, change := range changes {
		isTest := Match(p.Settings.Tests, change.Path)
		if isTest && change.Status != 'D' {
			proof.Paths = append(proof.Paths, change.Path)
		}
		// The change's ignore rules stay, or files that it has built would be taken for uncommitted ones.
		if isTest || path.Base(change.Path) == ".gitignore" {
			withTests = append(withTests, change)
		}
	}
	needsTest := func(c git.Change) bool { return !Match(p.Settings.TestExempt, c.Path) }
	proof.Paths = clip.Paths(proof.Paths, maxPaths)
	switch {
	case s.CheckOnly != "":
		return work.Proof{Name: work.ProofRed, Holds: true, Note: "excused: " + s.CheckOnly}, nil
	case !slices.ContainsFunc(changes, needsTest):
		return work.Proof{Name: work.ProofRed, Holds: true, Note: "excused: only test-exempt paths changed"}, nil
	case len(proof.Paths) == 0:
		proof.Note = "no test was added or changed; write one that fails without this change"
		return proof, nil
	}

	partial, err := p.Repo.Apply(s.Base, withTests)
	if err != nil {
		return proof, err
	}
	without, again, err := p.withoutChange(ctx, partial, filepath.Join(s.Dir, "red.log"))
	switch proof.Log = without.Log; {
	case without.SiteBroken:
		proof.Note = "without the rest of the change the site does not work at all, so any test would fail: " + without.Failure
	case without.Failure == "":
		proof.Note = "the tests pass without the rest of the change, so they prove nothing; " +
			"make one fail without it, or, if the behaviour is there already, change nothing and say so"
	case again.Failure == "":
		proof.Note = "without the rest of the change the tests failed once and then passed, so they prove nothing; make one fail every time without it"
	default:
		proof.Holds, proof.Paths = true, nil
	}
	return proof, err
}

// withoutChange runs the tests on a tree that lacks the rest of the change, and again if they fail.
func (p *Prover) withoutChange(ctx context.Context, tree, logPath string) (first, again Outcome, err error) {
	commands := p.Settings.Test
	if len(commands) == 0 {
		commands = p.Settings.Gate
	}
	first, err = p.onFresh(ctx, tree, true, commands, logPath)
	if err == nil && first.Failure == "" && first.Reused { // it may be prepare that builds the new tests
		first, err = p.onFresh(ctx, tree, false, commands, logPath)
	}
	switch {
	case err != nil || first.Failure == "" || first.SiteBroken:
	case first.Unprepared:
		again, err = p.onFresh(ctx, tree, false, commands, logPath)
	default:
		again, err = p.Commands(ctx, commands, logPath)
	}
	return first, again, err
}
