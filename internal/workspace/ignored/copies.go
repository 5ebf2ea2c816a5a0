package ignored

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

func (e entry) is(info fs.FileInfo) bool {
	if info.IsDir() && !e.Large {
		return e.Mode.IsDir()
	}
	return e.Mode == info.Mode() && e.Size == info.Size() && e.Modified == info.ModTime().UnixNano()
}

// settle notes a path as it is now, with a copy if it is a small file that has changed.
func (f *Files) settle(path string, info fs.FileInfo, large bool, author Author) error {
	was, known := f.state.Settled[path]
	now := entry{Mode: info.Mode(), Large: large, Built: was.Built, Prepared: was.Prepared}
	if !was.is(info) {
		now.Built, now.Prepared = was.Built || author == Prepare || author == Gate, author == Prepare && (!known || was.Prepared)
	}
	if large || !info.IsDir() {
		now.Size, now.Modified = info.Size(), info.ModTime().UnixNano()
		now.Large = large || now.Size > MaxBytes
	}
	if info.IsDir() != was.Mode.IsDir() {
		f.forget(path)
	}
	if f.state.Settled[path] = now; now.Large || info.IsDir() || was.is(info) && !was.Large {
		return nil
	}
	data, err := read(f.abs(path), info.Mode())
	if err != nil { // it is not ours to read, or has just gone
		now.Large = true
		f.state.Settled[path] = now
		return nil //nolint:nilerr // it counts as one with no copy
	}
	f.copied += now.Size - was.Size
	return write(f.copyOf(path), data, 0o600)
}

// restore puts back the settled files that have changed, and keeps what they held unless the project's commands write it.
func (f *Files) restore() (damage Damage, err error) {
	keep := filepath.Join(f.Dir, fmt.Sprint("changed-", time.Now().UnixMilli()))
	for _, path := range slices.Sorted(maps.Keys(f.state.Settled)) {
		was := f.state.Settled[path]
		info, missing := os.Lstat(f.abs(path))
		switch {
		case missing == nil && (was.is(info) || f.late(info)):
			continue
		case was.Large:
			if damage.Stale = true; missing != nil {
				damage.Lost = append(damage.Lost, path)
			}
			continue
		case missing == nil && f.matchesCopy(path, was, info):
			continue
		case missing == nil && !was.Built && !info.IsDir():
			data, err := read(f.abs(path), info.Mode())
			if err := errors.Join(err, write(filepath.Join(keep, path), data, 0o600)); err != nil {
				return damage, err
			}
			damage.KeptIn = keep
		}
		if err := f.putBack(path, was); err != nil {
			return damage, fmt.Errorf("put the ignored file %s back from %s: %w", path, f.copyOf(path), err)
		}
		if !was.Built && !was.Mode.IsDir() {
			damage.Restored = append(damage.Restored, path)
		}
	}
	return damage, nil
}

func (f *Files) matchesCopy(path string, was entry, info fs.FileInfo) bool {
	if info.Mode() != was.Mode || info.Size() != was.Size {
		return false
	}
	now, _ := read(f.abs(path), info.Mode())
	before, err := os.ReadFile(f.copyOf(path))
	return err == nil && bytes.Equal(now, before)
}

// putBack gives a file its old time too, so that a build does not take it for new.
func (f *Files) putBack(path string, was entry) error {
	name := f.abs(path)
	if was.Mode.IsDir() {
		return errors.Join(os.RemoveAll(name), os.MkdirAll(name, was.Mode.Perm()|0o700))
	}
	data, err := os.ReadFile(f.copyOf(path))
	if err != nil {
		return err
	}
	if was.Mode&fs.ModeSymlink != 0 {
		return errors.Join(os.RemoveAll(name), os.MkdirAll(filepath.Dir(name), 0o755), os.Symlink(string(data), name))
	}
	return errors.Join(write(name, data, was.Mode), os.Chmod(name, was.Mode), os.Chtimes(name, time.Time{}, time.Unix(0, was.Modified)))
}

// read returns a file's bytes, or a link's target.
func read(name string, mode fs.FileMode) ([]byte, error) {
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(name)
		return []byte(target), err
	}
	if !mode.IsRegular() {
		return nil, nil
	}
	return os.ReadFile(name)
}

// write replaces whatever has the name, and so never writes through a link.
func write(name string, data []byte, mode fs.FileMode) error {
	return errors.Join(os.RemoveAll(name), os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, data, mode))
}
