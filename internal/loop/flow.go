package loop

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// Flow holds all that differs between the kinds of work. The command line chooses one, and no step asks which.
type Flow struct {
	backlog  Backlog
	records  Records
	way      func(context.Context, *round) (outcome, error)
	claims   claims
	progress progress
	review   reviewPolicy
	order    order
	// reopens says that the records can open a finished task again.
	reopens bool
	// attachments, if set, fetches the files on a story.
	attachments func(context.Context, work.Story) ([]work.Attachment, error)
}

// TrackerFlow takes stories from a tracker. Their commits say what is built, and one review judges them.
// moveToReview says that the tracker has a status for delivered stories.
func TrackerFlow(tracker Tracker, records Records, moveToReview bool) Flow {
	return Flow{
		backlog: boundedBacklog{tracker}, records: records, way: buildStory, attachments: tracker.Attachments,
		claims: trackerClaims{tracker, moveToReview}, progress: progressInCommits{}, order: allTogether, review: singleReview{},
	}
}

// FileFlow takes one story from a file, which itself says what is built. A rejection by the reviewer reopens tasks.
func FileFlow(file Backlog, records Records, settings config.Settings) Flow {
	file = boundedBacklog{file}
	return Flow{
		backlog: file, records: records, way: buildStory,
		claims: fileClaims{file: file, records: records}, progress: progressInFile{file}, review: newReviewInRounds(settings), order: eachInTurn, reopens: true,
	}
}

// fileClaims are no claims. They know that the next run reads a loose file as this one has left it.
type fileClaims struct {
	noClaims
	file    Backlog
	records Records
}

func (f fileClaims) handBack(ctx context.Context, c *claim, _ outcome, _ string) (work.Story, error) {
	left := c.Story
	if files := f.records.Files(); len(files) == 0 || !files[0].Loose {
		return left, nil
	}
	now, err := f.file.Story(ctx, left.Key)
	if err != nil || slices.ContainsFunc(now.Tasks, func(t work.Task) bool { return editedSince(c.Story, t) }) {
		return left, nil //nolint:nilerr // what a person did to the file meanwhile is for the next run to find
	}
	left.Tasks = now.Tasks
	return left, nil
}

// editedSince reports whether a person has changed a task since the story was claimed.
func editedSince(claimed work.Story, now work.Task) bool {
	return slices.ContainsFunc(claimed.Tasks, func(was work.Task) bool {
		return was.Key == now.Key && (reworded(was, now, strings.Clone) || digest(was.Comments) != digest(now.Comments))
	})
}

// NoBacklog is the flow of a single phase on the working tree.
func NoBacklog(records Records) Flow {
	return Flow{records: records, claims: noClaims{}, review: singleReview{}}
}

// forClaim returns the flow of a round. A claim with feedback is a revision, which leaves the backlog alone.
func (f Flow) forClaim(claim journal.Claim) Flow {
	if !claim.InTurn {
		f.order = allTogether
	}
	if isRevision(claim) {
		f.way, f.claims = reviseStory, noClaims{}
	}
	if claim.Lean {
		f.review = f.review.lean()
	}
	return f
}

func isRevision(claim journal.Claim) bool { return len(claim.Feedback) > 0 }

// noRecords are the records of a PRD that is not drafted yet.
type noRecords struct{ Records }

func (noRecords) Brief(fs.FS, work.Story) (work.Brief, error) { return work.Brief{}, nil }
func (noRecords) Files() []work.OwnFile                       { return nil }
