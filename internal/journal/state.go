package journal

import (
	"cmp"
	"slices"
	"time"

	"ralph/internal/work"
)

// keptRuns is how many runs a State lists. The log has them all.
const keptRuns = 50

// State is what follows from all events so far.
type State struct {
	// Offset is how many bytes of the log it covers, and Events how many lines.
	Offset int64 `json:"offset"`
	Events int   `json:"events"`
	work.Cost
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
	work.Cost
	Calls int `json:"calls"`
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
	// Questions are those that its last round left open.
	Questions []work.Question `json:"questions,omitempty"`
	// Live says that this checkout's claim stands.
	Live bool `json:"live,omitempty"`
	// Task, Slice, Attempt and Phase say where its last call was.
	Task    string     `json:"task,omitempty"`
	Slice   int        `json:"slice,omitempty"`
	Attempt int        `json:"attempt,omitempty"`
	Phase   work.Phase `json:"phase,omitempty"`
	work.Cost
	Calls   int       `json:"calls"`
	Updated time.Time `json:"updated"`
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
	switch body := e.Body.(type) {
	case *RunStarted:
		s.Runs = append(s.Runs, Run{ID: e.Run, Command: body.Command, Started: e.Time, Offset: s.Offset})
		s.Runs = s.Runs[max(0, len(s.Runs)-keptRuns):]
	case *CallStarted:
		s.Call = &e
	case *CallEnded:
		s.Call = nil
		s.Count(body.Cost())
	case *Rescued:
		s.Rescues = WithRescue(s.Rescues, e.Header, body)
	}
	// A killed run's last call is closed by the next run, under the killed run's name.
	for i := range slices.Backward(s.Runs) {
		if s.Runs[i].ID == e.Run {
			s.Runs[i].apply(e)
			break
		}
	}
	if e.Story != "" && !Is[*Skipped](e) {
		s.story(e.Story, size).apply(e)
	}
	s.Offset += size
	s.Events++
}

// WithRescue adds a rescue to a list, in place of an earlier one under the same ref.
func WithRescue(list []Rescue, at Header, saved *Rescued) []Rescue {
	list = slices.DeleteFunc(list, func(r Rescue) bool { return r.Ref == saved.Ref })
	return append(list, Rescue{Ref: saved.Ref, Story: at.Story, What: saved.What, Time: at.Time})
}

func (r *Run) apply(e Event) {
	r.WaitingUntil = time.Time{}
	switch body := e.Body.(type) {
	case *Waiting:
		r.WaitingUntil = body.Until
	case *CallEnded:
		r.Count(body.Cost())
		r.Calls++
	case *RunEnded:
		r.Ended, r.Exit, r.Fault, r.Error = e.Time, body.Exit, body.Fault, body.Error
	}
}

// story returns a story's summary, whose spans then cover the next line too.
func (s *State) story(key string, size int64) *Story {
	if s.Stories == nil {
		s.Stories = map[string]*Story{}
	}
	story := s.Stories[key]
	if story == nil {
		story = &Story{Key: key}
		s.Stories[key] = story
	}
	if s.Open != key || len(story.Spans) == 0 {
		story.Spans = append(story.Spans, [2]int64{s.Offset, s.Offset})
	}
	s.Open, story.Spans[len(story.Spans)-1][1] = key, s.Offset+size
	return story
}

func (s *Story) apply(e Event) {
	s.Updated = e.Time
	switch body := e.Body.(type) {
	case *Claiming:
		s.Title, s.Branch, s.Outcome, s.Reason, s.Live = body.Title, body.Branch, Working, "", true
		s.Questions = nil
	case *Asked:
		s.Questions = append(s.Questions, work.Question{Task: e.Task, Text: body.Question, Time: e.Time})
	case *CallStarted:
		s.Task, s.Slice, s.Attempt, s.Phase = e.Task, e.Slice, e.Attempt, body.Phase
		if body.Phase == work.PhaseDraft { // which has no claim
			s.Questions = nil
		}
	case *CallEnded:
		s.Count(body.Cost())
		s.Calls++
	case *Finished:
		s.Outcome, s.Reason, s.PullURL = body.Outcome, body.Reason, cmp.Or(body.PullURL(), s.PullURL)
	case *Released:
		s.Live = false
	}
}
