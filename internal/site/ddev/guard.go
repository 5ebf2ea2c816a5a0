package ddev

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"ralph/internal/text/clip"
	"ralph/internal/text/jsonfile"
	"ralph/internal/work"
)

// guard compares the files that the host would run with those last trusted.
//
// Two files carry its knowledge across runs. One holds the trusted inventory. The other
// marks the files as unchecked: it exists from the start of a job until a comparison after it has passed, so that
// a run which was killed or stopped leaves it behind. Without it a change is a person's.
type guard struct {
	trustedFile, uncheckedFile string
	hooksFile, undoneDir       string // the trusted git hooks, and those that were taken out
	log                        func(string)
	inGate                     atomic.Bool // the job at work runs the project's own commands

	mu        sync.Mutex
	scanner   scanner
	trusted   inventory // nil until armed
	unchecked bool
	jobs      int
	reported  string // the hooks last said to be undone, since every prepare installs them again
}

func newGuard(root, stateDir string, site bool, log func(string)) *guard {
	return &guard{
		trustedFile:   filepath.Join(stateDir, "guard.json"),
		uncheckedFile: filepath.Join(stateDir, "guard.doubt"),
		hooksFile:     filepath.Join(stateDir, "guard-hooks.json"),
		undoneDir:     filepath.Join(stateDir, "undone-hooks"),
		log:           log,
		scanner:       newScanner(root, site),
	}
}

// Arm opens a run. It trusts what a person changed since the last one, unless that one
// was killed during a job or stopped by Verify.
func (s *Site) Arm() error { return s.Accept() }

// Accept trusts what is there now, but never what a job may have left.
func (s *Site) Accept() error {
	s.guard.mu.Lock()
	defer s.guard.mu.Unlock()
	return s.guard.accept()
}

// Verify returns a Tampered fault that names the files, when any changed.
func (s *Site) Verify() error {
	s.guard.mu.Lock()
	defer s.guard.mu.Unlock()
	return s.guard.verify()
}

// Trust accepts the files as they are, because a person has checked them. It returns the changes that had stopped the run.
func (s *Site) Trust() ([]string, error) {
	g := s.guard
	g.mu.Lock()
	defer g.mu.Unlock()
	now, err := g.scanner.scan()
	if err != nil {
		return nil, err
	}
	var changes []string
	// A record that cannot be read is one of the things that this mends.
	if last, err := g.trustedIfUnchecked(); err == nil && last != nil {
		changes = last.changes(now)
	}
	return changes, g.trust(now)
}

// during runs something that can write the checkout, and compares afterwards.
func (g *guard) during(run func() error) error {
	if err := g.enter(); err != nil {
		return err
	}
	err := run()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.jobs--
	return cmp.Or(g.verify(), err)
}

func (g *guard) enter() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.trusted == nil {
		if err := g.accept(); err != nil {
			return err
		}
	}
	if err := g.markUnchecked(true); err != nil {
		return err
	}
	g.jobs++
	return nil
}

func (g *guard) accept() error {
	now, err := g.scanAndCompare()
	if err != nil {
		return err
	}
	return g.trust(now)
}

func (g *guard) verify() error {
	if g.trusted == nil {
		_, err := g.scanAndCompare()
		return err
	}
	now, err := g.scanUndoingHooks(g.trusted)
	if err != nil {
		return err
	}
	if err := tampered(g.trusted.changes(now)); err != nil {
		return errors.Join(err, g.markUnchecked(true))
	}
	return g.markUnchecked(g.jobs > 0)
}

// scanAndCompare returns the present inventory, unless a job may have changed it.
func (g *guard) scanAndCompare() (inventory, error) {
	last, err := g.trustedIfUnchecked()
	if err != nil {
		return nil, err
	}
	now, err := g.scanUndoingHooks(last)
	if err != nil || last == nil {
		return now, err
	}
	return now, tampered(last.changes(now))
}

// trustedIfUnchecked returns the stored inventory if a job may have changed the files since, else nil.
func (g *guard) trustedIfUnchecked() (inventory, error) {
	if _, err := os.Stat(g.uncheckedFile); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	last := inventory{}
	if err := jsonfile.Read(g.trustedFile, &last); err != nil {
		return nil, work.Faultf(work.Tampered, "ralph cannot read its record of the files in .ddev/ and .git/ (%w); check both folders for changes that you did not make, then run `ralph site trust`", err)
	}
	return last, nil
}

func (g *guard) trust(now inventory) error {
	if g.trusted == nil || !maps.Equal(g.trusted, now) {
		if err := cmp.Or(g.saveHooks(now), jsonfile.Write(g.trustedFile, now, 0o600)); err != nil {
			return err
		}
	}
	g.trusted = now
	g.unchecked = g.jobs == 0 // so that the file is put right, whoever left it
	return g.markUnchecked(g.jobs > 0)
}

func (g *guard) markUnchecked(unchecked bool) error {
	var err error
	switch {
	case unchecked == g.unchecked:
	case unchecked:
		err = os.WriteFile(g.uncheckedFile, nil, 0o600)
	default:
		err = os.RemoveAll(g.uncheckedFile)
	}
	if err == nil {
		g.unchecked = unchecked
	}
	return err
}

func tampered(changes []string) error {

	if len(changes) == 0 {
		return nil
	}

	return work.Faultf(work.Tampered, "files that can make this machine run code changed during a run: %s. "+
		"Read them before you use git or ddev here; then undo the change, or accept it with `ralph site trust`",
		clip.List(changes, 10))
}
