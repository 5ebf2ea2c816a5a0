package loop

import (
	"context"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// preparer readies the checkout and the site for the round's next job. What is due
// waits until there is such a job, so that replaying finished steps costs nothing.
type preparer struct {
	log     *journal.Replay
	claim   *claim
	branch  *branch
	site    *site
	command storyCommand
	// stopRequested reports whether a person has asked the run to stop.
	stopRequested func() bool

	// resumed says that an earlier run began this round.
	resumed bool
	// The rest is what is due: a look at the claim and at the checkout, a reset of the site, and a step of its own.
	claimDue, checkoutDue bool
	siteDue               bool
	first                 func(context.Context) error
}

// newBranch follows the change to the story's branch.
func (p *preparer) newBranch(resumed bool) {
	p.resumed, p.siteDue, p.site.base = resumed, true, p.branch.base
	p.lookAgain()
}

// lookAgain has the next job see first that no person has taken the story away or worked in the checkout.
func (p *preparer) lookAgain() { p.claimDue, p.checkoutDue = true, true }

// resetSite has the next job start from the baseline's data.
func (p *preparer) resetSite() { p.siteDue = true }

// betweenSlices heeds a request to stop.
func (p *preparer) betweenSlices() error {
	if p.stopRequested() {
		return errStopRequested
	}
	p.lookAgain()
	return nil
}

var errStopRequested = work.Faultf(work.Paused, "stopped as asked; the work so far is kept, and the same command continues from here")

// recheckHead has a resumed round's commits pass the gate again before anything is built on them.
// The gate, or what it needs, may have changed since the earlier run.
func (p *preparer) recheckHead() {
	if p.resumed {
		p.first = p.requireGreenHead
	}
}

// forCall is forJob, unless the story is no longer this checkout's to pay for.
func (p *preparer) forCall(ctx context.Context, writes bool) (outcome, error) {
	if p.claimDue {
		p.claimDue = false
		if out, err := p.claim.stillHeld(ctx); stops(out, err) {
			return out, err
		}
	}
	p.checkoutDue = p.checkoutDue && (p.siteDue || !writes) // a call that writes looks anyway
	err := p.forJob(ctx)
	if p.site.used, p.site.worked = true, true; err == nil && writes {
		p.site.configured, err = p.site.Configuration(ctx)
	}
	return done, err
}

// forJob lays the work so far, and does what is due.
func (p *preparer) forJob(ctx context.Context) error {
	checkout, first, site := p.checkoutDue, p.first, p.siteDue
	p.checkoutDue, p.first, p.siteDue = false, nil, false
	if checkout {
		if err := p.branch.ws.Expect(); err != nil {
			return err
		}
	}
	if first != nil {
		if err := first(ctx); err != nil {
			return err
		}
	}
	if err := p.branch.lay(); err != nil || !site {
		return err
	}
	failed, err := p.site.prepare(ctx, preparation{from: p.branch.headTree, onCommit: !p.branch.edited()})
	switch {
	case err != nil || failed.Failure == "":
		return err
	case p.branch.merging != nil:
		return nil // as it will with conflict markers in its files. The proofs run it again
	case !p.branch.edited():
		return prepareFailed(p.branch.name, failed)
	}
	// The last attempt may be what broke it, and the next one can mend that.
	p.site.journal.Warn("a prepare command failed on the last attempt's files: " + failed.Failure)
	return nil
}

func (p *preparer) requireGreenHead(ctx context.Context) error {
	if _, green := p.site.green[p.branch.headTree]; green {
		return nil
	}
	if err := p.branch.ws.Lay(p.branch.headTree); err != nil {
		return err
	}
	key, at := p.claim.Story.Key, journal.Step{Name: "resume"}
	proved, err := p.site.gate(ctx, key, at, true)
	if err != nil {
		return err
	}
	if _, err := p.log.Add(at, proved); err != nil || proved.Proofs[0].Holds {
		return err
	}
	return work.Faultf(work.Broken, "the gate is red on the commits that %s has so far; commit a fix there, or start over with %s: %s\n%s",
		p.branch.name, p.command.of(key, "--restart"), proved.Proofs[0].Note, proved.Proofs[0].Log)
}
