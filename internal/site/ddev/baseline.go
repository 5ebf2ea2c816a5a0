package ddev

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/config"
	"ralph/internal/work"
)

// chooseBaseline saves the developer's database, and records the snapshot that stories start from.
func (s *Site) chooseBaseline(ctx context.Context) error {
	if s.opts.DB.Source == config.SourceCurrent {
		if err := s.borrow(ctx); err != nil {
			return err
		}
		return s.update(func(r *record) { r.Baseline, r.Recipe = r.Own, config.SourceCurrent })
	}
	recipe, err := s.recipe()
	if err != nil {
		return err
	}
	names, err := s.snapshots(ctx)
	if err != nil {
		return err
	}
	if reusable(s.record, recipe, names, s.opts.DB.MaxAge, time.Now()) {
		s.logf("reusing the baseline database snapshot %s", s.record.Baseline.Name)
		return s.borrow(ctx)
	}
	return s.importBaseline(ctx, recipe)
}

// recipe describes everything that went into a baseline.
func (s *Site) recipe() (string, error) {
	db := s.opts.DB
	recipe := fmt.Sprintf("%s, volatile %q", db.Source, db.Volatile)
	if !db.NoSanitize {
		recipe += fmt.Sprintf(", sanitised by %q, then without %q and the names of all but %q", db.Sanitize, emptiedTables, db.KeepUsers)
	}
	if db.Source == config.SourceMittwald {
		if s.opts.Dumper == nil {
			return "", work.Faultf(work.Usage, "db.source is \"mittwald\"; set mittwald.app-id")
		}
		return fmt.Sprintf("%s, from %s", recipe, s.opts.Dumper.Origin()), nil
	}
	info, err := os.Stat(s.dumpFile())
	if err != nil {
		return "", work.Faultf(work.Usage, "db.file: %w", err)
	}
	return fmt.Sprintf("%s, from %s of %d bytes at %d", recipe, db.File, info.Size(), info.ModTime().UnixNano()), nil
}

// reusable reports whether the last baseline serves this run. One that an interrupted run took
// does at any age, since the commits on the story's branch were proven against it.
func reusable(r record, recipe string, snapshots []string, maxAge time.Duration, now time.Time) bool {
	if r.Recipe != recipe || !slices.Contains(snapshots, r.Baseline.Name) {
		return false
	}
	interrupted := r.Own.Name != "" && !r.Baseline.Taken.Before(r.Own.Taken)
	age := now.Sub(r.Baseline.Taken)
	return interrupted || age >= 0 && age < maxAge
}

func (s *Site) importBaseline(ctx context.Context, recipe string) error {
	if err := errors.Join(s.importDump(ctx), s.removeRawData()); err != nil {
		return err
	}
	if err := s.flush(ctx); err != nil {
		return err
	}
	if !s.opts.DB.NoSanitize {
		if err := s.sanitize(ctx); err != nil {
			return fmt.Errorf("the dump was not sanitised, so it is not used; fix db.sanitize, or set db.no-sanitize if the dump contains no personal data: %w", err)
		}
	}
	now, err := s.observe(ctx)
	if err != nil {
		return err
	}
	baseline, err := s.take(ctx, basePrefix, now)
	if err != nil {
		return err
	}
	return s.update(func(r *record) { r.Baseline, r.Recipe, r.Unsanitized = baseline, recipe, false })
}

func (s *Site) importDump(ctx context.Context) error {
	dump, err := s.fetchDump(ctx)
	if err != nil {
		return err
	}
	if err := s.borrow(ctx); err != nil {
		return err
	}
	sanitizing := !s.opts.DB.NoSanitize
	// A new checkout has no drush yet. If this fails, db.sanitize may still have its own way to install it.
	if sanitizing {
		if err := s.warnIfFailed(s.installDependencies(ctx), "the dependencies could not be installed, so the db.sanitize commands may fail"); err != nil {
			return err
		}
	}
	if err := s.update(func(r *record) { r.Unsanitized = sanitizing }); err != nil {
		return err
	}
	s.logf("importing the dump")
	_, err = s.alter(ctx, call{args: []string{"import-db", skipHooks, "--no-progress", "--file=" + dump}})
	return err
}

// fetchDump returns a verified dump in a private folder, named so that DDEV takes it for gzip.
func (s *Site) fetchDump(ctx context.Context) (string, error) {
	if err := os.MkdirAll(s.dumpDir(), 0o700); err != nil {
		return "", err
	}
	origin, source := s.opts.DB.File, s.dumpFile()
	if s.opts.DB.Source == config.SourceMittwald {
		origin = s.opts.Dumper.Origin()
		s.logf("dumping the database of %s", origin)
		var err error
		if source, err = s.opts.Dumper.Dump(ctx, s.dumpDir()); err != nil {
			return "", err
		}
	}
	dump := filepath.Join(s.dumpDir(), "verified.sql.gz")
	if err := copyDump(ctx, source, dump); err != nil {
		return "", fmt.Errorf("nothing was imported from %s: %w", origin, err)
	}
	return dump, nil
}

func (s *Site) dumpDir() string  { return filepath.Join(s.opts.StateDir, "dump") }
func (s *Site) dumpFile() string { return resolve(s.opts.Root, s.opts.DB.File) }
