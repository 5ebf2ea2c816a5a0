package ddev

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/text/jsonfile"

	"github.com/google/renameio/v2"
)

// Installing a project's dependencies often installs git hooks: husky sets core.hooksPath, and lefthook, pre-commit and
// GrumPHP write into .git/hooks. The guard cannot trust those, since a job chose what they say. It takes them out again.

var hookInstallers = regexp.MustCompile(`(?i)husky|lefthook|pre-commit\.com|grumphp|captainhook|overcommit|simple.git.hooks|yorkie`)

// savedHooks is what the guard needs to put the trusted hooks back.
type savedHooks struct {
	// Paths holds core.hooksPath for each of the repository's own configuration files.
	Paths map[string]string `json:"paths"`
	// Folders hold nothing that git tracks. They and Files are named as in an inventory.
	Folders []string            `json:"folders"`
	Files   map[string]hookFile `json:"files"`
}

type hookFile struct {
	Data []byte      `json:"data,omitempty"`
	Mode fs.FileMode `json:"mode"`
	Link string      `json:"link,omitempty"`
}

func (s *scanner) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.root, name)
}

func (h savedHooks) folderOf(name string) (string, bool) {
	at := slices.IndexFunc(h.Folders, func(folder string) bool { return strings.HasPrefix(name, folder+string(filepath.Separator)) })
	if at < 0 {
		return "", false
	}
	return h.Folders[at], true
}

// saveHooks stores the hooks of the scan that is being trusted. One that cannot be copied is left out, so a change to it stops the run.
func (g *guard) saveHooks(now inventory) error {
	saved := g.scanner.hooks
	saved.Files = map[string]hookFile{}
	for name := range now {
		if _, ok := saved.folderOf(name); !ok {
			continue
		}
		path := g.scanner.path(name)
		if link, err := os.Readlink(path); err == nil {
			saved.Files[name] = hookFile{Link: link}
		} else if data, info, err := readStart(path); err == nil && info.Size() == int64(len(data)) {
			saved.Files[name] = hookFile{Data: data, Mode: info.Mode().Perm()}
		}
	}
	return jsonfile.Write(g.hooksFile, saved, 0o600)
}

// scanUndoingHooks takes an inventory, after it has undone the hooks that were installed since last was trusted. Nil undoes nothing.
func (g *guard) scanUndoingHooks(last inventory) (inventory, error) {
	now, err := g.scanner.scan()
	if err != nil || last == nil || maps.Equal(last, now) {
		return now, err
	}
	var saved savedHooks
	err = jsonfile.Read(g.hooksFile, &saved)
	if errors.Is(err, fs.ErrNotExist) { // last is from a release that did not follow core.hooksPath
		for _, name := range g.scanner.viaHooksPath {
			last[name] = now[name]
		}
	}
	if err != nil {
		return now, nil //nolint:nilerr // with nothing to put back, the comparison stops the run
	}
	var undone []string
	for path, trusted := range saved.Paths {
		if value, known := g.scanner.hooks.Paths[path]; known && value != trusted && setHooksPath(g.scanner.path(path), trusted) == nil {
			undone = append(undone, "core.hooksPath = "+value)
		}
	}
	if now, err = g.scanner.scan(); err != nil {
		return nil, err
	}
	for _, name := range g.installedHooks(saved, last, now) {
		if g.restoreHook(saved, name) == nil { // one that stays fails the comparison
			undone = append(undone, name)
		}
	}
	if report := fmt.Sprintf("%q", undone); len(undone) > 0 && report != g.reported {
		g.reported = report
		g.log("git hooks were installed during the run, and ralph has undone that: " + report + ". The files that ralph removed are in " + g.undoneDir)
	}
	return g.scanner.scan()
}

// installedHooks returns the changed hooks if the project's own commands or a known installer changed them.
// Any other hook was written by the agent, so it stays and stops the run.
func (g *guard) installedHooks(saved savedHooks, last, now inventory) []string {
	both := maps.Clone(last)
	maps.Copy(both, now)
	var changed []string
	installed := g.inGate.Load()
	for _, name := range slices.Sorted(maps.Keys(both)) {
		_, inFolder := saved.folderOf(name)
		if _, copied := saved.Files[name]; inFolder && last[name] != now[name] && (copied || last[name] == "") {
			data, _, _ := readStart(g.scanner.path(name))
			changed, installed = append(changed, name), installed || hookInstallers.Match(data)
		}
	}
	if !installed {
		return nil
	}
	return changed
}

// restoreHook makes one file what it was, or removes a new one. It keeps a copy, in case the change was a person's.
func (g *guard) restoreHook(saved savedHooks, name string) error {
	folder, _ := saved.folderOf(name)
	top, inside := g.scanner.root, name
	if filepath.IsAbs(name) { // in the git folder that linked worktrees share
		top = filepath.Dir(folder)
		inside = strings.TrimPrefix(name, top+string(filepath.Separator))
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	for dir := filepath.Dir(inside); dir != "."; dir = filepath.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a real folder; ralph does not follow a link there, since it may lead to the project's own files", dir)
		}
	}
	if info, err := root.Lstat(inside); err == nil && info.Mode().IsRegular() {
		data, _, err := readStart(g.scanner.path(name))
		if err = errors.Join(err, os.MkdirAll(g.undoneDir, 0o700), os.WriteFile(filepath.Join(g.undoneDir, filepath.Base(name)), data, 0o600)); err != nil {
			return err
		}
	}
	if err := root.Remove(inside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch was, existed := saved.Files[name]; {
	case !existed:
		return nil
	case was.Link != "":
		return root.Symlink(was.Link, inside)
	default:
		return renameio.WriteFile(inside, was.Data, was.Mode, renameio.WithRoot(root), renameio.IgnoreUmask())
	}
}

// setHooksPath edits a configuration file from outside any repository, so that nothing in it takes effect.
func setHooksPath(file, value string) error {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", file)
	}
	args := []string{"--unset-all", "core.hooksPath"}
	if value != "" {
		args = []string{"--replace-all", "--", "core.hooksPath", value}
	}
	_, err := gitConfigCommand(nil, append([]string{"--file", file}, args...)...)
	return err
}

func gitConfigCommand(stdin []byte, args ...string) ([]byte, error) {
	cmd := exec.Command("git", append([]string{"config", "--no-includes"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = "/", []string{"GIT_CONFIG_NOSYSTEM=1"}, bytes.NewReader(stdin)
	return cmd.Output()
}
