package proof

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/work"
)

// keptTests shows that no line was removed from an existing test file, unless the plan listed that file.
func (p *Prover) keptTests(s Subject, changes []git.Change) (work.Proof, error) {
	listed := func(name string) bool {
		return slices.ContainsFunc(s.Listed, func(entry string) bool { return path.Clean(entry) == name })
	}
	tests := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return !Match(p.Settings.Tests, c.Path) })
	var allowed, refused, runners []string
	for _, change := range tests {
		if change.Status == 'A' {
			continue
		}
		lost, err := p.shrinks(change.OldObject, change)
		if err != nil {
			return work.Proof{}, err
		}
		// A script that the gate starts may run all other tests, so one added "exit 0" would switch them off.
		// If its own name is that of a test, it holds tests itself and may gain lines.
		runner := Match(p.gateScripts(true), change.Path) && !Match(p.Settings.Tests, path.Base(change.Path))
		if !lost {
			if runner && !listed(change.Path) {
				runners = append(runners, change.Path)
			}
			continue
		}
		// A plan that renames a test may have listed only its new name.
		excused := listed(change.Path)
		for _, added := range tests {
			if !excused && change.Status == 'D' && added.Status == 'A' && listed(added.Path) {
				if lost, err = p.shrinks(change.OldObject, added); err != nil {
					return work.Proof{}, err
				}
				excused = !lost
			}
		}
		if excused {
			allowed = append(allowed, change.Path)
		} else {
			refused = append(refused, change.Path)
		}
	}
	proof := work.Proof{Name: work.ProofKeptTests, Holds: len(refused)+len(runners) == 0}
	switch {
	case len(refused) > 0:
		proof.Note, proof.Paths = "lines were removed from tests that the plan did not list; put them back", refused
	case len(runners) > 0:
		proof.Note, proof.Paths = "the script that runs the gate's tests changed, and the plan did not list it; put it back", runners
	case len(allowed) > 0:
		proof.Note, proof.Paths = "lines were removed from tests that the plan listed", allowed
	}
	return proof, nil
}

// shrinks reports whether a line of the old object is missing from what the change leaves.
func (p *Prover) shrinks(oldObject string, to git.Change) (bool, error) {
	if to.Status == 'D' || !strings.HasPrefix(to.Mode, "100") || to.Status == 'T' { // gone, or no longer a plain file
		return true, nil
	}
	before, err := p.Repo.Blob(oldObject)
	if err != nil {
		return false, err
	}
	after, err := p.Repo.Blob(to.Object)
	return losesLine(before, after), err
}

// losesLine reports whether some line occurs less often in after than in before. White space is ignored.
func losesLine(before, after []byte) bool {
	squeeze := func(line []byte) string { return string(bytes.Join(bytes.Fields(line), nil)) }
	have := map[string]int{}
	for line := range bytes.Lines(after) {
		have[squeeze(line)]++
	}
	for line := range bytes.Lines(before) {
		if text := squeeze(line); text != "" {
			if have[text]--; have[text] < 0 {
				return true
			}
		}
	}
	return false
}
