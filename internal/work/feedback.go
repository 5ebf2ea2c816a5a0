package work

// Feedback is one thing that a revision answers on a pull request.
type Feedback struct {
	// ID changes when a person adds to the text or edits it, and for a check or a conflict with the branch's commit.
	ID string `json:"id"`
	// Kind is empty in what the first release stored. Read it with Is.
	Kind FeedbackKind `json:"kind,omitempty"`
	// Thread is the forge's handle for replies to a review thread.
	Thread string `json:"thread,omitempty"`
	Title  string `json:"title"` // such as "src/cart.php:12", a check's name, or "the review by anna"
	Path   string `json:"path,omitempty"`
	Text   string `json:"text"` // what people wrote, or the end of the check's log
	URL    string `json:"url,omitempty"`
	// Round is the same for all that one revision answers, so that the forge can count revisions.
	Round string `json:"-"`
}

// FeedbackKind says where feedback comes from.
type FeedbackKind string

// The kinds of feedback.
const (
	ThreadFeedback   FeedbackKind = "thread"  // an unresolved review thread
	ReviewFeedback   FeedbackKind = "review"  // a review's summary
	CommentFeedback  FeedbackKind = "comment" // a comment outside threads
	CheckFeedback    FeedbackKind = "check"   // a failed CI check
	ConflictFeedback FeedbackKind = "conflict"
)

// Is returns the kind. The first release knew only threads and checks.
func (f Feedback) Is() FeedbackKind {
	switch {
	case f.Kind != "":
		return f.Kind
	case f.Thread != "":
		return ThreadFeedback
	}
	return CheckFeedback
}

// Conflict returns the feedback that a pull request's head conflicts with the branch called base.
func Conflict(pull PullRequest, base, text string) Feedback {
	return Feedback{ID: "conflict-" + pull.Head, Kind: ConflictFeedback, Title: "the conflict with " + base, Text: text, URL: pull.URL}
}

// OpenPull is an open pull request of ralph's, with what it needs.
type OpenPull struct {
	PullRequest
	// Key is the story's, which may be of any backlog.
	Key, Branch, Base string
	// FailedChecks names the checks that fail on Head, and Unanswered counts people's threads, reviews and comments.
	// Neither holds what ralph has answered.
	FailedChecks []string
	Unanswered   int
	// ChecksRunning says that a check on Head has no result yet.
	ChecksRunning bool
	Merge         MergeState
	// ConflictAnswered says that ralph has answered the Conflict of this Head, and so could not resolve it.
	ConflictAnswered bool
	// Rounds counts the revisions that have answered on it, from any checkout.
	Rounds int
}

// Count adds unanswered feedback to what the pull request needs.
func (p *OpenPull) Count(feedback []Feedback) {
	for _, item := range feedback {
		if item.Is() == CheckFeedback {
			p.FailedChecks = append(p.FailedChecks, item.Title)
		} else {
			p.Unanswered++
		}
	}
}

// MergeState says whether a pull request conflicts with its base.
type MergeState string

// The states of a merge. The forge works it out only when asked, so it is often unknown at first.
const (
	MergeClean     MergeState = "mergeable"
	MergeConflicts MergeState = "conflicting"
	MergeUnknown   MergeState = "unknown"
)
