package git

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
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
	if last := r.lastDiff.Load(); last != nil && last.from == from && last.to == to {
		return slices.Clone(last.changes), nil
	}
	// It would read the whole index for nothing.
	changes, err := r.WithEnv("GIT_INDEX_FILE="+filepath.Join(r.GitDir, "ralph-no-index")).rawDiff("diff-tree", "-r", from, to, "--")
	if err == nil && len(changes) <= 1000 && objectID.MatchString(from) && objectID.MatchString(to) {
		r.lastDiff.Store(&knownDiff{from, to, slices.Clone(changes)})
	}
	return changes, err
}

// knownDiff spares git a question that the steps ask in turn. What differs between two objects never changes.
type knownDiff struct {
	from, to string
	changes  []Change
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// rawDiff runs one of git's diff commands.
func (r *Repo) rawDiff(command string, args ...string) ([]Change, error) {
	out, err := r.Run(append([]string{command, "-z", "--no-renames"}, args...)...)
	if err != nil {
		return nil, err
	}
	items := fields(out)
	changes := make([]Change, 0, len(items)/2)
	for i := 0; i+1 < len(items); i += 2 {
		meta := strings.Fields(items[i]) // :oldmode mode oldobject object status
		changes = append(changes, Change{Path: items[i+1], Status: meta[4][0], OldMode: meta[0][1:], Mode: meta[1], OldObject: meta[2], Object: meta[3]})
	}
	return changes, nil
}

// Paths returns the changes' paths.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// Patch streams the diff between two trees or commits.
func (r *Repo) Patch(w io.Writer, from, to string) error {
	var stderr strings.Builder
	cmd := r.Command(context.Background(), "diff-tree", "-r", "-p", "-M", "--no-color", "--no-ext-diff", from, to, "--")
	cmd.Stdout, cmd.Stderr = w, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git diff-tree: %s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return nil
}
