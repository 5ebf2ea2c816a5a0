package workspace

import "path/filepath"

// LooseCopies returns what the loose files held before the job in which a run was killed, and the file that has those copies.
func (w *Workspace) LooseCopies() (texts map[string][]byte, file string, err error) {
	var copies []looseCopy
	texts, err = map[string][]byte{}, load(w, looseCopies, &copies)
	for _, was := range copies {
		texts[was.Name] = was.Data
	}
	return texts, filepath.Join(w.StateDir, looseCopies), err
}
