package workspace

import (
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/work"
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
	"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".phpunit.cache", ".nyc_output",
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
	what := "changes made while the gate or prepare ran (if those commands write these files, add them to .gitignore): " + List(git.Paths(changes))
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
		} else if name := w.outputName(change.Path); !w.isOutput(change.Path) && !w.cameAgain(change.Path) && !slices.Contains(saved.unless, name) {
			saved.unless = append(saved.unless, name)
		}
	}
	if onCommit && len(tracked) > 0 {
		w.generated.Tracked = tracked
	} else if !onCommit {
		swept.Changed = slices.DeleteFunc(slices.Clone(tracked), func(name string) bool { return slices.Contains(w.generated.Tracked, name) })
	}
	swept.Added = len(saved.unless) > 0
	// An edit of a tracked file is worth saving every time.
	if w.pending = append(w.pending, saved); len(tracked) > 0 || swept.Added && !onCommit {
		err = w.announce(saved)
	}
	return swept, errors.Join(err, w.dropNeedless(""), store(w, generatedFile, w.generated))
}

// outputName stands for a new file that has been swept away: the topmost folder that went with it, else its path.
func (w *Workspace) outputName(file string) string {
	name := file
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(w.abs(dir)); err != nil {
			name = dir + "/"
		}
	}
	return name
}

// isOutput reports whether the commands are known to add a file.
func (w *Workspace) isOutput(name string) bool {
	cache := func(cache string) bool { return strings.Contains("/"+strings.TrimSuffix(name, "/")+"/", "/"+cache+"/") }
	return slices.ContainsFunc(caches, cache) || slices.ContainsFunc(w.generated.Added, covers(name))
}

func covers(name string) func(output string) bool {
	return func(output string) bool {
		return name == output || strings.HasSuffix(output, "/") && strings.HasPrefix(name, output)
	}
}

// cameAgain takes a file for the commands' output if it has come on a commit before. Only the commands can show that:
// the first time it may have been a person's, and an agent may write source of the same name.
func (w *Workspace) cameAgain(name string) bool {
	for _, p := range w.pending {
		if i := slices.IndexFunc(p.unless, covers(name)); i >= 0 {
			w.generated.Added = append(w.generated.Added, p.unless[i])
			return true
		}
	}
	return false
}

// DropOutput removes the files that a call has added to a tree only by running the project's commands.
func (w *Workspace) DropOutput(before string) error {
	return w.takeBack(before, func(path string, added bool) bool { return added && w.isOutput(path) })
}

// DropScratch takes back what check wrote to try the code of a tree: the new files that are named as its scratch,
// and those that hold exactly the text that it wrote there. Anything else may be a person's, and stays.
func (w *Workspace) DropScratch(before string, wrote map[string]string) error {
	err := w.takeBack(before, func(path string, added bool) bool {
		text, written := wrote[path]
		return added && work.IsScratch(path) || written && w.holds(path, text)
	})
	if err != nil || w.ignored == nil {
		return err
	}
	// A test runner finds a test also where git ignores it.
	for _, path := range w.ignored.Agents() {
		if work.IsScratch(path) {
			err = errors.Join(err, os.RemoveAll(w.abs(path)))
		}
	}
	return err
}

func (w *Workspace) holds(path, text string) bool {
	if info, err := os.Lstat(w.abs(path)); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(text)) {
		return false
	}
	data, err := os.ReadFile(w.abs(path))
	return err == nil && string(data) == text
}

// takeBack undoes the picked ones of the changes to a tree, and saves nothing.
func (w *Workspace) takeBack(before string, pick func(path string, added bool) bool) error {
	back, err := w.Checkout.Changes(w.tree, before)
	back = slices.DeleteFunc(back, func(c git.Change) bool { return !pick(c.Path, c.Status == 'D') })
	if err != nil || len(back) == 0 {
		return err
	}
	tree, err := w.Checkout.Apply(w.tree, back)
	if err != nil {
		return err
	}
	return w.Lay(tree)
}
