package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// site runs prepare and the gate for a whole run, and knows what the run has done to the developer's site.
type site struct {
	Site
	ws       *workspace.Workspace
	sandbox  job.Sandbox
	journal  *journal.Journal
	rules    *proof.Prover
	settings config.Loop

	begun bool
	// greenBase is the last commit of the base on which the gate passed, and baseTree its files.
	greenBase, baseTree string
	// prepared is the tree for which the prepare commands last ran.
	prepared string
	// worked says that a job has run since, and may have installed or removed packages.
	worked bool
}

// prover returns a prover for the tree that is laid.
func (s *site) prover(onBase bool) *proof.Prover {
	p := *s.rules
	p.Bench = &commandRunner{ws: s.ws, sandbox: s.sandbox, timeout: p.Settings.GateTimeout, onBase: onBase, laid: s.ws.Tree()}
	return &p
}

// prepare restores the baseline if need be, and runs the prepare commands on what is laid.
func (s *site) prepare(ctx context.Context, newBranch, onBase bool) (proof.Outcome, error) {
	if !s.begun {
		if err := s.Begin(ctx); err != nil {
			return proof.Outcome{}, err
		}
		s.begun = true
	}
	// What another story's prepare commands did to the database must not reach this one.
	byStory := len(s.settings.Prepare) > 0 && s.prepared != "" && s.prepared != s.baseTree
	started := time.Now()
	restored, err := s.Reset(ctx, newBranch && byStory)
	if err != nil || !restored && !newBranch {
		return proof.Outcome{}, err
	}
	if restored {
		if err := s.journal.Add(s.ws.Story, &journal.Restored{Duration: time.Since(started)}); err != nil {
			return proof.Outcome{}, err
		}
		if err := s.ws.Expect(); err != nil {
			return proof.Outcome{}, err
		}
	}
	outcome, err := s.runPrepare(ctx, onBase)
	if err != nil || outcome.Failure != "" {
		return outcome, err
	}
	// With DDEV up, it is the laid code that keeps the caches from being rebuilt.
	if err = s.Prepared(ctx); work.KindOf(err) == work.Broken {
		return proof.Outcome{Failure: err.Error()}, nil
	}
	return outcome, err
}

func (s *site) runPrepare(ctx context.Context, onBase bool) (proof.Outcome, error) {
	s.prepared, s.worked = s.ws.Tree(), false
	if len(s.settings.Prepare) == 0 {
		return proof.Outcome{}, nil
	}
	s.journal.Note("Running the prepare commands")
	dir, _, err := s.journal.NewArtifactDir("", "")
	if err != nil {
		return proof.Outcome{}, err
	}
	return s.prover(onBase).Commands(ctx, s.settings.Prepare, filepath.Join(dir, "prepare.log"))
}

func prepareFailed(branch string, failed proof.Outcome) error {
	return work.Faultf(work.Broken, "prepare failed on %s: %s\n%s", branch, failed.Failure, failed.Log)
}

// gate runs the gate alone on what is laid. A site that is down is a fault, not a red gate.
func (s *site) gate(ctx context.Context, story string, at journal.Step, onBase bool) (*journal.Proved, error) {
	dir, name, err := s.journal.NewArtifactDir(story, at.Name)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	green, err := s.prover(onBase).Gate(ctx, dir)
	if err == nil && !green.Holds {
		err = s.Healthy(ctx)
	}
	return &journal.Proved{Dir: name, Tree: s.ws.Tree(), Proofs: []work.Proof{green}, Duration: time.Since(started)}, err
}

// proveBase checks the base out and runs the gate on it, so that no money is spent on a red one.
func (s *site) proveBase(ctx context.Context, to destination, commit string) error {
	if s.greenBase == commit {
		return nil
	}
	defer func(story string) { s.ws.Story = story }(s.ws.Story)
	s.ws.Story = ""
	if err := switchToBase(s.ws, s.settings.Base, commit); err != nil {
		return err
	}
	if err := to.trackBase(commit); err != nil {
		return err
	}
	s.baseTree = s.ws.Tree()
	if failed, err := s.prepare(ctx, true, true); err != nil {
		return err
	} else if failed.Failure != "" {
		return prepareFailed(s.settings.Base, failed)
	}
	s.journal.Note("Running the gate on " + s.settings.Base)
	at := journal.Step{Name: fmt.Sprintf("base-%.12s", commit)}
	proved, err := s.gate(ctx, "", at, true)
	if err != nil {
		return err
	}
	if _, err := s.journal.Append(journal.Event{Header: journal.Header{Step: at}, Body: proved}); err != nil {
		return err
	}
	if green := proved.Proofs[0]; !green.Holds {
		return work.Faultf(work.Broken, "the gate is red on %s, so no story could pass it; mend that first: %s\n%s", s.settings.Base, green.Note, green.Log)
	}
	s.greenBase = commit
	return nil
}

// switchToBase checks the base out at a commit. Where another worktree has that branch, HEAD is detached.
func switchToBase(ws *workspace.Workspace, base, commit string) error {
	if other, err := ws.Checkout.CheckedOutElsewhere(base); err != nil {
		return err
	} else if other != "" {
		base = ""
	}
	return ws.Switch(base, commit)
}

// leave makes the dependencies match what is checked out, and hands the site back.
// After Ctrl-C no job can run any more, and only Site.End sees to the dependencies.
func (s *site) leave(ctx context.Context) error {
	var err error
	ranPrepare := s.prepared != "" && len(s.settings.Prepare) > 0
	if ranPrepare && ctx.Err() == nil && (s.worked || s.prepared != s.ws.Tree()) {
		err = s.prepareForDeveloper(ctx)
	}
	if work.KindOf(err) == work.Tampered {
		return err
	}
	if err != nil {
		s.journal.Warn("the dependencies may not match the checkout; run the prepare commands yourself: " + err.Error())
	}
	return s.End(context.WithoutCancel(ctx))
}

// prepareForDeveloper runs while the database is still the run's, since prepare may change it.
func (s *site) prepareForDeveloper(ctx context.Context) error {
	head, headErr := s.ws.Checkout.Head()
	tree, err := s.ws.Checkout.Snapshot()
	if err := errors.Join(headErr, err); err != nil {
		return err
	}
	if left := s.ws.Head(); tree != s.ws.Tree() || head.Branch != left.Branch || head.Commit != left.Commit {
		return errors.New("somebody is at work in it")
	}
	outcome, err := s.runPrepare(ctx, true)
	if err == nil && outcome.Failure != "" {
		// The last story's data may not fit this code.
		var restored bool
		if restored, err = s.Reset(ctx, false); restored {
			outcome, err = s.runPrepare(ctx, true)
		}
	}
	if err == nil && outcome.Failure != "" {
		return errors.New(outcome.Failure + "; see prepare.log in the run's artifacts")
	}
	return err
}
