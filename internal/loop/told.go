package loop

import (
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// undone returns the tasks on which there is a decision that no commit has taken up.
func undone(decisions []work.Decision, events []journal.Event) (keys []string) {
	for _, d := range journal.Unbuilt(decisions, events) {
		if d.Task != "" && !slices.Contains(keys, d.Task) {
			keys = append(keys, d.Task)
		}
	}
	return keys
}

// toldStories returns the stories that the flow can take up again for a decision, although they are finished.
func (p *Project) toldStories(flow Flow, state journal.State) (keys []string, err error) {
	if !flow.reopens {
		return nil, nil
	}
	all, err := p.Home.Decisions("")
	for _, key := range slices.Compact(slices.Sorted(slices.Values(mapped(all, func(_ int, d work.Decision) string { return d.Story })))) {
		past, err := p.Home.History(state, key)
		if err != nil {
			return nil, err
		}
		own := slices.DeleteFunc(slices.Clone(all), func(d work.Decision) bool { return d.Story != key })
		if past.Claim().Backlog == flow.backlog.Name() && len(undone(own, past.All())) > 0 {
			keys = append(keys, key)
		}
	}
	return keys, err
}
