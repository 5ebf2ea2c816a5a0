package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// looseCopy is a loose file as it was before a job. Git knows nothing of it, so this is its only other copy.
type looseCopy struct {
	Name   string `json:"name"`
	Exists bool   `json:"exists"`
	Data   []byte `json:"data"`
}

const looseCopies = "loose.json"

func (w *Workspace) abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Checkout.Dir, name)
}

// CopyLoose notes the loose files as they are. It goes before each job.
func (w *Workspace) CopyLoose() error {
	if len(w.loose) == 0 {
		return nil
	}
	copies := make([]looseCopy, len(w.loose))
	for i, name := range w.loose {
		data, err := os.ReadFile(w.abs(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		copies[i] = looseCopy{Name: name, Exists: err == nil, Data: data}
	}
	return store(w, looseCopies, copies)
}

// RestoreLoose puts back the loose files that changed since CopyLoose, also in
// a killed run, and returns their names. What they held is kept beside the journal.
func (w *Workspace) RestoreLoose() (changed []string, err error) {
	var copies []looseCopy
	if err := load(w, looseCopies, &copies); err != nil || len(copies) == 0 {
		return nil, err
	}
	for _, was := range copies {
		path := w.abs(was.Name)
		data, err := os.ReadFile(path)
		if was.Exists == (err == nil) && bytes.Equal(data, was.Data) {
			continue
		}
		changed = append(changed, was.Name)
		if err == nil {
			kept := filepath.Join(w.StateDir, fmt.Sprintf("changed-%d-%s", time.Now().UnixMilli(), filepath.Base(path)))
			if err := os.WriteFile(kept, data, 0o600); err != nil {
				return nil, err
			}
			w.Warn(fmt.Sprintf("%s changed during a job, and ralph has restored it; the changed version is in %s", was.Name, kept))
		}
		if err := was.restore(path); err != nil {
			return nil, err
		}
	}
	return changed, os.Remove(filepath.Join(w.StateDir, looseCopies))
}

func (c looseCopy) restore(path string) error {
	if !c.Exists {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, c.Data, 0o644)
}
