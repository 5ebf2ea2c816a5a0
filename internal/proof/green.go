package proof

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"ralph/internal/proof/results"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// Gate runs the gate on a tree as CI would find it, and goes by its exit codes.
func (p *Prover) Gate(ctx context.Context, tree, dir string) (work.Proof, error) {
	proof, _, err := p.green(ctx, tree, dir, p.badReport)
	return proof, err
}

// green runs the gate. It runs once more if it was red, which may be a flake, or if files changed under it, which may be
// a person's doing. A gate that changes the tree does not prove it. objection says why a run that exited 0 is red all the same.
func (p *Prover) green(ctx context.Context, tree, dir string, objection func(Suite) string) (work.Proof, Suite, error) {
	proof := work.Proof{Name: work.ProofGreen}
	try := func() (Outcome, error) {
		proof.Runs++
		outcome, err := p.onFresh(ctx, tree, Exactly, run{what: "the gate", commands: p.Settings.Gate, logPath: filepath.Join(dir, "gate.log"), watch: true})
		if outcome.Failure == "" {
			outcome.Failure = objection(outcome.Suite)
		}
		return outcome, err
	}
	first, err := try()
	last := first
	if err == nil && (first.Failure != "" || len(first.Changed) > 0 || first.Added) {
		last, err = try()
	}
	switch {
	case err != nil || last.Failure != "":
		proof.Note, proof.Log = last.Failure, last.Log
		return proof, last.Suite, err
	case len(last.Changed) > 0:
		proof.Note, proof.Paths = "the gate changes files, as a formatter does, so the code that passed is not the code that would be committed; run the gate and keep its changes", clip.Paths(last.Changed, maxPaths)
		return proof, last.Suite, nil
	case first.Failure != "":
		proof.Note, proof.Log, proof.Tests = "flaky: "+first.Failure+", but passed when run again", first.Log, named(first.newlyFailing(last.Suite))
	}
	if proof.Holds, proof.Found = true, "the gate exited 0"; last.perTest() {
		proof.Found += ", and " + count(len(last.where(passed)), "test") + " passed"
	}
	return proof, last.Suite, p.remember(tree, filepath.Join(dir, suiteFile), last.Suite)
}

// badReport says why the file that test-report names is no pass.
func (p *Prover) badReport(s Suite) string {
	switch report := p.Settings.TestReport; {
	case report == "":
		return ""
	case s.Problem != "":
		return "the gate exited 0, but " + s.Problem
	case !s.Reported:
		return fmt.Sprintf("the gate exited 0, but did not write %s, the file that the setting test-report names; a file from an earlier run does not count", report)
	case len(s.Tests) == 0:
		return fmt.Sprintf("the gate exited 0, but %s has no tests", report)
	}
	return ""
}

// objection says why a gate that exited 0 is no pass for the change. What is so on the base too is the project's own choice.
func (t *trial) objection(with Suite) string {
	const but = "the gate exited 0, but "
	failed, unloaded := with.newlyFailing(t.base), with.newlyUnloaded(t.base)
	switch bad := t.badReport(with); {
	case bad != "":
		return bad
	case len(failed) > 0:
		return but + count(len(failed), "test") + " failed"
	case len(unloaded) > 0:
		return but + clip.List(unloaded, maxNamed) + " did not build or load"
	case with.Problem != "" && t.base.Problem == "":
		return but + with.Problem
	case len(with.where(passed)) > 0:
		return ""
	case len(t.base.where(passed)) > 0:
		return but + "no test passed, whereas " + count(len(t.base.where(passed)), "test") + " passed on the base branch"
	case len(with.Runners) > 0 && with.Problem == "" && t.CheckOnly == "" && len(t.newTests()) == 0 && slices.ContainsFunc(t.files, t.isLogic):
		return but + "the test runner found no test to run; add one for this change"
	}
	return ""
}

// explainRedGate names the tests that failed, and says what to do if old ones are meant to.
func (t *trial) explainRedGate(green work.Proof, with Suite) work.Proof {
	failed := with.newlyFailing(t.base)
	green.Tests = named(failed)
	switch {
	case slices.ContainsFunc(failed, func(test results.Test) bool { return passed(t.base.Tests[test.ID]) }):
		green.Note += "; fix the code, or, if an old test's behaviour is meant to change, change that test and " + t.howToDeclare()
	case len(failed) == 0 && len(with.Failed) > 0 && slices.Contains(t.base.Failed, with.Failed[0]):
		green.Note += "; the same command fails on the base branch too"
	}
	return green
}

func (t *trial) greenRemarks(with Suite) []work.Remark {
	if !with.perTest() {
		why := "ralph could not read the results of individual tests"
		if with.Problem != "" {
			why = "Here and on the base branch, " + with.Problem
		}
		return []work.Remark{{Kind: work.RemarkExitCodes, Text: why + ", so the proofs rely on exit codes alone."}}
	}
	var texts []string
	for _, id := range slices.Concat(named(with.where(failing)), with.Unloaded) {
		texts = append(texts, id+" fails both here and on the base branch, but the gate still exits 0.")
	}
	return remarks(work.RemarkFailing, texts)
}
