package report

import (
	"fmt"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// planRows shows the plans that a round with plan-only has left: its own, and the earlier ones that it kept.
func planRows(past *journal.History) (rows []row) {
	claim := past.Claim()
	if !claim.PlanOnly {
		return nil
	}
	tasks := claim.Story.Tasks
	if last, _ := journal.Last(past.Round(), func(_ journal.Header, s *journal.Surveyed) bool { return s.Survey != nil }); last != nil {
		tasks = last.Survey.Tasks
	}
	for _, task := range tasks {
		planned := standingPlan(past.All(), task.Key)
		if planned == nil || task.Built {
			continue
		}
		rows = append(rows, row{"plan", join(" ", task.Key, task.Title)})
		for i, criterion := range planned.Plan.Criteria {
			rows = append(rows, row{"", fmt.Sprintf("criterion %d: %s", i+1, criterion)})
		}
		for i, slice := range planned.Plan.Slices {
			rows = append(rows, row{"", join("; ", sliceLine(i, slice), coverage(slice), join(", ", slice.Files...))})
		}
	}
	cost, calls, _ := past.Effort()
	return append(rows, row{"spent", fmt.Sprintf("%s for %s on %s so far", cost.Spent(), count(calls, "call", "calls"), past.Story)})
}

// standingPlan returns a task's last plan, unless that has been carried out or given up since.
func standingPlan(events []journal.Event, task string) *journal.Planned {
	planned, at := journal.Last(events, func(h journal.Header, _ *journal.Planned) bool { return h.Task == task })
	if slices.ContainsFunc(events[at+1:], func(e journal.Event) bool {
		return e.Task == task && (journal.Is[*journal.TaskDone](e) || journal.Is[*journal.Stuck](e) || phaseOf(e) == work.PhasePlan)
	}) {
		return nil
	}
	return planned
}

// sliceLine leaves out the type of a lean round's slice, which implement chooses.
func sliceLine(i int, slice work.Slice) string {
	if slice.Type == "" {
		return fmt.Sprintf("slice %d: %s", i+1, slice.Title)
	}
	return fmt.Sprintf("slice %d (%s): %s", i+1, slice.Type, slice.Title)
}

func coverage(slice work.Slice) string {
	var numbers []string
	for _, n := range slice.Covers {
		numbers = append(numbers, fmt.Sprint(n))
	}
	if len(numbers) == 0 {
		return ""
	}
	return "covers " + join(", ", numbers...)
}
