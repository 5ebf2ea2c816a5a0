package loop

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// progress is how a flow knows what is built already.
type progress interface {
	// survey returns the tasks that are open now, or nil if those of the claim stay so.
	survey(ctx context.Context, key string) (*journal.Survey, error)
	// inherit gives a task what earlier rounds did for it, and reports whether that is all of it.
	inherit(t *task, earlier earlierWork) bool
	// waits says why a new round would only repeat the last one, or returns "". unchanged is
	// how that one ended, if neither the story nor its branch has changed since.
	waits(earlier earlierWork, unchanged *journal.Finished, command storyCommand) string
	// refuses returns a fault when the same story has failed too often to be paid for again unasked.
	refuses(earlier earlierWork, command storyCommand) error
}

// progressInCommits reads a task's progress from the trailers of the branch's commits.
type progressInCommits struct{}

func (progressInCommits) survey(context.Context, string) (*journal.Survey, error) { return nil, nil }

// refuses nothing, since a person has to unblock the story first.
func (progressInCommits) refuses(earlierWork, storyCommand) error { return nil }

func (progressInCommits) inherit(t *task, earlier earlierWork) bool {
	mark := newestMark(t, earlier.sinceSentBack(t.Key))
	earlier.restorePlan(t, mark)
	return mark.n > 0 && mark.n == mark.of
}

func (p progressInCommits) waits(earlier earlierWork, unchanged *journal.Finished, _ storyCommand) string {
	const draft = "its draft waits for a person in "
	const advice = "; ralph looks at it again after a comment on the issue or a new commit"
	claim := earlier.claim
	switch {
	case unchanged == nil:
		// With no journal, as on a CI runner, a draft that holds every task stands for the last round.
		open := slices.ContainsFunc(claim.Story.Tasks, func(t work.Task) bool { return !p.inherit(&task{Task: t}, earlier) })
		if !slices.ContainsFunc(earlier.events, journal.Is[*journal.Finished]) && claim.Pull.Draft && !earlier.interrupted() && !open {
			return draft + claim.Pull.URL + advice
		}
	case unchanged.Outcome == journal.Draft:
		return draft + whereItIs(unchanged) + advice
	case unchanged.Outcome == journal.Unchanged, unchanged.Outcome == journal.Delivered && unchanged.Pull == nil:
		return waitsForMerge(unchanged)
	}
	return ""
}

// progressInFile takes the backlog's word for what is finished. The file changes with the work.
type progressInFile struct{ file Backlog }

func (p progressInFile) survey(ctx context.Context, key string) (*journal.Survey, error) {
	story, err := p.file.Story(ctx, key)
	return &journal.Survey{Tasks: story.Tasks}, err
}

func (progressInFile) inherit(t *task, earlier earlierWork) bool {
	if mark := newestMark(t, earlier.commits); mark.n < mark.of {
		earlier.restorePlan(t, mark)
	}
	return false
}

func (progressInFile) waits(earlier earlierWork, unchanged *journal.Finished, command storyCommand) string {
	switch claim := earlier.claim; {
	case unchanged == nil:
	case unchanged.Outcome == journal.Draft:
		return "its draft waits for a person in " + whereItIs(unchanged) +
			"; ralph looks at it again after a new commit, a change to the PRD, or " + command.of(claim.Story.Key)
	case unchanged.Outcome == journal.Unchanged && claim.Start == claim.Base:
		return nothingBuilt(command.of(claim.Story.Key))
	case unchanged.Outcome == journal.Unchanged, unchanged.Outcome == journal.Delivered:
		return waitsForMerge(unchanged)
	}
	return ""
}

func (progressInFile) refuses(earlier earlierWork, command storyCommand) error {
	const limit = 3
	if earlier.blockedAlike() < limit {
		return nil
	}
	return work.Faultf(work.Broken, "%s ended blocked in the last %d runs, and neither the PRD nor its branch has changed since; "+
		"change one of them, or try again anyway with %s", earlier.claim.Story.Key, limit, command.of(earlier.claim.Story.Key))
}

// sameOnBranch is sameAs for a file that only its branch has, such as a drafted PRD. The commit stands for all of its text.
func (p *picker) sameOnBranch(earlier earlierWork, end *journal.Finished) bool {
	files, claim := p.flow.records.Files(), earlier.claim
	began, _ := journal.Last[*journal.Claiming](earlier.events, nil)
	if len(files) == 0 || files[0].Loose || began == nil || end.Commit != claim.Start || len(began.Claim.Story.Decisions) != len(claim.Story.Decisions) {
		return false
	}
	_, err := fs.Stat(p.repo.FS(claim.Base), files[0].Path)
	return errors.Is(err, fs.ErrNotExist)
}

func waitsForMerge(end *journal.Finished) string {
	return "it is finished and waits to be merged: " + whereItIs(end)
}

func whereItIs(end *journal.Finished) string {
	return cmp.Or(end.PullURL(), "the branch "+end.Branch)
}
