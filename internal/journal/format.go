package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"ralph/internal/work"
)

// Version is the format that this release writes. It reads this and every earlier one.
const Version = 1

func (*RunStarted) kind() Kind    { return "run-started" }
func (*Queued) kind() Kind        { return "queued" }
func (*Pending) kind() Kind       { return "pending" }
func (*RunEnded) kind() Kind      { return "run-ended" }
func (*Note) kind() Kind          { return "note" }
func (*Warning) kind() Kind       { return "warning" }
func (*Skipped) kind() Kind       { return "skipped" }
func (*Waiting) kind() Kind       { return "waiting" }
func (*Restored) kind() Kind      { return "restored" }
func (*Rescued) kind() Kind       { return "rescued" }
func (*Claiming) kind() Kind      { return "claiming" }
func (*Claimed) kind() Kind       { return "claimed" }
func (*Branched) kind() Kind      { return "branched" }
func (*Surveyed) kind() Kind      { return "surveyed" }
func (*CallStarted) kind() Kind   { return "call-started" }
func (*CallEnded) kind() Kind     { return "call-ended" }
func (*Proved) kind() Kind        { return "proved" }
func (*Planned) kind() Kind       { return "planned" }
func (*Contracted) kind() Kind    { return "contracted" }
func (*AttemptFailed) kind() Kind { return "attempt-failed" }
func (*Committed) kind() Kind     { return "committed" }
func (*Asked) kind() Kind         { return "asked" }
func (*Stuck) kind() Kind         { return "stuck" }
func (*SetAside) kind() Kind      { return "set-aside" }
func (*TaskDone) kind() Kind      { return "task-done" }
func (*Reviewed) kind() Kind      { return "reviewed" }
func (*Intended) kind() Kind      { return "intended" }
func (*Effected) kind() Kind      { return "effected" }
func (*Finished) kind() Kind      { return "finished" }
func (*Released) kind() Kind      { return "released" }
func (u *unknown) kind() Kind     { return u.name }

var bodies = []Body{
	&RunStarted{}, &RunEnded{}, &Note{}, &Warning{}, &Skipped{}, &Waiting{}, &Restored{}, &Rescued{}, &Claiming{},
	&Claimed{}, &Branched{}, &Surveyed{}, &CallStarted{}, &CallEnded{}, &Proved{}, &Planned{}, &Contracted{}, &AttemptFailed{},
	&Committed{}, &TaskDone{}, &Reviewed{}, &Intended{}, &Effected{}, &Finished{}, &Released{},
	&Asked{}, &Stuck{}, &SetAside{}, &Queued{}, &Pending{},
}

// newBody returns an empty body of a kind, or nil.
func newBody(kind Kind) Body {
	for _, body := range bodies {
		if body.kind() == kind {
			return reflect.New(reflect.TypeOf(body).Elem()).Interface().(Body)
		}
	}
	return nil
}

// MarshalJSON writes the header's and the body's fields as one object.
func (e Event) MarshalJSON() ([]byte, error) {
	if u, ok := e.Body.(*unknown); ok {
		return u.line, nil
	}
	e.Kind = e.Body.kind()
	header, headerErr := json.Marshal(e.Header)
	body, bodyErr := json.Marshal(e.Body)
	if err := errors.Join(headerErr, bodyErr); err != nil || string(body) == "{}" {
		return header, err
	}
	return append(append(header[:len(header)-1], ','), body[1:]...), nil
}

// UnmarshalJSON reads a line of the journal.
func (e *Event) UnmarshalJSON(line []byte) error {
	if err := json.Unmarshal(line, &e.Header); err != nil {
		return err
	}
	if e.V < 1 || e.Kind == "" {
		return errors.New("it has no version or kind")
	}
	if e.Body = newBody(e.Kind); e.Body == nil {
		e.Body = &unknown{name: e.Kind, line: append(json.RawMessage{}, line...)}
		return nil
	}
	if err := json.Unmarshal(line, e.Body); err != nil {
		return err
	}
	switch body := e.Body.(type) {
	case *CallEnded:
		body.Time = e.Time
	case *Claiming:
		if body.Claim == nil {
			return errors.New("its claim is missing")
		}
	}
	return nil
}

func decode(line []byte) (Event, error) {
	var event Event
	err := event.UnmarshalJSON(line)
	switch {
	case event.V > Version:
		return Event{}, fmt.Errorf("a newer ralph wrote this journal (format %d; this one reads up to %d); update ralph", event.V, Version)
	case err != nil:
		return Event{}, fmt.Errorf("this line is damaged (%w); repair the line, or move the journal away; the next run then works out what is done from the commits", err)
	}
	return event, nil
}

// storedClaim is a Claim with the field by which format 1 tells its first two backlogs apart.
type storedClaim struct {
	claimFields
	PRD bool `json:"prd,omitempty"`
}

type claimFields Claim

// MarshalJSON keeps the field prd for those who read a run's events.jsonl.
func (c Claim) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedClaim{claimFields(c), strings.HasPrefix(c.Backlog, work.PRDBacklog(""))})
}

// UnmarshalJSON names the backlog of a claim that has no name for it.
func (c *Claim) UnmarshalJSON(data []byte) error {
	var stored storedClaim
	err := json.Unmarshal(data, &stored)
	switch *c = Claim(stored.claimFields); {
	case c.Backlog != "":
	case stored.PRD:
		c.Backlog = work.PRDBacklog(c.Story.Key)
	default:
		c.Backlog = work.JiraBacklog
	}
	c.ByFirstRelease = stored.Backlog == ""
	return err
}
