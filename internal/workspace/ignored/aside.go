package ignored

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// SetAside moves all that is left over out of the working tree, as a fresh clone would not have it.
// Each call makes a batch, a folder of its own.
func (f *Files) SetAside() error {
	batch := filepath.Join(f.AsideDir, fmt.Sprintf("%06d", len(f.batches())))
	// What lies within another is moved first, so that it comes back by itself.
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(f.state.Left))) {
		if _, err := os.Lstat(f.abs(path)); err != nil {
			continue
		}
		held := heldIn(batch, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(held), 0o700), os.Rename(f.abs(path), held)); err != nil {
			return fmt.Errorf("set the ignored %s aside for the proofs: %w", path, err)
		}
		// A folder that the agent made only for it goes too.
		for dir := filepath.Dir(path); f.state.Left[path] == Agent && dir != "."; dir = filepath.Dir(dir) {
			if _, settled := f.state.Settled[dir]; settled || syscall.Rmdir(f.abs(dir)) != nil {
				break
			}
		}
	}
	return nil
}

// SetAsideForPrepare also takes out each small file or folder that an earlier prepare made whole, so that
// nothing of another tree's build is left in it.
func (f *Files) SetAsideForPrepare() error {
	for _, top := range slices.Sorted(maps.Keys(f.state.Settled)) {
		if _, within := f.state.Settled[filepath.Dir(top)]; within || !f.state.Settled[top].Prepared || f.state.Settled[top].Large {
			continue
		}
		found, small := f.walk(top)
		if !small || slices.ContainsFunc(found, f.isOthers) {
			continue
		}
		for _, file := range found {
			if _, settled := f.state.Settled[file.path]; settled {
				f.forget(file.path)
			}
		}
		f.state.Left[top] = Gate
	}
	return errors.Join(f.save(), f.SetAside())
}

// isOthers reports whether a file in a folder of prepare's would be lost with it.
func (f *Files) isOthers(file file) bool {
	for path := file.path; path != "."; path = filepath.Dir(path) {
		if _, left := f.state.Left[path]; left {
			return false
		}
	}
	was := f.state.Settled[file.path]
	return !was.Prepared || !was.is(file.info)
}

// BringBack returns all that was set aside. Where a path has been made anew, the newest version stays.
// It returns Agents.
func (f *Files) BringBack() ([]string, error) {
	for _, batch := range slices.Backward(f.batches()) {
		err := filepath.WalkDir(batch, func(held string, entry fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(held, heldMark) {
				return err
			}
			path := strings.ReplaceAll(strings.TrimSuffix(held[len(batch)+1:], heldMark), "%25", "%")
			_, missing := os.Lstat(f.abs(path))
			if _, settled := f.state.Settled[path]; !settled || missing != nil {
				err = merge(held, f.abs(path))
			}
			if err == nil && entry.IsDir() {
				return fs.SkipDir
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("bring ignored files back from %s: %w", batch, err)
		}
		if err := os.RemoveAll(batch); err != nil {
			return nil, err
		}
	}
	return f.Agents(), nil
}

// Agents returns the paths that the agent has made and the gate has not.
func (f *Files) Agents() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.state.Left)), func(path string) bool { return f.state.Left[path] != Agent })
}

// heldMark ends the name of what was moved, and tells it from the folders that only lead to it.
const heldMark = "%held"

func heldIn(batch, path string) string {
	return filepath.Join(batch, strings.ReplaceAll(path, "%", "%25")+heldMark)
}

func (f *Files) batches() []string {
	entries, _ := os.ReadDir(f.AsideDir) // it is made with the first batch
	var batches []string
	for _, entry := range entries {
		batches = append(batches, filepath.Join(f.AsideDir, entry.Name()))
	}
	return batches
}

func (f *Files) isAside(path string) bool {
	return slices.ContainsFunc(f.batches(), func(batch string) bool {
		_, err := os.Lstat(heldIn(batch, path))
		return err == nil
	})
}

// merge moves to a path whatever that lacks.
func merge(from, to string) error {
	there, err := os.Lstat(to)
	if err != nil {
		return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(from, to))
	}
	if info, err := os.Lstat(from); err != nil || !info.IsDir() || !there.IsDir() {
		return err
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		err = errors.Join(err, merge(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}
