package ddev

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// removeRawData takes unsanitised data out of the jobs' reach, wherever an import that was cut short has left it.
func (s *Site) removeRawData() error {
	err := errors.Join(os.RemoveAll(s.dumpDir()), s.moveRawSnapshots())
	// DDEV unpacks a dump into such a folder, and a signal keeps it from cleaning up.
	dir := filepath.Join(s.opts.Root, ".ddev")
	entries, _ := os.ReadDir(dir) // no folder, no dump
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".importdb") {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	if err != nil {
		return fmt.Errorf("removing unsanitised data that an import left behind: %w", err)
	}
	return nil
}

// moveRawSnapshots keeps those snapshots outside the checkout. They are not deleted, since a person may have worked on that data.
func (s *Site) moveRawSnapshots() error {
	dir := filepath.Join(s.opts.StateDir, "unsanitised")
	for name, file := range snapshotFiles(s.opts.Root) {
		if !strings.HasPrefix(name, rawPrefix) {
			continue
		}
		if err := copySnapshot(name, s.opts.Root, dir); err != nil {
			return err
		}
		if err := os.Remove(filepath.Join(s.opts.Root, file)); err != nil {
			return err
		}
		s.logf("an earlier run was killed before it had sanitised the database. That unsanitised database is kept where the agent cannot read it, in %s; "+
			"delete the file, unless you have worked on the site since", filepath.Join(dir, file))
	}
	return nil
}
