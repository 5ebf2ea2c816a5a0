package job

import (
	"io/fs"
	"os"
	"path"

	"github.com/bmatcuk/doublestar/v4"
)

// KeptFolder is the folder, below Streams.OutDir, for the files that Job.Keep names.
const KeptFolder = "kept"

// Written notes the regular files below dir that match a glob. It returns a function
// that lists those which have been written since, relative to dir.
func Written(dir, glob string) func() []string {
	each := func(use func(name string, info fs.FileInfo)) {
		// A pattern that is empty or malformed matches nothing.
		_ = doublestar.GlobWalk(os.DirFS(dir), path.Clean(glob), func(name string, entry fs.DirEntry) error {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				use(name, info)
			}
			return nil
		}, doublestar.WithNoFollow())
	}
	before := map[string]fs.FileInfo{}
	each(func(name string, info fs.FileInfo) { before[name] = info })
	return func() (names []string) {
		each(func(name string, info fs.FileInfo) {
			if old := before[name]; old == nil || old.Size() != info.Size() || !old.ModTime().Equal(info.ModTime()) {
				names = append(names, name)
			}
		})
		return names
	}
}
