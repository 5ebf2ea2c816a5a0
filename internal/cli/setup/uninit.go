package setup

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/dagger/install"
)

// Kept is something of ralph's that uninit leaves, with the reason and the way to remove it.
type Kept struct{ What, Why, How string }

// Removal is what uninit did, or would do. Paths are relative to the repository's root.
type Removal struct {
	// Removed are gone, and Edited have lost ralph's lines. Tracked are those of Removed that git still has in its index.
	Removed, Edited, Tracked []string
	// Shared are files of the set-up that came through git, and so stay.
	Shared []string
	Kept   []Kept
	// Exposed says that .env stays, and that only ralph's rule had hidden it from git.
	Exposed bool
}

// remover changes files only through roots, which no symbolic link leads out of.
type remover struct {
	Removal
	repo    *git.Repo
	root    *os.Root
	receipt receipt
	dryRun  bool
	// hiddenStays says that a file stays which ralph's rules hide from git, and which git should not see.
	hiddenStays bool
	failures    error
}

// Uninit removes what init has written and nobody has changed since. What is left after a failure can be removed by another call.
func Uninit(repo *git.Repo, dryRun bool) (Removal, error) {
	root, err := os.OpenRoot(repo.Dir)
	if err != nil {
		return Removal{}, err
	}
	defer root.Close()
	r := &remover{repo: repo, root: root, receipt: readReceipt(repo), dryRun: dryRun}
	for _, name := range r.candidates() {
		r.ownFile(name)
	}
	r.module()
	r.blueprint()
	envStays := r.env()
	wasIgnored := envStays && r.ignored(envFile)
	r.ignoreRules()
	r.Exposed = wasIgnored && !r.ignored(envFile)
	if r.failures == nil && !dryRun {
		r.fail(os.RemoveAll(receiptPath(repo)))
	}
	return r.Removal, r.failures
}

func (r *remover) fail(err error) bool {
	r.failures = errors.Join(r.failures, err)
	return err != nil
}

func (r *remover) tracked(name string) bool {
	tracked, err := r.repo.Tracked(name)
	return r.fail(err) || tracked
}

func (r *remover) ignored(name string) bool {
	ignored, _ := r.repo.WouldIgnore([]string{name}) // it only decides on a warning
	return len(ignored) > 0
}

// candidates lists the files that init may have written. The receipt is not needed for that, nor is a sound ralph.toml.
func (r *remover) candidates() []string {
	settings := config.Defaults()
	if text, err := r.root.ReadFile(config.FileName); err == nil {
		if layer, err := config.FromFile(config.FileName, strings.NewReader(string(text))); err == nil {
			settings = config.Merge(layer)
		}
	}
	names := append(slices.Collect(maps.Keys(r.receipt.Wrote)), config.FileName)
	for _, f := range (Extras{Workflow: true, ProveWorkflow: true, HubTemplate: true, Skills: true}).files(settings) {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == install.ModuleDir })
}

func (r *remover) keep(name, why string) {
	command := []string{"rm", name}
	if r.tracked(name) {
		command = []string{"git", "rm", "-f", name}
	}
	if info, err := r.root.Lstat(name); err == nil && info.IsDir() {
		command = slices.Insert(command, len(command)-1, "-r")
	}
	r.Kept = append(r.Kept, Kept{name, why, shellescape.QuoteCommand(command)})
}

// plain reports whether a name is there as init would have made it: a file or a folder, and no link.
func (r *remover) plain(name string, kind fs.FileMode) bool {
	info, err := r.root.Lstat(name)
	switch {
	case err != nil:
		if target, err := filepath.EvalSymlinks(filepath.Join(r.repo.Dir, name)); err == nil {
			r.Kept = append(r.Kept, Kept{name, "it lies outside the repository, behind a symbolic link", "delete " + target + " if nothing else uses it"})
		}
	case info.Mode().Type() == kind:
		return true
	case info.Mode().Type() == fs.ModeSymlink:
		r.keep(name, "it is a symbolic link, which init did not make")
	}
	return false
}

func (r *remover) ownFile(name string) {
	if !r.plain(name, 0) {
		return
	}
	data, err := r.root.ReadFile(name)
	if r.fail(err) {
		return
	}
	found, wrote, tracked := digest(string(data)), r.receipt.Wrote[name], r.tracked(name)
	switch {
	case found == wrote, !tracked && slices.Contains(byEarlierReleases, found):
		if r.remove(r.root, name) {
			if r.Removed = append(r.Removed, name); tracked {
				r.Tracked = append(r.Tracked, name)
			}
		}
	case wrote != "":
		r.keep(name, "it was edited after init wrote it")
	case tracked:
		r.Shared = append(r.Shared, name)
	default:
		r.keep(name, "ralph cannot tell whether you have edited it")
	}
}

// remove deletes a file, and the folders that were made for it.
func (r *remover) remove(root *os.Root, name string) bool {
	if r.dryRun {
		return true
	}
	if r.fail(root.Remove(name)) {
		return false
	}
	for dir := path.Dir(name); dir != "." && !slices.Contains(r.receipt.Empty, dir); dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() || root.Remove(dir) != nil { // only an empty one can go
			break
		}
	}
	return true
}

func (r *remover) module() {
	const dir = install.ModuleDir
	if !r.plain(dir, fs.ModeDir) {
		return
	}
	module, err := readModule(r.root.FS())
	switch {
	case r.fail(err):
		return
	case r.tracked(dir):
		r.keep(dir, "git tracks files in it")
		return
	case len(module.own) > 0 && module.digest != r.receipt.Wrote[dir] && !slices.Contains(byEarlierReleases, module.digest):
		r.keep(dir, "it is not as init wrote it, so it may have your edits")
		r.hiddenStays = true
		return
	}
	r.ownLines(r.root, path.Join(dir, envFile), path.Join(dir, envFile), install.WithoutModuleEnvLines)
	for _, name := range module.own {
		r.remove(r.root, name)
	}
	if len(module.own) > 0 {
		r.Removed = append(r.Removed, dir)
	}
	for _, name := range module.others {
		r.keep(name, "init did not write it")
	}
}

// blueprint says nothing of a project's own dagger.json.
func (r *remover) blueprint() {
	const name = "dagger.json"
	data, _ := r.root.ReadFile(name)
	switch text := string(data); {
	case !strings.Contains(text, install.ModuleDir) || !r.plain(name, 0):
	case r.tracked(name):
		r.keep(name, "git tracks it; it still names ralph's Dagger module")
	case !install.IsBlueprint(text):
		r.keep(name, "it was edited; it still names ralph's Dagger module")
	case r.remove(r.root, name):
		r.Removed = append(r.Removed, name)
	}
}

// env reports whether the project still has a .env.
func (r *remover) env() bool {
	r.ownLines(r.root, envFile, envFile, func(text string) string {
		rest := install.WithoutEnvLines(text)
		if r.receipt.Unended && rest != text && strings.HasPrefix(text, rest) { // ralph's lines were the last
			rest, _ = strings.CutSuffix(rest, install.LineBreak(text[len(rest):]))
		}
		return rest
	})
	_, err := r.root.Lstat(envFile)
	return err == nil
}

// ignoreRules leaves them while a worktree of the repository still has the wiring that they hide.
func (r *remover) ignoreRules() {
	shown := filepath.Join(r.repo.CommonDir, excludeFile)
	if inside, ok := strings.CutPrefix(shown, r.repo.Dir+"/"); ok {
		shown = inside
	}
	trees, err := r.repo.Worktrees()
	if r.fail(err) || r.failures != nil {
		return
	}
	if r.hiddenStays {
		r.Kept = append(r.Kept, Kept{"ralph's lines in " + shown, "they hide " + install.ModuleDir + " from git", "delete that folder, then run `ralph uninit` again"})
		return
	}
	for _, tree := range trees {
		if tree.Dir != r.repo.Dir && install.Installed(tree.Dir) {
			r.Kept = append(r.Kept, Kept{"ralph's lines in " + shown, "the worktree " + tree.Dir + " still needs them", "run `ralph uninit` in that worktree"})
			return
		}
	}
	gitDir, err := os.OpenRoot(r.repo.CommonDir)
	if r.fail(err) {
		return
	}
	defer gitDir.Close()
	r.ownLines(gitDir, excludeFile, shown, install.WithoutIgnoreRules)
}

// ownLines takes ralph's lines out of a file, and removes a file that init made for them alone.
func (r *remover) ownLines(root *os.Root, name, shown string, without func(string) string) {
	file := filepath.Join(root.Name(), name)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return // such as a Python environment that is called .env
	}
	data, err := os.ReadFile(file)
	rest := without(string(data))
	if r.fail(err) || rest == string(data) {
		return
	}
	if _, err := root.Stat(name); err != nil {
		target, _ := filepath.EvalSymlinks(file) // it was read a moment ago
		r.Kept = append(r.Kept, Kept{"ralph's lines in " + shown, "a symbolic link leads out of the repository, to a file that others may use",
			"in " + target + ", delete the comment that names ralph and ralph's lines below it"})
		return
	}
	info, err := root.Lstat(name)
	switch {
	case r.fail(err):
	case rest == "" && info.Mode().IsRegular() && !slices.Contains(r.receipt.Empty, name):
		if r.remove(root, name) {
			r.Removed = append(r.Removed, shown)
		}
	case r.dryRun || !r.fail(shorten(root, name, rest)):
		r.Edited = append(r.Edited, shown)
	}
}

// shorten writes in place, which keeps the file's mode, owner and links. It cuts last, so that the file is never empty in between.
func shorten(root *os.Root, name, text string) error {
	file, err := root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(text); err == nil {
		err = file.Truncate(int64(len(text)))
	}
	return errors.Join(err, file.Close())
}
