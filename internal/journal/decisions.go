package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"ralph/internal/work"
)

// Each decision is a file of its own beside the journal, since it may come while a run holds that. Its number gives its place.
func (h Home) decision(n int) string { return h.Path("decisions", fmt.Sprintf("%d.json", n)) }

// Tell stores a decision. It needs no lock, and a kill leaves the whole of it or nothing.
func (h Home) Tell(decision work.Decision) error {
	dir := filepath.Dir(h.decision(1))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(decision), file.Sync(), file.Close()); err != nil {
		return err
	}
	for n := 1; ; n++ {
		if err := os.Link(file.Name(), h.decision(n)); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// Decisions returns those on a story, or with "" all, oldest first. The list only ever grows.
func (h Home) Decisions(story string) ([]work.Decision, error) {
	var all []work.Decision
	for n := 1; ; n++ {
		data, err := os.ReadFile(h.decision(n))
		if errors.Is(err, fs.ErrNotExist) {
			return all, nil
		}
		var decision work.Decision
		if err == nil {
			err = json.Unmarshal(data, &decision)
		}
		if err != nil {
			return nil, fmt.Errorf("read what `ralph tell` stored in %s: %w", h.decision(n), err)
		}
		if story == "" || decision.Story == story {
			all = append(all, decision)
		}
	}
}

// Unbuilt returns those of a story's decisions that no commit among its events has taken up.
// One on the whole story goes to the task that was built last, if there is one.
func Unbuilt(decisions []work.Decision, events []Event) (open []work.Decision) {
	for i, d := range decisions {
		built, _ := Last(events, func(_ Header, c *Committed) bool { return c.Built != nil && d.Concerns(c.Built.Task) })
		if built != nil && built.Built.Told > i {
			continue
		}
		if d.Task == "" && built != nil {
			d.Task = built.Built.Task
		}
		open = append(open, d)
	}
	return open
}
