package ignored

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type file struct {
	path string
	info fs.FileInfo
}

// walk lists a path and all below it, each folder before its content. It gives up on a large one, and on a repository.
func (f *Files) walk(top string) (found []file, small bool) {
	small = true
	var size int64
	_ = filepath.WalkDir(f.abs(top), func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read cannot be copied either
		}
		path, _ := filepath.Rel(f.Root, name)
		info, err := entry.Info()
		if err != nil || f.Passed(path) || info.Mode()&(fs.ModeType&^fs.ModeDir&^fs.ModeSymlink) != 0 {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		found, size = append(found, file{path, info}), size+info.Size()
		if small = len(found) <= MaxFiles && size <= MaxBytes && entry.Name() != ".git"; !small {
			return fs.SkipAll
		}
		return nil
	})
	return found, small
}

func (f *Files) changedAfter(top string, moment time.Time) bool {
	found, _ := f.walk(top)
	return slices.ContainsFunc(found, func(file file) bool { return file.info.ModTime().After(moment) })
}

func within(folder, path string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// under reports whether a path is one of the set, or lies in one.
func under(set map[string]bool, path string) bool {
	for path != "." && !set[path] {
		path = filepath.Dir(path)
	}
	return set[path]
}
