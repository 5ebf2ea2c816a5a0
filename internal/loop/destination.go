package loop

import (
	"context"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// destination is where a run's work ends: in pull requests, or on local branches.
type destination interface {
	// check verifies the credential and the repository, and checkBranch that a branch will be accepted.
	check(ctx context.Context) error
	checkBranch(ctx context.Context, branch string) (warning string, err error)
	// inspect returns what is there for a story whose first branch has the given name. local maps branches to their commits.
	inspect(ctx context.Context, first string, local func(branch string) string) (branchFacts, error)
	// trackBase notes the commit that the base was found on.
	trackBase(commit string) error
	// publish returns the pull request for a commit, or nil if the work stays here.
	publish(ctx context.Context, c *claim, commit string, delivery work.Delivery) (*work.PullRequest, outcome, error)
}

// localBranches leaves the work on this machine.
type localBranches struct {
	repo     *git.Checkout
	settings config.Loop
}

func (localBranches) check(context.Context) error                         { return nil }
func (localBranches) checkBranch(context.Context, string) (string, error) { return "", nil }
func (localBranches) trackBase(string) error                              { return nil }
func (localBranches) publish(context.Context, *claim, string, work.Delivery) (*work.PullRequest, outcome, error) {
	return nil, done, nil
}

func (l localBranches) inspect(_ context.Context, first string, local func(string) string) (b branchFacts, err error) {
	b.name, b.next = newestName(first, func(name string) bool { return local(name) != "" })
	if b.base, b.staysLocal = local(l.settings.Base), true; b.base == "" {
		b.base, err = l.repo.Resolve("refs/remotes/" + l.settings.Remote + "/" + l.settings.Base)
	}
	if err == nil && b.base == "" {
		err = work.Faultf(work.Usage, "there is no branch %s to start from; name the base with --base", l.settings.Base)
	}
	return b, err
}

// pullRequests pushes the work and opens a pull request for it.
type pullRequests struct {
	forge    Forge
	repo     *git.Checkout
	settings config.Loop
}

func (p *pullRequests) check(ctx context.Context) error { return p.forge.Check(ctx) }

func (p *pullRequests) checkBranch(ctx context.Context, branch string) (string, error) {
	return p.repo.CheckPush(ctx, p.settings.Remote, p.settings.Base, branch)
}

func (p *pullRequests) trackBase(commit string) error {
	return p.repo.Track(p.settings.Remote, p.settings.Base, commit)
}

func (p *pullRequests) inspect(ctx context.Context, first string, local func(string) string) (b branchFacts, err error) {
	base, remote := p.settings.Base, p.settings.Remote
	pushed, err := p.repo.Fetch(ctx, remote, base, first, first+"-r[0-9]*")
	if err != nil {
		return b, err
	}
	b.name, b.next = newestName(first, func(name string) bool { return pushed[name] != "" || local(name) != "" })
	if b.base, b.pushed = pushed[base], pushed[b.name]; b.base == "" {
		return b, work.Faultf(work.Usage, "%s has no branch %s for pull requests to go to; push it, or name another with --base", remote, base)
	}
	// A private worktree starts from the pushed base and never moves the local one, so that may be ahead.
	if behind, err := p.repo.Contains(b.base, local(base)); err != nil {
		return b, err
	} else if local(base) != "" && !behind && p.repo.Private == nil {
		return b, work.Faultf(work.Broken, "your %s has commits that %s lacks, and a pull request would publish them; push them or move them to a branch, and run again", base, remote)
	}
	b.pull, err = p.forge.Find(ctx, b.name)
	return b, err
}

const pullRequestStep = "pull-request"

func (p *pullRequests) publish(ctx context.Context, c *claim, commit string, delivery work.Delivery) (*work.PullRequest, outcome, error) {
	if out, err := p.pushBranch(ctx, c, commit, c.stillHeld); stops(out, err) {
		return nil, out, err
	}
	opened, err := c.log.EffectWith(pullRequestStep, "open the pull request", func() (*journal.Effected, error) {
		pull, err := p.forge.Deliver(ctx, delivery)
		return &journal.Effected{Pull: &pull}, err
	})
	if err != nil {
		return nil, done, err
	}
	return opened.Pull, done, nil
}

// pushBranch takes some steps first, unless the push is on record. The story is withdrawn when
// somebody else has pushed to the branch meanwhile, since no later try could get past that.
func (p *pullRequests) pushBranch(ctx context.Context, c *claim, commit string, first ...step) (outcome, error) {
	out := done
	_, err := journal.Do(c.log, journal.Step{Name: "push"}, "", func() (_ *journal.Effected, err error) {
		if out, err = inOrder(ctx, first...); stops(out, err) {
			return nil, err
		}
		refusal := p.push(ctx, c, "push", commit, "refs/heads/"+c.Branch)
		if refusal == nil {
			return nil, nil // push has made the record
		}
		pushed, _ := p.repo.Fetch(ctx, p.settings.Remote, c.Branch) // the refusal tells of a remote out of reach
		if ours, err := p.repo.Contains(commit, pushed[c.Branch]); pushed[c.Branch] == "" || ours || err != nil {
			return nil, refusal
		}
		advice := "merge that into the local branch, and run again"
		if revisesPushed(c.Claim) {
			advice = "the next revision starts over from that commit, unless you first merge it into the local branch"
		}
		out = &withdrawn{how: "somebody pushed to " + c.Branch + " meanwhile; " + advice, needsPerson: true}
		return nil, nil
	})
	return out, err
}

func (p *pullRequests) push(ctx context.Context, c *claim, step, commit, ref string) error {
	return c.log.Effect(step, "push "+strings.TrimPrefix(ref, "refs/heads/"), func() error {
		return p.repo.Push(ctx, p.settings.Remote, commit, ref)
	})
}
