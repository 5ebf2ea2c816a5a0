package proof

import (
	"bytes"
	"fmt"

	"ralph/internal/work"
)

func (m *mutation) judge(with Suite) work.Proof {
	proof := work.Proof{Name: work.ProofMutants, Holds: true, Runs: m.tries, Tests: named(m.by)}
	unnoticed := "No test fails"
	if !m.thorough && m.narrowed {
		unnoticed = "None of the new and changed tests fails"
	}
	var survivors []string
	for i, mutant := range m.mutants {
		if m.fates[i] == survived {
			survivors = append(survivors, fmt.Sprintf("%s when %s:%d, %s, becomes %s.", unnoticed, mutant.Path, mutant.Line, quoted(mutant.Was), quoted(mutant.Now)))
		}
	}
	proof.Shown = remarks(work.RemarkSurvivor, survivors)
	ran := len(survivors) + m.tally(brushed)
	caught := m.tally(noticed)
	if 2*with.Longest < m.limit { // a timeout shows nothing if the tests take nearly as long without the mutant
		caught += m.tally(timedOut)
	}
	switch {
	case m.tally(noticed) > 0 && len(m.by) == 0:
		proof.Found = fmt.Sprintf("a test command failed on %d of %s in the added lines, but possibly only because the altered code did not build", caught, count(ran+caught, "small fault"))
	case caught > 0:
		proof.Found = fmt.Sprintf("the tests noticed %d of %s that ralph put into the added lines", caught, count(ran+caught, "small fault"))
	case len(m.mutants) == 0:
		proof.Excused, proof.Note = true, "excused: ralph found no place in the added lines to put a small fault"
	case ran == 0 && m.tally(didNotRun) == len(m.mutants):
		proof.Excused, proof.Note = true, "excused: the code did not build or run with any of the small faults that ralph put into it"
	case ran == 0:
		proof.Excused, proof.Note = true, fmt.Sprintf("excused: no test run with a small fault in the code finished within mutation-time (%s)", m.Settings.MutationTime)
	case m.CheckOnly != "":
		proof.Excused, proof.Note = true, "excused: "+m.CheckOnly
	case m.onlyRewrites():
		proof.Excused, proof.Note = true, "excused: the change only rewrites existing code that no test covers"
	case len(survivors) < 2 || len(survivors) < m.tally(brushed):
		proof.Excused, proof.Note = true, fmt.Sprintf("excused: too few small faults gave a clear result: %d went unnoticed, and %d only caused a crash or failed an old test", len(survivors), m.tally(brushed))
	default:
		proof.Holds, proof.Note = false, count(len(survivors), "small fault")+" that ralph put into the added lines went unnoticed by the tests; add assertions that catch at least one of them"
	}
	if m.strict && proof.Excused {
		proof.Shown = append(proof.Shown, work.Remark{Kind: work.RemarkWeakRed, Text: "ralph never saw an assertion of a new test fail, so there is no evidence that the new tests check the added code."})
	}
	return proof
}

// onlyRewrites reports whether the change is a refactoring that adds no more lines than it takes away.
// If no test notices a fault in those, none is likely to have noticed one in the old lines.
func (m *mutation) onlyRewrites() bool {
	growth := 0
	for _, f := range m.files {
		if m.isLogic(f) {
			if growth += codeLines(f.After) - codeLines(f.Before); f.Status == 'A' {
				return false
			}
		}
	}
	return growth <= 0 && m.Type != work.Feat && m.Type != work.Fix && len(m.newTests()) == 0
}

func codeLines(text []byte) (n int) {
	for line := range bytes.Lines(text) {
		if !commentLine.Match(line) {
			n++
		}
	}
	return n
}
