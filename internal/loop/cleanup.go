package loop

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// cleanUp makes one pass of fix or deslop. It is committed if the proofs hold, and reverted
// if they do not. It reports whether all that was asked for was done, and adds a remark to the result.
func (s *round) cleanUp(ctx context.Context, at spot, phase work.Phase, findings []work.Finding, result *work.Reviewed) (bool, error) {
	scope, err := s.deslopScope()
	if err != nil || phase == work.PhaseDeslop && len(scope) == 0 {
		return false, err
	}
	change, refused, err := ask[work.Change](ctx, s, at, phase, func(call *work.Call) error {
		_, err := s.describeStory(&call.Inputs)
		call.Inputs.Findings = bullets(findingLines(findings))
		if phase == work.PhaseDeslop {
			call.Inputs.Changed = strings.Join(scope, "\n")
		}
		return err
	})
	if err != nil || refused == "" && s.tree == s.headTree {
		return false, err
	}
	if refused == "" {
		if refused, err = s.proveCleanUp(ctx, at, phase, scope); err != nil {
			return false, err
		}
	}
	if refused != "" {
		result.Remarks = append(result.Remarks, "The "+string(phase)+" pass was reverted: "+refused)
		return false, s.revert(at, phase, refused)
	}
	result.Remarks = append(result.Remarks, strings.TrimSpace("The "+string(phase)+" pass is committed: "+change.Summary+" "+change.Declined))
	if s.replayCommit(at.name) {
		return change.Declined == "", nil
	}
	if len(change.Notes)+len(change.Refactorings) > 0 {
		if err := s.writeRecords(ctx, at.name, work.Entry{Phase: work.PhaseReview, Notes: change.Notes, Refactorings: change.Refactorings}); err != nil {
			return false, err
		}
	}
	m := s.storyMessage(work.Refactor, "clean up the changed files", change.Summary)
	if phase == work.PhaseFix {
		m = s.storyMessage(work.Fix, "address the review's findings", change.Summary)
	}
	return change.Declined == "", s.commit(at, m, nil)
}

// deslopScope returns the files that the story has added or changed, without the protected ones, such as its records.
func (s *round) deslopScope() ([]string, error) {
	changes, err := s.Checkout.Changes(s.claim.Base, s.headTree)
	paths := git.Paths(slices.DeleteFunc(changes, func(c git.Change) bool { return c.Status == 'D' }))
	forbidden := s.prover(false).Forbidden(s.key, s.head, paths)
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(forbidden, path) }), err
}

// proveCleanUp returns why the round's tree must not be committed, or "".
func (s *round) proveCleanUp(ctx context.Context, at spot, phase work.Phase, scope []string) (string, error) {
	if phase == work.PhaseDeslop {
		changes, err := s.Checkout.Changes(s.headTree, s.tree)
		outside := slices.DeleteFunc(git.Paths(changes), func(path string) bool { return slices.Contains(scope, path) })
		if err != nil || len(outside) > 0 {
			return "it changed files that are not the story's: " + workspace.List(outside), err
		}
	}
	proofs, err := s.prove(ctx, at, proof.Subject{})
	return strings.Join(proofFailure(proof.Failed(proofs)).findings, "; "), err
}

// revert goes back to the last commit, and keeps what is dropped under a ref.
func (s *round) revert(at spot, phase work.Phase, why string) error {
	if !s.history.has(journal.AttemptFailed, at.name) {
		if s.tree != s.headTree {
			if _, _, err := s.ws.Save("attempts", s.tree, "a "+string(phase)+" pass that was reverted"); err != nil {
				return err
			}
		}
		if _, err := s.log(at.event(journal.Event{Kind: journal.AttemptFailed, Step: at.name, Phase: phase, Findings: []string{why}})); err != nil {
			return err
		}
		if err := s.ws.Lay(s.headTree); err != nil {
			return err
		}
	}
	s.tree, s.pending.site = s.headTree, true
	return nil
}
