// Package work owns the words that all other packages share: stories, slices,
// the phases' answers, proofs and the kinds of fault. It touches no file,
// process or server. The JSON names are stored in journals, so they never change.
package work

import (
	"errors"
	"time"
)

// ErrCannotStart is in the error of a claim that the backlog's workflow refused. Nothing of the claim is left.
var ErrCannotStart = errors.New("it cannot be started")

// Story is what becomes one branch and one pull request: a Jira story, a GitHub issue, or a whole PRD.
type Story struct {
	Key         string `json:"key"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"` // Markdown
	URL         string `json:"url,omitempty"`
	// Tracker names the tracker that URL leads to. With none that is Jira.
	Tracker string `json:"tracker,omitempty"`
	// Closes holds the numbers of the forge's own issues that the pull request closes when it is merged.
	Closes []int `json:"closes,omitempty"`
	// Branch is set when the backlog names the branch itself.
	Branch string `json:"branch,omitempty"`
	// Tasks are the sub-tasks that are ralph's and not finished, in the order to build them.
	// A story that has no sub-tasks is its own one task, under the same key.
	Tasks []Task `json:"tasks,omitempty"`
	// Comments are what people wrote on the story, oldest first, without ralph's own.
	Comments []Comment `json:"comments,omitempty"`
	// Questions are those that ralph has posted on the story and its tasks, and Decisions what `ralph tell` has stored for it.
	Questions []Question `json:"questions,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`
	// After names finished stories that this one depends on. Their pull requests may still be unmerged.
	After []string `json:"after,omitempty"`
	// Skip says why the story cannot be taken now: a blocked sub-task, an open dependency, somebody else's work.
	Skip string `json:"skip,omitempty"`
	// Holder is the checkout that has a live claim on the story, if any.
	Holder string `json:"holder,omitempty"`
	// WholeDigest is set when some of its text was shortened, and is the digest that it had before.
	WholeDigest string `json:"whole_digest,omitempty"`
}

// Task is a Jira sub-task, a GitHub sub-issue or a PRD's user story.
type Task struct {
	Key         string `json:"key"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"` // Markdown
	URL         string `json:"url,omitempty"`
	// Criteria are set when the backlog fixes them. Otherwise the plan draws them from the description.
	Criteria []string `json:"criteria,omitempty"`
	// Amendments are those that the backlog has on record for the task.
	Amendments []Amendment `json:"amendments,omitempty"`
	// Comments are what people wrote on the task, oldest first, without ralph's own.
	Comments []Comment `json:"comments,omitempty"`
	// After names the story's tasks that it depends on, where the backlog knows that.
	After []string `json:"after,omitempty"`
	// Built marks a task whose criteria hold already and which only awaits review.
	Built bool `json:"built,omitempty"`
	// WholeDigest is as in Story.
	WholeDigest string `json:"whole_digest,omitempty"`
}

// Comment is a person's remark on an issue or a pull request.
type Comment struct {
	Author string    `json:"author"`
	Text   string    `json:"text"` // Markdown
	Time   time.Time `json:"time,omitzero"`
}

// Status is where an issue goes when ralph is finished with it.
type Status string

// The statuses that the loop asks for. A backlog maps them to its own.
const (
	StatusOpen     Status = "open" // back to where it waits for work
	StatusBlocked  Status = "blocked"
	StatusDone     Status = "done"
	StatusInReview Status = "in-review" // for stories; without a configured status it changes nothing
)

// Amendment replaces or retires a criterion that measurement has refuted.
type Amendment struct {
	Kind        AmendmentKind `json:"kind"`
	Original    string        `json:"original"`
	Replacement string        `json:"replacement,omitempty"`
	Reason      string        `json:"reason"`
	Evidence    string        `json:"evidence"`
	// Authority and Timestamp are the runner's to fill in, never the agent's.
	Authority string `json:"authority,omitempty"`
	Timestamp string `json:"timestamp,omitempty"` // ISO 8601
}

// AgentAuthority marks the amendments that no person made.
const AgentAuthority = "proposed by ralph's implement phase, accepted by its check phase"

// AmendmentKind says what became of the original criterion.
type AmendmentKind string

// The kinds of amendment.
const (
	Replaced   AmendmentKind = "replaced"
	Superseded AmendmentKind = "superseded"
)
