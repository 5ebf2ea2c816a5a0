// Package journal owns what a checkout remembers outside the project: an
// append-only log of events, the state that follows from it, the replay of a
// story's steps, the lock and the artifacts' folders.
package journal

import (
	"fmt"
	"path"
	"time"
)

// Event is one line of the journal.
type Event struct {
	Header
	Body Body
}

// Header says when and where an event happened.
type Header struct {
	V     int       `json:"v"`
	Time  time.Time `json:"time"`
	Run   string    `json:"run"`
	Kind  Kind      `json:"kind"`
	Story string    `json:"story,omitempty"`
	Step
}

// Kind is the stored name of a Body's type.
type Kind string

// Body says what happened. It is a pointer to one of the types in kinds.go.
type Body interface{ kind() Kind }

// Step is a place in a round. Its name is the same on every replay.
type Step struct {
	Task    string `json:"task,omitempty"`
	Slice   int    `json:"slice,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	Name    string `json:"step,omitempty"`
	// Inputs is a digest of what the step's result depends on.
	Inputs Inputs `json:"inputs,omitempty"`
}

// Sub returns a step within this one.
func (s Step) Sub(name string) Step {
	s.Name = path.Join(s.Name, name)
	return s
}

// Try returns the n-th try at this step, from 1.
func (s Step) Try(n int) Step {
	s.Attempt = n
	return s.Sub(fmt.Sprintf("try-%d", n))
}

// Is reports whether the event's body has the type T.
func Is[T Body](e Event) bool {
	_, ok := e.Body.(T)
	return ok
}

// Last returns the newest of the events whose body has the type T and fits, and its index.
// A nil fits takes any. With no such event the body is nil and the index -1.
func Last[T Body](events []Event, fits func(Header, T) bool) (T, int) {
	for i := len(events) - 1; i >= 0; i-- {
		if body, ok := events[i].Body.(T); ok && (fits == nil || fits(events[i].Header, body)) {
			return body, i
		}
	}
	var none T
	return none, -1
}

// Duration returns the time that the event's work took.
func (e Event) Duration() time.Duration {
	switch body := e.Body.(type) {
	case *CallEnded:
		return body.Duration
	case *Proved:
		return body.Duration
	case *Restored:
		return body.Duration
	}
	return 0
}
