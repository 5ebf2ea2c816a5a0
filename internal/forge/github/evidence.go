package github

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// maxRedTests is how many of the red proof's tests a commit's row names.
const maxRedTests = 3

// criterion is the evidence for one of a task's criteria.
type criterion struct {
	task string
	work.Evidence
}

// lastResults returns each criterion once, as the last slice to cover it left it.
func lastResults(built []work.Built) []criterion {
	var found []criterion
	at := map[[2]string]int{}
	for _, b := range built {
		for _, e := range b.Evidence {
			key := [2]string{b.Task, e.Criterion}
			if i, seen := at[key]; seen {
				found[i].Evidence = e
			} else {
				at[key], found = len(found), append(found, criterion{b.Task, e})
			}
		}
	}
	return found
}

// criterion keeps what the runner saw apart from what the model says.
func (v *pageBuilder) criterion(c criterion) criterionRow {
	var lines []string
	for _, line := range c.Seen(asCode) {
		lines = append(lines, v.text(line))
	}
	if c.Proof != "" {
		lines = append(lines, "The model says: "+v.text(c.Proof))
	}
	return criterionRow{v.text(c.task), c.N, v.text(c.Criterion), v.text(string(c.Result)), strings.Join(lines, "<br>")}
}

// tally counts the criteria that passed by what they rest on.
func (p *page) tally(criteria []criterion) {
	for _, c := range criteria {
		if c.Result != work.Pass {
			continue
		}
		switch p.Passed++; c.Showing() {
		case work.FailedBefore:
			p.FailedBefore++
		case work.UnloadedBefore, work.PassesNow:
			p.OnlyPassing++
		case work.NotSeen:
			p.OnlyJudged++
		}
	}
}

func (v *pageBuilder) commit(b work.Built) commitRow {
	var held, found []string
	for _, proof := range b.Proofs {
		if proof.Unreserved() {
			held = append(held, string(proof.Name))
		}
		if proof.Name != work.ProofChange { // the row's other cells say that
			found = append(found, proof.Name.Label()+": "+v.found(proof))
		}
	}
	return commitRow{
		Task: link(v.text(b.Task), b.TaskURL), Title: v.text(b.Title), Commit: v.text(b.Commit[:min(len(b.Commit), 10)]),
		Subject: v.text(b.Subject), Summary: v.text(b.Summary), Proofs: strings.Join(held, ", "), Found: strings.Join(found, "<br>"),
	}
}

func (v *pageBuilder) found(proof work.Proof) string {
	if proof.Standing() != work.Holds {
		return "**" + string(proof.Standing()) + "**"
	}
	text := cmp.Or(proof.Found, "holds")
	if proof.Name == work.ProofRed && len(proof.Tests) > 0 {
		text += ": " + clip.List(allAsCode(proof.Tests), maxRedTests)
	}
	if proof.Unreserved() {
		return v.text(text)
	}
	return v.text(text) + " **(with reservations)**"
}

func allAsCode(names []string) []string {
	spans := make([]string, len(names))
	for i, name := range names {
		spans[i] = asCode(name)
	}
	return spans
}

// proofNotes returns all that qualifies the proofs, which a reviewer must not have to search for.
func proofNotes(built []work.Built) []noteRow {
	var notes []noteRow
	for _, b := range built {
		texts := b.Reservations()
		if b.Attempts > 1 {
			texts = append(texts, fmt.Sprintf("Passed at attempt %d.", b.Attempts))
		}
		for _, text := range texts {
			notes = append(notes, noteRow{fmt.Sprintf("%s, slice %d", b.Task, max(b.Slice, 1)), text})
		}
	}
	return notes
}

// declaration is a declared change to a test, with the task and the criterion's text.
type declaration struct {
	task, criterion string
	merge           bool
	work.Declared
}

func declarations(built []work.Built) []declaration {
	var all []declaration
	for _, b := range built {
		for _, declared := range b.Declared() {
			d := declaration{task: b.Task, merge: b.IsMerge(), Declared: declared}
			if i := slices.IndexFunc(b.Evidence, func(e work.Evidence) bool { return e.N == declared.Criterion }); i >= 0 {
				d.criterion = b.Evidence[i].Criterion
			}
			all = append(all, d)
		}
	}
	return all
}

func (v *pageBuilder) changedTest(d declaration) changedTestRow {
	row := changedTestRow{
		Task: v.text(d.task), Test: v.text(asCode(d.Test)), N: d.Criterion, Criterion: v.text(d.criterion),
		Merge: d.merge, Reason: v.text(d.Reason), Broken: v.text(strings.Join(allAsCode(d.Broken), ", ")),
	}
	diff := v.redact(d.Diff)
	switch {
	case diff == "":
	case v.diffChars == 0:
		v.cut, row.Diff = true, "_Its diff is left out here._"
	default:
		short := clip.Chars(diff, v.diffChars)
		v.cut, row.Diff = v.cut || short != diff, diffBlock(short)
	}
	return row
}
