package journal

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"ralph/internal/work"
)

// Home is a checkout's folder of state. It lies outside the project, where
// neither a container, the site nor a CI checkout can touch it.
type Home string

// Root returns the folder that holds the homes of all checkouts.
func Root(getenv func(string) string) (string, error) {
	if state := getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "ralph"), nil
	}
	if home := getenv("HOME"); home != "" {
		return filepath.Join(home, ".local", "state", "ralph"), nil
	}
	return "", work.Faultf(work.Usage, "ralph has no place for its journal: set HOME or XDG_STATE_HOME")
}

// HomeOf returns the home of the checkout whose root is dir. It creates nothing.
func HomeOf(getenv func(string) string, dir string) (Home, error) {
	root, err := Root(getenv)
	sum := sha256.Sum256([]byte(dir))
	return Home(filepath.Join(root, fmt.Sprintf("%s-%x", filepath.Base(dir), sum[:6]))), err
}

// Path returns a path within the home, for state that other packages keep.
func (h Home) Path(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}

// Log is the journal's file.
func (h Home) Log() string { return h.Path("journal.jsonl") }

// Artifacts is the folder of one run's artifacts. With no run it is the folder of all runs.
func (h Home) Artifacts(run string) string { return h.Path("artifacts", run) }

func (h Home) checkpoint() string { return h.Path(fmt.Sprintf("state-v%d.cache", Version)) }
