package ignored

import (
	"errors"
	"fmt"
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
