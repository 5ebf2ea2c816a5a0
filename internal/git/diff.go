package git

import (
	"context"
	"io"
	"path/filepath"
	"strings"
)

// Change is one path that differs between two trees. A rename is a deletion and an addition.
type Change struct {
	Path string
	// Status is A, D, M or T (the type changed).
	Status byte
	// Mode and Object are the new ones; all zeros for what is not there.
	Mode, Object, OldMode, OldObject string
}

// Changes lists what differs between two trees or commits.
func (r *Repo) Changes(from, to string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	// Asked in one order, git's answer serves for the way there and the way back.
	out, err := r.withoutIndex().remembered(objects(from, to), "diff-tree", "-z", "--no-renames", "-r", min(from, to), max(from, to), "--")
	if err != nil {
		return nil, err
	}
	changes := parseChanges(out)
	if from > to {
		for i, change := range changes {
			changes[i] = change.undone()
		}
	}
	return changes, nil
}

// undone is the change that takes this one back.
func (c Change) undone() Change {
	switch c.Status {
	case 'A':
		c.Status = 'D'
	case 'D':
		c.Status = 'A'
	}
	c.Mode, c.Object, c.OldMode, c.OldObject = c.OldMode, c.OldObject, c.Mode, c.Object
	return c
}

// withoutIndex is for comparing two trees, before which git would read the whole index for nothing.
func (r *Repo) withoutIndex() *Repo {
	return r.WithEnv("GIT_INDEX_FILE=" + filepath.Join(r.GitDir, "ralph-no-index"))
}

// rawDiff runs one of git's diff commands.
func (r *Repo) rawDiff(command string, args ...string) ([]Change, error) {
	out, err := r.Run(append([]string{command, "-z", "--no-renames"}, args...)...)
	if err != nil {
		return nil, err
	}
	return parseChanges(out), nil
}

func parseChanges(out string) []Change {
	items := fields(out)
	changes := make([]Change, 0, len(items)/2)
	for i := 0; i+1 < len(items); i += 2 {
		meta := strings.Fields(items[i]) // :oldmode mode oldobject object status
		changes = append(changes, Change{Path: items[i+1], Status: meta[4][0], OldMode: meta[0][1:], Mode: meta[1], OldObject: meta[2], Object: meta[3]})
	}
	return changes
}

// Paths returns the changes' paths.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// Patch streams the diff between two trees or commits, or that of some paths.
func (r *Repo) Patch(w io.Writer, from, to string, paths ...string) error {
	args := append([]string{"diff-tree", "-r", "-p", "-M", "--no-color", "--no-ext-diff", from, to, "--"}, paths...)
	return r.withoutIndex().Copy(context.Background(), w, nil, args...)
}
