package loop

import (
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
	// pushed is the branch's commit on the remote, and tip that or the local one, whichever is ahead. Each may be "".
	pushed, tip string
	diverged    bool
	// inBase says that the base has all of tip's commits, and pushedInBase all of the pushed ones.
	inBase, pushedInBase bool
	pull                 work.PullRequest
	// inPull says that the pull request holds tip. pastPull says that tip goes on from the pull request's head.
	inPull, pastPull bool
	ours             bool
	// staysLocal says that this run will open no pull request for it.
	staysLocal bool
	// restartCommand is what a person types to start the story over.
	restartCommand string
}

// decide returns where work on the branch starts, or why it does not.
func (b branchFacts) decide(restart bool) (claim journal.Claim, skip string) {
	claim = journal.Claim{Branch: b.name, Base: b.base, Start: b.base, Afresh: true}
	merged := b.pull.State == work.PullMerged
	unmerged := b.tip != "" && !b.inBase && (!merged || !b.inPull)
	switch {
	case unmerged && !b.ours:
		return claim, fmt.Sprintf("the branch %s contains somebody else's work; merge, rename or delete it", b.name)
	case restart, merged && !unmerged:
		if b.pushed != "" && !b.pushedInBase {
			claim.Branch = b.next
		}
		return claim, ""
	case b.diverged:
		return claim, fmt.Sprintf("the local branch %s and the pushed one have diverged; merge or rebase them by hand", b.name)
	case merged && b.pastPull:
		return claim, fmt.Sprintf("%s gained commits after %s was merged; open a pull request for those commits, or delete them", b.name, b.pull.URL)
	case b.pull.State == work.PullClosed && (b.tip == "" || b.inPull || b.pastPull):
		return claim, fmt.Sprintf("its pull request was closed unmerged (%s); reopen it, or start over with %s", b.pull.URL, b.restartCommand)
	case b.tip == "" || b.inBase && b.tip != b.base:
		return claim, ""
	}
	claim.Start, claim.Afresh = b.tip, false
	if b.pull.State == work.PullOpen {
		claim.Pull = b.pull
	}
	return claim, ""
}

// awaited says why a story that depends on this branch's story must wait, or returns "".
func (b branchFacts) awaited(key string) string {
	switch unmerged := b.tip != "" && !b.inBase; {
	case b.pull.State == work.PullOpen:
		return fmt.Sprintf("it depends on %s, whose pull request is not merged: %s", key, b.pull.URL)
	case b.pull.State == work.PullClosed && unmerged:
		return fmt.Sprintf("it depends on %s, whose pull request was closed unmerged: %s; merge or delete its branch", key, b.pull.URL)
	case b.staysLocal && b.ours && unmerged:
		return fmt.Sprintf("it depends on %s, whose branch %s is not merged", key, b.name)
	}
	return ""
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

// compare adds how the local branch, the pushed one, the base and the pull request stand to each other.
func (b *branchFacts) compare(repo *git.Checkout, local string, past []journal.Event) error {
	var failed error
	contains := func(commit, ancestor string) bool {
		yes, err := repo.Contains(commit, ancestor)
		if err != nil {
			failed = err
		}
		return yes
	}
	if b.tip = local; local == "" || contains(b.pushed, local) {
		b.tip = b.pushed
	} else if b.pushed != "" {
		b.diverged = !contains(local, b.pushed)
	}
	if b.tip == "" {
		return failed
	}
	b.inBase, b.pushedInBase = contains(b.base, b.tip), contains(b.base, b.pushed)
	// The head of a pull request whose branch is deleted may be a commit that never came here.
	delivered, _ := journal.Last(past, func(_ journal.Header, f *journal.Finished) bool {
		return f.Pull != nil && f.Pull.Number == b.pull.Number
	})
	b.inPull = contains(b.pull.Head, b.tip) || delivered != nil && delivered.Commit == b.tip
	b.pastPull = !b.inPull && contains(b.tip, b.pull.Head) && !contains(b.base, b.pull.Head)
	commits, err := repo.Log(b.base, b.tip)
	if err != nil {
		return err
	}
	begun, _ := journal.Last(past, func(_ journal.Header, e *journal.Branched) bool { return e.Branch == b.name })
	b.ours = b.ours || begun != nil || b.pull.State == work.PullOpen && b.pull.Mine || slices.ContainsFunc(commits, byRalph)
	return failed
}
