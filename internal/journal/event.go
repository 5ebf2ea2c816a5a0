// Package journal owns what a checkout remembers outside the project: an
// append-only log of events, the state that follows from it, the lock and the
// artifacts' folders. Status, reports, costs and recovery all read this log.
package journal

import (
	"time"

	"ralph/internal/work"
)

// Version is the format that this release writes. It reads this and every earlier one.
const Version = 1

// Kind says what happened. Each constant names the fields that it sets,
// beyond Story, Task, Slice and Attempt, which say where the loop was.
type Kind string

// The kinds of event. A reader passes over one that it does not know.
const (
	RunStarted Kind = "run-started" // Text: the command
	RunEnded   Kind = "run-ended"   // Exit; Fault and Text when an error ended it
	Note       Kind = "note"        // Text: what the runner is doing
	Warning    Kind = "warning"     // Text
	Skipped    Kind = "skipped"     // Title; Text: why
	Waiting    Kind = "waiting"     // Until; Fault and Text: for what
	Restored   Kind = "restored"    // the database's baseline came back; Duration
	Rescued    Kind = "rescued"     // Ref, Commit; Text: what was saved

	Claiming Kind = "claiming" // Title, Branch, Claim; it opens a round of work on a story
	Claimed  Kind = "claimed"
	Branched Kind = "branched" // Commit: where the round starts
	Surveyed Kind = "surveyed" // Step, Survey

	CallStarted Kind = "call-started" // Step, Phase, Dir, Tree; CostUSD: the cap
	CallEnded   Kind = "call-ended"   // Step, Phase, Dir, Tree, Reply, Duration; CostUSD: what counts; Fault and Text when cut short
	Proved      Kind = "proved"       // Step, Dir, Tree, Proofs, Duration

	Planned       Kind = "planned"        // Title, Plan, Digest
	Contracted    Kind = "contracted"     // Contract, Digest
	AttemptFailed Kind = "attempt-failed" // Step, Phase, Findings
	Committed     Kind = "committed"      // Step, Commit, Tree; Text: the subject; Built for a slice
	TaskDone      Kind = "task-done"      // Step; all slices of the task are committed
	Reviewed      Kind = "reviewed"       // Step, Commit, Review

	Intended Kind = "intended" // Step; Text: the outside effect that comes next
	Effected Kind = "effected" // Step; Pull for a pull request

	// Finished says how the round came out: Step, Title, Outcome, Text, Branch, Commit, Digest, Pull.
	// For a blocked story Task and Slice say where.
	Finished Kind = "finished"
	Released Kind = "released" // the claim is given up, which closes the round
)

// Outcome is how a round of work on a story came out.
type Outcome string

// The outcomes.
const (
	Working   Outcome = "working" // not finished: running, paused or killed
	Delivered Outcome = "delivered"
	Draft     Outcome = "draft"
	Blocked   Outcome = "blocked"
	Withdrawn Outcome = "withdrawn" // a person, or another checkout, took it
	Unchanged Outcome = "unchanged" // its branch held all the work already
)

// Event is one line of the journal.
type Event struct {
	V    int       `json:"v"`
	Time time.Time `json:"time"`
	Run  string    `json:"run"`
	Kind Kind      `json:"kind"`

	Story   string `json:"story,omitempty"`
	Task    string `json:"task,omitempty"`
	Slice   int    `json:"slice,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	// Step names a unit of work within a round. A resumed run does not repeat a step that it finds finished.
	Step  string     `json:"step,omitempty"`
	Phase work.Phase `json:"phase,omitempty"`

	Title    string         `json:"title,omitempty"`
	Text     string         `json:"text,omitempty"`
	Fault    work.FaultKind `json:"fault,omitempty"`
	Exit     int            `json:"exit,omitempty"`
	Outcome  Outcome        `json:"outcome,omitempty"`
	Findings []string       `json:"findings,omitempty"`
	CostUSD  float64        `json:"cost_usd,omitempty"`
	Duration time.Duration  `json:"duration_ns,omitempty"`
	Until    time.Time      `json:"until,omitzero"`
	// Dir is a folder of artifacts, relative to the run's.
	Dir    string `json:"dir,omitempty"`
	Branch string `json:"branch,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
	Tree   string `json:"tree,omitempty"`
	// Digest stands for the inputs, so that a later round can tell whether the result still holds.
	Digest string `json:"digest,omitempty"`

	Claim    *Claim            `json:"claim,omitempty"`
	Survey   *Survey           `json:"survey,omitempty"`
	Reply    *work.Reply       `json:"reply,omitempty"`
	Proofs   []work.Proof      `json:"proofs,omitempty"`
	Plan     *work.Plan        `json:"plan,omitempty"`
	Contract *work.Contract    `json:"contract,omitempty"`
	Built    *work.Built       `json:"built,omitempty"`
	Review   *work.Reviewed    `json:"review,omitempty"`
	Pull     *work.PullRequest `json:"pull,omitempty"`
}

// Claim holds all that a round of work starts from.
type Claim struct {
	Story    work.Story `json:"story"`
	Checkout string     `json:"checkout"`
	// PRD is set when the story came from a file, not from Jira.
	PRD    bool   `json:"prd,omitempty"`
	Branch string `json:"branch"`
	// Base is the base branch's commit, and Start the commit to go on from: the base, or the branch's tip.
	Base  string `json:"base"`
	Start string `json:"start"`
	// Afresh says that nothing from earlier rounds counts.
	Afresh bool `json:"afresh,omitempty"`
	// Pull is the branch's open pull request, and Feedback what a revise round answers.
	Pull     work.PullRequest `json:"pull,omitzero"`
	Feedback []work.Feedback  `json:"feedback,omitempty"`
}

// Survey is the work that was open at one point of a round.
type Survey struct {
	Tasks []work.Task `json:"tasks"`
}
