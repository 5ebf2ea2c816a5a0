package ddev

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ralph/internal/work"
)

const ledgerFile = "database.json"

// ledger is what outlives a run. Each change is on disk before the step that relies on it.
type ledger struct {
	// Own is the developer's database. It is set from before the first change until it is back.
	Own snapshot `json:"own,omitzero"`
	// Baseline is the data that stories start from, and Recipe says how it was made.
	Baseline snapshot `json:"baseline,omitzero"`
	Recipe   string   `json:"recipe,omitempty"`
	// Left is the last state of the data that is known to hold nothing of a person's.
	Left string `json:"left,omitempty"`
	// Rescued names the snapshots that the developer is reminded of when Own is back.
	Rescued      []string `json:"rescued,omitempty"`
	Bootstrapped bool     `json:"bootstrapped,omitempty"`
}

// snapshot is one of DDEV's snapshots, with the state that it holds.
type snapshot struct {
	Name  string    `json:"name"`
	Taken time.Time `json:"taken"`
	State state     `json:"state"`
}

func readLedger(dir string) (ledger, error) {
	var l ledger
	path := filepath.Join(dir, ledgerFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if err != nil {
		return l, work.Faultf(work.Broken, "reading %s: %w. Your database is in the newest %s snapshot of `ddev snapshot --list`; "+
			"restore it if need be, then delete that file", path, err, ownPrefix)
	}
	return l, nil
}

// note changes the ledger, on disk first.
func (s *Site) note(change func(*ledger)) error {
	next := s.ledger
	change(&next)
	if err := writeJSON(filepath.Join(s.opts.StateDir, ledgerFile), next); err != nil {
		return err
	}
	s.ledger = next
	return nil
}
