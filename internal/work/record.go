package work

// Brief is what a story's records give its phases to read. Each text is bounded,
// however large the files grow.
type Brief struct {
	// Skip says why the records are not fit to start from, such as a hub with no QA plan.
	Skip        string
	HubPath     string
	Hub         string
	QAPlan      []QARow
	QASource    string // where QAPlan was read: the hub's path, or words for the story's description
	Notes       string
	Calibration string
}

// QARow is one step of the QA plan that people wrote.
type QARow struct {
	URL      string `json:"url"`
	Action   string `json:"action"`
	Expected string `json:"expected"`
}

// Entry is what the runner adds to a story's records with one commit.
type Entry struct {
	// ID is the same whenever this entry is written again after a crash, and differs between entries.
	ID string
	// Task is empty for an entry about the whole story.
	Task  string
	Phase Phase // PhaseImplement or PhaseReview
	// Summary says what was built, and Files where.
	Summary      string
	Files        []string
	Notes        []string
	MergeNotes   []string
	Refactorings []string
	Amendments   []Amendment
	Discovered   []NewTask
	// Verified, when not nil, says that Task is built and that exactly these criteria were verified.
	Verified []string
	// Approved and Reopened name the tasks that a review accepted and rejected.
	Approved []string
	Reopened []string
}

// OwnFile is a file of the records that only the runner may change.
type OwnFile struct {
	// Path is relative to the checkout, with slashes; absolute when it lies outside.
	Path string
	// Loose files are not git's: they are updated in place and never committed.
	Loose bool
}
