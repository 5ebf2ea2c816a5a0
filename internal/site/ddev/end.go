package ddev

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"ralph/internal/work"
)

// End hands the site back to the developer, also after a killed run. It ends the jobs' commands,
// brings Composer's packages in line with the checkout, restores the database and rebuilds the caches.
func (s *Site) End(ctx context.Context) error {
	if !s.exists {
		return nil
	}
	last, err := readRecord(s.opts.StateDir)
	if err != nil || !last.unfinished() {
		return err
	}
	err = s.handBack(ctx)
	if saved, _ := s.Unrestored(); err != nil && saved != "" {
		return fmt.Errorf("your database has not been restored yet. It is safe in the snapshot %s, and `ralph site restore` restores it: %w", saved, err)
	}
	return err
}

func (s *Site) handBack(ctx context.Context) error {
	if err := s.acquireAndStart(ctx); err != nil {
		return err
	}
	own := s.record.Own
	if own.Name != "" {
		if err := s.borrow(ctx); err != nil {
			return err
		}
	}
	// Composer's scripts may write to the database, so this comes before the restore.
	if err := s.warnIfFailed(s.installDependencies(ctx), "vendor/ may not match your checkout; run `ddev composer install`"); err != nil {
		return err
	}
	if own.Name != "" {
		if err := s.giveBack(ctx); err != nil {
			return err
		}
	}
	// A snapshot holds neither Redis nor the compiled templates.
	if !own.State.Empty {
		const advice = "the site may not load, as its caches could not be rebuilt. If a story's branch is checked out, finish the run or go back to your own branch"
		if err := s.warnIfFailed(s.rebuild(ctx), advice); err != nil {
			return err
		}
	}
	return s.update(func(r *record) { r.InUse = false })
}

// warnIfFailed tells the developer of a command that failed, and returns any other error.
func (s *Site) warnIfFailed(err error, advice string) error {
	if !failed(err) || work.KindOf(err) != work.Broken {
		return err
	}
	s.logf("%s: %v", advice, err)
	return nil
}

// Unrestored returns the snapshot of the developer's database that a run has not given back, or "".
func (s *Site) Unrestored() (string, error) {
	if !s.exists {
		return "", nil
	}
	last, err := readRecord(s.opts.StateDir)
	return last.Own.Name, err
}

func (s *Site) giveBack(ctx context.Context) error {
	now, err := s.observe(ctx)
	if err != nil {
		return err
	}
	// Volatile tables count here: caches built from a story's branch would break the developer's.
	if !same(now.All, s.record.Own.State.All) {
		if err := s.restoreBackupFile(); err != nil {
			return err
		}
		if err := s.restore(ctx, s.record.Own.Name); err != nil {
			return err
		}
	}
	s.logf("your database has been restored")
	for _, name := range s.record.Rescued {
		s.logf("if you worked on the site after the interrupted run, `ddev snapshot restore %s` restores the database with that work", name)
	}
	if err := s.forgetOwn(); err != nil {
		return err
	}
	s.prune(ctx)
	return nil
}

// restoreBackupFile puts the copy of the developer's snapshot in the place of the one that jobs could reach.
func (s *Site) restoreBackupFile() error {
	if err := copySnapshot(s.record.Own.Name, s.backupDir(), s.opts.Root); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Site) forgetOwn() error {
	if err := s.update(func(r *record) { r.Own, r.Left, r.Rescued, r.Unsanitized = snapshot{}, "", nil, false }); err != nil {
		return err
	}
	s.borrowed = false
	return os.RemoveAll(s.backupDir())
}

// Keep makes the present database the developer's own, in the place of the one that a run saved.
// It returns the snapshot that will now not be restored, or "".
func (s *Site) Keep(ctx context.Context) (string, error) {
	saved, err := s.Unrestored()
	if err != nil || saved == "" {
		return "", err
	}
	if err := s.acquire(ctx); err != nil {
		return "", err
	}
	if s.Healthy(ctx) == nil {
		if err := s.endCommands(ctx); err != nil {
			return "", err
		}
	}
	if err := s.restoreBackupFile(); err != nil {
		return "", err
	}
	return saved, s.forgetOwn()
}
