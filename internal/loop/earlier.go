package loop

import (
	"cmp"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// earlierWork is what was done for a story before a claim.
type earlierWork struct {
	claim journal.Claim
	// events are those of the earlier rounds, and commits those that the branch has at the claim.
	events  []journal.Event
	commits []git.Commit
}

func newEarlierWork(repo *git.Checkout, claim journal.Claim, events []journal.Event) (e earlierWork, err error) {
	if e.claim, e.events = claim, events; claim.Start != claim.Base {
		e.commits, err = repo.Log(claim.Base, claim.Start)
	}
	return e, err
}

func byRalph(commit git.Commit) bool { return commit.Trailers[taskTrailer] != "" }

func byPerson(commit git.Commit) bool { return !byRalph(commit) && !commit.Merge }

// interrupted reports whether this checkout had the story already, so that its last round was cut short.
func (e earlierWork) interrupted() bool { return e.claim.Story.Holder == e.claim.Checkout }

// newestMark returns the last slice that the commits hold of the task as it reads now.
func newestMark(t *task, commits []git.Commit) (newest sliceMark) {
	for _, commit := range commits {
		if mark, ok := readSliceMark(commit); ok && mark.task == t.Key && mark.digest == taskDigest(t.Task) {
			newest = mark
		}
	}
	return newest
}

// restorePlan gives a task the plan that it was built by up to a mark. If the journal has lost that, or has a later plan, it is planned again.
func (e earlierWork) restorePlan(t *task, mark sliceMark) {
	planned, at := journal.Last(e.events, func(h journal.Header, _ *journal.Planned) bool { return h.Task == t.Key })
	if planned == nil || planned.Digest != mark.digest || len(planned.Plan.Slices) != mark.of {
		return
	}
	if _, built := journal.Last(e.events, func(h journal.Header, _ *journal.Committed) bool { return h.Task == t.Key }); built >= 0 && built < at {
		return
	}
	t.plan, t.committed = planned.Plan, mark.n
	for _, later := range e.events[at:] {
		if commit, ok := later.Body.(*journal.Committed); ok && commit.Built != nil && later.Task == t.Key {
			t.adopt(commit.Built.Amendments)
		}
	}
}

// sinceSentBack leaves out the commits that were delivered before a person sent the task back:
// by reopening it, or with a comment or a commit on its draft.
func (e earlierWork) sinceSentBack(key string) []git.Commit {
	commit, sentBack := e.lastDelivery(key)
	since := e.commits[slices.IndexFunc(e.commits, func(c git.Commit) bool { return c.ID == commit })+1:]
	if commit != "" && (sentBack || slices.ContainsFunc(since, byPerson)) {
		return since
	}
	return e.commits
}

// lastDelivery returns the commit that ralph last gave to people in a pull request, or "". The task is
// sent back if it was moved to done then, or if people have written what ralph had not read then.
func (e earlierWork) lastDelivery(key string) (commit string, sentBack bool) {
	comments := commentsFor(e.claim.Story, key)
	if end, at := journal.Last(e.events, func(_ journal.Header, f *journal.Finished) bool { return f.Pull != nil }); end != nil {
		moved, _ := journal.Last(e.events[:at], func(h journal.Header, _ *journal.Effected) bool { return h.Name == doneStep(key) })
		began, _ := journal.Last(e.events[:at], func(_ journal.Header, c *journal.Claiming) bool { return !isRevision(*c.Claim) })
		return end.Commit, moved != nil || began != nil && digest(commentsFor(began.Claim.Story, key)) != digest(comments)
	}
	// On a CI runner or a colleague's machine the open pull request stands in for the journal.
	if e.claim.Pull.Number > 0 && !e.interrupted() {
		for _, commit := range slices.Backward(e.commits) {
			if byRalph(commit) {
				return commit.ID, !e.claim.Pull.Draft || slices.ContainsFunc(comments, func(c work.Comment) bool { return c.Time.After(commit.Time) })
			}
		}
	}
	return "", false
}

// commentsFor returns people's comments on a story and on one of its tasks.
func commentsFor(story work.Story, key string) []work.Comment {
	for _, t := range story.Tasks {
		if t.Key == key {
			return slices.Concat(boundedComments(story.Comments), boundedComments(t.Comments))
		}
	}
	return boundedComments(story.Comments)
}

// sameAs reports whether a round ended on the story and the commit that the claim starts from.
func (e earlierWork) sameAs(end *journal.Finished) bool {
	return end.Commit == e.claim.Start && (end.Digest == storyDigest(e.claim.Story) || end.Digest != "" && end.Digest == e.claim.Story.WholeDigest && len(e.claim.Story.Decisions) == 0)
}

// blockedAlike counts the newest rounds that all ended blocked, with nothing changed since.
func (e earlierWork) blockedAlike() (count int) {
	for _, event := range slices.Backward(e.events) {
		if end, ok := event.Body.(*journal.Finished); ok {
			if end.Outcome != journal.Blocked || !e.sameAs(end) {
				break
			}
			count++
		}
	}
	return count
}

// lastEnd returns how the last round ended. A revision that was blocked or made no commit leaves the story as the round before it did.
func (e earlierWork) lastEnd() (end *journal.Finished) {
	revision := false
	for _, event := range e.events {
		switch body := event.Body.(type) {
		case *journal.Claiming:
			revision = isRevision(*body.Claim)
		case *journal.Finished:
			if revision && end != nil && end.Outcome == journal.Draft && body.Outcome == journal.Delivered && body.Commit != end.Commit {
				continue // it clears no finding, so its commits are new ones on the draft, which call for a review
			}
			if !revision || end == nil || body.Outcome != journal.Blocked && body.Commit != end.Commit {
				end = body
			} else {
				moved := *end
				moved.Commit = cmp.Or(body.Commit, end.Commit)
				end = &moved
			}
		}
	}
	return end
}
