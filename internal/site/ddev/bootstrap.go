package ddev

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/work"
)

// Setup says how a site is brought up.
type Setup struct {
	// From is the checkout whose snapshot is used, for a site that has none. It may be nil.
	From *Site
	// Prepare runs between the restore and the rebuild of the caches. It may be nil.
	Prepare func(context.Context) error
	// Again restores the snapshot even if the site was set up before.
	Again bool
}

// Bootstrap starts the site, restores the snapshot and rebuilds the caches. It reports
// whether it did anything: a site that it has set up and that is running stays as it is.
func (s *Site) Bootstrap(ctx context.Context, setup Setup) (bool, error) {
	if !s.exists {
		return false, work.Faultf(work.Usage, "%s has no .ddev/config.yaml; run `ddev config` first", s.opts.Root)
	}
	if err := s.acquire(ctx); err != nil {
		return false, err
	}
	if s.record.Own.Name != "" {
		return false, work.Faultf(work.Broken, "an interrupted run has not restored your own database yet; first run `ralph site restore` to restore it, or `ralph site keep` to keep the present one")
	}
	before, err := s.known(ctx)
	if err != nil {
		return false, err
	}
	// A person asked for this, so the project's start hooks run as they do for `ddev start`.
	if err := s.start(ctx); err != nil {
		return false, err
	}
	now, err := s.observe(ctx)
	if err != nil {
		return false, err
	}
	done := s.record.Bootstrapped && !setup.Again
	var name string
	if !done || now.Empty { // after `ddev delete` the record outlives the database
		if name, err = s.startingSnapshot(ctx, setup.From); err != nil {
			return false, err
		}
	}
	if done && name == "" {
		return !before.running, nil
	}
	if err := s.replaceWith(ctx, name, now); err != nil {
		return false, err
	}
	if name != "" || !now.Empty {
		if setup.Prepare != nil {
			if err := setup.Prepare(ctx); err != nil {
				return false, err
			}
		}
		if err := s.rebuild(ctx); err != nil {
			return false, err
		}
	}
	return true, s.update(func(r *record) { r.Bootstrapped = true })
}

func (s *Site) replaceWith(ctx context.Context, name string, now state) error {
	if name == "" {
		s.logf("there is no baseline snapshot yet, so the database stays as it is")
		return nil
	}
	if !now.Empty {
		kept, err := s.take(ctx, keptPrefix, now)
		if err != nil {
			return err
		}
		s.logf("kept the present database as the snapshot %s", kept.Name)
	}
	return s.restore(ctx, name)
}

// startingSnapshot returns the snapshot to start from, fetched from the other checkout if need be, or "".
func (s *Site) startingSnapshot(ctx context.Context, from *Site) (string, error) {
	db := s.opts.DB
	if name := pickSnapshot(snapshotFiles(s.opts.Root), db.Snapshot); name != "" {
		return name, nil
	}
	var name string
	if from != nil && from.exists {
		var err error
		if name, err = from.shareSnapshot(ctx); err != nil {
			return "", err
		}
	}
	if name != "" {
		return name, copySnapshot(name, from.opts.Root, s.opts.Root)
	}
	if db.Snapshot != "" {
		return "", work.Faultf(work.Usage, "there is no snapshot %q; set db.snapshot to one from `ddev snapshot --list`", db.Snapshot)
	}
	return "", nil
}

// shareSnapshot returns a snapshot that another checkout can start from, or "".
func (s *Site) shareSnapshot(ctx context.Context) (string, error) {
	db := s.opts.DB
	if name := pickSnapshot(snapshotFiles(s.opts.Root), db.Snapshot); db.Snapshot != "" || name != "" && db.Source != config.SourceCurrent {
		return name, nil
	}
	// During a run the live database is a story's, and the developer's is in the snapshot that the run saved.
	if saved, err := s.Unrestored(); err != nil || saved != "" {
		return saved, err
	}
	if err := s.acquire(ctx); err != nil {
		return "", err
	}
	defer s.Close()
	own, err := s.take(ctx, ownPrefix, state{})
	return own.Name, err
}

// pickSnapshot returns the wanted snapshot if it is there or, with none wanted, the newest baseline.
func pickSnapshot(files map[string]string, wanted string) string {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		if name == wanted || wanted == "" && strings.HasPrefix(name, basePrefix) {
			return name
		}
	}
	return ""
}

// Delete removes the site's containers and database. It names no project, so DDEV takes the one
// at the root, and it refuses when other is that same project.
func (s *Site) Delete(ctx context.Context, other *Site) error {
	if !s.exists {
		return nil
	}
	if err := s.Distinct(ctx, other); err != nil {
		return err
	}
	if err := s.acquire(ctx); err != nil {
		return err
	}
	if _, err := s.alter(ctx, call{args: []string{"delete", skipHooks, "--omit-snapshot", "--yes"}}); err != nil {
		return err
	}
	if err := os.RemoveAll(s.backupDir()); err != nil {
		return err
	}
	return s.update(func(r *record) { *r = record{} })
}

// Distinct returns an error when both checkouts would be the same DDEV project.
func (s *Site) Distinct(ctx context.Context, other *Site) error {
	mine, err := s.known(ctx)
	if err != nil {
		return err
	}
	theirs, err := other.known(ctx)
	if err == nil && s.exists && strings.EqualFold(mine.Name, theirs.Name) {
		return work.Faultf(work.Usage, "%s and %s are both the DDEV project %s; give one of them another name in .ddev/config.local.yaml", s.opts.Root, other.opts.Root, mine.Name)
	}
	return err
}
