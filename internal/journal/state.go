package journal

import (
	"slices"
	"time"

	"ralph/internal/work"
)

// keptRuns is how many runs a State lists. The log has them all.
const keptRuns = 50

// State is what follows from all events so far.
type State struct {
	// Offset is how many bytes of the log it covers, and Events how many lines.
	Offset  int64   `json:"offset"`
	Events  int     `json:"events"`
	CostUSD float64 `json:"cost_usd"`
	// Runs are the newest runs, oldest first.
	Runs    []Run             `json:"runs"`
	Stories map[string]*Story `json:"stories"`
	Rescues []Rescue          `json:"rescues"`
	// Call is the CallStarted event of a call that has not ended: it is running, or its run was killed.
	Call *Event `json:"call,omitempty"`
	// Open is the story of the last event that had one.
	Open string `json:"open,omitempty"`
}

// Run sums up one run. Ended is zero while it runs, and when it was killed.
type Run struct {
	ID      string         `json:"id"`
	Command string         `json:"command"`
	Started time.Time      `json:"started"`
	Ended   time.Time      `json:"ended,omitzero"`
	Exit    int            `json:"exit"`
	Fault   work.FaultKind `json:"fault,omitempty"`
	Error   string         `json:"error,omitempty"`
	CostUSD float64        `json:"cost_usd"`
	Calls   int            `json:"calls"`
	// WaitingUntil is set while the run waits for the model's service.
	WaitingUntil time.Time `json:"waiting_until,omitzero"`
	// Offset is where its events start in the log.
	Offset int64 `json:"offset"`
}

// Story sums up all rounds of one story. One that was never claimed has no Outcome.
type Story struct {
	Key     string  `json:"key"`
	Title   string  `json:"title,omitempty"`
	Branch  string  `json:"branch,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	PullURL string  `json:"pull_url,omitempty"`
	// Live says that this checkout's claim stands.
	Live bool `json:"live,omitempty"`
	// Task, Slice, Attempt and Phase say where its last call was.
	Task    string     `json:"task,omitempty"`
	Slice   int        `json:"slice,omitempty"`
	Attempt int        `json:"attempt,omitempty"`
	Phase   work.Phase `json:"phase,omitempty"`
	CostUSD float64    `json:"cost_usd"`
	Calls   int        `json:"calls"`
	Updated time.Time  `json:"updated"`
	// Spans are the stretches of the log that hold its events, each from one offset to another.
	Spans [][2]int64 `json:"spans"`
}

// Rescue is work that was saved under a ref.
type Rescue struct {
	Ref   string    `json:"ref"`
	Story string    `json:"story,omitempty"`
	What  string    `json:"what"`
	Time  time.Time `json:"time"`
}

// Live returns the stories on which this checkout's claim stands, in order of their keys.
func (s *State) Live() []string {
	var keys []string
	for key, story := range s.Stories {
		if story.Live {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// apply takes in the next event, whose line is size bytes long.
func (s *State) apply(e Event, size int64) {
	s.applyToRun(e)
	switch e.Kind {
	case CallStarted:
		s.Call = &e
	case CallEnded:
		s.Call = nil
		s.CostUSD += e.CostUSD
	case Rescued:
		s.Rescues = slices.DeleteFunc(s.Rescues, func(r Rescue) bool { return r.Ref == e.Ref })
		s.Rescues = append(s.Rescues, Rescue{Ref: e.Ref, Story: e.Story, What: e.Text, Time: e.Time})
	}
	if e.Story != "" && e.Kind != Skipped {
		s.applyToStory(e, size)
	}
	s.Offset += size
	s.Events++
}

func (s *State) applyToRun(e Event) {
	if e.Kind == RunStarted {
		s.Runs = append(s.Runs, Run{ID: e.Run, Command: e.Text, Started: e.Time, Offset: s.Offset})
		s.Runs = s.Runs[max(0, len(s.Runs)-keptRuns):]
	}
	// A killed run's last call is closed by the next run, under the killed run's name.
	for i := len(s.Runs) - 1; i >= 0; i-- {
		run := &s.Runs[i]
		if run.ID != e.Run {
			continue
		}
		run.WaitingUntil = e.Until
		switch e.Kind {
		case CallEnded:
			run.CostUSD += e.CostUSD
			run.Calls++
		case RunEnded:
			run.Ended, run.Exit, run.Fault, run.Error = e.Time, e.Exit, e.Fault, e.Text
		}
		return
	}
}

func (s *State) applyToStory(e Event, size int64) {
	if s.Stories == nil {
		s.Stories = map[string]*Story{}
	}
	story := s.Stories[e.Story]
	if story == nil {
		story = &Story{Key: e.Story}
		s.Stories[e.Story] = story
	}
	if s.Open != e.Story || len(story.Spans) == 0 {
		story.Spans = append(story.Spans, [2]int64{s.Offset, s.Offset})
	}
	story.Spans[len(story.Spans)-1][1] = s.Offset + size
	s.Open, story.Updated = e.Story, e.Time

	switch e.Kind {
	case Claiming:
		story.Title, story.Branch, story.Outcome, story.Reason, story.Live = e.Title, e.Branch, Working, "", true
	case CallStarted:
		story.Task, story.Slice, story.Attempt, story.Phase = e.Task, e.Slice, e.Attempt, e.Phase
	case CallEnded:
		story.CostUSD += e.CostUSD
		story.Calls++
	case Finished:
		story.Outcome, story.Reason = e.Outcome, e.Text
		if e.Pull != nil {
			story.PullURL = e.Pull.URL
		}
	case Released:
		story.Live = false
	}
}
