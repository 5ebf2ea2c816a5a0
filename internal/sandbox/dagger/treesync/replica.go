// Package treesync keeps a container's copy of the checkout in step with the
// host's. It moves only what changed, as the bytes that are on disk, so that no
// filter or line-ending rule touches them. Git says which paths count, and
// carries the history. The host trusts nothing that the container sends.
package treesync

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A replica is one side's folder, with what was last seen in it.
type replica struct {
	dir string
	// list returns the paths below a folder ("." at first) that count, relative to that folder.
	list func(dir string) ([]string, error)
	// kept paths are neither read nor written.
	kept  func(path string) bool
	files records
	// touched says that files has changed.
	touched bool
}

// record spares a scan from reading a file whose Stamp has not changed.
type record struct {
	Entry entry
	Stamp stamp
}

// stamp changes whenever a file does. The zero stamp matches no file.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino}
}

// settleTime covers the coarsest clock of a file system. Within it, a file could change again and keep its stamp.
const settleTime = 2 * time.Second

func newReplica(dir string, list func(string) ([]string, error)) *replica {
	return &replica{dir: dir, list: list, kept: func(string) bool { return false }, files: records{}}
}

// scan brings the records up to date, and returns the paths that were added, changed or removed.
func (r *replica) scan() ([]string, error) {
	var paths []string
	var listErr error
	var listing sync.WaitGroup
	listing.Go(func() { paths, listErr = r.list(".") })
	view, err := r.view()
	if err != nil {
		return nil, err
	}
	defer view.close()

	// A path that counted once goes on counting, whatever .gitignore has come to say.
	// In order of their names, neighbours find their folder in the kernel's and the processor's caches.
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		old := r.files[name]
		now, err := view.look(name, old)
		if err != nil {
			return nil, err
		}
		if now.Entry != old.Entry {
			changed = append(changed, name)
		}
		if now != old {
			r.note(name, now)
		}
	}
	if listing.Wait(); listErr != nil {
		return nil, listErr
	}
	added, err := r.addNew(view, paths)
	changed = append(changed, r.dropAliases(added)...)
	slices.Sort(changed)
	return changed, err
}

// addNew records the paths that have no record yet. A folder among them is a nested repository.
func (r *replica) addNew(view *view, paths []string) ([]string, error) {
	var added []string
	for i := 0; i < len(paths); i++ {
		name := strings.TrimSuffix(paths[i], "/")
		if _, known := r.files[name]; known || checkPath(name) != nil || r.kept(name) {
			continue
		}
		now, err := view.look(name, record{})
		if err != nil {
			return nil, err
		}
		if now.Entry.Type != absent {
			r.note(name, now)
			added = append(added, name)
		} else if view.isDir(name) {
			nested, err := r.list(name)
			if err != nil {
				return nil, err
			}
			for _, inner := range nested {
				paths = append(paths, name+"/"+inner)
			}
		}
	}
	return added, nil
}

// dropAliases mends what a file system that ignores case shows after a change of case: one
// file under both spellings. It keeps the one on disk, and returns what really changed.
func (r *replica) dropAliases(added []string) []string {
	if len(added) == 0 || len(added) == len(r.files) {
		return added
	}
	fresh := map[string]string{}
	for _, name := range added {
		fresh[strings.ToLower(name)] = name
	}
	for name := range r.files {
		switch twin, ok := fresh[strings.ToLower(name)]; {
		case !ok || twin == name:
		case !r.existsInThisCase(twin):
			r.note(twin, record{})
			added = slices.DeleteFunc(added, func(other string) bool { return other == twin })
		case !r.existsInThisCase(name):
			r.note(name, record{})
			added = append(added, name)
		}
	}
	return added
}

func (r *replica) existsInThisCase(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		entries, _ := os.ReadDir(r.dir + "/" + path.Dir(name))
		if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Base(name) }) {
			return false
		}
	}
	return true
}

func (r *replica) note(name string, now record) {
	r.touched = true
	if now.Entry.Type == absent {
		delete(r.files, name)
	} else {
		r.files[name] = now
	}
}

func (r *replica) forgetKept() {
	for name := range r.files {
		if r.kept(name) {
			r.note(name, record{})
		}
	}
}

// within reports whether name is the folder itself, or lies below it.
func within(folder, name string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && (rest == "" || rest[0] == '/')
}
