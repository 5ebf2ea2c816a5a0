package work

import (
	"slices"
	"time"
)

// Built is a finished slice with its evidence.
type Built struct {
	Task     string `json:"task"`
	Title    string `json:"title"` // the task's
	TaskURL  string `json:"task_url,omitempty"`
	Slice    int    `json:"slice"`
	Commit   string `json:"commit"`
	Subject  string `json:"subject"`
	Summary  string `json:"summary,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	// AlreadyMet says that nothing had to change. ByHand says that a person's commits met the criteria.
	AlreadyMet bool        `json:"already_met,omitempty"`
	ByHand     bool        `json:"by_hand,omitempty"`
	Proofs     []Proof     `json:"proofs,omitempty"`
	Evidence   []Evidence  `json:"evidence,omitempty"`
	Amendments []Amendment `json:"amendments,omitempty"`
	// Told counts the story's decisions that check knew of.
	Told int `json:"told,omitempty"`
}

// Evidence is check's result for one criterion.
type Evidence struct {
	N         int    `json:"n"`
	Criterion string `json:"criterion"`
	Result    Result `json:"result"`
	Proof     string `json:"proof"`
	// Tests are those that check named. With none that the runner saw pass, only the model judged the criterion.
	Tests []SeenTest `json:"tests,omitempty"`
}

// Reviewed is what came of review, fix and deslop.
type Reviewed struct {
	Verdict Result `json:"verdict"`
	Summary string `json:"summary,omitempty"`
	Rounds  int    `json:"rounds,omitempty"`
	// Fixed are those whose fix a reviewer has confirmed. Changed are those that the agent says it
	// mended, and that nobody checked again; they keep the name under which the first release stored them.
	Fixed      []Finding `json:"confirmed,omitempty"`
	Changed    []Finding `json:"fixed,omitempty"`
	Open       []Finding `json:"open,omitempty"`
	MergeNotes []string  `json:"merge_notes,omitempty"`
	// Remarks tell of the clean-ups: what was committed, and what was reverted and why.
	Remarks []string `json:"remarks,omitempty"`
}

// Settled returns the result with each severe finding open that was only changed, as the first release left them.
func (r Reviewed) Settled() Reviewed {
	changed := r.Changed
	r.Changed, r.Open = nil, slices.Clone(r.Open)
	for _, finding := range changed {
		if finding.Severity == High {
			r.Open = append(r.Open, finding)
		} else {
			r.Changed = append(r.Changed, finding)
		}
	}
	return r
}

// Delivery is all that a pull request says.
type Delivery struct {
	Story  Story
	Base   string
	Branch string
	// Built holds the branch's slices, oldest first. One known only from its commit has no proofs or evidence.
	Built []Built
	// Amendments are all that the story's criteria have had.
	Amendments []Amendment
	Review     Reviewed
	HubPath    string
	SiteURL    string // the local site, which the QA plan's paths belong to
	QAPlan     []QARow
	QASource   string // as in Brief
	// Draft is set when a severe finding or an inconclusive criterion is left.
	Draft    bool
	CostUSD  float64
	Tokens   int  // of the calls that have no price
	AtMost   bool // as in Cost
	Calls    int
	Duration time.Duration
}

// PullRequest is a pull request as the forge has it. The zero value means that there is none.
type PullRequest struct {
	Number int       `json:"number"`
	URL    string    `json:"url"`
	State  PullState `json:"state"`
	Draft  bool      `json:"draft,omitempty"`
	Head   string    `json:"head,omitempty"` // the commit
	// Mine says that the account which ralph uses opened it.
	Mine bool `json:"mine,omitempty"`
}

// PullState is the state of a pull request.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed"
)

// Revision is what a round of feedback changes in a pull request's text.
type Revision struct {
	// Added holds the round's own slices and cost.
	Added Delivery
	// Whole is all that the pull request has to say now. It is nil when another checkout delivered it.
	Whole *Delivery
}
