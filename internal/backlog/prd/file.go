package prd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"ralph/internal/git"
	"ralph/internal/work"
)

// The files that lie beside a PRD.
const (
	progressName = "progress.txt"
	auditName    = "prd-reconciliation.jsonl"
)

// Find returns the first PRD that exists in the usual places, or "".
func Find(files fs.FS, session string) (string, error) {
	names := []string{"prd.json", ".omc/prd.json"}
	if session != "" {
		if !filepath.IsLocal(session) || strings.ContainsAny(session, `/\`) {
			return "", work.Faultf(work.Usage, "%q is not a session id; give the name of a folder in .omc/state/sessions", session)
		}
		names = append([]string{path.Join(".omc/state/sessions", session, "prd.json")}, names...)
	}
	for _, name := range names {
		if _, err := fs.Stat(files, name); err == nil {
			return name, nil
		}
	}
	return "", nil
}

// file is one of a PRD's files. Its reads and writes never leave root.
type file struct {
	work.OwnFile
	root, name string
	// owners says that it was named in the checkout that a private worktree stands in for.
	owners bool
}

// resolved follows the symlinks in as much of the path as exists.
func resolved(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(resolved(parent), filepath.Base(name))
	}
	return name
}

// locate finds out whether the file is committed or loose, that is, only updated in place.
// One that does not exist yet is loose if git ignores it, or if looseIfNew is set.
func locate(repo *git.Repo, absolute string, looseIfNew bool) (file, error) {
	name, err := filepath.Rel(resolved(repo.Dir), absolute)
	if err != nil || !filepath.IsLocal(name) {
		return file{OwnFile: work.OwnFile{Path: absolute, Loose: true}, root: filepath.Dir(absolute), name: filepath.Base(absolute)}, nil //nolint:nilerr // it lies outside
	}
	f := file{OwnFile: work.OwnFile{Path: filepath.ToSlash(name)}, root: repo.Dir, name: filepath.ToSlash(name)}
	if tracked, err := repo.Tracked(f.Path); err != nil || tracked {
		return f, err
	}
	_, missing := os.Lstat(absolute)
	f.Loose = missing == nil || looseIfNew || ignored(repo, f.Path)
	return f, nil
}

func ignored(repo *git.Repo, name string) bool {
	names, _ := repo.WouldIgnore([]string{name})
	return len(names) > 0
}

func (f file) absolute() string { return filepath.Join(f.root, f.name) }

func (f file) read() ([]byte, error) {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return readBounded(root.FS(), f.name)
}

func readBounded(files fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(files, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, work.Faultf(work.Usage, "%s is not a plain file", name)
	case info.Size() > maxFile:
		return nil, work.Faultf(work.Usage, "%s is larger than %d MiB; move what is old out of it", name, maxFile>>20)
	}
	return fs.ReadFile(files, name)
}

// write replaces the file in one step, so that it is never half written.
func (f file) write(data []byte) error {
	root, err := os.OpenRoot(f.root)
	if err == nil {
		defer root.Close()
		err = root.MkdirAll(path.Dir(f.name), 0o755)
	}
	if err == nil {
		err = renameio.WriteFile(f.name, data, 0o644, renameio.WithRoot(root))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	return nil
}

func (f file) remove() error {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Remove(f.name)
}

// readIn reads the file as a tree has it, unless it is loose.
func (f file) readIn(tree fs.FS) ([]byte, error) {
	if f.Loose {
		return f.read()
	}
	return readBounded(tree, f.name)
}

// text returns "" for a file that does not exist.
func text(data []byte, err error) (string, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// append adds whole lines, with the line ends that the file has.
func (f file) append(lines, header string) error {
	before, err := text(f.read())
	if err != nil {
		return err
	}
	if before = cmp.Or(before, header); before != "" && !strings.HasSuffix(before, "\n") {
		lines = "\n" + lines
	}
	if strings.Contains(before, "\r\n") {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	return f.write([]byte(before + lines))
}
