package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/work"
)

// keptFile lists the paths that are never staged, overwritten or deleted.
const keptFile = "kept.json"

// SetLoose takes the runner's own files. The loose ones, which git does not track, are never
// committed, make no tree dirty, and are put back when a job changes them. Adopt must follow.
func (w *Workspace) SetLoose(files []work.OwnFile) {
	w.loose = nil
	for _, file := range files {
		if file.Loose {
			w.loose = append(w.loose, file.Path)
		}
	}
}

// keepIgnored adds what is ignored now to the paths that are never staged, overwritten or deleted.
func (w *Workspace) keepIgnored() error {
	ignored, err := w.Checkout.Ignored()
	w.kept = slices.Concat(w.kept, ignored, slices.DeleteFunc(slices.Clone(w.loose), filepath.IsAbs))
	slices.Sort(w.kept)
	w.kept = slices.Compact(w.kept)
	w.Checkout.Keep(w.kept)
	return err
}

// loadKept keeps what is ignored now, and what an earlier run kept. Of a finished run that is only what lies
// here untracked, such as the build output that a story's branch ignores and the base does not yet.
func (w *Workspace) loadKept(interrupted bool) error {
	var earlier []string
	if err := load(w, keptFile, &earlier); err != nil {
		return err
	}
	w.kept = nil
	if err := w.keepIgnored(); err != nil {
		return err
	}
	for _, path := range earlier {
		if !w.Checkout.Kept(filepath.Clean(path)) && (interrupted || w.untracked(path)) {
			w.kept = append(w.kept, path)
		}
	}
	w.Checkout.Keep(w.kept)
	return nil
}

func (w *Workspace) untracked(path string) bool {
	if _, err := os.Lstat(w.abs(path)); err != nil {
		return false
	}
	tracked, err := w.Checkout.Tracked(path)
	return err == nil && !tracked
}
