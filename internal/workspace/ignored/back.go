package ignored

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// A version that a newer one replaced is kept if it has at most maxReplaced bytes, for keepReplaced.
	maxReplaced  = 1 << 20
	keepReplaced = 30 * 24 * time.Hour
)

// ReplacedDir holds the versions that BringBack found replaced, each named after its file.
func (f *Files) ReplacedDir() string { return filepath.Join(f.Dir, "replaced") }

// clashes are the files that were made anew while they were set aside. Each has the topmost path that was moved.
type clashes struct {
	tops  map[string]string
	times map[string]int
}

// BringBack returns all that was set aside. Where a file has been made anew, the newest version stays and
// the others go to ReplacedDir. It returns those files, unless they show signs of being a command's output.
func (f *Files) BringBack() (replaced []string, err error) {
	found := clashes{map[string]string{}, map[string]int{}}
	for _, batch := range slices.Backward(f.batches()) {
		if err := f.bringBatch(batch, found); err != nil {
			return nil, fmt.Errorf("bring ignored files back from %s: %w", batch, err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(found.tops)) {
		if f.state.Remade[found.tops[path]] || f.state.Remade[path] {
			continue
		}
		if f.state.Remade[path] = true; found.times[path] == 1 {
			replaced = append(replaced, path)
		}
	}
	return replaced, nil
}

func (f *Files) bringBatch(batch string, found clashes) error {
	err := filepath.WalkDir(batch, func(held string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(held, heldMark) {
			return err
		}
		top := strings.ReplaceAll(strings.TrimSuffix(held[len(batch)+1:], heldMark), "%25", "%")
		_, missing := os.Lstat(f.abs(top))
		if _, prepared := f.state.Settled[top]; !prepared || missing != nil {
			err = f.merge(held, top, top, found)
		}
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(batch)
}

// merge moves to a path whatever that lacks.
func (f *Files) merge(from, path, top string, found clashes) error {
	there, err := os.Lstat(f.abs(path))
	if err != nil {
		return errors.Join(os.MkdirAll(filepath.Dir(f.abs(path)), 0o755), os.Rename(from, f.abs(path)))
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.IsDir() && there.IsDir() {
		entries, err := os.ReadDir(from)
		for _, entry := range entries {
			err = errors.Join(err, f.merge(filepath.Join(from, entry.Name()), filepath.Join(path, entry.Name()), top, found))
		}
		return err
	}
	if !info.Mode().IsRegular() || info.Size() > maxReplaced {
		return nil
	}
	old, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if info.Size() == there.Size() {
		if now, _ := read(f.abs(path), there.Mode()); bytes.Equal(old, now) {
			f.state.Remade[top] = true
			return nil
		}
	}
	found.tops[path], found.times[path] = top, found.times[path]+1
	return write(filepath.Join(f.ReplacedDir(), fmt.Sprintf("%.4x-%.200s", sha256.Sum256(old), filepath.Base(path))), old, 0o600)
}

func (f *Files) pruneReplaced() {
	entries, _ := os.ReadDir(f.ReplacedDir()) // there may be none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepReplaced {
			_ = os.Remove(filepath.Join(f.ReplacedDir(), entry.Name())) // the next run tries again
		}
	}
}
