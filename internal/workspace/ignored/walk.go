package ignored

import (
	"io/fs"
	"maps"
	"os"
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

// topmost returns the listed paths that lie in no other. Git lists the entries of a folder that
// ignores itself, as a virtual environment does. They belong together, so the folder stands for them.
func (f *Files) topmost(listed []string) map[string]bool {
	tops := map[string]bool{}
	for _, path := range listed {
		tops[filepath.Clean(path)] = true
	}
	for _, path := range listed {
		if dir := filepath.Dir(path); filepath.Base(path) == ".gitignore" && dir != "." {
			entries, err := os.ReadDir(f.abs(dir))
			if err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !tops[filepath.Join(dir, e.Name())] }) {
				tops[dir] = true
			}
		}
	}
	maps.DeleteFunc(tops, func(path string, _ bool) bool { return under(tops, filepath.Dir(path)) })
	return tops
}
