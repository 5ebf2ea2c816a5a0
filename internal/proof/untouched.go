package proof

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"ralph/internal/git"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// maxManifestMiB is the size of the largest package.json or composer.json whose scripts are compared.
const maxManifestMiB = 2

// protectedPaths shows that the change keeps within its size, leaves the protected paths alone and adds no credential.
// It writes the diff, unless the change is too large.
func (t *trial) protectedPaths(changes []git.Change) (work.Proof, error) {
	proof := work.Proof{Name: work.ProofProtected}
	if !t.Outside {
		if heaps, err := t.excess(t.Story, t.Base, changes); err != nil {
			return proof, err
		} else if len(heaps) > 0 {
			proof.Note, proof.Paths = tooLarge(t.Story, heaps[:min(len(heaps), maxPaths)])
			return proof, nil
		}
	}
	leaks, err := t.writePatch(t.Subject)
	if err != nil {
		return proof, err
	}
	var touched, manifests []string
	for _, change := range changes {
		if t.protects(t.Story, change.Path, t.started, func() bool { return change.Status != 'A' }) {
			touched = append(touched, change.Path)
		} else if slices.Contains(t.started.Manifests, change.Path) && !t.allows(t.Story, change.Path) {
			if why, err := t.rewrittenScripts(change); err != nil {
				return proof, err
			} else if why != "" {
				proof.Note, manifests = why, append(manifests, change.Path)
			}
		}
	}
	if t.Outside {
		proof, err = t.protectedOutside(append(touched, manifests...))
	} else if len(touched) > 0 {
		proof.Note, proof.Paths = "protected paths were changed; ralph undoes those changes", clip.Paths(touched, maxPaths)
	}
	if proof.Note == "" && leaks {
		proof.Note = "the change contains the value of a credential; remove it"
	}
	proof.Holds = proof.Note == ""
	return proof, err
}

// protectedOutside judges a change that a person may have made. They may change what only an agent must leave alone.
func (t *trial) protectedOutside(touched []string) (proof work.Proof, err error) {
	proof.Name = work.ProofProtected
	var others []string
	for _, name := range touched {
		steers := slices.Contains(slices.Concat(t.started.Scripts, t.started.Shadows, t.started.Manifests), name)
		switch {
		case !steers && !matchFolded(t.Settings.Protected, name):
			if !Match(t.Protected, name) {
				others = append(others, name+" was changed. It is a protected path, which an agent may not change during a run.")
			}
		case t.fileDeclared(name):
			t.steering = append(t.steering, name)
		default:
			proof.Note, proof.Paths = "the branch changes files that the gate runs or that ralph.toml protects", append(proof.Paths, name)
		}
	}
	proof.Paths, proof.Shown = clip.Paths(proof.Paths, maxPaths), remarks(work.RemarkProtected, others)
	proof.Declared, err = t.withDiffs(slices.DeleteFunc(slices.Clone(t.Declared), func(d work.TestChange) bool { return !t.ofSteering(d) }), t.filesOf)
	return proof, err
}

func (t *trial) ofSteering(d work.TestChange) bool {
	return slices.ContainsFunc(t.steering, func(name string) bool { return declaresFile(d, name) })
}

// rewrittenScripts says how a change alters the scripts of a manifest, or returns "".
// The rest of the file must stay open to change, for its dependencies.
func (p *Prover) rewrittenScripts(change git.Change) (string, error) {
	rewritten := "existing scripts in " + change.Path + " changed, and the gate runs them; undo the changes to those scripts"
	if change.Status != 'M' {
		return rewritten, nil
	}
	var manifests [2]struct{ Scripts map[string]json.RawMessage }
	for i, object := range []string{change.OldObject, change.Object} {
		blob := p.Repo.OpenBlob(object)
		data, err := io.ReadAll(io.LimitReader(blob, maxManifestMiB<<20+1))
		if blob.Close(); err != nil {
			return "", err
		}
		if len(data) > maxManifestMiB<<20 {
			return fmt.Sprintf("%s is larger than %d MiB, so the scripts that the gate runs cannot be compared; undo the change to that file", change.Path, maxManifestMiB), nil
		}
		// A manifest that no longer parses counts as having no scripts.
		_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &manifests[i])
	}
	for name, before := range manifests[0].Scripts {
		if squeezed(before) != squeezed(manifests[1].Scripts[name]) {
			return rewritten, nil
		}
	}
	return "", nil
}
