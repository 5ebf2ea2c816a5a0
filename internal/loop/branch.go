package loop

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// branchFacts are what git and the forge say about a story's branch.
type branchFacts struct {
	// name is the story's newest branch, and next the name for a fresh start where name would need a forced push.
	name, next string
	base       string // the base branch's commit, freshly fetched
	// tip is the local or the pushed branch, whichever is ahead; "" when there is neither.
	tip              string
	pushed, diverged bool
	// inBase says that the base has all of tip's commits, and pushedInBase all of the pushed ones.
	inBase, pushedInBase bool
	pull                 work.PullRequest
	// inPull says that the pull request holds tip. pastPull says that tip goes on from the pull request's head.
	inPull, pastPull bool
	ours             bool
}

// decide returns where work on the branch starts, or why it does not.
func (b branchFacts) decide(restart bool) (claim journal.Claim, skip string) {
	claim = journal.Claim{Branch: b.name, Base: b.base, Start: b.base, Afresh: true}
	merged := b.pull.State == work.PullMerged
	switch {
	case b.tip != "" && !b.inBase && !b.ours && (!merged || !b.inPull):
		return claim, fmt.Sprintf("the branch %s holds somebody else's work; merge, rename or delete it", b.name)
	case restart, merged && (b.tip == "" || b.inBase || b.inPull):
		if b.pushed && !b.pushedInBase {
			claim.Branch = b.next
		}
		return claim, ""
	case b.diverged:
		return claim, fmt.Sprintf("the local and the pushed %s have diverged; bring them together by hand", b.name)
	case merged && b.pastPull:
		return claim, fmt.Sprintf("%s gained commits after %s was merged; deliver or delete them", b.name, b.pull.URL)
	case b.pull.State == work.PullClosed && (b.tip == "" || b.inPull || b.pastPull):
		return claim, fmt.Sprintf("its pull request was closed unmerged (%s); reopen it, or start over with `ralph story KEY --restart`", b.pull.URL)
	case b.tip == "" || b.inBase && b.tip != b.base:
		return claim, ""
	}
	claim.Start, claim.Afresh = b.tip, false
	if b.pull.State == work.PullOpen {
		claim.Pull = b.pull
	}
	return claim, ""
}

// inspectBranch fetches the base and the story's branch, and gathers the facts.
func (r *Runner) inspectBranch(ctx context.Context, story work.Story, past *history) (branchFacts, error) {
	settings := r.Settings.Loop
	first := story.Branch
	if first == "" {
		first = settings.BranchPrefix + story.Key
	}
	if first == settings.Base {
		return branchFacts{}, work.Faultf(work.Usage, "%s names the base, %s, as its branch, and ralph never commits there; give it a branch of its own", story.Key, first)
	}
	if err := r.Checkout.CheckBranchName(first); err != nil {
		return branchFacts{}, err
	}
	var pushed map[string]string
	local, _, err := r.Checkout.Branches()
	if err == nil && r.Forge != nil {
		pushed, err = r.Checkout.Fetch(ctx, settings.Remote, settings.Base, first, first+"-r[0-9]*")
	}
	if err != nil {
		return branchFacts{}, err
	}
	b := branchFacts{}
	b.name, b.next = newestName(first, func(name string) bool { return pushed[name] != "" || local["refs/heads/"+name].Commit != "" })
	if b.base, err = r.baseCommit(local["refs/heads/"+settings.Base].Commit, pushed[settings.Base]); err != nil {
		return b, err
	}
	if r.Forge != nil {
		if b.pull, err = r.Forge.Find(ctx, b.name); err != nil {
			return b, err
		}
	}
	return r.compareBranch(b, local["refs/heads/"+b.name].Commit, pushed[b.name], past)
}

// newestName returns the last of NAME, NAME-r2, NAME-r3 and so on that exists, and the one after it.
func newestName(first string, exists func(string) bool) (name, next string) {
	const most = 50
	name, next = first, first+"-r2"
	for n := 2; n <= most; n++ {
		if candidate := fmt.Sprintf("%s-r%d", first, n); exists(candidate) {
			name, next = candidate, fmt.Sprintf("%s-r%d", first, n+1)
		}
	}
	return name, next
}

// baseCommit returns the commit that stories start from.
func (r *Runner) baseCommit(local, pushed string) (string, error) {
	settings := r.Settings.Loop
	if r.Forge == nil {
		if local != "" {
			return local, nil
		}
		tracking, err := r.Checkout.Resolve("refs/remotes/" + settings.Remote + "/" + settings.Base)
		if err == nil && tracking == "" {
			err = work.Faultf(work.Usage, "there is no branch %s to start from; name the base with --base", settings.Base)
		}
		return tracking, err
	}
	if pushed == "" {
		return "", work.Faultf(work.Usage, "%s has no branch %s for pull requests to go to; push it, or name another with --base", settings.Remote, settings.Base)
	}
	behind, err := r.Checkout.Contains(pushed, local)
	if err == nil && local != "" && !behind {
		err = work.Faultf(work.Broken, "your %s has commits that %s lacks, and a pull request would publish them; push them or move them to a branch, and run again",
			settings.Base, settings.Remote)
	}
	return pushed, err
}

func (r *Runner) compareBranch(b branchFacts, local, pushed string, past *history) (branchFacts, error) {
	var failed error
	contains := func(commit, ancestor string) bool {
		yes, err := r.Checkout.Contains(commit, ancestor)
		if err != nil {
			failed = err
		}
		return yes
	}
	b.tip, b.pushed = local, pushed != ""
	if local == "" || contains(pushed, local) {
		b.tip = pushed
	} else if b.pushed {
		b.diverged = !contains(local, pushed)
	}
	if b.tip == "" {
		return b, failed
	}
	b.inBase, b.pushedInBase = contains(b.base, b.tip), contains(b.base, pushed)
	// The head of a pull request whose branch is deleted may be a commit that never came here.
	delivered, _ := last(past.events, journal.Finished, func(e journal.Event) bool { return e.Pull != nil && e.Pull.Number == b.pull.Number })
	b.inPull = contains(b.pull.Head, b.tip) || delivered.Commit == b.tip
	b.pastPull = !b.inPull && contains(b.tip, b.pull.Head) && !contains(b.base, b.pull.Head)
	commits, err := r.Checkout.Log(b.base, b.tip)
	if err != nil {
		return b, err
	}
	// A PRD names its branch itself, so what is on it is the PRD's work.
	b.ours = r.PRD || past.branched(b.name) || b.pull.State == work.PullOpen && b.pull.Mine ||
		slices.ContainsFunc(commits, func(c git.Commit) bool { return c.Trailers[taskTrailer] != "" })
	return b, failed
}
