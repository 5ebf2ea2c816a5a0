package proof

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/proof/results"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// The largest merge that is given to the agent.
const (
	maxConflicts   = 100
	maxConflictMiB = 4
)

// side is one parent of a merge.
type side struct {
	// name is what people are told, and folder has its logs.
	name, folder string
	commit       string
	favour       git.Favour
}

func sidesOf(m *git.Merge) [2]side {
	return [2]side{{"the story's branch", "branch", m.Ours, git.FavourOurs}, {"the base branch", "base", m.Theirs, git.FavourTheirs}}
}

// ForPerson says why the agent cannot be given a merge's conflicts, or returns "".
func ForPerson(p *Prover, story string, m git.Merge) (string, error) {
	if len(m.Conflicts) > maxConflicts {
		return fmt.Sprintf("%d files are in conflict, and ralph resolves at most %d", len(m.Conflicts), maxConflicts), nil
	}
	for _, s := range sidesOf(&m) {
		if paths := p.Forbidden(story, s.commit, m.Paths()); len(paths) > 0 {
			return "the agent may not edit protected paths, and these are in conflict: " + clip.List(paths, maxPaths), nil
		}
	}
	for _, c := range m.Conflicts {
		if texts, err := readTexts(p.Repo, c.Versions()); err != nil {
			return "", err
		} else if texts == nil {
			return fmt.Sprintf("the conflict in %s is not between text files of at most %d MiB, so a person must resolve it", clip.List(c.Paths, maxPaths), maxConflictMiB), nil
		}
	}
	return "", nil
}

// readTexts reads the versions. It returns nil if there is none, or if one is binary, too large, a link or a submodule.
func readTexts(repo *git.Repo, versions []git.Version) ([][]byte, error) {
	sizes, err := repo.Sizes(git.Objects(versions))
	if err != nil || len(sizes) == 0 || slices.Max(sizes) > maxConflictMiB<<20 || slices.ContainsFunc(versions, func(v git.Version) bool { return !plain(v.Mode) }) {
		return nil, err
	}
	texts, err := repo.Blobs(git.Objects(versions))
	if slices.ContainsFunc(texts, func(text []byte) bool { return bytes.IndexByte(text, 0) >= 0 }) {
		return nil, err
	}
	return texts, err
}

// mergeTrial is the proving of a resolution of conflicts. That brings no behaviour of its own, so there is no red proof and there are no mutants.
type mergeTrial struct{ *trial }

func (t mergeTrial) prove(ctx context.Context, edits []git.Change) ([]work.Proof, error) {
	protected, err := t.protectedPaths(edits)
	if err != nil || !protected.Holds {
		return []work.Proof{protected}, err
	}
	ancestor, err := t.Repo.MergeBase(t.Merge.Ours, t.Merge.Theirs)
	if err != nil {
		return nil, err
	}
	merged, err := t.bothSidesKept(ancestor, edits)
	if err != nil || !merged.Holds {
		return []work.Proof{protected, merged}, err
	}
	var trials [2]*trial
	for i, side := range sidesOf(t.Merge) {
		var changes []git.Change
		if trials[i], changes, err = t.against(side); err != nil {
			return nil, err
		}
		// A manifest with markers in it cannot be read, so only now are its scripts known.
		if again, err := trials[i].protectedPaths(changes); err != nil || !again.Holds {
			return []work.Proof{again, merged}, err
		}
	}
	byRunning, err := t.runMerge(ctx, ancestor, trials)
	return append([]work.Proof{protected, merged}, byRunning...), err
}

// against returns the trial of the resolution as a change to the merge in which a side wins every conflict.
// The side's own commit would not do, since the other side may have changed its tests for good reasons.
func (t mergeTrial) against(s side) (*trial, []git.Change, error) {
	toSide, err := t.Repo.Changes(t.Base, s.commit)
	if err != nil {
		return nil, nil, err
	}
	var wins []git.Change
	for _, c := range t.Merge.Conflicts {
		if !c.InLines() {
			wins = append(wins, slices.DeleteFunc(slices.Clone(toSide), func(change git.Change) bool { return !slices.Contains(c.Paths, change.Path) })...)
			continue
		}
		settled, err := t.Repo.Settle(c, s.favour)
		if wins = append(wins, settled); err != nil {
			return nil, nil, err
		}
	}
	subject := t.Subject
	if subject.Base, err = t.Repo.Apply(t.Base, wins); err != nil {
		return nil, nil, err
	}
	subject.Dir = filepath.Join(t.Dir, s.folder)
	if err := os.MkdirAll(subject.Dir, 0o700); err != nil {
		return nil, nil, err
	}
	return t.newTrial(subject)
}

// runMerge makes the kept proof for each side, and runs the gate.
func (t mergeTrial) runMerge(ctx context.Context, ancestor string, trials [2]*trial) ([]work.Proof, error) {
	sides := sidesOf(t.Merge)
	suites, err := t.oldSuites(ctx, ancestor)
	if err != nil {
		return nil, err
	}
	var runs [2]*oldTestsRun
	for i, side := range trials {
		side.base = suites[i]
		if err := side.read(); err != nil {
			return nil, err
		}
		if runs[i], err = side.tryOldTests(ctx); err != nil {
			return nil, err
		}
	}
	t.base = suites[1]
	green, with, err := t.green(ctx, t.Tree, t.Dir, t.objection)
	if err != nil || !green.Holds {
		return []work.Proof{t.explainRedGate(green, with)}, err
	}
	green.Shown = t.greenRemarks(with)
	kept := work.Proof{Name: work.ProofKeptTests, Holds: true}
	for i, run := range runs {
		proof, err := run.judge(with, with.perTest())
		if err != nil {
			return nil, err
		}
		addSide(&kept, sides[i].name, proof)
	}
	return []work.Proof{green, kept}, t.store(filepath.Join(t.Dir, evidenceFile), with)
}

// oldSuites returns what the gate shows on each side, without the ancestor's tests that the other side has taken away.
func (t mergeTrial) oldSuites(ctx context.Context, ancestor string) (kept [2]Suite, err error) {
	var suites [2]Suite
	for i, s := range sidesOf(t.Merge) {
		if suites[i], err = t.suiteOf(ctx, s.commit, s.folder); err != nil {
			return kept, err
		}
	}
	if !suites[0].perTest() || !suites[1].perTest() {
		return suites, nil
	}
	before, err := t.suiteOf(ctx, ancestor, "ancestor")
	for i, suite := range suites {
		other := suites[1-i]
		if kept[i], kept[i].Tests = suite, maps.Clone(suite.Tests); len(other.Unloaded) == 0 {
			maps.DeleteFunc(kept[i].Tests, func(id string, _ results.Test) bool {
				return passed(before.Tests[id]) && (!other.has(id) || skipped(other.Tests[id]))
			})
		}
	}
	return kept, err
}

// suiteOf returns what the gate shows on a commit. The site's settings stay the merge's, since a change to those stops a run.
func (t mergeTrial) suiteOf(ctx context.Context, commit, folder string) (Suite, error) {
	changes, err := t.Repo.Changes(commit, t.Base)
	if err != nil {
		return Suite{}, err
	}
	on := &trial{Prover: t.Prover, Subject: Subject{Dir: filepath.Join(t.Dir, folder)}}
	on.Base, err = t.Repo.Apply(commit, slices.DeleteFunc(changes, func(c git.Change) bool { return !strings.HasPrefix(c.Path, ".ddev/") }))
	if err != nil {
		return Suite{}, err
	}
	if err := os.MkdirAll(on.Dir, 0o700); err != nil {
		return Suite{}, err
	}
	return on.onBase(ctx)
}

// addSide adds one side's kept proof to that of the merge.
func addSide(all *work.Proof, name string, one work.Proof) {
	add := func(to *string, text string) {
		// A single change has only one side to be compared with, and calls it the base branch.
		text = strings.ReplaceAll(strings.TrimPrefix(text, "excused: "), "the base branch", name)
		if text != "" && !strings.Contains(*to, text) {
			*to = strings.TrimPrefix(*to+"; "+text, "; ")
		}
	}
	add(&all.Found, one.Found)
	add(&all.Note, one.Note)
	all.Holds, all.Excused, all.Runs, all.Log = all.Holds && one.Holds, all.Excused || one.Excused, all.Runs+one.Runs, all.Log+one.Log
	all.Tests, all.Paths = union(all.Tests, one.Tests), union(all.Paths, one.Paths)
	for _, remark := range one.Shown {
		remark.Text = strings.Replace(remark.Text, "passed on the base branch", "passed on "+name, 1)
		all.Shown = union(all.Shown, []work.Remark{remark})
	}
	for i, d := range one.Declared {
		if i == len(all.Declared) {
			all.Declared = append(all.Declared, d)
		} else if first := &all.Declared[i]; d.Diff != first.Diff || len(d.Broken) > 0 {
			first.Broken, first.Diff = union(first.Broken, d.Broken), first.Diff+d.Diff
		}
	}
}

func union[T comparable](a, b []T) []T {
	return append(a, slices.DeleteFunc(slices.Clone(b), func(item T) bool { return slices.Contains(a, item) })...)
}
