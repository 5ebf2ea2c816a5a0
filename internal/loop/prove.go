package loop

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/work"
)

// prover makes the runner's own proofs on the work so far.
type prover struct {
	log    *journal.Replay
	story  *story
	branch *branch
	ready  *preparer
	site   *site
}

// inputs has every setting of the proofs, since a proof costs nothing but time.
func (p *prover) inputs(subject proof.Subject) journal.Inputs {
	rules := p.site.rules
	return journal.InputsOf(p.branch.head, p.branch.tree, digest(subject), digest(rules.Settings), digest(rules.Protected), digest(p.site.settings.Prepare))
}

var inheritedStep = journal.Step{Name: "inherited"}

func proofsStep(of journal.Step) journal.Step { return of.Sub("proofs") }

// inherited runs the gate on the commits that the branch had when the round began.
func (p *prover) inherited(ctx context.Context) (work.Proof, error) {
	at := inheritedStep
	proved, err := journal.Do(p.log, at, p.inputs(proof.Subject{}), func() (*journal.Proved, error) {
		if err := p.ready.forJob(ctx); err != nil {
			return nil, err
		}
		return p.site.gate(ctx, p.story.Key, at, true)
	})
	if err != nil {
		return work.Proof{}, err
	}
	return proved.Proofs[0], nil
}

// prove returns the proofs, and a refusal if one of them fails.
func (p *prover) prove(ctx context.Context, at journal.Step, subject proof.Subject) ([]work.Proof, outcome, error) {
	at = proofsStep(at)
	proved, err := journal.Do(p.log, at, p.inputs(subject), func() (*journal.Proved, error) {
		if err := p.ready.forJob(ctx); err != nil {
			return nil, err
		}
		dir, name, err := p.site.journal.NewArtifactDir(p.story.Key, at.Name)
		if err != nil {
			return nil, err
		}
		subject.Story, subject.Base, subject.Tree, subject.Dir = p.story.Key, p.branch.head, p.branch.tree, dir
		started := time.Now()
		proofs, err := p.onLiveSite(ctx, subject)
		if work.KindOf(err) == work.SiteDown {
			proofs, err = p.afterSiteDown(ctx, subject, err)
		}
		return &journal.Proved{Dir: name, Tree: subject.Tree, Proofs: proofs, Duration: time.Since(started)}, err
	})
	if err != nil {
		return nil, done, err
	}
	return proved.Proofs, refusalBy(proof.Failed(proved.Proofs)), nil
}

// final proves the finished branch as it is delivered, records included, and deployed in one step onto the baseline's data.
// It blocks the story if the gate is red. An earlier run's gate may have been another, so its
// result stands only if it was red and people have been told of that.
func (p *prover) final(ctx context.Context) (outcome, error) {
	red, err := journal.Do(p.log, journal.Step{Name: "final/red"}, journal.InputsOf(p.site.journal.Run), func() (*journal.Proved, error) {
		return p.finalGate(ctx)
	})
	if red == nil {
		return done, err
	}
	return p.story.blockedBy(red.Proofs[0], "the gate is red on the finished branch, so it is not delivered"), nil
}

// finalGate returns the gate's result if that is red.
func (p *prover) finalGate(ctx context.Context) (*journal.Proved, error) {
	deploys, green := p.site.green[p.branch.headTree]
	if green && deploys <= 1 {
		return nil, nil
	}
	p.ready.first, p.ready.siteDue = nil, false
	if err := p.ready.forJob(ctx); err != nil {
		return nil, err
	}
	if restored, err := p.site.restore(ctx, green || p.site.deploys > 1); err != nil || green && !restored {
		return nil, err
	}
	at := journal.Step{Name: "final"}
	proved, err := p.site.gate(ctx, p.story.Key, at, p.ready.resumed)
	if err != nil || !proved.Proofs[0].Holds {
		return proved, err
	}
	_, err = p.log.Add(at, proved)
	return nil, err
}

// onLiveSite returns a SiteDown fault in place of a red gate when the site does not answer.
func (p *prover) onLiveSite(ctx context.Context, subject proof.Subject) (proofs []work.Proof, err error) {
	outside, err := p.beforeProofs(ctx)
	if err != nil {
		return nil, err
	} else if why := outside.uncommittable(); why != "" {
		return []work.Proof{{Name: work.ProofGreen, Note: why}}, nil
	}
	outside.ignored, err = p.site.withProver(false, func(prover *proof.Prover) error {
		proofs, err = prover.Prove(ctx, subject)
		return err
	})
	i := slices.IndexFunc(proofs, func(p work.Proof) bool { return p.Name == work.ProofGreen })
	if err != nil || i < 0 {
		return proofs, err
	}
	if proofs[i].Holds {
		p.site.green[subject.Tree] = p.site.deploys
	} else if err := p.site.Healthy(ctx); err != nil {
		return proofs, err
	}
	return proofs, outside.judge(ctx, p.site, &proofs[i], subject, p.branch.edited())
}

// afterSiteDown holds a site that is down against the change only if it is up without the change, and down again with it.
func (p *prover) afterSiteDown(ctx context.Context, subject proof.Subject, down error) ([]work.Proof, error) {
	if err := p.branch.ws.Lay(p.branch.headTree); err != nil {
		return nil, err
	}
	without := p.site.Healthy(ctx)
	if err := p.branch.lay(); err != nil {
		return nil, err
	}
	if without != nil {
		return nil, down
	}
	proofs, err := p.onLiveSite(ctx, subject)
	if work.KindOf(err) == work.SiteDown {
		return []work.Proof{{Name: work.ProofGreen, Note: "the site responds without this change, but not with it: " + err.Error()}}, nil
	}
	return proofs, err
}

// protected returns those of the paths that the story may not change.
func (p *prover) protected(paths []string) []string {
	return p.site.rules.Forbidden(p.story.Key, p.branch.head, paths)
}

func refusalBy(failed []work.Proof) outcome {
	if len(failed) == 0 {
		return done
	}
	refusal := &refused{}
	for _, p := range failed {
		failure, subjects := fmt.Sprintf("the %s proof failed: ", p.Name), proofSubjects(p)
		if p.Name == work.ProofMutants {
			subjects += "\n" + joinLines(p.Shown, func(_ int, r work.Remark) string { return "  " + r.Text })
		}
		refusal.findings, refusal.log = append(refusal.findings, failure+p.Note+subjects), refusal.log+p.Log
		refusal.facts = append(refusal.facts, failure+proof.WithoutAdvice(p.Note)+subjects)
	}
	return refusal
}
