package git

import (
	"os"
	"path/filepath"
)

// Dirty lists the paths with uncommitted work: staged, changed or untracked, and submodules that hold any.
func (r *Repo) Dirty() ([]string, error) {
	out, err := r.Run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	paths := fields(out)
	for i, entry := range paths {
		paths[i] = entry[len("XY "):]
	}
	return paths, err
}

// Ignored lists what git ignores now. A wholly ignored folder stands once, with a trailing slash.
func (r *Repo) Ignored() ([]string, error) {
	found, err := r.status(nil)
	return found.ignored, err
}

// A status says how the working tree differs from the index.
type status struct{ modified, untracked, ignored []string }

// status looks at the paths in scope, or at all for nil. Unlike ls-files, it looks at
// no other, and never calls a folder ignored merely because all that it holds so far is.
func (r *Repo) status(scope []string) (found status, err error) {
	out, err := r.lookingAt(scope).Run(append([]string{
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty", "--",
	}, scope...)...)
	for _, entry := range fields(out) {
		switch path := entry[len("XY "):]; entry[1] {
		case ' ':
		case '!':
			found.ignored = append(found.ignored, path)
		case '?':
			found.untracked = append(found.untracked, path)
		default:
			found.modified = append(found.modified, path)
		}
	}
	return found, err
}

// lookingAt spares git the threads that it starts for a large index, which cost more than a look at a few paths.
func (r *Repo) lookingAt(scope []string) *Repo {
	if scope == nil {
		return r
	}
	return r.withConfig("core.preloadIndex=false")
}

// DetachedAt tells without a git process that HEAD is detached at the commit. After a no, Head has to be asked.
func (r *Repo) DetachedAt(commit string) bool {
	head, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	return string(head) == commit+"\n"
}

// Tracked reports whether the index has the path.
func (r *Repo) Tracked(path string) (bool, error) {
	out, err := r.Run("ls-files", "-z", "--", path)
	return out != "", err
}
