package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// maxRemarks bounds the remarks of one proof among the progress lines.
const maxRemarks = 8

// changedTest is a declared change to an old test.
type changedTest struct {
	Test, Reason, Broken string
	Criterion            string
	Diff                 []diffLine
}

// proofLabels keep a proof's name from being read as a colour, since the page shows a failed one in red.
var proofLabels = map[work.ProofName]string{work.ProofRed: "red first"}

// remarkLabels say in plain words what a proof saw.
var remarkLabels = map[work.RemarkKind]string{
	work.RemarkExitCodes: "exit codes only", work.RemarkVanished: "test gone", work.RemarkSkipped: "test skipped",
	work.RemarkRewritten: "test edited", work.RemarkFailing: "test fails", work.RemarkWeakRed: "weak proof",
	work.RemarkSurvivor: "fault unnoticed", work.RemarkSwitchOff: "switched off", work.RemarkProtected: "protected file",
}

func (s *step) proofs(proofs []work.Proof, plan work.Plan, files *pageFiles) {
	s.Kind, s.Name, s.Diff = "proofs", "proofs", files.diff(s.Files, "diff.patch")
	logs := map[work.ProofName]string{work.ProofGreen: "gate.log", work.ProofRed: "red.log"}
	for _, proof := range proofs {
		s.proof(proof)
		for _, d := range proof.Declared {
			s.Changed = append(s.Changed, changedTest{
				Test: d.Test, Reason: d.Reason, Broken: join(", ", d.Broken...), Criterion: criterionOf(plan, d.Criterion), Diff: files.excerptOfDiff(d.Diff),
			})
		}
		// The journal keeps the end of a log when the artifacts are long pruned.
		if name := logs[proof.Name]; name != "" {
			if text := cmp.Or(files.tail(s.Files, name), proof.Log); text != "" {
				s.Logs = append(s.Logs, excerpt{Name: name, Text: visible(text)})
			}
		}
	}
}

func (s *step) proof(proof work.Proof) {
	label := cmp.Or(proofLabels[proof.Name], proof.Name.Label())
	chip := remark{Tone: good, Label: label}
	switch {
	case proof.Standing() == work.Fails:
		chip.Tone, s.Failed = bad, true
	case proof.Standing() == work.Excused:
		chip = remark{Tone: doubt, Label: label + " excused"}
	case !proof.Unreserved():
		chip.Tone = doubt
	}
	s.Chips = append(s.Chips, chip)
	tests := proof.Tests
	if proof.Found != "" {
		s.Remarks, tests = append(s.Remarks, remark{Tone: neutral, Label: label, Text: proof.Found, More: join(", ", tests...)}), nil
	}
	if proof.Note != "" {
		s.Remarks = append(s.Remarks, remark{Tone: chip.Tone, Label: chip.Label, Text: proof.Reason(), More: join(", ", slices.Concat(tests, proof.Paths)...)})
	}
	for _, shown := range proof.Shown {
		s.Remarks = append(s.Remarks, remark{Tone: doubt, Label: cmp.Or(remarkLabels[shown.Kind], string(shown.Kind)), Text: shown.Text})
	}
}

// evidence adds to a slice's commit what each of its criteria rests on.
func (s *step) evidence(built work.Built) {
	if origin := built.Origin(); origin != "" {
		s.Remarks = append(s.Remarks, remark{Tone: doubt, Label: "proofs", Text: origin})
	}
	for _, e := range built.Evidence {
		row := remark{Tone: doubt, Label: "no test seen", Text: e.Criterion, More: strings.Join(e.Seen(func(test string) string { return test }), "\n")}
		switch {
		case e.Result != work.Pass:
			row.Label = string(e.Result)
		case e.Showing() == work.FailedBefore:
			row.Tone, row.Label = good, "failed before"
		case e.Showing() != work.NotSeen:
			row.Tone, row.Label = neutral, "test passes"
		}
		s.Remarks = append(s.Remarks, row)
	}
	if slices.ContainsFunc(built.Proofs, func(p work.Proof) bool { return len(p.Declared)+len(p.Shown) > 0 }) {
		s.partTone = doubt
	}
}

func criterionOf(plan work.Plan, n int) string {
	if n >= 1 && n <= len(plan.Criteria) {
		return plan.Criteria[n-1]
	}
	return fmt.Sprintf("Criterion %d", n)
}

// excerptOfDiff lays out a diff from the journal. That may begin or end anywhere, so each line stands for itself.
func (s *pageFiles) excerptOfDiff(text string) []diffLine {
	if s.text -= int64(len(text)); s.text < 0 && text != "" {
		s.text = 0
		return []diffLine{{Class: "hunk", Text: "This diff is left out, because the page has reached its size limit."}}
	}
	var lines []diffLine
	for line := range strings.Lines(text) {
		kind, known := map[byte]string{'+': "add", '-': "del", ' ': ""}[line[0]]
		if !known || strings.HasPrefix(line, "--- a/") || strings.HasPrefix(line, "+++ b/") {
			kind = "hunk"
		}
		lines = append(lines, diffLine{Class: kind, Text: clip.Chars(visible(strings.TrimSuffix(line, "\n")), maxLine)})
	}
	return lines
}

// describeProof returns a proof's result in a word, and the lines below it. Why it failed is said by the event that follows.
func describeProof(proof work.Proof) (result string, lines []string) {
	switch {
	case !proof.Holds && proof.Name == work.ProofChange:
		return "empty", nil // check may yet find the criteria met
	case !proof.Holds:
		return "FAILED", nil
	}
	name := proof.Name.Label()
	for _, d := range proof.Declared {
		lines = append(lines, join(": ", "declared as changed", d.Test, d.Reason))
	}
	if proof.Note != "" {
		lines = append(lines, join(": ", name, proof.Reason(), join(", ", proof.Paths...)))
	}
	for _, shown := range proof.Shown {
		lines = append(lines, join(": ", name, shown.Text))
	}
	if len(lines) > maxRemarks {
		lines = append(lines[:maxRemarks-1], fmt.Sprintf("%s: %d more are in the report", name, len(lines)-maxRemarks+1))
	}
	if proof.Standing() == work.Excused {
		return "excused", lines
	}
	return "ok", lines
}
