package loop

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// preparation says what the laid tree is prepared for.
type preparation struct {
	// from is the tree that it goes on from. Data that is ready for any other story's code is restored first.
	from     string
	reuse    proof.Reuse
	onCommit bool
	// forProof asks for caches that no job of the story has filled.
	forProof bool
}

// prepare brings the dependencies and the data in line with the laid tree. It does nothing that is done already.
func (s *site) prepare(ctx context.Context, need preparation) (proof.Outcome, error) {
	if !s.begun {
		if err := s.Begin(ctx); err != nil {
			return proof.Outcome{}, err
		}
		s.begun = true
	}
	tree := s.ws.Tree()
	sameFiles, sameCode := s.compare(s.prepared, tree)
	reusable := sameFiles || sameCode && need.reuse == proof.SameCode || need.reuse == proof.ForMutant && s.prepared != ""
	goesOn := reusable || sameCode || s.deploys == 0
	if !goesOn {
		_, goesOn = s.compare(s.prepared, need.from)
	}
	restored, err := s.restore(ctx, !goesOn)
	if err != nil {
		return proof.Outcome{}, err
	}
	if !restored && !s.ws.Unprepared && reusable {
		var outcome proof.Outcome
		if need.forProof && s.used {
			outcome, err = s.rebuild(ctx, nil)
		}
		outcome.Reused = !sameFiles
		return outcome, err
	}
	if len(s.settings.Prepare) > 0 && (restored || !sameCode) {
		if _, onBase := s.compare(s.base, tree); !onBase {
			s.deploys++
		}
	}
	outcome, err := s.runPrepare(ctx, need.onCommit)
	if err != nil || outcome.Failure != "" {
		return outcome, err
	}
	return s.rebuild(ctx, s.settings.Prepare)
}

// compare reports whether two trees differ only in the runner's records, and whether only in those and in tests.
func (s *site) compare(a, b string) (sameFiles, sameCode bool) {
	if a == b || a == "" || b == "" || len(s.settings.Prepare) == 0 {
		return a == b, a == b
	}
	changes, err := s.ws.Checkout.Changes(a, b)
	paths := slices.DeleteFunc(git.Paths(changes), s.isRecord)
	isCode := func(path string) bool { return !proof.Match(s.rules.Settings.Tests, path) }
	return err == nil && len(paths) == 0, err == nil && !slices.ContainsFunc(paths, isCode)
}

// restore brings the baseline back if the data has changed since it was prepared, or with force in any case.
func (s *site) restore(ctx context.Context, force bool) (bool, error) {
	started := time.Now()
	restored, err := s.Reset(ctx, force)
	if err != nil || !restored {
		return false, err
	}
	s.prepared, s.deploys = "", 0
	if err := s.journal.Add(s.ws.Story, &journal.Restored{Duration: time.Since(started)}); err != nil {
		return true, err
	}
	return true, s.ws.Expect()
}

func (s *site) runPrepare(ctx context.Context, onCommit bool) (outcome proof.Outcome, err error) {
	s.prepared, s.worked, s.ws.Unprepared = "", false, false
	if len(s.settings.Prepare) > 0 {
		s.journal.Note("Running the prepare commands")
		var dir string
		if dir, _, err = s.journal.NewArtifactDir("", ""); err != nil {
			return outcome, err
		}
		s.fresh = true
		p := *s.rules
		p.Shell = shell{site: s, kind: workspace.Prepare, onCommit: onCommit}
		err = s.ws.WithoutLeftovers(func() (err error) {
			outcome, err = p.Commands(ctx, s.settings.Prepare, filepath.Join(dir, "prepare.log"))
			return err
		})
	}
	if err == nil && outcome.Failure == "" {
		s.prepared = s.ws.Tree()
	}
	return outcome, err
}

func (s *site) rebuild(ctx context.Context, ran []string) (proof.Outcome, error) {
	s.used = false
	err := s.Prepared(ctx, ran)
	if work.KindOf(err) != work.Broken {
		return proof.Outcome{}, err
	}
	// With DDEV up, it is the laid code that keeps the caches from being rebuilt.
	s.prepared = ""
	return proof.Outcome{Failure: err.Error(), SiteBroken: true}, nil
}

var errUnprepared = errors.New("prepare failed")

func prepareFailed(branch string, failed proof.Outcome) error {
	return work.Faultf(work.Broken, "%w on %s: %s\n%s", errUnprepared, branch, failed.Failure, failed.Log)
}

// leave makes the dependencies match what is checked out, and hands the site back.
// After Ctrl-C no job can run any more, and only Site.End sees to the dependencies.
func (s *site) leave(ctx context.Context) error {
	var err error
	ranPrepare := s.begun && len(s.settings.Prepare) > 0
	if ranPrepare && s.ws.Checkout.Private == nil && ctx.Err() == nil && (s.worked || s.prepared != s.ws.Tree()) {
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
		return errors.New("somebody has changed the checkout")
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
