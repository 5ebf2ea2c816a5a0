package ddev

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"ralph/internal/config"
	"ralph/internal/work"
)

// Begin starts the site, saves the developer's database and takes the baseline.
// When that fails half-way, the database is given back.
func (s *Site) Begin(ctx context.Context) error {
	if !s.exists {
		return nil
	}
	if err := s.acquire(ctx); err != nil {
		return err
	}
	if err := s.start(ctx, skipHooks); err != nil {
		return err
	}
	if s.opts.DB.Source == config.SourceNone {
		return s.End(ctx)
	}
	if err := s.chooseBaseline(ctx); err != nil {
		if s.borrowed && ctx.Err() == nil {
			err = errors.Join(err, s.End(ctx))
		}
		return err
	}
	s.expected = s.ledger.Baseline.State.Data
	return nil
}

// start brings a stopped project up.
func (s *Site) start(ctx context.Context, flags ...string) error {
	d, err := s.describe(ctx)
	if err != nil || d.running {
		return err
	}
	s.logf("starting the DDEV project %s", d.Name)
	if _, err = s.alter(ctx, call{args: append([]string{"start", "-y"}, flags...)}); failed(err) {
		return work.Faultf(work.SiteDown, "the DDEV project %s does not start. %w", d.Name, err)
	}
	if err != nil {
		return err
	}
	return s.Healthy(ctx)
}

// borrow makes sure that nothing of a person's is lost when the database is replaced.
func (s *Site) borrow(ctx context.Context) error {
	if s.borrowed {
		return nil
	}
	now, err := s.observe(ctx)
	if err != nil {
		return err
	}
	if s.ledger.Own.Name == "" {
		err = s.saveOwn(ctx, now)
	} else {
		err = s.rescue(ctx, now)
	}
	s.borrowed = err == nil
	return err
}

func (s *Site) saveOwn(ctx context.Context, now state) error {
	own, err := s.take(ctx, ownPrefix, now)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(s.spareDir()); err != nil {
		return err
	}
	if err := copySnapshot(own.Name, s.opts.Root, s.spareDir()); err != nil {
		return fmt.Errorf("keeping a copy of your database outside the checkout: %w", err)
	}
	if err := s.note(func(l *ledger) { l.Own, l.Left = own, "" }); err != nil {
		return err
	}
	s.logf("saved your database as the snapshot %s; it comes back when the run ends", own.Name)
	return nil
}

// rescue follows a run that never gave the database back. What is in it now may be a job's
// leavings or a week of the developer's work. Nothing tells the two apart, so it is kept for good.
func (s *Site) rescue(ctx context.Context, now state) error {
	l := s.ledger
	if now.Empty || same(now.Data, l.Own.State.Data) || same(now.Data, l.Baseline.State.Data) || same(now.Data, l.Left) {
		return nil
	}
	kept, err := s.take(ctx, keptPrefix, now)
	if err != nil {
		return fmt.Errorf("%w. To go on by hand: `ddev snapshot restore %s`, then `ralph site keep`", err, l.Own.Name)
	}
	s.logf("an earlier run did not give your database back, and it has changed since; its present state is kept as the snapshot %s", kept.Name)
	return s.note(func(l *ledger) { l.Left, l.Rescued = now.Data, append(l.Rescued, kept.Name) })
}

// Reset brings the baseline back, unless the data is as it was at the last Prepared or Begin
// and force is not set. It reports whether it restored.
func (s *Site) Reset(ctx context.Context, force bool) (bool, error) {
	if !s.borrowed {
		return false, nil
	}
	if !force {
		now, err := s.observe(ctx)
		if err != nil || same(now.Data, s.expected) {
			return false, err
		}
	}
	if s.ledger.Baseline.Name == s.ledger.Own.Name {
		if err := s.fetchSpare(); err != nil {
			return false, err
		}
	}
	if err := s.restore(ctx, s.ledger.Baseline.Name); err != nil {
		return false, err
	}
	s.expected = s.ledger.Baseline.State.Data
	return true, nil
}

// Prepared rebuilds the caches and notes the database's state.
func (s *Site) Prepared(ctx context.Context) error {
	if err := s.rebuild(ctx); err != nil || !s.borrowed {
		return err
	}
	now, err := s.observe(ctx)
	if err != nil {
		return err
	}
	s.expected = now.Data
	return s.note(func(l *ledger) { l.Left = now.Data })
}

// End gives the developer's database back, also one that a killed run saved, and prunes old snapshots.
func (s *Site) End(ctx context.Context) error {
	owed, err := s.Owed()
	if err != nil || owed == "" {
		return err
	}
	if err := s.giveBack(ctx); err != nil {
		return fmt.Errorf("your database is not back yet. It is safe in the snapshot %s, and `ralph site restore` brings it back: %w", owed, err)
	}
	s.prune(ctx)
	return nil
}

// Owed returns the snapshot of the developer's database that a run has not given back, or "".
func (s *Site) Owed() (string, error) {
	if !s.exists {
		return "", nil
	}
	l, err := readLedger(s.opts.StateDir)
	return l.Own.Name, err
}

func (s *Site) giveBack(ctx context.Context) error {
	if err := s.acquire(ctx); err != nil || s.ledger.Own.Name == "" {
		return err
	}
	if err := s.start(ctx, skipHooks); err != nil {
		return err
	}
	if err := s.borrow(ctx); err != nil {
		return err
	}
	now, err := s.observe(ctx)
	if err != nil {
		return err
	}
	// Volatile tables count here: caches built from a story's branch would break the developer's.
	if !same(now.All, s.ledger.Own.State.All) {
		if err := s.fetchSpare(); err != nil {
			return err
		}
		if err := s.restore(ctx, s.ledger.Own.Name); err != nil {
			return err
		}
	}
	s.logf("your database is back")
	for _, name := range s.ledger.Rescued {
		s.logf("if you worked on the site after the interrupted run, `ddev snapshot restore %s` brings that back", name)
	}
	return s.settle()
}

// fetchSpare puts the copy of the developer's snapshot in the place of the one that jobs could reach.
func (s *Site) fetchSpare() error {
	if err := copySnapshot(s.ledger.Own.Name, s.spareDir(), s.opts.Root); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Site) settle() error {
	if err := s.note(func(l *ledger) { l.Own, l.Left, l.Rescued = snapshot{}, "", nil }); err != nil {
		return err
	}
	s.borrowed = false
	return os.RemoveAll(s.spareDir())
}

// Keep makes the present database the developer's own, in the place of one that is owed.
// It returns the snapshot that will now not be restored, or "".
func (s *Site) Keep(ctx context.Context) (string, error) {
	owed, err := s.Owed()
	if err != nil || owed == "" {
		return "", err
	}
	if err := s.acquire(ctx); err != nil {
		return "", err
	}
	if err := s.fetchSpare(); err != nil {
		return "", err
	}
	return owed, s.settle()
}
