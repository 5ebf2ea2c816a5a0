package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// Hooks names the hooks that the user's own commits and pushes run, and ralph's do not.
func (r *Repo) Hooks() []string {
	// The setting is read from the files, since every call overrides it.
	local, _ := r.Config("--local", "--includes", "--type=path", "core.hooksPath")
	global, _ := r.Config("--global", "--includes", "--type=path", "core.hooksPath")
	dir := cmp.Or(local, global, filepath.Join(r.CommonDir, "hooks"))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Dir, dir)
	}
	if filepath.Base(dir) == "_" { // husky has a stub there for every hook, which runs the one above
		dir = filepath.Dir(dir)
	}
	return slices.DeleteFunc([]string{"pre-commit", "prepare-commit-msg", "commit-msg", "pre-push"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err != nil
	})
}
