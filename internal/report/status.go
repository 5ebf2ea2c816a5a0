package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// State says what a checkout's newest run is doing, or how it ended.
type State string

// The states.
const (
	Idle     State = "idle" // there has been no run
	Running  State = "running"
	Waiting  State = "waiting"
	Paused   State = "paused"
	Killed   State = "killed"
	Failed   State = "failed"
	Finished State = "finished"
)

// Stop is a request that a run has not acted on yet.
type Stop string

// The requests of `ralph stop`.
const (
	StopAfterSlice Stop = "after-slice"
	StopNow        Stop = "now"
)

// Status is what `ralph status --json` prints. Fields are only ever added to it.
type Status struct {
	Version int        `json:"version"`
	State   State      `json:"state"`
	Run     *RunStatus `json:"run,omitempty"`
	// Cost is the spend of all runs.
	work.Cost
	// Stories has those with a live claim first, then those with a question or a decision that waits, then the newest.
	Stories []StoryStatus `json:"stories"`
	Saved   []Saved       `json:"saved"`
}

// RunStatus is the newest run.
type RunStatus struct {
	ID           string         `json:"id"`
	Command      string         `json:"command"`
	PID          int            `json:"pid,omitempty"`
	Started      time.Time      `json:"started"`
	Ended        time.Time      `json:"ended,omitzero"`
	WaitingUntil time.Time      `json:"waiting_until,omitzero"`
	Stop         Stop           `json:"stop,omitempty"`
	ExitCode     *int           `json:"exit_code,omitempty"`
	Fault        work.FaultKind `json:"fault,omitempty"`
	Error        string         `json:"error,omitempty"`
	work.Cost
	Calls     int    `json:"calls"`
	Artifacts string `json:"artifacts"`
}

// StoryStatus is one story over all its runs. Task, Slice, Attempt and Phase are set while it is claimed.
type StoryStatus struct {
	Key     string          `json:"key"`
	Title   string          `json:"title"`
	Outcome journal.Outcome `json:"outcome"`
	Claimed bool            `json:"claimed"`
	Branch  string          `json:"branch"`
	PullURL string          `json:"pull_url,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Task    string          `json:"task,omitempty"`
	Slice   int             `json:"slice,omitempty"`
	Attempt int             `json:"attempt,omitempty"`
	Phase   work.Phase      `json:"phase,omitempty"`
	work.Cost
	Calls   int       `json:"calls"`
	Updated time.Time `json:"updated"`
	// Left is filled in for the first stories, and for each that has a question or a decision.
	Left
}

// Status reads only the journal's checkpoint, the events after it, and those of a few stories.
func (s Source) Status() (Status, error) {
	state, holder, err := readState(s.Home)
	if err != nil {
		return Status{}, err
	}
	decisions, err := s.Home.Decisions("")
	if err != nil {
		return Status{}, err
	}
	status := statusOf(s.Home, state, holder, s.Refs)
	for i, story := range status.Stories {
		told := decisionsOn(story.Key, decisions)
		if i < maxShown || len(state.Stories[story.Key].Questions) > 0 || len(told) > 0 {
			events, err := s.Home.StoryEvents(state, story.Key)
			if err != nil {
				return status, err
			}
			status.Stories[i].Left = leftBy(events, told)
		}
	}
	// A decision that waits must not drop off the end of a long list.
	settled := func(story StoryStatus) int {
		if story.Claimed || len(story.Questions)+len(story.Decisions) > 0 {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(status.Stories, func(a, b StoryStatus) int { return settled(a) - settled(b) })
	return status, nil
}

// readState tries the lock on both sides of the reading, so that a run which starts
// or ends meanwhile is not taken for a killed one.
func readState(home journal.Home) (journal.State, journal.Holder, error) {
	holder, running, err := home.Running()
	if err != nil {
		return journal.State{}, holder, err
	}
	state, err := home.State()
	if err == nil && !running {
		holder, _, err = home.Running()
	}
	return state, holder, err
}

// runState needs the holder of the lock, which is zero when nobody has it.
func runState(run journal.Run, holder journal.Holder) State {
	switch {
	case !run.Ended.IsZero():
		return endState(run.Exit)
	case holder.Run != run.ID:
		return Killed
	case !run.WaitingUntil.IsZero():
		return Waiting
	}
	return Running
}

func statusOf(home journal.Home, state journal.State, holder journal.Holder, refs map[string]string) Status {
	status := Status{Version: 1, State: Idle, Cost: state.Cost, Stories: storyStatuses(state), Saved: SavedWork(state.Rescues, refs)}
	if len(state.Runs) == 0 {
		return status
	}
	run := state.Runs[len(state.Runs)-1]
	status.State = runState(run, holder)
	status.Run = &RunStatus{
		ID: run.ID, Command: run.Command, Started: run.Started, Ended: run.Ended, Fault: run.Fault, Error: run.Error,
		Cost: run.Cost, Calls: run.Calls, Artifacts: home.Artifacts(run.ID),
	}
	if !run.Ended.IsZero() {
		status.Run.ExitCode = &run.Exit
	} else if status.State != Killed {
		status.Run.PID, status.Run.WaitingUntil = holder.PID, run.WaitingUntil
	}
	return status
}

func storyStatuses(state journal.State) []StoryStatus {
	live, asking, rest := []StoryStatus{}, []StoryStatus{}, []StoryStatus{}
	newestFirst := func(a, b *journal.Story) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.Key, b.Key)) }
	for _, s := range slices.SortedFunc(maps.Values(state.Stories), newestFirst) {
		story := StoryStatus{
			Key: s.Key, Title: s.Title, Outcome: s.Outcome, Claimed: s.Live, Branch: s.Branch, PullURL: s.PullURL,
			Reason: s.Reason, Cost: s.Cost, Calls: s.Calls, Updated: s.Updated,
		}
		if s.Live {
			story.Task, story.Slice, story.Attempt, story.Phase = s.Task, s.Slice, s.Attempt, s.Phase
			live = append(live, story)
		} else if len(s.Questions) > 0 {
			if s.Outcome == "" {
				story.Title, story.Outcome = draftTitle, journal.Asking
			}
			asking = append(asking, story)
		} else if s.Outcome != "" {
			rest = append(rest, story)
		}
	}
	return append(append(live, asking...), rest...)
}
