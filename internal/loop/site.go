package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
)

// siteState is what the run has done to the site so far.
type siteState struct {
	begun bool
	// greenBase is the last commit of the base on which the gate passed, and baseTree its files.
	greenBase, baseTree string
	// prepared is the tree for which the prepare commands last ran.
	prepared string
	// worked says that a job has run since, and may have installed or removed packages.
	worked bool
}

// pending is what must happen before the round's next job. It waits until
// then, so that replaying finished steps costs nothing.
type pending struct {
	// hold: see that no person has taken the story away or worked in the checkout.
	hold bool
	// site: bring the database and the dependencies in line with the tree.
	site, newStory bool
	// gate: see that the commits of an interrupted round are still green.
	gate bool
}

// ready lays the round's tree and does what is pending.
func (s *round) ready(ctx context.Context) error {
	todo := s.pending
	s.pending = pending{}
	defer func() { s.site.worked = true }()
	if todo.hold {
		if err := s.stillOurs(ctx); err != nil {
			return err
		}
		if err := s.ws.Expect(); err != nil {
			return err
		}
	}
	if todo.gate {
		if err := s.proveResumed(ctx); err != nil {
			return err
		}
		todo.newStory = false
	}
	if err := s.ws.Lay(s.tree); err != nil {
		return err
	}
	if !todo.site {
		return nil
	}
	failed, err := s.prepareSite(ctx, todo.newStory, false)
	switch {
	case err != nil || failed.Failure == "":
		return err
	case s.tree == s.headTree:
		return work.Faultf(work.Broken, "prepare failed on %s: %s\n%s", s.claim.Branch, failed.Failure, failed.Log)
	}
	// The last attempt may be what broke it, and the next one can mend that.
	s.warn("prepare failed on the last attempt's files: " + failed.Failure)
	return nil
}

// prepareSite restores the baseline if need be, and runs the prepare commands on what is laid.
func (r *Runner) prepareSite(ctx context.Context, newBranch, onBase bool) (proof.Outcome, error) {
	if !r.site.begun {
		if err := r.Site.Begin(ctx); err != nil {
			return proof.Outcome{}, err
		}
		r.site.begun = true
	}
	// What another story's prepare commands did to the database must not reach this one.
	byStory := len(r.Settings.Loop.Prepare) > 0 && r.site.prepared != "" && r.site.prepared != r.site.baseTree
	restored, err := r.Site.Reset(ctx, newBranch && byStory)
	if err != nil || !restored && !newBranch {
		return proof.Outcome{}, err
	}
	if restored {
		if _, err := r.record(journal.Event{Kind: journal.Restored, Story: r.ws.Story}); err != nil {
			return proof.Outcome{}, err
		}
		if err := r.ws.Expect(); err != nil {
			return proof.Outcome{}, err
		}
	}
	outcome, err := r.runPrepare(ctx, onBase)
	if err != nil || outcome.Failure != "" {
		return outcome, err
	}
	// With DDEV up, it is the laid code that keeps the caches from being rebuilt.
	if err = r.Site.Prepared(ctx); work.KindOf(err) == work.Broken {
		return proof.Outcome{Failure: err.Error()}, nil
	}
	return outcome, err
}

func (r *Runner) runPrepare(ctx context.Context, onBase bool) (proof.Outcome, error) {
	r.site.prepared, r.site.worked = r.ws.Tree(), false
	if len(r.Settings.Loop.Prepare) == 0 {
		return proof.Outcome{}, nil
	}
	r.note("Running the prepare commands")
	dir, _, err := r.artifactDir("", "")
	if err != nil {
		return proof.Outcome{}, err
	}
	return r.prover(onBase).Commands(ctx, r.Settings.Loop.Prepare, filepath.Join(dir, "prepare.log"))
}

// proveBase checks the base out and runs the gate on it, so that no money is spent on a red one.
func (r *Runner) proveBase(ctx context.Context, commit string) error {
	if r.site.greenBase == commit {
		return nil
	}
	base, story := r.Settings.Loop.Base, r.ws.Story
	r.ws.Story = ""
	defer func() { r.ws.Story = story }()
	if err := r.switchToBase(commit); err != nil {
		return err
	}
	if r.Forge != nil {
		if err := r.Checkout.Track(r.Settings.Loop.Remote, r.Settings.Loop.Base, commit); err != nil {
			return err
		}
	}
	r.site.baseTree = r.ws.Tree()
	if failed, err := r.prepareSite(ctx, true, true); err != nil {
		return err
	} else if failed.Failure != "" {
		return work.Faultf(work.Broken, "prepare failed on %s: %s\n%s", base, failed.Failure, failed.Log)
	}
	r.note("Running the gate on " + base)
	green, err := r.gate(ctx, "", fmt.Sprintf("base-%.12s", commit), true)
	if err != nil {
		return err
	}
	if !green.Holds {
		return work.Faultf(work.Broken, "the gate is red on %s, so no story could pass it; mend that first: %s\n%s", base, green.Note, green.Log)
	}
	r.site.greenBase = commit
	return nil
}

// switchToBase checks the base out at a commit. Where another worktree has that branch, HEAD is detached.
func (r *Runner) switchToBase(commit string) error {
	branch := r.Settings.Loop.Base
	if other, err := r.Checkout.CheckedOutElsewhere(branch); err != nil {
		return err
	} else if other != "" {
		branch = ""
	}
	return r.ws.Switch(branch, commit)
}

// proveResumed runs the gate on the commits of an interrupted round.
func (s *round) proveResumed(ctx context.Context) error {
	if err := s.ws.Lay(s.headTree); err != nil {
		return err
	}
	if failed, err := s.prepareSite(ctx, true, false); err != nil {
		return err
	} else if failed.Failure != "" {
		return work.Faultf(work.Broken, "prepare failed on %s: %s\n%s", s.claim.Branch, failed.Failure, failed.Log)
	}
	green, err := s.gate(ctx, s.key, "resume", false)
	if err == nil && !green.Holds {
		err = work.Faultf(work.Broken, "the gate is red on the commits that %s has so far; commit a fix there, or start over with `ralph story %s --restart`: %s\n%s",
			s.claim.Branch, s.key, green.Note, green.Log)
	}
	return err
}

// leaveSite makes the dependencies match what is checked out, and hands the site back.
// After Ctrl-C no job can run any more, and only Site.End sees to the dependencies.
func (r *Runner) leaveSite(ctx context.Context) error {
	var err error
	ranPrepare := r.site.prepared != "" && len(r.Settings.Loop.Prepare) > 0
	if ranPrepare && ctx.Err() == nil && (r.site.worked || r.site.prepared != r.ws.Tree()) {
		err = r.prepareForDeveloper(ctx)
	}
	if work.KindOf(err) == work.Tampered {
		return err
	}
	if err != nil {
		r.warn("the dependencies may not match the checkout; run the prepare commands yourself: " + err.Error())
	}
	return r.Site.End(context.WithoutCancel(ctx))
}

// prepareForDeveloper runs while the database is still the run's, since prepare may change it.
func (r *Runner) prepareForDeveloper(ctx context.Context) error {
	head, headErr := r.Checkout.Head()
	tree, err := r.Checkout.Snapshot()
	if err := errors.Join(headErr, err); err != nil {
		return err
	}
	if left := r.ws.Head(); tree != r.ws.Tree() || head.Branch != left.Branch || head.Commit != left.Commit {
		return errors.New("somebody is at work in it")
	}
	outcome, err := r.runPrepare(ctx, true)
	if err == nil && outcome.Failure != "" {
		// The last story's data may not fit this code.
		var restored bool
		if restored, err = r.Site.Reset(ctx, false); restored {
			outcome, err = r.runPrepare(ctx, true)
		}
	}
	if err == nil && outcome.Failure != "" {
		return errors.New(outcome.Failure + "; see prepare.log in the run's artifacts")
	}
	return err
}
