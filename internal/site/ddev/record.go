package ddev

import (
	"path/filepath"
	"time"

	"ralph/internal/text/jsonfile"
	"ralph/internal/work"
)

const recordFile = "database.json"

// record is what ralph stores about a site between runs. Each change is on disk before the step that relies on it.
type record struct {
	// Own is the developer's database. It is set from before the first change until it is back.
	Own snapshot `json:"own,omitzero"`
	// Baseline is the data that stories start from, and Recipe says how it was made.
	Baseline snapshot `json:"baseline,omitzero"`
	Recipe   string   `json:"recipe,omitempty"`
	// Left is the digest of the data as a run last left it. Data with this digest holds no work of the developer's.
	Left string `json:"left,omitempty"`
	// Rescued names the snapshots that the developer is reminded of when Own is back.
	Rescued      []string `json:"rescued,omitempty"`
	Bootstrapped bool     `json:"bootstrapped,omitempty"`
	// Unsanitized is set from before an import until that data is sanitised or replaced.
	Unsanitized bool `json:"unsanitized,omitempty"`
	// InUse is set from a run's beginning until its commands are ended and the caches are rebuilt.
	InUse bool `json:"in_use,omitempty"`
	// StartedBy is the version of DDEV that last ran `ddev start` for ralph.
	StartedBy string `json:"started_by,omitempty"`
}

// unfinished reports whether a run has begun on the site and End has not followed yet.
func (r record) unfinished() bool { return r.InUse || r.Own.Name != "" }

// snapshot is one of DDEV's snapshots, with the state that it holds.
type snapshot struct {
	Name  string    `json:"name"`
	Taken time.Time `json:"taken"`
	State state     `json:"state"`
}

func readRecord(dir string) (record, error) {
	var r record
	path := filepath.Join(dir, recordFile)
	if err := jsonfile.ReadIfThere(path, &r); err != nil {
		return r, work.Faultf(work.Broken, "reading %s: %w. Your database is in the newest %s snapshot of `ddev snapshot --list`; "+
			"restore it if need be, then delete that file", path, err, ownPrefix)
	}
	return r, nil
}

// update changes the record, on disk first.
func (s *Site) update(change func(*record)) error {
	next := s.record
	change(&next)
	if err := jsonfile.Write(filepath.Join(s.opts.StateDir, recordFile), next, 0o600); err != nil {
		return err
	}
	s.record = next
	return nil
}
