package worktree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/git"
)

// CopyIgnored copies the files and folders that match the patterns into a worktree, and returns their paths.
// Git must ignore each in both places, so none can reach a commit.
func CopyIgnored(from, to *git.Repo, patterns []string, warn func(string)) ([]string, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	ignored, err := from.Ignored()
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(to.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var copied []string
	for _, pattern := range patterns {
		names, err := to.WouldIgnore(matching(from.Dir, ignored, pattern))
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			warn(fmt.Sprintf("copy-ignored has %q, which matches nothing that git ignores both in your checkout and on the base", pattern))
		}
		for _, name := range names {
			name = path.Clean(name)
			if slices.ContainsFunc(copied, func(done string) bool { return strings.HasPrefix(name+"/", done+"/") }) {
				continue
			}
			if err := copyAll(from.Dir, root, name); err != nil {
				return nil, fmt.Errorf("cannot copy %s into %s: %w", name, to.Dir, err)
			}
			copied = append(copied, name)
		}
	}
	return copied, nil
}

// matching looks into an ignored folder only for a pattern that names it, so **/.env takes none out of node_modules.
func matching(dir string, ignored []string, pattern string) (names []string) {
	for _, name := range ignored {
		if plain := path.Clean(name); doublestar.MatchUnvalidated(pattern, plain) || doublestar.MatchUnvalidated(pattern+"/**", plain) {
			names = append(names, name)
		} else if strings.HasSuffix(name, "/") && strings.HasPrefix(pattern, name) {
			inside, _ := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithNoFollow()) // the settings have checked the pattern
			names = append(names, inside...)
		}
	}
	return names
}

func copyAll(from string, to *os.Root, top string) error {
	if err := to.MkdirAll(path.Dir(top), 0o755); err != nil {
		return err
	}
	return filepath.WalkDir(filepath.Join(from, top), func(source string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = copyEntry(source, entry, to, source[len(from)+1:])
		}
		if errors.Is(err, fs.ErrNotExist) { // its owner has just deleted it
			return nil
		}
		return err
	})
}

// copyEntry passes over a file that is as the last run copied it, and over sockets and pipes.
func copyEntry(source string, entry fs.DirEntry, to *os.Root, name string) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if old, err := to.Lstat(name); err == nil &&
		(old.IsDir() && info.IsDir() || old.Mode() == info.Mode() && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime())) {
		return nil
	}
	if err := to.RemoveAll(name); err != nil {
		return err
	}
	switch {
	case info.IsDir():
		return to.Mkdir(name, info.Mode().Perm()|0o700)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return to.Symlink(target, name)
	case !info.Mode().IsRegular():
		return nil
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close(), to.Chtimes(name, info.ModTime(), info.ModTime()))
}
