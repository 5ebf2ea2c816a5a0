package ddev

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ralph/internal/work"
)

// The kinds of snapshot that ralph takes. Only the first two are ever pruned.
const (
	ownPrefix  = "ralph-own-"
	basePrefix = "ralph-base-"
	keptPrefix = "ralph-kept-"
	rawPrefix  = "ralph-unsanitised-"

	ownKept     = 3
	snapshotDir = ".ddev/db_snapshots"
	stampLayout = "20060102-150405.000"
)

var (
	// prunable matches only names that ralph made, whatever a person calls theirs.
	prunable = regexp.MustCompile(`^ralph-(own|base)-\d{8}-\d{6}\.\d{3}-[a-z2-7]{4}$`)
	// snapshotFile splits a snapshot's name from the database version that DDEV adds.
	snapshotFile = regexp.MustCompile(`^(.+)-(mariadb|mysql|postgres)_[\d.]+\.\w+$`)
)

// take makes a snapshot under a new name, and trusts only the list: DDEV exits 0 when it fails.
func (s *Site) take(ctx context.Context, prefix string, holds state) (snapshot, error) {
	now := time.Now().UTC()
	name := prefix + now.Format(stampLayout) + "-" + strings.ToLower(rand.Text()[:4])
	out, err := s.alter(ctx, call{args: []string{"snapshot", skipHooks, "--name", name}})
	if err != nil {
		return snapshot{}, err
	}
	names, err := s.snapshots(ctx)
	if err != nil {
		return snapshot{}, err
	}
	// A backup that breaks off can leave a file behind, which is then listed.
	if !slices.Contains(names, name) || strings.Contains(out.stdout+out.stderr, "Failed to snapshot") {
		_ = s.discard(ctx, name) // fails when there is no such file
		return snapshot{}, work.Faultf(work.Broken, "DDEV did not take the snapshot %s; check that `ddev snapshot` works and the disk has room. It said: %s", name, out.said())
	}
	return snapshot{Name: name, Taken: now, State: holds}, nil
}

func (s *Site) snapshots(ctx context.Context) ([]string, error) {
	out, err := s.ask(ctx, call{args: []string{"snapshot", skipHooks, "--list", "-j"}})
	if err != nil {
		return nil, err
	}
	projects, err := rawOf[map[string][]struct{ Name string }](out.stdout)
	if err != nil {
		return nil, fmt.Errorf("reading `ddev snapshot --list -j`: %w", err)
	}
	var names []string
	for _, list := range projects {
		for _, entry := range list {
			names = append(names, entry.Name)
		}
	}
	return names, nil
}

func (s *Site) restore(ctx context.Context, name string) error {
	s.logf("restoring the snapshot %s", name)
	s.expected = ""
	if _, err := s.alter(ctx, call{args: []string{"snapshot", "restore", skipHooks, name}}); err != nil {
		return s.explainIfDown(ctx, err)
	}
	return s.update(func(r *record) { r.Unsanitized = false })
}

// prune deletes old snapshots. One that stays is only a waste of disk space, so nothing here is an error.
func (s *Site) prune(ctx context.Context) {
	names, err := s.snapshots(ctx)
	for _, name := range stale(names, s.record.Baseline.Name, s.opts.DB.Snapshot) {
		err = errors.Join(err, s.discard(ctx, name))
	}
	if err != nil {
		s.logf("old snapshots could not be deleted: %v", err)
	}
}

// discard deletes one snapshot. Without --name, DDEV would delete them all.
func (s *Site) discard(ctx context.Context, name string) error {
	_, err := s.alter(ctx, call{args: []string{"snapshot", skipHooks, "--cleanup", "--name", name, "-y"}})
	return err
}

// stale returns ralph's snapshots but for those in use and the newest copies of the developer's database.
func stale(names []string, inUse ...string) []string {
	var old []string
	own := 0
	for _, name := range slices.Backward(slices.Sorted(slices.Values(names))) {
		if !prunable.MatchString(name) {
			continue
		}
		if strings.HasPrefix(name, ownPrefix) {
			if own++; own <= ownKept {
				continue
			}
		}
		if !slices.Contains(inUse, name) {
			old = append(old, name)
		}
	}
	return old
}

// backupDir holds a copy of the developer's snapshot until it is restored. DDEV keeps snapshots
// inside the checkout, where a job or `git clean -x` can delete them.
func (s *Site) backupDir() string { return filepath.Join(s.opts.StateDir, "own-database") }

// snapshotFiles maps the names of the snapshots below root to their files.
func snapshotFiles(root string) map[string]string {
	entries, _ := os.ReadDir(filepath.Join(root, snapshotDir)) // no folder, no snapshots
	files := map[string]string{}
	for _, entry := range entries {
		if parts := snapshotFile.FindStringSubmatch(entry.Name()); parts != nil {
			files[parts[1]] = path.Join(snapshotDir, entry.Name())
		}
	}
	return files
}

// copySnapshot copies a snapshot from one root to another. No link leads it out of either.
func copySnapshot(name, from, to string) error {
	file, found := snapshotFiles(from)[name]
	if !found {
		return fmt.Errorf("the snapshot %s in %s: %w", name, from, fs.ErrNotExist)
	}
	in, err := os.OpenInRoot(from, file)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	partial := path.Join(snapshotDir, ".ralph-partial")
	if err := errors.Join(root.MkdirAll(snapshotDir, 0o755), root.RemoveAll(partial)); err != nil {
		return err
	}
	out, err := root.OpenFile(partial, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644) // the database's container reads it
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return errors.Join(err, root.Remove(partial))
	}
	return root.Rename(partial, file)
}
