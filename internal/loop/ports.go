package loop

import (
	"context"
	"io/fs"

	"ralph/internal/work"
)

// Backlog is where the work comes from.
type Backlog interface {
	// Name is stored in claims. A run goes on only with the interrupted stories of its own backlog.
	Name() string
	// Check verifies that the backlog can be used. It changes nothing.
	Check(ctx context.Context) error
	// Queue returns the keys of the stories that may have work, in rank order. It may lag.
	Queue(ctx context.Context) ([]string, error)
	// Story reads one story as it is now. The key of a task gives its story.
	Story(ctx context.Context, key string) (work.Story, error)
}

// Tracker is a backlog that people share, so it can claim and comment. Every method
// that writes reads the present state first, and is safe to repeat after a crash.
type Tracker interface {
	Backlog
	// Claimed returns the keys of the stories on which the checkout has a live claim.
	Claimed(ctx context.Context, checkout string) ([]string, error)
	// Startable says why the workflow is sure to refuse a claim on the story, or returns "". It changes nothing.
	Startable(ctx context.Context, story work.Story) (string, error)
	// Claim takes the story for the checkout, assigns it and its tasks, and moves them to
	// in-progress. Of several checkouts that try at once exactly one gets true.
	// When the workflow refuses, all is put back and the error wraps work.ErrCannotStart.
	Claim(ctx context.Context, story work.Story, checkout string) (bool, error)
	// Withdrawn says how a person has taken the claimed story, or one of its tasks, away:
	// closed, moved, flagged, reassigned or unlabelled it. It returns "" when nobody has.
	Withdrawn(ctx context.Context, story work.Story) (string, error)
	// Settle moves an issue on, or hands it back as it was. One that is no longer in progress for ralph stays as it is.
	Settle(ctx context.Context, key string, to work.Status) error
	// Comment adds Markdown text to an issue, unless a comment with this id is there.
	Comment(ctx context.Context, key, id, text string) error
	// Release ends the checkout's claim. It changes no status.
	Release(ctx context.Context, story work.Story, checkout string) error
	// Unblocking says what a person does to a blocked task to have it taken again, as in "remove its flag".
	Unblocking() string
	// Attachments returns the files on the story and its tasks.
	Attachments(ctx context.Context, story work.Story) ([]work.Attachment, error)
}

// Records are the files in which a story remembers: its hub and the refactoring pool, or a PRD and its progress.
type Records interface {
	// Brief reads the records from files, which is the base's tree or the checkout.
	Brief(files fs.FS, story work.Story) (work.Brief, error)
	// Files names the records that the settings' protected paths cannot know of.
	Files() []work.OwnFile
	// Open is called with the story's branch checked out, before any phase. What it writes is committed.
	Open(ctx context.Context, story work.Story) error
	// Write adds an entry to the checkout's files. Writing the same entry again changes nothing.
	Write(ctx context.Context, story work.Story, entry work.Entry) error
}

// Agent runs phases.
type Agent interface {
	// Ask makes one call. An error is a fault of the surroundings, and the Reply still holds the cost.
	Ask(ctx context.Context, call work.Call) (work.Reply, error)
	// Priced reports whether the call will count in dollars. If not, it counts in tokens.
	Priced(call work.Call) bool
}

// Forge is where pull requests live.
type Forge interface {
	// Check verifies the credential and the repository. It changes nothing.
	Check(ctx context.Context) error
	// Find returns the branch's open pull request, else its newest, else the zero value.
	Find(ctx context.Context, branch string) (work.PullRequest, error)
	// Deliver opens the pull request for a pushed branch, or updates the open one.
	Deliver(ctx context.Context, delivery work.Delivery) (work.PullRequest, error)
	// Revise brings the open pull request's text up to date. Like Deliver it keeps what people have ticked and written.
	Revise(ctx context.Context, revision work.Revision) error
	// Open returns ralph's open pull requests, oldest first, with what each needs. It uses no journal.
	Open(ctx context.Context) ([]work.OpenPull, error)
	// Feedback returns the threads, reviews, comments and failed checks that ralph has not answered.
	Feedback(ctx context.Context, pull work.PullRequest) ([]work.Feedback, error)
	// Answer replies to a thread, or comments on the pull request for any other kind, once for each Feedback.ID.
	Answer(ctx context.Context, pull work.PullRequest, to work.Feedback, text string) error
}

// Site is the developer's DDEV site and its database. In a project with no
// site only the Guard has anything to do.
type Site interface {
	Guard
	// Begin saves the developer's database and takes the baseline.
	Begin(ctx context.Context) error
	// Reset brings the baseline back, unless the database cannot have changed since
	// the last Prepared or Begin and force is not set. It reports whether it restored.
	Reset(ctx context.Context, force bool) (bool, error)
	// Prepared rebuilds the caches, unless the commands that have just run did, and notes the database's state.
	Prepared(ctx context.Context, ran []string) error
	// Configuration returns a digest of each item of configuration that the database holds, or nil if it cannot tell.
	Configuration(ctx context.Context) (map[string]string, error)
	// Healthy returns a SiteDown fault when DDEV does not answer.
	Healthy(ctx context.Context) error
	// URL is the site's address as people and jobs reach it, or "".
	URL(ctx context.Context) (string, error)
	// LoginLink returns a one-time login link, or "" when the site has no way to give one.
	LoginLink(ctx context.Context) (string, error)
	// End gives the developer's database back, also one that a killed run saved, and prunes old snapshots.
	// With nothing saved it does nothing.
	End(ctx context.Context) error
}

// Guard watches what could make the host run code: the hooks, commands and settings in .ddev/ and .git/.
type Guard interface {
	// Arm opens a run. It trusts what a person changed since the last one, unless that run was
	// killed during a job or stopped by Verify: then a change is a Tampered fault still.
	Arm() error
	// Accept trusts what is there now. It follows the runner's own change of branch.
	Accept() error
	// Verify returns a Tampered fault that names the file, when anything changed.
	Verify() error
}
