package worktree

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/proof"
)

// Needs says which of the owner's untracked files a clone gets.
type Needs struct {
	// Installed asks for all that package managers have installed.
	Installed bool
	// Folders are taken if they are there. Patterns are those of the setting copy-ignored.
	Folders, Patterns []string
}

// installers has the names of what package managers install, with the commands that do it.
var installers = map[string]*regexp.Regexp{
	"node_modules": regexp.MustCompile(`\b(p?npm|yarn|bun) `),
	"vendor":       regexp.MustCompile(`\bcomposer `),
	".venv":        regexp.MustCompile(`\.venv\b|\b(uv|poetry) `),
}

// alsoInstalled are installed too, but no guessed command stands or falls with them.
var alsoInstalled = []string{"bower_components", ".bundle", "deps", "Pods", "*.egg-info"}

// Installs reports whether a guessed prepare command would only install what has been borrowed.
func Installs(command string, borrowed []string) bool {
	return slices.ContainsFunc(borrowed, func(name string) bool {
		installer, dir := installers[path.Base(name)], path.Dir(name)
		return installer != nil && installer.MatchString(command) && (dir == "." && !strings.HasPrefix(command, "cd ") || strings.HasPrefix(command, "cd "+shellescape.Quote(dir)+" "))
	})
}

// Borrow copies dependencies from the owner's checkout, and returns their paths. Whatever in them leads
// into that checkout, as an editable install or a workspace's link does, leads into the clone afterwards.
func (s Scratch) Borrow(ctx context.Context, clone *git.Repo, needs Needs, warn func(string)) (borrowed []string, err error) {
	names, err := s.needed(needs, warn)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(clone.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var rules strings.Builder
	for _, name := range names {
		if _, absent := root.Lstat(name); absent == nil { // the base tracks it, or it lies in one that was copied
			continue
		}
		if err := s.copyInto(ctx, root, name); err != nil {
			return nil, fmt.Errorf("cannot copy %s from your checkout: %w", name, err)
		}
		borrowed = append(borrowed, name)
		fmt.Fprintf(&rules, "/%s\n", proof.Literal(name))
	}
	return borrowed, errors.Join(root.MkdirAll(".git/info", 0o755), root.WriteFile(".git/info/exclude", []byte(rules.String()), 0o644))
}

func (s Scratch) needed(needs Needs, warn func(string)) (names []string, err error) {
	ignored, err := s.Owner.Ignored()
	if err != nil {
		return nil, err
	}
	for _, pattern := range needs.Patterns {
		found := matching(s.Owner.Dir, ignored, pattern)
		if names = append(names, found...); len(found) == 0 {
			warn(fmt.Sprintf("copy-ignored has %q, which matches nothing that git ignores in your checkout", pattern))
		}
	}
	for _, folder := range needs.Folders {
		names = append(names, matching(s.Owner.Dir, ignored, proof.Literal(folder))...)
	}
	for _, name := range ignored {
		name = path.Clean(name)
		if path.Base(name) == "pyvenv.cfg" { // a virtual environment may ignore its own entries
			name = path.Dir(name)
		}
		_, noVenv := os.Stat(filepath.Join(s.Owner.Dir, name, "pyvenv.cfg"))
		if needs.Installed && (noVenv == nil || installers[path.Base(name)] != nil || proof.Match(alsoInstalled, path.Base(name))) {
			names = append(names, name)
		}
	}
	for i, name := range names {
		names[i] = path.Clean(name)
	}
	slices.Sort(names)
	return names, nil
}

// copyInto follows top if it is a link, so that no command in the clone writes through it.
func (s Scratch) copyInto(ctx context.Context, to *os.Root, top string) error {
	from, err := filepath.EvalSymlinks(filepath.Join(s.Owner.Dir, top))
	if err := errors.Join(err, to.MkdirAll(path.Dir(top), 0o755)); err != nil {
		return err
	}
	return filepath.WalkDir(from, func(source string, entry fs.DirEntry, err error) error {
		name := top + source[len(from):]
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.Name() == "__pycache__" && entry.IsDir(): // what it holds names the files that it was made from
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			return s.copyLink(source, from, to, name)
		}
		if err := copyEntry(source, entry, to, name); err != nil || !entry.Type().IsRegular() || !proof.Match(namesItsPlace, name) {
			return err
		}
		text, err := to.ReadFile(name)
		if moved := s.moved(string(text), to.Name()); err == nil && moved != string(text) && !bytes.Contains(text, []byte{0}) {
			info, _ := to.Stat(name) // it has just been read
			err = errors.Join(to.Remove(name), to.WriteFile(name, []byte(moved), info.Mode()))
		}
		return err
	})
}

// namesItsPlace are the installed files that hold absolute paths.
var namesItsPlace = []string{"**/{bin,.bin}/*", "**/*.{pth,egg-link}", "**/{site,dist}-packages/*editable*.py", "**/{direct_url.json,pyvenv.cfg}", "**/composer/*.php"}

func (s Scratch) copyLink(source, from string, to *os.Root, name string) error {
	target, err := os.Readlink(source)
	if err != nil {
		return err
	}
	if full := filepath.Join(filepath.Dir(source), target); !filepath.IsAbs(target) && !strings.HasPrefix(full+"/", from+"/") {
		target = full
	}
	if inside, ok := strings.CutPrefix(resolved(target)+"/", s.Owner.Dir+"/"); ok {
		target, err = filepath.Rel(path.Dir(name), path.Clean(inside))
	}
	return errors.Join(err, to.Symlink(target, name))
}

// resolved follows the links in an absolute path, by which it may lead into the checkout under another name.
func resolved(name string) string {
	if !filepath.IsAbs(name) {
		return name
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
		return filepath.Join(dir, filepath.Base(name))
	}
	return name
}

// moved replaces the checkout's path in a text, but not the longer name of a folder beside it.
func (s Scratch) moved(text, clone string) string {
	if !strings.Contains(text, s.Owner.Dir) {
		return text
	}
	whole := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(s.Owner.Dir) + `($|[/\s"':])`)
	return whole.ReplaceAllString(text, "${1}"+strings.ReplaceAll(clone, "$", "$$")+"${2}")
}

//go:embed sitecustomize.py
var sitecustomize string

// Redirect returns the environment for commands in the clone. Search paths that led into the checkout lead
// into the clone, and so does an editable install in a Python that lies outside both.
func (s Scratch) Redirect(clone *git.Repo) ([]string, error) {
	environ := slices.Clone(s.Environ)
	for _, name := range []string{"PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "NODE_PATH", "PYTHONPATH"} {
		if value := config.Getenv(environ, name); value != "" {
			entries := filepath.SplitList(value)
			for i, entry := range entries {
				// A program that no commit holds is still found in the checkout.
				if moved := s.moved(entry, clone.Dir); moved != entry && name == "PATH" {
					entries[i] = moved + ":" + entry
				} else {
					entries[i] = moved
				}
			}
			environ = append(environ, name+"="+strings.Join(entries, ":"))
		}
	}
	dir := filepath.Join(s.StateDir(), "python")
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "sitecustomize.py"), []byte(sitecustomize), 0o600),
		os.WriteFile(filepath.Join(dir, "folders"), []byte(s.Owner.Dir+"\x00"+clone.Dir), 0o600))
	return append(environ, strings.TrimSuffix("PYTHONPATH="+dir+":"+config.Getenv(environ, "PYTHONPATH"), ":")), err
}
