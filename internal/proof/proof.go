// Package proof owns the five proofs that the runner makes itself, on one git
// tree: something changed, protected paths did not, no test lost a line, the
// gate is green, and the new tests are red without the rest of the change.
package proof

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// Shell runs commands in the checkout.
type Shell interface {
	// Run runs a shell command with no secrets.
	Run(ctx context.Context, command string, output io.Writer) (job.Result, error)
	// Sweep undoes what the commands changed. It returns the files of the tree that they changed and do not
	// change on every tree, and whether they added such files. runErr is the last Run's error.
	Sweep(runErr error) (changed []string, added bool, err error)
}

// Prover makes the proofs.
type Prover struct {
	Repo  *git.Repo
	Shell Shell
	// SetUp makes the checkout what a fresh clone of a tree is after prepare. With
	// reuse, the preparation of a tree that differs only in its tests will do.
	SetUp    func(ctx context.Context, tree string, reuse bool) (Outcome, error)
	Settings config.Proofs
	// Protected holds further patterns of paths that must not change.
	Protected []string
	// Prepare holds the prepare commands, whose scripts are protected like the gate's.
	Prepare  []string
	Redactor *redact.Redactor
}

// Subject is a change to prove.
type Subject struct {
	Story string
	// Base is the commit that the change was made on, and Tree the result.
	Base, Tree string
	// Listed are the files that the plan named.
	Listed []string
	// Type decides on the red proof, which a feat and a fix need. With none it is asked of a change that adds tests to new code.
	Type work.SliceType
	// CheckOnly says why no test can show the change. That excuses it from the red proof, and from noticing mutants.
	CheckOnly string
	Declared  []work.TestChange
	// Outside says that the change was not made in a run. Of the protected paths only those that steer
	// the gate refuse it then, and they can be declared like tests.
	Outside bool
	// Dir is an existing folder that receives the diff and the logs.
	Dir string
}

// Prove returns the proofs, the cheap ones first, and runs no command once one has
// failed. An empty change still has its gate run.
func (p *Prover) Prove(ctx context.Context, s Subject) ([]work.Proof, error) {
	changes, err := p.Repo.Changes(s.Base, s.Tree)
	if err != nil {
		return nil, err
	}
	changed := work.Proof{Name: work.ProofChange, Holds: len(changes) > 0}
	if !changed.Holds {
		changed.Note = "nothing changed"
	}
	protected, err := p.protectedPaths(s, changes)
	if err != nil {
		return nil, err
	}
	kept, err := p.keptTests(s, changes)
	if err != nil {
		return nil, err
	}
	proofs := []work.Proof{changed, protected, kept}
	if !protected.Holds || !kept.Holds {
		return proofs, nil
	}
	// Red runs first, so that builds, caches and data are those of the whole change when check looks at it.
	var red work.Proof
	needsRed := changed.Holds && (s.Type == work.Feat || s.Type == work.Fix)
	if needsRed {
		if red, err = p.red(ctx, s, changes); err != nil {
			return nil, err
		}
	}
	green, err := p.Gate(ctx, s.Tree, s.Dir)
	if proofs = append(proofs, green); err != nil || !green.Holds || !needsRed {
		return proofs, err
	}
	// A command that fails with the change too would make any test look red.
	if red.Log != "" && red.Holds && slices.ContainsFunc(p.Settings.Test, func(c string) bool { return !slices.Contains(p.Settings.Gate, c) }) {
		var with Outcome
		if with, err = p.Commands(ctx, p.Settings.Test, filepath.Join(s.Dir, "gate.log")); with.Failure != "" {
			red = work.Proof{Name: work.ProofRed, Note: "with the change in place, " + with.Failure, Log: with.Log}
		}
	}
	return append(proofs, red), err
}

// Failed returns the proofs that refuse a change. An empty change is not refused: check decides on it.
func Failed(proofs []work.Proof) []work.Proof {
	return slices.DeleteFunc(slices.Clone(proofs), func(p work.Proof) bool { return p.Holds || p.Name == work.ProofChange })
}
