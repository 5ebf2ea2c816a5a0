package loop

import (
	"context"
	"io"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/job"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// bench runs the proofs' commands in the workspace.
type bench struct {
	*Runner
	onBase bool
	laid   string
}

func (b *bench) Lay(tree string) error {
	b.laid = tree
	return b.ws.Lay(tree)
}

func (b *bench) Run(ctx context.Context, command string, output io.Writer) (job.Result, error) {
	if err := b.ws.CopyLoose(); err != nil {
		return job.Result{}, err
	}
	return b.Sandbox.Run(ctx, job.Job{
		Kind: job.Gate, Label: command, Argv: []string{"sh", "-c", command}, Env: []string{"RALPH_LOOP=1"},
		Limits: job.Limits{Timeout: b.Settings.Proofs.GateTimeout},
	}, job.Streams{Stdout: output, Stderr: output})
}

func (b *bench) Sweep(runErr error) error {
	if _, err := b.ws.Collect(workspace.Commands, runErr); err != nil {
		return err
	}
	return b.ws.Sweep(b.laid, workspace.Commands, b.onBase)
}

// prover returns a prover for the tree that is laid.
func (r *Runner) prover(onBase bool) *proof.Prover {
	protected := slices.Clone(r.Protected)
	for _, file := range r.ownFiles() {
		protected = append(protected, proof.Literal(file.Path))
	}
	return &proof.Prover{
		Repo: r.Checkout.Repo, Settings: r.Settings.Proofs, Protected: protected, Redactor: r.Redactor,
		Bench: &bench{Runner: r, onBase: onBase, laid: r.ws.Tree()},
	}
}

// gate runs the gate alone on what is laid.
func (r *Runner) gate(ctx context.Context, story, step string, onBase bool) (work.Proof, error) {
	dir, name, err := r.artifactDir(story, step)
	if err != nil {
		return work.Proof{}, err
	}
	started := time.Now()
	green, err := r.prover(onBase).Gate(ctx, dir)
	if err == nil && !green.Holds {
		err = r.Site.Healthy(ctx)
	}
	if err != nil {
		return green, err
	}
	_, err = r.record(journal.Event{
		Kind: journal.Proved, Story: story, Step: step, Dir: name, Tree: r.ws.Tree(), Proofs: []work.Proof{green}, Duration: time.Since(started),
	})
	return green, err
}

// headIsGreen runs the gate on the round's commits, once for the step.
func (s *round) headIsGreen(ctx context.Context, step string) (work.Proof, error) {
	if done, ok := s.history.step(journal.Proved, step); ok {
		return done.Proofs[0], nil
	}
	if err := s.ready(ctx); err != nil {
		return work.Proof{}, err
	}
	return s.gate(ctx, s.key, step, false)
}

// proveInherited blocks a story whose branch is red before any work, since no test could be shown to fail there.
func (s *round) proveInherited(ctx context.Context) error {
	green, err := s.headIsGreen(ctx, "inherited")
	if err != nil || green.Holds {
		return err
	}
	return &blocked{
		reason: "the gate is red on the commits that the branch had already, with " + s.Settings.Loop.Base + " merged in",
		tries:  []failure{{findings: []string{green.Note}, log: green.Log}},
	}
}

// prove makes the proofs for the round's tree, once for the step.
func (s *round) prove(ctx context.Context, at spot, subject proof.Subject) ([]work.Proof, error) {
	step := at.step("proofs")
	if done, ok := s.history.step(journal.Proved, step); ok {
		return done.Proofs, nil
	}
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	dir, name, err := s.artifactDir(s.key, step)
	if err != nil {
		return nil, err
	}
	subject.Story, subject.Base, subject.Tree, subject.Dir = s.key, s.head, s.tree, dir
	started := time.Now()
	proofs, err := s.proveOnLiveSite(ctx, subject)
	if work.KindOf(err) == work.SiteDown {
		proofs, err = s.blameSite(ctx, subject, err)
	}
	if err != nil {
		return nil, err
	}
	done, err := s.log(at.event(journal.Event{Kind: journal.Proved, Step: step, Dir: name, Tree: s.tree, Proofs: proofs, Duration: time.Since(started)}))
	return done.Proofs, err
}

// proveOnLiveSite returns a SiteDown fault in place of a red gate when the site does not answer.
func (s *round) proveOnLiveSite(ctx context.Context, subject proof.Subject) ([]work.Proof, error) {
	proofs, err := s.prover(false).Prove(ctx, subject)
	if err == nil && slices.ContainsFunc(proofs, func(p work.Proof) bool { return p.Name == work.ProofGreen && !p.Holds }) {
		err = s.Site.Healthy(ctx)
	}
	return proofs, err
}

// blameSite holds a site that is down against the change only if it is up without the change, and down again with it.
func (s *round) blameSite(ctx context.Context, subject proof.Subject, down error) ([]work.Proof, error) {
	if err := s.ws.Lay(s.headTree); err != nil {
		return nil, err
	}
	without := s.Site.Healthy(ctx)
	if err := s.ws.Lay(s.tree); err != nil {
		return nil, err
	}
	if without != nil {
		return nil, down
	}
	proofs, err := s.proveOnLiveSite(ctx, subject)
	if work.KindOf(err) == work.SiteDown {
		return []work.Proof{{Name: work.ProofGreen, Note: "the site answers without this change, and not with it: " + err.Error()}}, nil
	}
	return proofs, err
}

// restoreProtected takes a failed attempt's changes to protected paths out of the round's tree.
func (s *round) restoreProtected() error {
	undo, err := s.Checkout.Changes(s.tree, s.headTree)
	if err != nil {
		return err
	}
	forbidden := s.prover(false).Forbidden(s.key, s.head, git.Paths(undo))
	if len(forbidden) > 0 {
		s.tree, err = s.Checkout.Apply(s.tree, slices.DeleteFunc(undo, func(c git.Change) bool { return !slices.Contains(forbidden, c.Path) }))
	}
	return err
}
