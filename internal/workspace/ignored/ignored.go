// Package ignored looks after the files of a working tree that git ignores. A commit carries none of
// them, so it tells apart those that were there before, or that prepare made, from those that other
// jobs left. It keeps copies of the first kind, and sets the second kind aside while a proof is made.
package ignored

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// An ignored folder or file past one of these limits is large: it is neither copied nor looked into.
// So is each further one once ten times as much is copied.
const (
	MaxFiles = 2000
	MaxBytes = 20 << 20
)

// Author says who may have changed the files since the last look.
type Author int

// The authors. What a person or prepare made is settled, and the rest is left over.
// All that is left over must be set aside while prepare runs.
const (
	Person Author = iota
	Prepare
	Gate
	Agent
)

// Files are the ignored files of one working tree.
type Files struct {
	Root string
	// Dir holds the copies and what must outlast a kill. AsideDir lies on Root's file system.
	Dir, AsideDir string
	// Passed reports whether a path, with all below it, is left alone.
	Passed func(path string) bool

	state  state
	stored []byte
	copied int64 // bytes
	// until, if set, is when a killed job must have been over. A later change is a person's.
	until time.Time
}

type state struct {
	// Settled has each path that was there before or that prepare made, and Left the topmost of those that other jobs made.
	Settled map[string]entry  `json:"settled"`
	Left    map[string]Author `json:"left"`
	// Remade has the left-over paths that have been made anew before, as a command's output is.
	Remade map[string]bool `json:"remade"`
	// AtWork is whose job is running, and stays set when the run is killed during it. Between jobs it is Person.
	AtWork Author `json:"at_work,omitempty"`
}

// entry is how a settled path was last seen.
type entry struct {
	Mode     fs.FileMode `json:"mode"`
	Size     int64       `json:"size,omitempty"`
	Modified int64       `json:"modified,omitempty"`
	Large    bool        `json:"large,omitempty"`
	// Built says that the project's commands write it too.
	Built bool `json:"built,omitempty"`
	// Prepared says that prepare made it, and nobody has changed it since.
	Prepared bool `json:"prepared,omitempty"`
}

// Damage is what the agent did to settled files.
type Damage struct {
	// Restored were put back, and Lost are large and gone. KeptIn holds the versions that were replaced, or is "".
	Restored, Lost []string
	KeptIn         string
	// Stale says that prepare must run again, since something large has changed.
	Stale bool
}

// Load reads what is known of the files. It, or Open, comes first.
func (f *Files) Load() (err error) {
	f.state = state{Settled: map[string]entry{}, Left: map[string]Author{}, Remade: map[string]bool{}}
	if f.stored, err = os.ReadFile(f.statePath()); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_ = json.Unmarshal(f.stored, &f.state) // with a damaged file, all that is there counts as settled
	f.pruneReplaced()
	return nil
}

// Open is Load for a new run. It brings back what the last one had set aside, and settles what people have
// worked in since. It returns whose job that run was killed in, or Person. No job takes longer than longest.
func (f *Files) Open(longest time.Duration) (Author, error) {
	if err := f.Load(); err != nil {
		return Person, err
	}
	if _, err := f.BringBack(); err != nil {
		return Person, err
	}
	if info, err := os.Stat(f.statePath()); err == nil && f.state.AtWork == Person {
		maps.DeleteFunc(f.state.Left, func(path string, _ Author) bool { return f.changedAfter(path, info.ModTime()) })
	} else if err == nil && longest > 0 {
		f.until = info.ModTime().Add(longest)
	}
	return f.state.AtWork, nil
}

// Close notes the time, so that the next run can tell what people have changed since.
func (f *Files) Close() error {
	if f.stored == nil {
		return nil
	}
	return os.Chtimes(f.statePath(), time.Time{}, time.Now())
}

// Before notes that a job begins. For the agent it brings the copies up to date.
func (f *Files) Before(author Author) error {
	if f.state.AtWork = author; author != Agent {
		return f.save()
	}
	for path, was := range f.state.Settled {
		if info, err := os.Lstat(f.abs(path)); err != nil {
			f.forget(path)
		} else if err := f.settle(path, info, was.Large, Person); err != nil {
			return err
		}
	}
	return f.save()
}

// Look takes in what an author did. listed are the topmost paths that git ignores now. With
// restore, settled files that changed are put back. Otherwise they count as they are.
func (f *Files) Look(listed []string, author Author, restore bool) (damage Damage, err error) {
	if restore {
		if damage, err = f.restore(); err != nil {
			return damage, err
		}
	}
	gone := func(path string) bool {
		_, err := os.Lstat(f.abs(path))
		return err != nil
	}
	tops := f.topmost(listed)
	maps.DeleteFunc(f.state.Left, func(path string, _ Author) bool { return (gone(path) || !under(tops, path)) && !f.isAside(path) })
	f.copied = 0
	for path, was := range f.state.Settled {
		if gone(path) {
			f.forget(path)
		} else if !was.Large {
			f.copied += was.Size
		}
	}
	for _, path := range slices.Sorted(maps.Keys(tops)) {
		if err := f.look(path, author); err != nil {
			return damage, err
		}
	}
	f.state.AtWork, f.until = Person, time.Time{}
	return damage, f.save()
}

func (f *Files) look(top string, author Author) error {
	info, err := os.Lstat(f.abs(top))
	if err != nil || f.Passed(top) {
		return nil //nolint:nilerr // what is not there needs no look
	}
	_, known := f.state.Settled[top]
	if by, left := f.state.Left[top]; !known && (author == Agent && !f.late(info) || left && by == Agent && author != Prepare) {
		f.leave(top, author) // whatever its size
		return nil
	}
	if was := f.state.Settled[top]; was.Large && author != Person {
		return f.settleLarge(top)
	}
	found, small := f.walk(top)
	if full := len(f.state.Settled) > 10*MaxFiles || f.copied > 10*MaxBytes; !small || full && !known && author != Gate {
		return f.settleLarge(top)
	}
	var skip string
	for _, file := range found {
		_, known := f.state.Settled[file.path]
		_, left := f.state.Left[file.path]
		switch {
		case skip != "" && within(skip, file.path):
		case known || author == Prepare || !left && (author == Person || f.late(file.info)):
			delete(f.state.Left, file.path)
			if err := f.settle(file.path, file.info, false, author); err != nil {
				return err
			}
		default:
			skip = file.path
			f.leave(skip, author)
		}
	}
	return nil
}

func (f *Files) late(info fs.FileInfo) bool {
	return !f.until.IsZero() && info.ModTime().After(f.until)
}

// leave notes a left-over path. Once the gate has made it, it stays the gate's.
func (f *Files) leave(path string, author Author) {
	if _, left := f.state.Left[path]; !left || author == Gate {
		f.state.Left[path] = author
	}
}

// settleLarge takes a large folder for dependencies or a build's cache, which it would be too slow to make anew.
func (f *Files) settleLarge(top string) error {
	info, err := os.Lstat(f.abs(top))
	if err != nil {
		return nil //nolint:nilerr // it has just gone
	}
	if was, known := f.state.Settled[top]; !known {
		delete(f.state.Left, top)
	} else if !was.Large {
		for _, path := range slices.Concat(slices.Collect(maps.Keys(f.state.Settled)), slices.Collect(maps.Keys(f.state.Left))) {
			if within(top, path) {
				f.forget(path)
			}
		}
	}
	return f.settle(top, info, true, Person)
}

func (f *Files) forget(path string) {
	delete(f.state.Settled, path)
	delete(f.state.Left, path)
	_ = os.RemoveAll(f.copyOf(path)) // a copy that stays is only never used
}

func (f *Files) abs(path string) string    { return filepath.Join(f.Root, path) }
func (f *Files) copyOf(path string) string { return filepath.Join(f.Dir, "copies", path) }
func (f *Files) statePath() string         { return filepath.Join(f.Dir, "state.json") }

func (f *Files) save() error {
	data, err := json.Marshal(f.state)
	if err != nil || bytes.Equal(data, f.stored) {
		return err
	}
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(f.statePath()+".next", data, 0o600); err != nil {
		return err
	}
	f.stored = data
	return os.Rename(f.statePath()+".next", f.statePath())
}
