package proof

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/git"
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
	switch {
	case s.CheckOnly:
		return work.Proof{Name: work.ProofRed, Holds: true, Note: "excused: the contract marks this slice check-only"}, nil
	case !slices.ContainsFunc(changes, needsTest):
		return work.Proof{Name: work.ProofRed, Holds: true, Note: "excused: only test-exempt paths changed"}, nil
	case len(proof.Paths) == 0:
		proof.Note = "no test was added or changed; write one that fails without this change"
		return proof, nil
	}

	commands, logPath := p.Settings.Test, filepath.Join(s.Dir, "red.log")
	if len(commands) == 0 {
		commands = p.Settings.Gate
	}
	// A command that fails with the change too would make any test look red.
	if slices.ContainsFunc(commands, func(c string) bool { return !slices.Contains(p.Settings.Gate, c) }) {
		with, err := p.Commands(ctx, commands, filepath.Join(s.Dir, "gate.log"))
		if err != nil || with.Failure != "" {
			proof.Note, proof.Log = "with the change in place, "+with.Failure, with.Log
			return proof, err
		}
	}
	without, err := p.withOnly(ctx, s, withTests, commands, logPath)
	proof.Holds, proof.Log = without.Failure != "", without.Log
	if proof.Holds {
		proof.Paths = nil
	} else {
		proof.Note = "the tests pass without the rest of the change, so they prove nothing; " +
			"make one fail without it, or, if the behaviour is there already, change nothing and say so"
	}
	return proof, err
}

// withOnly runs commands on the base plus some of the changes, and then puts the whole tree back.
func (p *Prover) withOnly(ctx context.Context, s Subject, changes []git.Change, commands []string, logPath string) (Outcome, error) {
	partial, err := p.Repo.Apply(s.Base, changes)
	if err != nil {
		return Outcome{}, err
	}
	if err := p.Bench.Lay(partial); err != nil {
		return Outcome{}, err
	}
	outcome, err := p.Commands(ctx, commands, logPath)
	if work.KindOf(err) != work.Tampered {
		err = cmp.Or(p.Bench.Lay(s.Tree), err)
	}
	return outcome, err
}
