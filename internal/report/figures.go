package report

import (
	"cmp"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// figures are the sums of the runs that a page covers.
type figures struct {
	work.Cost
	Calls               int
	Worked              time.Duration
	Delivered, Attempts int
	Refused             int
	Phases              []*phaseCost
	Warnings            []string
}

type phaseCost struct {
	Phase work.Phase
	work.Cost
	Calls int
	// Share is its cost in percent of the most expensive phase's.
	Share float64
}

func (f *figures) add(e journal.Event) {
	f.Worked += e.Duration()
	switch body := e.Body.(type) {
	case *journal.CallEnded:
		at := slices.IndexFunc(f.Phases, func(c *phaseCost) bool { return c.Phase == body.Phase })
		if at < 0 {
			at, f.Phases = len(f.Phases), append(f.Phases, &phaseCost{Phase: body.Phase})
		}
		f.Phases[at].Count(body.Cost())
		f.Phases[at].Calls++
		f.Count(body.Cost())
		f.Calls++
		if body.Phase == work.PhaseImplement && body.Fault == "" {
			f.Attempts++
		}
	case *journal.AttemptFailed:
		if e.Slice > 0 {
			f.Refused++
		}
	case *journal.Finished:
		if body.Outcome == journal.Delivered {
			f.Delivered++
		}
	case *journal.Warning:
		if e.Story == "" && len(f.Warnings) < maxListed {
			f.Warnings = append(f.Warnings, body.Text)
		}
	}
}

func (f *figures) rankPhases() {
	var highest float64
	size := func(phase *phaseCost) float64 {
		if f.CostUSD == 0 {
			return float64(phase.Tokens)
		}
		return phase.CostUSD
	}
	for _, phase := range f.Phases {
		highest = max(highest, size(phase))
	}
	for _, phase := range f.Phases {
		phase.Share = 100 * size(phase) / cmp.Or(highest, 1)
	}
	slices.SortFunc(f.Phases, func(a, b *phaseCost) int {
		return slices.Index(work.Phases(), a.Phase) - slices.Index(work.Phases(), b.Phase)
	})
}

// meter sets a cost against its budget.
type meter struct {
	Of, Spent, Budget string
	// Share is the spent part, in percent.
	Share float64
	Tone  tone
}

// nearlySpent is the share from which a meter warns.
const nearlySpent = 80

// meters returns one for dollars and one for tokens, as far as the budget limits them.
func meters(of string, spent, budget work.Cost) (all []meter) {
	add := func(spent, budget string, share float64) {
		m := meter{Of: of, Spent: spent, Budget: budget, Share: min(100*share, 100)}
		if m.Share >= nearlySpent {
			m.Tone = doubt
		}
		all = append(all, m)
	}
	if budget.CostUSD > 0 {
		add(work.Cost{CostUSD: spent.CostUSD}.Spent(), work.Cost{CostUSD: budget.CostUSD}.Spent(), spent.CostUSD/budget.CostUSD)
	}
	if budget.Tokens > 0 {
		add(work.Tokens(spent.Tokens), work.Tokens(budget.Tokens), float64(spent.Tokens)/float64(budget.Tokens))
	}
	return all
}
