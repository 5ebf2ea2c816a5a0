package git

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
func (r *Repo) Ignored() ([]string, error) { return r.ignoredIn(nil) }

func (r *Repo) ignoredIn(scope []string) ([]string, error) {
	// Unlike ls-files, this never names a folder merely because all that it holds so far is ignored.
	out, err := r.Run(append([]string{
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching", "--ignore-submodules=all", "--",
	}, scope...)...)
	var paths []string
	for _, entry := range fields(out) {
		if entry[0] == '!' {
			paths = append(paths, entry[len("!! "):])
		}
	}
	return paths, err
}

// Tracked reports whether the index has the path.
func (r *Repo) Tracked(path string) (bool, error) {
	out, err := r.Run("ls-files", "-z", "--", path)
	return out != "", err
}
