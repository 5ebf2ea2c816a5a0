package loop

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// BranchProver makes a run's proofs on a change that no run made. Its project needs no agent and no forge.
type BranchProver struct {
	Project *Project
	// Log is not the runs' journal. It takes the progress, and has the folder for the logs.
	Log *journal.Journal
	// InCheckout says that the project is a person's checkout, which is given back. Otherwise it is a copy, at the subject's base.
	InCheckout bool
}

// Prove fills in the proofs, and what the gate does on the base if it fails.
func (b BranchProver) Prove(ctx context.Context, subject proof.Subject, result *work.BranchProof) (err error) {
	p := b.Project
	ws := p.ownersWorkspace(b.Log.Warn)
	s := &site{Site: p.Site, ws: ws, sandbox: p.Sandbox, journal: b.Log, rules: p.rules(nil), settings: p.Settings.Loop, green: map[string]int{}, base: subject.Base}
	if subject.Dir, _, err = b.Log.NewArtifactDir("", ""); err != nil {
		return err
	}
	result.Logs = subject.Dir
	baseTree, err := p.Checkout.TreeOf(subject.Base)
	if err != nil {
		return err
	}
	if err := open(ws, p.Site); err != nil {
		return err
	}
	if !b.InCheckout {
		return proveOn(ctx, s, subject, result)
	}
	return inCheckout(ctx, s, filepath.Join(subject.Dir, "left"), func() error {
		if err := ws.Borrow(baseTree); err != nil {
			return err
		}
		return proveOn(ctx, s, subject, result)
	})
}

// inCheckout calls prove, and then puts a person's checkout and site back. The gate's new ignored files go to leftDir.
func inCheckout(ctx context.Context, s *site, leftDir string, prove func() error) error {
	if err := s.ws.RefuseDirty(); err != nil {
		return err
	}
	earlier := s.ws.Leftovers()
	// The site is started and its data saved while it still has its owner's code.
	err := s.Begin(ctx)
	if s.begun = err == nil; s.begun {
		err = prove()
	}
	if work.KindOf(err) == work.Tampered { // after tampering neither git nor ddev is safe to run
		return err
	}
	if work.KindOf(err) == work.Paused && ctx.Err() == nil {
		err = work.Faultf(work.Paused, "somebody worked in the checkout meanwhile, so nothing was proven; run again, and do not use the checkout until the proofs have ended")
	}
	err = errors.Join(err, s.ws.GiveBack(), s.leave(ctx))
	if ctx.Err() != nil && len(s.settings.Prepare) > 0 && s.begun && s.prepared != s.ws.Tree() {
		s.journal.Warn("the dependencies may not match the checkout; run the prepare commands yourself")
	}
	s.ws.MoveLeftovers(earlier, leftDir)
	return errors.Join(err, s.ws.Close())
}

// GiveBack puts the checkout and the database back that a killed BranchProver had borrowed.
func (p *Project) GiveBack(ctx context.Context, warn func(string)) error {
	ws := p.ownersWorkspace(warn)
	if err := open(ws, p.Site); err != nil {
		return err
	}
	if err := errors.Join(ws.GiveBack(), ws.Close()); err != nil {
		return err
	}
	return p.Site.End(ctx)
}

// ownersWorkspace tells a person, and no journal, of what it saves.
func (p *Project) ownersWorkspace(warn func(string)) *workspace.Workspace {
	ws := p.Workspace()
	ws.Warn = warn
	ws.Rescued = func(ref, _, what string) error {
		warn("saved in " + ref + ": " + what)
		return nil
	}
	return ws
}

func open(ws *workspace.Workspace, guard Guard) error {
	if err := guard.Arm(); err != nil {
		return err
	}
	if err := ws.Open(); err != nil {
		return err
	}
	return ws.Adopt(false)
}

// proveOn starts with HEAD on a commit of the base's tree.
func proveOn(ctx context.Context, s *site, subject proof.Subject, result *work.BranchProof) error {
	baseTree := s.ws.Head().Tree
	_, err := s.withProver(false, func(p *proof.Prover) (err error) {
		setUp := p.SetUp
		p.SetUp = func(ctx context.Context, tree string, reuse proof.Reuse) (proof.Outcome, error) {
			switch {
			case reuse == proof.ForMutant:
				s.journal.Note("Testing the code with a small fault put into it")
			case tree == baseTree:
				s.journal.Note("Testing the base")
			case tree == subject.Tree:
				s.journal.Note("Testing the branch")
			default:
				s.journal.Note("Running the new tests on the old code, or the old tests on the new code")
			}
			// What the gate writes on the base is its own output, and no fault of the branch.
			p.Shell = shell{site: s, kind: workspace.Gate, onCommit: tree == baseTree}
			// A person's commits may change what the guard watches, so the trees may differ in that.
			if err := errors.Join(s.ws.LayFresh(tree), s.Accept()); err != nil {
				return proof.Outcome{}, err
			}
			return setUp(ctx, tree, reuse)
		}
		result.Proofs, err = p.Prove(ctx, subject)
		return err
	})
	result.FailsOnBase = strings.Join(proof.FailedOnBase(subject.Dir), "; ")
	if err == nil && len(proof.Failed(result.Proofs)) > 0 {
		return s.Healthy(ctx) // a site that is down is no fault of the branch
	}
	return err
}
