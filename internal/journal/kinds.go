package journal

import (
	"encoding/json"
	"time"

	"ralph/internal/work"
)

// The events of a run as a whole.
type (
	// RunStarted opens a run.
	RunStarted struct {
		Command string `json:"text,omitempty"`
		Budget  Budget `json:"budget,omitzero"`
	}
	// Queued lists the stories that a run has before it, in order. It takes at most Max of them.
	Queued struct {
		Stories []string `json:"stories,omitempty"`
		Max     int      `json:"max,omitempty"`
	}
	// Pending lists the open pull requests that need work when a run ends.
	Pending struct {
		Pulls []work.PendingPull `json:"pulls"`
	}
	// RunEnded closes a run. Fault and Error are set when an error ended it.
	RunEnded struct {
		Exit  int            `json:"exit,omitempty"`
		Fault work.FaultKind `json:"fault,omitempty"`
		Error string         `json:"text,omitempty"`
	}
	// Note says what the runner is doing. Title and Branch are set when it takes an interrupted story up again.
	Note struct {
		Text   string `json:"text,omitempty"`
		Title  string `json:"title,omitempty"`
		Branch string `json:"branch,omitempty"`
	}
	// Warning tells of something that went wrong and does not stop the run.
	Warning struct {
		Text string `json:"text,omitempty"`
	}
	// Skipped says why a story was not taken.
	Skipped struct {
		Title  string `json:"title,omitempty"`
		Reason string `json:"text,omitempty"`
	}
	// Waiting begins a wait for the model's service.
	Waiting struct {
		Until  time.Time      `json:"until,omitzero"`
		Fault  work.FaultKind `json:"fault,omitempty"`
		Reason string         `json:"text,omitempty"`
	}
	// Restored says that the database's baseline came back.
	Restored struct {
		Duration time.Duration `json:"duration_ns,omitempty"`
	}
	// Rescued names work that was saved under a ref.
	Rescued struct {
		Ref    string `json:"ref,omitempty"`
		Commit string `json:"commit,omitempty"`
		What   string `json:"text,omitempty"`
	}
)

// The events of a round, in about the order in which they happen.
type (
	// Claiming opens a round. It is stored before the tracker is asked.
	Claiming struct {
		Title  string `json:"title,omitempty"`
		Branch string `json:"branch,omitempty"`
		Claim  *Claim `json:"claim"`
	}
	// Claimed says that the story is this checkout's.
	Claimed struct{}
	// Branched says that the story's branch is checked out at the commit that the round starts from.
	// One with a step is stored before the branch moves to a merge with conflicts, or back from it.
	Branched struct {
		Branch string `json:"branch,omitempty"`
		Commit string `json:"commit,omitempty"`
	}
	// Surveyed says that the round looked for open tasks. With no Survey they are the claim's.
	Surveyed struct {
		Survey *Survey `json:"survey,omitempty"`
		// Undone are the tasks on which there is a decision that no commit has taken up.
		Undone []string `json:"undone,omitempty"`
	}
	// CallStarted comes before a paid call.
	CallStarted struct {
		Call
		// The call counts as CapUSD if it reports no cost, or as Tokens if its model has no price.
		CapUSD float64 `json:"cost_usd,omitempty"`
		Tokens int     `json:"tokens,omitempty"`
	}
	// CallEnded holds a call's reply. Its Tree has the call's edits. Fault and Error are set when it was cut short.
	CallEnded struct {
		Call
		Reply    work.Reply     `json:"reply"`
		CostUSD  float64        `json:"cost_usd,omitempty"` // what counts against the budgets
		Tokens   int            `json:"tokens,omitempty"`   // the same, if its model has no price
		Duration time.Duration  `json:"duration_ns,omitempty"`
		Fault    work.FaultKind `json:"fault,omitempty"`
		Error    string         `json:"text,omitempty"`
		// Time is the header's, for those who have the body alone.
		Time time.Time `json:"-"`
	}
	// Proved holds the proofs that the runner made on a tree.
	Proved struct {
		Dir      string        `json:"dir,omitempty"` // its artifacts, below the run's
		Tree     string        `json:"tree,omitempty"`
		Proofs   []work.Proof  `json:"proofs,omitempty"`
		Duration time.Duration `json:"duration_ns,omitempty"`
	}
	// Planned holds a task's accepted plan. Digest stands for the task's text.
	Planned struct {
		Title  string    `json:"title,omitempty"`
		Plan   work.Plan `json:"plan"`
		Digest string    `json:"digest,omitempty"`
		// Lean says that no call made it: the whole task is one slice.
		Lean bool `json:"lean,omitempty"`
	}
	// Contracted holds the accepted contract.
	Contracted struct {
		Contract work.Contract `json:"contract"`
		// Covers has a digest of each task, with its criteria, that it was written for.
		Covers []string `json:"covers,omitempty"`
	}
	// Asked says that the header's task waits for a person's answer. A question on a whole story or a draft has that key there.
	Asked struct {
		Question string `json:"text,omitempty"`
		// Digest stands for what people had written on the task by then, and Told counts the story's decisions.
		Digest string `json:"digest,omitempty"`
		Told   int    `json:"told,omitempty"`
		// Again says that an earlier round asked it, and this one found no answer.
		Again bool `json:"again,omitempty"`
	}
	// Stuck holds implement's reason for giving a slice up.
	Stuck struct {
		Reason string `json:"text,omitempty"`
	}
	// SetAside says that the round goes on without the header's task. Ref and Commit hold its last attempt, if it left one.
	SetAside struct {
		Reason string `json:"text,omitempty"`
		Ref    string `json:"ref,omitempty"`
		Commit string `json:"commit,omitempty"`
	}
	// AttemptFailed says why a try was refused.
	AttemptFailed struct {
		Phase    work.Phase `json:"phase,omitempty"`
		Findings []string   `json:"findings,omitempty"`
	}
	// Committed is stored before the branch moves to the commit. Built is set for a slice.
	Committed struct {
		Commit  string      `json:"commit,omitempty"`
		Tree    string      `json:"tree,omitempty"`
		Subject string      `json:"text,omitempty"`
		Built   *work.Built `json:"built,omitempty"`
	}
	// TaskDone says that all slices of a task are committed.
	TaskDone struct{}
	// Reviewed holds what came of review, fix and deslop, which ended on Commit.
	Reviewed struct {
		Commit string        `json:"commit,omitempty"`
		Review work.Reviewed `json:"review"`
	}
	// Intended comes before a change to the outside world.
	Intended struct {
		What string `json:"text,omitempty"`
	}
	// Effected says that the change is made. Pull is set when it opened a pull request.
	Effected struct {
		Pull *work.PullRequest `json:"pull,omitempty"`
	}
	// Finished says how the round came out. For a blocked story the header names the task and the slice.
	Finished struct {
		Title    string            `json:"title,omitempty"`
		Outcome  Outcome           `json:"outcome,omitempty"`
		Reason   string            `json:"text,omitempty"`
		Findings []string          `json:"findings,omitempty"`
		Branch   string            `json:"branch,omitempty"`
		Commit   string            `json:"commit,omitempty"`
		Pull     *work.PullRequest `json:"pull,omitempty"`
		// Digest stands for the story as its backlog shows it from now on.
		Digest string `json:"digest,omitempty"`
	}
	// Released says that the claim is given up, which closes the round.
	Released struct{}
)

// PullURL returns the pull request's address, or "".
func (f *Finished) PullURL() string {
	if f.Pull == nil {
		return ""
	}
	return f.Pull.URL
}

// unknown keeps a line of a kind that a later release added.
type unknown struct {
	name Kind
	line json.RawMessage
}

// Budget is the most that a run, and each of its stories, may spend. Earlier releases did not store it.
type Budget struct {
	USD      float64 `json:"usd,omitempty"`
	StoryUSD float64 `json:"story_usd,omitempty"`
	Tokens   int     `json:"tokens,omitempty"`
}

// Call says what a call is for and what it started from.
type Call struct {
	Phase  work.Phase `json:"phase,omitempty"`
	Dir    string     `json:"dir,omitempty"` // its artifacts, below the run's
	Branch string     `json:"branch,omitempty"`
	Commit string     `json:"commit,omitempty"`
	Tree   string     `json:"tree,omitempty"`
	// Told counts the story's decisions that its prompt could draw on.
	Told int `json:"told,omitempty"`
}

// Claim holds all that a round starts from.
type Claim struct {
	Story    work.Story `json:"story"`
	Checkout string     `json:"checkout"`
	// Backlog names where the story came from.
	Backlog string `json:"backlog"`
	Branch  string `json:"branch"`
	// Base is the base branch's commit, and Start the commit to go on from: the base, or the branch's tip.
	Base  string `json:"base"`
	Start string `json:"start"`
	// Afresh says that nothing from earlier rounds counts.
	Afresh bool `json:"afresh,omitempty"`
	// Lean and PlanOnly are the settings as they were at the claim. They choose the steps, so they hold for the whole round.
	Lean     bool `json:"lean,omitempty"`
	PlanOnly bool `json:"plan_only,omitempty"`
	// InTurn says that the flow chooses when tasks are planned. A round that the first release began plans all of them first.
	InTurn bool `json:"in_turn,omitempty"`
	// Pull is the branch's open pull request, and Feedback what a revision answers.
	Pull     work.PullRequest `json:"pull,omitzero"`
	Feedback []work.Feedback  `json:"feedback,omitempty"`
	// ByFirstRelease says that Story was read by a release that rendered some descriptions otherwise.
	ByFirstRelease bool `json:"-"`
}

// Survey is the work that was open at one point of a round.
type Survey struct {
	Tasks []work.Task `json:"tasks"`
}

// Outcome is how a round came out.
type Outcome string

// The outcomes.
const (
	Working     Outcome = "working" // not finished: running, paused or killed
	Delivered   Outcome = "delivered"
	Draft       Outcome = "draft"
	Blocked     Outcome = "blocked"
	Asking      Outcome = "waiting"   // for the answer to a question
	OnlyPlanned Outcome = "planned"   // plan-only stopped it
	Withdrawn   Outcome = "withdrawn" // a person, or another checkout, took it
	Unchanged   Outcome = "unchanged" // its branch held all the work already
)

// Cost is what the call counts as.
func (c *CallEnded) Cost() work.Cost {
	return work.Cost{CostUSD: c.CostUSD, Tokens: c.Tokens, AtMost: c.Reply.CostUnknown && (c.CostUSD > 0 || c.Tokens > 0)}
}
