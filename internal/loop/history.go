package loop

import (
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// history is what the journal holds on one story. A round is replayed from its
// start on every run, and a step that the history holds is read, not repeated.
type history struct {
	events []journal.Event // since the story last started afresh
	start  int             // where the newest round begins
	steps  map[stepKey]int // the newest round's last event of each kind and step
	// spentUSD is the cost since the story's claim was last given up.
	spentUSD float64
}

type stepKey struct {
	kind journal.Kind
	step string
}

func (r *Runner) historyOf(key string) (*history, error) {
	state, err := r.state()
	if err != nil {
		return nil, err
	}
	events, err := r.Home.History(state, key)
	h := &history{}
	for _, e := range events {
		h.add(e)
	}
	return h, err
}

func (h *history) add(e journal.Event) {
	if e.Kind == journal.Claiming && e.Claim.Afresh {
		h.events = nil
	}
	if e.Kind == journal.Claiming || h.steps == nil {
		h.start, h.steps = len(h.events), map[stepKey]int{}
	}
	switch e.Kind {
	case journal.CallEnded:
		h.spentUSD += e.CostUSD
	case journal.Released:
		h.spentUSD = 0
	}
	h.steps[stepKey{e.Kind, e.Step}] = len(h.events)
	h.events = append(h.events, e)
}

// step returns the newest round's last event of a kind for a step.
func (h *history) step(kind journal.Kind, step string) (journal.Event, bool) {
	i, ok := h.steps[stepKey{kind, step}]
	if !ok {
		return journal.Event{}, false
	}
	return h.events[i], true
}

func (h *history) has(kind journal.Kind, step string) bool {
	_, ok := h.step(kind, step)
	return ok
}

// live reports whether the newest round is still open.
func (h *history) live() bool { return h.has(journal.Claiming, "") && !h.has(journal.Released, "") }

func (h *history) claim() journal.Claim {
	if e, ok := h.step(journal.Claiming, ""); ok {
		return *e.Claim
	}
	return journal.Claim{}
}

// round returns the newest round's events, and earlier all before them.
func (h *history) round() []journal.Event { return h.events[h.start:] }

func (h *history) earlier() []journal.Event { return h.events[:h.start] }

// heads returns the commits that the newest round has put its branch on, oldest first.
func (h *history) heads() []string {
	var commits []string
	for _, e := range h.round() {
		if e.Kind == journal.Branched || e.Kind == journal.Committed {
			commits = append(commits, e.Commit)
		}
	}
	return commits
}

// last returns the newest of the events that has the kind and fits.
func last(events []journal.Event, kind journal.Kind, fits func(journal.Event) bool) (journal.Event, bool) {
	for _, e := range slices.Backward(events) {
		if e.Kind == kind && (fits == nil || fits(e)) {
			return e, true
		}
	}
	return journal.Event{}, false
}

// branched reports whether this checkout has worked on the branch.
func (h *history) branched(branch string) bool {
	_, ok := last(h.events, journal.Branched, func(e journal.Event) bool { return e.Branch == branch })
	return ok
}

// blockedAlike counts the newest rounds that all ended blocked, on the same story and the same commit.
func (h *history) blockedAlike(digest, commit string) int {
	count := 0
	for _, e := range slices.Backward(h.events) {
		if e.Kind != journal.Finished {
			continue
		}
		if e.Outcome != journal.Blocked || e.Digest != digest || e.Commit != commit {
			break
		}
		count++
	}
	return count
}

// breakdowns returns why a step was paid for and cut short, once for each run in which that happened.
func (h *history) breakdowns(step string) []string {
	var runs, reasons []string
	for _, e := range h.round() {
		if e.Kind == journal.CallEnded && e.Step == step && e.Fault == work.Broken && e.CostUSD > 0 && !slices.Contains(runs, e.Run) {
			runs, reasons = append(runs, e.Run), append(reasons, e.Text)
		}
	}
	return reasons
}
