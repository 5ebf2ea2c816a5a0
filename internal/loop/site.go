package loop

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// site runs prepare and the gate for a whole run, and knows what the run has done to the developer's site.
type site struct {
	Site
	ws       *workspace.Workspace
	sandbox  job.Sandbox
	journal  *journal.Journal
	rules    *proof.Prover
	settings config.Loop

	begun bool
	// base is the commit that the present story starts from, and greenBase the last such one on which the gate passed.
	base, greenBase string
	// prepared is the tree that the dependencies and the data are ready for, or "".
	prepared string
	// deploys counts the versions of a story's code that prepare has put onto the data since the baseline.
	deploys int
	// green has the trees on which the gate has passed in this run, each with the deploys at the time.
	green map[string]int
	// used says that a story's job has run since the caches were rebuilt, and worked that one has since prepare ran.
	used, worked bool
	// fresh is set when a tree is laid for a proof, or prepare begins, until the next job.
	fresh bool
	// configured is the site's configuration before the agent's last call that could write.
	configured map[string]string
}

// isRecord reports whether a path is one that the runner writes.
func (s *site) isRecord(path string) bool { return proof.Match(s.rules.Protected, path) }

// withProver lends a prover for trees that go on from the head, and puts the checkout back afterwards.
// It returns the ignored files that only the agent has made.
func (s *site) withProver(onCommit bool, use func(*proof.Prover) error) ([]string, error) {
	head, laid := s.ws.Head().Tree, s.ws.Tree()
	p := *s.rules
	p.Shell = shell{site: s, kind: workspace.Gate, onCommit: onCommit}
	p.SetUp = func(ctx context.Context, tree string, reuse proof.Reuse) (proof.Outcome, error) {
		if err := s.ws.LayFresh(tree); err != nil {
			return proof.Outcome{}, err
		}
		s.fresh, s.used = true, s.used || reuse == proof.ForMutant
		outcome, err := s.prepare(ctx, preparation{from: head, reuse: reuse, onCommit: onCommit, forProof: true})
		s.used = s.used || reuse == proof.ForMutant
		return outcome, err
	}
	err := use(&p)
	if s.fresh = false; work.KindOf(err) == work.Tampered { // after tampering even git is not safe to run
		return nil, err
	}
	agents, leaveErr := s.ws.LeaveFresh(laid)
	return agents, cmp.Or(err, leaveErr)
}

// gate runs the gate alone on the commit that is laid. A site that is down is a fault, not a red gate.
// onCommit is false when the gate must leave that commit's files as they are.
func (s *site) gate(ctx context.Context, story string, at journal.Step, onCommit bool) (*journal.Proved, error) {
	dir, name, err := s.journal.NewArtifactDir(story, at.Name)
	if err != nil {
		return nil, err
	}
	var green work.Proof
	started, tree := time.Now(), s.ws.Tree()
	_, err = s.withProver(onCommit, func(p *proof.Prover) (err error) {
		green, err = p.Gate(ctx, tree, dir)
		return err
	})
	if green.Holds {
		s.green[tree] = s.deploys
	} else if err == nil {
		err = s.Healthy(ctx)
	}
	return &journal.Proved{Dir: name, Tree: tree, Proofs: []work.Proof{green}, Duration: time.Since(started)}, err
}

// proveBase checks the base out and runs the gate on it, so that no money is spent on a red one.
func (s *site) proveBase(ctx context.Context, to destination, commit string) error {
	if s.greenBase == commit {
		return nil
	}
	defer func(story string) { s.ws.Story = story }(s.ws.Story)
	s.ws.Story, s.base = "", commit
	if err := switchToBase(s.ws, s.settings.Base, commit); err != nil {
		return err
	}
	if err := to.trackBase(commit); err != nil {
		return err
	}
	if failed, err := s.prepare(ctx, preparation{onCommit: true}); err != nil {
		return err
	} else if failed.Failure != "" {
		return prepareFailed(s.settings.Base, failed)
	}
	s.journal.Note("Running the gate on " + s.settings.Base)
	at := journal.Step{Name: fmt.Sprintf("base-%.12s", commit)}
	proved, err := s.gate(ctx, "", at, true)
	if err != nil {
		return err
	}
	if _, err := s.journal.Append(journal.Event{Header: journal.Header{Step: at}, Body: proved}); err != nil {
		return err
	}
	if green := proved.Proofs[0]; !green.Holds {
		return work.Faultf(work.Broken, "the gate is red on %s, so no story could pass it; fix that branch first: %s\n%s", s.settings.Base, green.Note, green.Log)
	}
	s.greenBase = commit
	return nil
}

// switchToBase checks the base out at a commit. Where another worktree has that branch, HEAD is detached.
func switchToBase(ws *workspace.Workspace, base, commit string) error {
	if other, err := ws.Checkout.CheckedOutElsewhere(base); err != nil {
		return err
	} else if other != "" {
		base = ""
	}
	return ws.Switch(base, commit)
}
