package journal

import (
	"time"

	"ralph/internal/work"
)

// History is what the journal holds on one story since it last started afresh.
type History struct {
	Story  string
	events []Event
	start  int // where the newest round begins
}

// History reads a story's history, as far as the state covers the log.
func (h Home) History(state State, story string) (*History, error) {
	events, err := h.StoryEvents(state, story)
	history := &History{Story: story}
	for _, e := range events {
		// The first release left no mark of opening the records. Its first survey implies that.
		if Is[*Surveyed](e) && e.Name == "survey/1" {
			history.add(Event{Header{Story: story, Step: Step{Name: "open"}}, &Effected{}})
		}
		history.add(e)
	}
	return history, err
}

func (h *History) add(e Event) {
	if claiming, ok := e.Body.(*Claiming); ok {
		if claiming.Claim.Afresh {
			h.events = nil
		}
		h.start = len(h.events)
	}
	h.events = append(h.events, e)
}

// All returns the events of all rounds, oldest first.
func (h *History) All() []Event { return h.events }

// Round returns the newest round's events.
func (h *History) Round() []Event { return h.events[h.start:] }

// OfRound returns the history of the newest round alone.
func (h *History) OfRound() *History { return &History{Story: h.Story, events: h.Round()} }

// Earlier returns the events before the newest round.
func (h *History) Earlier() []Event { return h.events[:h.start] }

// InRound returns the newest round's last body of the type T, or nil.
func InRound[T Body](h *History) T {
	body, _ := Last[T](h.Round(), nil)
	return body
}

// Live reports whether the newest round is still open.
func (h *History) Live() bool { return InRound[*Claiming](h) != nil && InRound[*Released](h) == nil }

// Claim returns the newest round's claim, or the zero value.
func (h *History) Claim() Claim {
	if claiming := InRound[*Claiming](h); claiming != nil {
		return *claiming.Claim
	}
	return Claim{}
}

// Heads returns the commits that the newest round has put its branch on, oldest first.
func (h *History) Heads() []string {
	var commits []string
	for _, e := range h.Round() {
		switch body := e.Body.(type) {
		case *Branched:
			commits = append(commits, body.Commit)
		case *Committed:
			commits = append(commits, body.Commit)
		}
	}
	return commits
}

// SpentUSD is the cost since the story's claim was last given up.
func (h *History) SpentUSD() float64 {
	var usd float64
	for _, e := range h.events {
		switch body := e.Body.(type) {
		case *CallEnded:
			usd += body.CostUSD
		case *Released:
			usd = 0
		}
	}
	return usd
}

// Effort sums up all rounds: their cost, their calls, and the time in calls and proofs.
func (h *History) Effort() (cost work.Cost, calls int, worked time.Duration) {
	for _, e := range h.events {
		if call, ok := e.Body.(*CallEnded); ok {
			cost.Count(call.Cost())
			calls++
		}
		worked += e.Duration()
	}
	return cost, calls, worked
}

// Built returns the evidence for a commit of a slice, or nil.
func (h *History) Built(commit string) *work.Built {
	if made, _ := Last(h.events, func(_ Header, c *Committed) bool { return c.Commit == commit }); made != nil {
		return made.Built
	}
	return nil
}

// Answers counts the calls that were not cut short.
func (h *History) Answers() (count int) {
	for _, e := range h.events {
		if Is[*CallEnded](e) && !cutShort(e.Body) {
			count++
		}
	}
	return count
}
