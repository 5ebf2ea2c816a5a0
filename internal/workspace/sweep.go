package workspace

import (
	"errors"
	"os"
	"path"
	"slices"

	"ralph/internal/git"
)

const generatedFile = "generated.json"

// generated is what the project's commands are known to write where git sees it.
type generated struct {
	// Tracked are the files that they changed when they last ran on a commit.
	Tracked []string `json:"tracked"`
	// Added are the new files and folders, as outputName gives them, that came on a commit and then again.
	Added []string `json:"added"`
}

// caches are names that no person gives to their own work.
var caches = []string{
	".cache/", "__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".phpunit.cache/", ".nyc_output/",
	".coverage", ".eslintcache", ".phpunit.result.cache", ".php-cs-fixer.cache",
}

// Swept is what commands changed beyond what they are known to.
type Swept struct {
	// Changed are files of the tree, and Added says that there were new ones.
	Changed []string
	Added   bool
}

// Sweep lays a tree again after a call that may not change files. A person may have made the changes, so they are saved.
func (w *Workspace) Sweep(tree string) error {
	changes, err := w.Checkout.Changes(tree, w.tree)
	if err != nil || len(changes) == 0 {
		return err
	}
	if _, err := w.Rescue("changes made during a step that may not change files: " + List(git.Paths(changes))); err != nil {
		return err
	}
	return w.Lay(tree)
}

// SweepCommands lays a tree again after the project's commands. What changed is saved, since a person may have
// done it, unless it is the commands' own output. They show what that is when they run on a commit.
func (w *Workspace) SweepCommands(tree string, onCommit bool) (swept Swept, err error) {
	changes, err := w.Checkout.Changes(tree, w.tree)
	if err != nil || len(changes) == 0 {
		return swept, err
	}
	what := "changes made while the gate or prepare ran (if those write them, have git ignore them): " + List(git.Paths(changes))
	saved, err := w.saveQuietly(w.tree, what)
	if err != nil {
		return swept, err
	}
	if err := w.Lay(tree); err != nil {
		return swept, errors.Join(err, w.announce(saved))
	}
	var tracked []string
	for _, change := range changes {
		if change.Status != 'A' {
			tracked = append(tracked, change.Path)
		} else if name := w.outputName(change.Path); !w.isOutput(name) && !slices.Contains(saved.unless, name) {
			saved.unless = append(saved.unless, name)
		}
	}
	if onCommit && len(tracked) > 0 {
		w.generated.Tracked = tracked
	} else if !onCommit {
		swept.Changed = slices.DeleteFunc(slices.Clone(tracked), func(name string) bool { return slices.Contains(w.generated.Tracked, name) })
		swept.Added = len(saved.unless) > 0
	}
	// An edit of a tracked file is worth saving every time.
	if w.pending = append(w.pending, saved); len(tracked) > 0 || swept.Added {
		err = w.announce(saved)
	}
	return swept, errors.Join(err, w.dropNeedless(""), store(w, generatedFile, w.generated))
}

// outputName stands for a new file that has been swept away: the name of the topmost folder that went with it, else its path.
func (w *Workspace) outputName(file string) string {
	name := file
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(w.abs(dir)); err != nil || slices.Contains(caches, path.Base(dir)+"/") {
			name = path.Base(dir) + "/"
		}
	}
	return name
}

// isOutput reports whether the commands are known to add a name. One that an earlier run on a commit added is so from now on.
func (w *Workspace) isOutput(name string) bool {
	if slices.Contains(caches, name) || slices.Contains(caches, path.Base(name)) || slices.Contains(w.generated.Added, name) {
		return true
	}
	again := slices.ContainsFunc(w.pending, func(p *pendingRescue) bool { return slices.Contains(p.unless, name) })
	if again {
		w.generated.Added = append(w.generated.Added, name)
	}
	return again
}
