package ddev

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"ralph/internal/config"
	"ralph/internal/work"
)

// Begin starts the site, saves the developer's database and takes the baseline.
// When that fails half-way, the database is given back.
func (s *Site) Begin(ctx context.Context) error {
	if !s.exists {
		return nil
	}
	if err := s.acquireAndStart(ctx); err != nil {
		return err
	}
	if s.opts.DB.Source == config.SourceNone {
		if err := s.End(ctx); err != nil {
			return err
		}
	} else if err := s.chooseBaseline(ctx); err != nil {
		if s.borrowed && ctx.Err() == nil {
			err = errors.Join(err, s.End(ctx))
		}
		return err
	}
	s.expected = s.record.Baseline.State.Data
	return s.update(func(r *record) { r.InUse = true })
}

// Borrow starts the site and saves the developer's database for End to give back, whatever db.source says.
// Unlike Begin it fetches no dump, and leaves the baseline of earlier runs as it is.
func (s *Site) Borrow(ctx context.Context) error {
	if !s.exists {
		return nil
	}
	if err := s.acquireAndStart(ctx); err != nil {
		return err
	}
	return s.borrow(ctx)
}

func (s *Site) acquireAndStart(ctx context.Context) error {
	if err := s.acquire(ctx); err != nil {
		return err
	}
	return s.start(ctx, skipHooks)
}

// start brings the project up, with no command of an unfinished run left in it.
func (s *Site) start(ctx context.Context, flags ...string) error {
	d, err := s.describe(ctx)
	if err != nil {
		return err
	}
	version, err := s.checkVersion(ctx)
	if err != nil {
		return err
	}
	// The first start after an upgrade of DDEV offers to power off all projects, and without a terminal the answer
	// is yes. A restore is a start too, but only `ddev start -y` skips that offer. So it comes first, once for each version.
	if !d.running || s.record.StartedBy != version {
		if d.running {
			flags = []string{skipHooks}
		}
		s.logf("starting the DDEV project %s", d.Name)
		if _, err = s.alter(ctx, call{args: append([]string{"start", "-y"}, flags...)}); failed(err) {
			return work.Faultf(work.SiteDown, "the DDEV project %s does not start. %w", d.Name, err)
		}
		if err != nil {
			return err
		}
		if err := errors.Join(s.Healthy(ctx), s.update(func(r *record) { r.StartedBy = version })); err != nil {
			return err
		}
	}
	if !s.record.unfinished() {
		return nil
	}
	return s.endCommands(ctx)
}

// borrow saves the developer's database before it is replaced, once in each process.
func (s *Site) borrow(ctx context.Context) error {
	if s.borrowed {
		return nil
	}
	now, err := s.observe(ctx)
	if err != nil {
		return err
	}
	if s.record.Own.Name == "" {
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
	if err := os.RemoveAll(s.backupDir()); err != nil {
		return err
	}
	if err := copySnapshot(own.Name, s.opts.Root, s.backupDir()); err != nil {
		return fmt.Errorf("keeping a copy of your database outside the checkout: %w", err)
	}
	if err := s.update(func(r *record) { r.Own, r.Left = own, "" }); err != nil {
		return err
	}
	s.logf("saved your database as the snapshot %s; ralph restores it when the run ends", own.Name)
	return nil
}

// rescue follows a run that never gave the database back. A job may have changed it since,
// or the developer. Nothing tells the two apart, so a changed database is kept as a snapshot that is never pruned.
func (s *Site) rescue(ctx context.Context, now state) error {
	last := s.record
	if now.Empty || same(now.Data, last.Own.State.Data) || same(now.Data, last.Baseline.State.Data) || same(now.Data, last.Left) {
		return nil
	}
	prefix := keptPrefix
	if last.Unsanitized {
		prefix = rawPrefix
	}
	kept, err := s.take(ctx, prefix, now)
	if err != nil {
		return fmt.Errorf("%w. To restore your database by hand, run `ddev snapshot restore %s`, then `ralph site keep`", err, last.Own.Name)
	}
	if last.Unsanitized {
		return errors.Join(s.moveRawSnapshots(), s.update(func(r *record) { r.Left = now.Data }))
	}
	s.logf("an earlier run did not restore your own database, and the site's database has changed since; its present state is kept as the snapshot %s", kept.Name)
	return s.update(func(r *record) { r.Left, r.Rescued = now.Data, append(r.Rescued, kept.Name) })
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
	if err := s.endCommands(ctx); err != nil {
		return false, err
	}
	if s.record.Baseline.Name == s.record.Own.Name {
		if err := s.restoreBackupFile(); err != nil {
			return false, err
		}
	}
	if err := s.restore(ctx, s.record.Baseline.Name); err != nil {
		return false, err
	}
	s.expected = s.record.Baseline.State.Data
	return true, nil
}

// rebuilding matches a command line that ends by rebuilding Drupal's caches.
var rebuilding = regexp.MustCompile(`\bdrush( -\S+)* (deploy|cr|cache:rebuild)( -\S+)*['"]?\s*$`)

// Prepared rebuilds the caches, unless the last of the commands that have just run did, and notes the database's state.
func (s *Site) Prepared(ctx context.Context, ran []string) error {
	rebuild := s.rebuild
	if len(ran) > 0 && s.opts.DDEV.Rebuild == "" && rebuilding.MatchString(ran[len(ran)-1]) {
		rebuild = s.flush
	}
	if err := rebuild(ctx); err != nil || !s.borrowed {
		return err
	}
	now, err := s.observe(ctx)
	if err != nil {
		return err
	}
	s.expected = now.Data
	return s.update(func(r *record) { r.Left = now.Data })
}
