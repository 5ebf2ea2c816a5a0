package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Merge is what git makes of two commits by itself.
type Merge struct {
	Ours, Theirs string
	// Tree has markers where lines are in conflict. They are labelled with the two commits, and show the ancestor's lines too.
	Tree      string
	Conflicts []Conflict
}

// Conflict is one file that git could not merge. After a rename it has several paths.
type Conflict struct {
	Paths []string
	// Messages are git's own.
	Messages               []string
	Ancestor, Ours, Theirs []Version
}

// Version is a file as one side of a conflict has it.
type Version struct{ Path, Mode, Object string }

// Paths returns those of all conflicts.
func (m Merge) Paths() (paths []string) {
	for _, c := range m.Conflicts {
		paths = append(paths, c.Paths...)
	}
	return paths
}

// Versions returns those of all three sides.
func (c Conflict) Versions() []Version { return slices.Concat(c.Ancestor, c.Ours, c.Theirs) }

// InLines reports whether both sides have the file at one path, so that only its lines are in conflict.
func (c Conflict) InLines() bool { return len(c.Paths) == 1 && len(c.Ours) == 1 && len(c.Theirs) == 1 }

// lastID finds the tree behind whatever a merge driver has printed.
var lastID = regexp.MustCompile(`(?:[0-9a-f]{64}|[0-9a-f]{40})$`)

// Merge merges two commits without touching the checkout or its index.
func (r *Repo) Merge(ours, theirs string) (Merge, error) {
	out, clean, err := r.ask("-c", "merge.conflictStyle=diff3", "merge-tree", "--write-tree", "-z", ours, theirs)
	if err != nil {
		return Merge{}, fmt.Errorf("%w; merging needs git 2.38 or later", err)
	}
	files, messages, _ := strings.Cut(out, "\x00\x00")
	entries := fields(files)
	if len(entries) == 0 {
		return Merge{}, fmt.Errorf("git cannot merge %s into %s", theirs, ours)
	}
	m := Merge{Ours: ours, Theirs: theirs, Tree: lastID.FindString(entries[0])}
	if clean {
		return m, nil
	}
	// Each message is the number of its paths, those paths, its type and its text.
	for items := fields(messages); len(items) > 0; {
		n, err := strconv.Atoi(items[0])
		if err != nil || n+3 > len(items) {
			break // advice on submodules follows
		}
		if strings.HasPrefix(items[n+1], "CONFLICT") {
			c := m.conflictOn(items[1 : n+1])
			c.Messages = append(c.Messages, strings.TrimSpace(items[n+2]))
		}
		items = items[n+3:]
	}
	for _, entry := range entries[1:] {
		meta, path, _ := strings.Cut(entry, "\t")
		parts, c := strings.Fields(meta), m.conflictOn([]string{path}) // mode, object, stage
		side := map[string]*[]Version{"1": &c.Ancestor, "2": &c.Ours, "3": &c.Theirs}[parts[2]]
		*side = append(*side, Version{Path: path, Mode: parts[0], Object: parts[1]})
	}
	if len(m.Conflicts) == 0 {
		return m, fmt.Errorf("git cannot merge %s into %s, and names no file", theirs, ours)
	}
	return m, nil
}

// conflictOn returns the conflict that has one of the paths, or a new one, with all of them added.
func (m *Merge) conflictOn(paths []string) *Conflict {
	i := slices.IndexFunc(m.Conflicts, func(c Conflict) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(c.Paths, path) })
	})
	if i < 0 {
		i, m.Conflicts = len(m.Conflicts), append(m.Conflicts, Conflict{})
	}
	c := &m.Conflicts[i]
	c.Paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Paths, paths))))
	return c
}

// Favour says whose lines are taken where they are in conflict.
type Favour string

// The choices, as `git merge-file` calls them.
const (
	FavourOurs   Favour = "--ours"
	FavourTheirs Favour = "--theirs"
	FavourBoth   Favour = "--union"
)

// Settle returns the change that ends a conflict in the lines of a text. What merged cleanly in it stays.
func (r *Repo) Settle(c Conflict, favour Favour) (Change, error) {
	texts, err := r.Blobs(Objects(slices.Concat(c.Ours, c.Theirs, c.Ancestor)))
	if err != nil {
		return Change{}, err
	}
	dir, err := os.MkdirTemp("", "ralph-merge-")
	if err != nil {
		return Change{}, err
	}
	defer os.RemoveAll(dir)
	texts = append(texts, nil) // a file that both sides added has no ancestor
	ours, theirs, ancestor := filepath.Join(dir, "ours"), filepath.Join(dir, "theirs"), filepath.Join(dir, "ancestor")
	if err := errors.Join(os.WriteFile(ours, texts[0], 0o600), os.WriteFile(theirs, texts[1], 0o600), os.WriteFile(ancestor, texts[2], 0o600)); err != nil {
		return Change{}, err
	}
	// Without --diff3, git gives the lines that both sides' additions end in only once.
	text, err := r.output(context.Background(), nil, "merge-file", "--stdout", "--diff3", string(favour), ours, ancestor, theirs)
	if err != nil {
		return Change{}, err
	}
	return r.WithText(Change{Path: c.Paths[0], Mode: c.Ours[0].Mode}, text)
}

// Objects returns the versions' objects.
func Objects(versions []Version) []string {
	objects := make([]string, len(versions))
	for i, v := range versions {
		objects[i] = v.Object
	}
	return objects
}

// Versions returns all files of a tree, by path.
func (r *Repo) Versions(tree string) (map[string]Version, error) {
	entries, err := r.List("ls-tree", "-r", "-z", tree)
	versions := make(map[string]Version, len(entries))
	for _, entry := range entries {
		meta, path, _ := strings.Cut(entry, "\t")
		parts := strings.Fields(meta) // mode, type, object
		versions[path] = Version{Path: path, Mode: parts[0], Object: parts[2]}
	}
	return versions, err
}
