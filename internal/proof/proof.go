// Package proof owns the five proofs that the runner makes itself, on one git
// tree: something changed, protected paths did not, no test lost a line, the
// gate is green, and the new tests are red without the rest of the change.
package proof

import (
	"context"
	"io"
	"slices"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// Bench is the checkout in which commands run.
type Bench interface {
	// Lay makes the working tree equal to a tree.
	Lay(tree string) error
	// Run runs a shell command with no secrets.
	Run(ctx context.Context, command string, output io.Writer) (job.Result, error)
	// Sweep undoes what commands changed since the last Lay. runErr is the last Run's error.
	Sweep(runErr error) error
}

// Prover makes the proofs.
type Prover struct {
	Repo     *git.Repo
	Bench    Bench
	Settings config.Proofs
	// Protected holds further patterns of paths that must not change.
	Protected []string
	Redactor  *redact.Redactor
}

// Subject is a change to prove.
type Subject struct {
	Story string
	// Base is the commit that the change was made on, and Tree the result.
	Base, Tree string
	// Listed are the files that the plan named.
	Listed []string
	// NeedsRed is set for a feat or fix slice. CheckOnly is the contract's excuse from that.
	NeedsRed, CheckOnly bool
	// Dir is an existing folder that receives the diff and the logs.
	Dir string
}

// Prove returns the proofs, the cheap ones first, and runs no command once one has
// failed. An empty change still has its gate run. The working tree must equal the subject's tree, and does so afterwards.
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
	green, err := p.Gate(ctx, s.Dir)
	proofs = append(proofs, green)
	if err != nil || !green.Holds || !changed.Holds || !s.NeedsRed {
		return proofs, err
	}
	red, err := p.red(ctx, s, changes)
	return append(proofs, red), err
}

// Failed returns the proofs that refuse a change. An empty change is not refused: check decides on it.
func Failed(proofs []work.Proof) []work.Proof {
	return slices.DeleteFunc(slices.Clone(proofs), func(p work.Proof) bool { return p.Holds || p.Name == work.ProofChange })
}
