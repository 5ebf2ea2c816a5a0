// Package ddev owns the developer's DDEV site. It runs the real ddev on the host, decides
// which calls a job may make, guards the files in .ddev/ and .git/ that could make the
// host run code, and lends the site's database to a run and gives it back.
package ddev

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"ralph/internal/config"
	"ralph/internal/work"
)

// Dumper fetches the production database.
type Dumper interface {
	// Dump writes a gzipped SQL dump into the private folder dir and returns its path.
	Dump(ctx context.Context, dir string) (string, error)
	// Origin names what is dumped. A baseline of another origin is not reused.
	Origin() string
}

// Options say where a site is and how it is used.
type Options struct {
	Root     string // the checkout
	StateDir string // this checkout's state, outside of it
	LockDir  string // shared by all checkouts on the machine
	// Environ is ddev's environment, and its PATH finds ddev. Credentials are taken out.
	Environ []string
	DDEV    config.DDEV
	DB      config.DB
	Dumper  Dumper       // needed for the source mittwald
	Log     func(string) // gets a line for people about each slow or surprising step
	// SharedRemote is set for a private worktree, whose git folder a person uses meanwhile. It names the run's remote.
	SharedRemote string
}

// Site is a checkout's DDEV project. Without one, only the guard on .git/ has anything to do.
// Forward, Describe and Verify may be called at the same time; the rest is the loop's.
type Site struct {
	opts   Options
	exists bool
	guard  *guard

	version   atomic.Pointer[string]
	described atomic.Pointer[Description]
	jobFault  atomic.Pointer[error] // what Forward met during the present job

	lock     *flock.Flock
	record   record
	borrowed bool      // this process has saved the developer's database, or taken over the copy of a killed run
	expected string    // the data's digest at which a restore would change nothing
	warnOnce sync.Once // that the database cannot be compared
}

// Open checks the settings. It neither calls ddev nor writes anything.
func Open(opts Options) (*Site, error) {
	_, err := os.Stat(filepath.Join(opts.Root, ".ddev", "config.yaml"))
	exists := err == nil
	if opts.DB.Source, err = source(opts.DB, exists); err != nil {
		return nil, err
	}
	if opts.Log == nil {
		opts.Log = func(string) {}
	}
	opts.Environ = withoutCredentials(opts.Environ)
	guard := newGuard(opts.Root, opts.StateDir, exists, opts.Log)
	if opts.SharedRemote != "" {
		guard.scanner.everyday = everyday(opts.SharedRemote)
	}
	return &Site{opts: opts, exists: exists, guard: guard}, nil
}

// source returns where the baseline's data comes from.
func source(db config.DB, exists bool) (string, error) {
	switch db.Source {
	case "":
		if exists {
			return config.SourceCurrent, nil
		}
		return config.SourceNone, nil
	case config.SourceNone:
		return db.Source, nil
	case config.SourceMittwald, config.SourceFile, config.SourceCurrent:
	default:
		return "", work.Faultf(work.Usage, "db.source is %q; set it to mittwald, file, current or none", db.Source)
	}
	if !exists {
		return "", work.Faultf(work.Usage, "db.source is %q, but there is no .ddev/config.yaml; run `ddev config`, or set it to none", db.Source)
	}
	if db.Source == config.SourceFile && db.File == "" {
		return "", work.Faultf(work.Usage, "db.source is \"file\"; set db.file to the path of a gzipped dump")
	}
	return db.Source, nil
}

// Exists reports whether the checkout is a DDEV project.
func (s *Site) Exists() bool { return s.exists }

// SetDumper sets Options.Dumper, whose sandbox may need the Site first.
func (s *Site) SetDumper(d Dumper) { s.opts.Dumper = d }

// Close lets other runs use the DDEV project.
func (s *Site) Close() error {
	if s.lock == nil {
		return nil
	}
	lock := s.lock
	s.lock = nil
	return lock.Unlock()
}

func (s *Site) logf(format string, args ...any) { s.opts.Log(fmt.Sprintf(format, args...)) }
