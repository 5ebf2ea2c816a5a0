// Package proof owns the proofs that the runner makes itself, on one git tree: something changed, protected paths did not,
// the old tests still pass, the gate is green, a test fails without the change, and the tests notice a fault in it.
package proof

import (
	"context"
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
	job.Sandbox
	// Sweep undoes what the commands changed. It returns the files of the tree that they changed and do not
	// change on every tree, and whether they added such files. runErr is the last Run's error.
	Sweep(runErr error) (changed []string, added bool, err error)
}

// Reuse says whether the preparation of another tree will do.
type Reuse int

// What SetUp may reuse.
const (
	Exactly   Reuse = iota // only that of this very tree
	SameCode               // that of a tree that differs only in its tests
	ForMutant              // the last one, whatever the code was; no later job may find the caches that this one fills
)

// Prover makes the proofs.
type Prover struct {
	Repo  *git.Repo
	Shell Shell
	// SetUp makes the checkout what a fresh clone of a tree is after prepare.
	SetUp    func(ctx context.Context, tree string, reuse Reuse) (Outcome, error)
	Settings config.Proofs
	// Protected holds the patterns of the runner's own records, which no change may touch.
	Protected []string
	// Prepare holds the prepare commands, whose scripts are protected like the gate's.
	Prepare  []string
	Redactor *redact.Redactor
	// Known, if set, spares a later proof the run of the gate on its base.
	Known *Known
	// Activity, if set, hears of each command as it starts.
	Activity func(line string)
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
	// Merge is set when the change resolves conflicts. Base then holds the merge as git left it.
	Merge *git.Merge `json:",omitempty"`
	// Dir is an existing folder that receives the diff, the logs and the tests' results.
	Dir string
}

// trial is the proving of one change.
type trial struct {
	*Prover
	Subject
	change
	// base is what the gate showed on the base.
	base Suite
	// runs counts how often the tests have run, the gate aside.
	runs int
}

func (p *Prover) newTrial(s Subject) (*trial, []git.Change, error) {
	changes, err := p.Repo.Changes(s.Base, s.Tree)
	onBase := p.Repo.FS(s.Base)
	t := &trial{Prover: p, Subject: s, change: change{started: p.scripts(onBase), bootstraps: bootstrapsIn(onBase)}}
	t.sort(changes)
	return t, changes, err
}

// Prove returns the proofs. When the change touches what it may not, no command runs; when the gate is red, no other result counts.
// An empty change still has its gate run.
func (p *Prover) Prove(ctx context.Context, s Subject) ([]work.Proof, error) {
	t, changes, err := p.newTrial(s)
	if err != nil {
		return nil, err
	} else if s.Merge != nil {
		return mergeTrial{t}.prove(ctx, changes)
	}
	changed := work.Proof{Name: work.ProofChange, Holds: len(changes) > 0}
	if !changed.Holds {
		changed.Note = "nothing changed"
	}
	protected, err := t.protectedPaths(changes)
	if err != nil || !protected.Holds {
		return []work.Proof{changed, protected}, err
	}
	if !changed.Holds {
		green, err := p.Gate(ctx, s.Tree, s.Dir)
		return []work.Proof{changed, protected, green}, err
	}
	if err := t.read(); err != nil {
		return nil, err
	}
	if t.base, err = t.onBase(ctx); err != nil {
		return nil, err
	}
	byRunning, err := t.byRunning(ctx)
	return append([]work.Proof{changed, protected}, byRunning...), err
}

// byRunning makes the proofs that run tests. The gate comes last, so that builds, caches
// and data are those of the whole change when check looks at it. The others are judged after it.
func (t *trial) byRunning(ctx context.Context) ([]work.Proof, error) {
	red, err := t.tryWithout(ctx)
	if err != nil {
		return nil, err
	}
	kept, err := t.tryOldTests(ctx)
	if err != nil {
		return nil, err
	}
	var mutants *mutation
	if !red.hopeless() && !kept.hopeless() {
		if mutants, err = t.tryMutants(ctx, red); err != nil {
			return nil, err
		}
	}
	green, with, err := t.green(ctx, t.Tree, t.Dir, t.objection)
	if err != nil || !green.Holds {
		green.Runs += t.runs
		return []work.Proof{t.explainRedGate(green, with)}, err
	}
	green.Shown = t.greenRemarks(with)
	proofs, canFail := []work.Proof{green}, with.perTest()
	if red != nil {
		redProof, err := red.judge(ctx, &with)
		if err != nil {
			return nil, err
		}
		proofs, canFail = append(proofs, redProof), canFail || redProof.Holds && !redProof.Excused
	}
	if mutants != nil {
		proofs = append(proofs, mutants.judge(with))
	}
	keptProof, err := kept.judge(with, canFail)
	if err != nil {
		return nil, err
	}
	proofs = slices.Insert(proofs, 1, keptProof)
	return proofs, t.store(filepath.Join(t.Dir, evidenceFile), with)
}

// Failed returns the proofs that refuse a change. An empty change is not refused: check decides on it.
func Failed(proofs []work.Proof) []work.Proof {
	return slices.DeleteFunc(slices.Clone(proofs), func(p work.Proof) bool { return p.Holds || p.Name == work.ProofChange })
}

func excused(name work.ProofName, why string) work.Proof {
	return work.Proof{Name: name, Holds: true, Excused: true, Note: "excused: " + why}
}
