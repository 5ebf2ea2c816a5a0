package loop

import (
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// inherit reads from the commits' trailers how far earlier rounds got with a task. A task that is
// half built goes on with its plan; if that is lost, or the task has changed, it is planned again.
func (s *round) inherit(t *task) {
	var newest sliceMark
	for _, commit := range s.countingCommits(t) {
		if mark, ok := readSliceMark(commit); ok && mark.task == t.Key && mark.digest == taskDigest(t.Task) {
			newest = mark
		}
	}
	planned, known := last(s.history.earlier(), journal.Planned, func(e journal.Event) bool {
		return e.Task == t.Key && e.Digest == taskDigest(t.Task) && len(e.Plan.Slices) == newest.of
	})
	// Only the PRD itself says that one of its stories is finished.
	t.finished = newest.n > 0 && newest.n == newest.of && !s.PRD
	if known && (t.finished || newest.n < newest.of) {
		t.plan, t.done = clonePlan(*planned.Plan), newest.n
		for _, e := range s.history.earlier() {
			if e.Built != nil && e.Task == t.Key && e.Time.After(planned.Time) {
				t.adopt(e.Built.Amendments)
			}
		}
	}
}

// handover is the last time that ralph gave a task's work to people in a pull request.
type handover struct {
	commit string
	// done says that the task was moved to done then, so that being open now it was reopened.
	done bool
	// commented says that people have written what ralph had not read then.
	commented bool
}

func (s *round) lastHandover(t *task) (handover, bool) {
	earlier, comments := s.history.earlier(), commentsFor(s.claim.Story, t.Key)
	for i, end := range slices.Backward(earlier) {
		if end.Kind == journal.Finished && end.Pull != nil {
			_, done := last(earlier[:i], journal.Effected, func(e journal.Event) bool { return e.Step == doneStep(t.Key) })
			began, read := last(earlier[:i], journal.Claiming, func(e journal.Event) bool { return len(e.Claim.Feedback) == 0 })
			return handover{commit: end.Commit, done: done, commented: read && digest(commentsFor(began.Claim.Story, t.Key)) != digest(comments)}, true
		}
	}
	// On a CI runner or a colleague's machine the open pull request stands in for the journal.
	// A claim that still stands means that its delivery was cut short.
	if s.claim.Pull.Number > 0 && s.claim.Story.Holder != s.id && !s.PRD {
		for _, commit := range slices.Backward(s.inherited) {
			if commit.Trailers[taskTrailer] != "" {
				commented := slices.ContainsFunc(comments, func(c work.Comment) bool { return c.Time.After(commit.Time) })
				return handover{commit: commit.ID, done: !s.claim.Pull.Draft, commented: commented}, true
			}
		}
	}
	return handover{}, false
}

// commentsFor returns people's comments on a story and on one of its tasks.
func commentsFor(story work.Story, key string) []work.Comment {
	for _, t := range story.Tasks {
		if t.Key == key {
			return slices.Concat(story.Comments, t.Comments)
		}
	}
	return story.Comments
}

// countingCommits leaves out what was delivered before a person sent the task back:
// by reopening it, or with a comment or a commit on its draft.
func (s *round) countingCommits(t *task) []git.Commit {
	given, ok := s.lastHandover(t)
	if !ok {
		return s.inherited
	}
	since := s.inherited[slices.IndexFunc(s.inherited, func(c git.Commit) bool { return c.ID == given.commit })+1:]
	if given.done || given.commented || slices.ContainsFunc(since, byPerson) {
		return since
	}
	return s.inherited
}

func byPerson(commit git.Commit) bool { return commit.Trailers[taskTrailer] == "" && !commit.Merge }

// draftStands reports whether the claim's branch is a draft that holds all of the story, with nothing sent back.
func (r *Runner) draftStands(past *history, claim journal.Claim) (bool, error) {
	if !claim.Pull.Draft || claim.Story.Holder == r.id {
		return false, nil
	}
	commits, err := r.Checkout.Log(claim.Base, claim.Start)
	s := &round{Runner: r, history: past, claim: claim, inherited: commits}
	return !slices.ContainsFunc(claim.Story.Tasks, func(source work.Task) bool {
		t := &task{Task: source}
		s.inherit(t)
		return !t.finished
	}), err
}
