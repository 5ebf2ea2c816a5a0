package proof

import (
	"io/fs"
	"slices"

	"ralph/internal/proof/script"
)

// scripts returns what the gate, test and prepare commands run of the files.
func (p *Prover) scripts(files fs.FS) script.Found {
	project := script.Project{Files: files, Dir: p.Repo.Dir, IsTest: func(name string) bool { return Match(p.Settings.Tests, name) }}
	return project.Find(slices.Concat(p.Settings.Gate, p.Settings.Test), p.Prepare)
}
