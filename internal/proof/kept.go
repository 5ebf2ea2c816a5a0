package proof

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// keptTests shows that no line was removed from an existing test file, unless the plan listed that file.
func (p *Prover) keptTests(s Subject, changes []git.Change) (work.Proof, error) {
	listed := func(name string) bool {
		return slices.ContainsFunc(s.Listed, func(entry string) bool { return path.Clean(entry) == name })
	}
	tests := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return !Match(p.Settings.Tests, c.Path) })
	var allowed, refused, grown []string
	for _, change := range tests {
		if change.Status == 'A' {
			continue
		}
		lost, err := p.shrinks(change.OldObject, change)
		if err != nil {
			return work.Proof{}, err
		}
		if !lost {
			if !listed(change.Path) {
				grown = append(grown, change.Path)
			}
			continue
		}
		// A plan that renames a test may have listed only its new name.
		excused := listed(change.Path)
		if !excused && change.Status == 'D' {
			if excused, err = p.livesOn(change, tests, listed); err != nil {
				return work.Proof{}, err
			}
		}
		if excused {
			allowed = append(allowed, change.Path)
		} else {
			refused = append(refused, change.Path)
		}
	}
	// A script that the gate starts may run all other tests, so one added "exit 0" would switch them off.
	var runners []string
	if len(grown) > 0 {
		runners = slices.DeleteFunc(p.scripts(p.Repo.FS(s.Base)).Runners, func(name string) bool { return !slices.Contains(grown, name) })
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
	proof.Paths = clip.Paths(proof.Paths, maxPaths)
	return proof, nil
}

// livesOn reports whether a new test that the plan listed has all the lines of a deleted one.
func (p *Prover) livesOn(deleted git.Change, tests []git.Change, listed func(string) bool) (bool, error) {
	for _, added := range tests {
		if added.Status != 'A' || !listed(added.Path) {
			continue
		}
		if lost, err := p.shrinks(deleted.OldObject, added); err != nil || !lost {
			return err == nil, err
		}
	}
	return false, nil
}

// shrinks reports whether a line of the old object is missing from what the change leaves.
func (p *Prover) shrinks(oldObject string, to git.Change) (bool, error) {
	if to.Status == 'D' || !strings.HasPrefix(to.Mode, "100") || to.Status == 'T' { // gone, or no longer a plain file
		return true, nil
	}
	before, after := p.Repo.OpenBlob(oldObject), p.Repo.OpenBlob(to.Object)
	defer before.Close()
	defer after.Close()
	return losesLine(before, after)
}
