package loop

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// changeSince says how a person has changed what an interrupted round was to build, or returns "".
func (d *dispatcher) changeSince(ctx context.Context, past *journal.History) (string, error) {
	// A story that cannot be read is left to the round, which asks whether it is still there.
	now, _ := d.flow.backlog.Story(ctx, past.Story)
	for _, t := range now.Tasks {
		was, known := taskAtStart(past, t.Key)
		if known && reworded(was, t, d.run.project.Redactor.String) || !known && !t.Built && buildingIsOver(past) {
			return t.Key + " has changed since the last run, so it is planned again", nil
		}
	}
	decisions, err := d.run.project.Home.Decisions(past.Story)
	if err != nil {
		return "", err
	} else if key := toldAfterBuilding(past, decisions); key != "" {
		return "a person has made a decision on " + key + " since it was built, so it is planned again", nil
	}
	files, repo, base := d.flow.records.Files(), d.run.project.Checkout, d.run.project.Settings.Loop.Base
	if len(files) == 0 || files[0].Loose {
		return "", nil
	}
	if tip, err := repo.Tip(base); err != nil || tip == "" {
		return "", err
	} else if edit, err := repo.Run("rev-list", "-1", tip, "^"+past.Claim().Base, "--", files[0].Path); err != nil || edit == "" {
		return "", err
	}
	return files[0].Path + " has changed on " + base + " since the last run, so ralph first merges the base into the story's branch", nil
}

// buildingIsOver reports whether the round has looked for open tasks for the last time.
func buildingIsOver(past *journal.History) bool {
	last := journal.InRound[*journal.Surveyed](past)
	return last != nil && last.Survey != nil && !slices.ContainsFunc(last.Survey.Tasks, func(t work.Task) bool { return !t.Built })
}

// toldAfterBuilding returns a task with a decision that came too late for the round's last survey, if the review is still to end.
func toldAfterBuilding(past *journal.History, decisions []work.Decision) string {
	round := past.Round()
	last, at := journal.Last[*journal.Surveyed](round, nil)
	if last == nil || !slices.ContainsFunc(round[:at], journal.Is[*journal.TaskDone]) ||
		slices.ContainsFunc(round[at:], func(e journal.Event) bool { return journal.Is[*journal.Planned](e) || journal.Is[*journal.Reviewed](e) }) {
		return ""
	}
	for _, key := range undone(decisions, past.All()) {
		if !slices.Contains(last.Undone, key) {
			return key
		}
	}
	return ""
}

// taskAtStart returns a task as the newest round first read it on its branch.
func taskAtStart(past *journal.History, key string) (work.Task, bool) {
	var tasks []work.Task
	for _, e := range past.Round() {
		if surveyed, ok := e.Body.(*journal.Surveyed); ok && surveyed.Survey != nil {
			tasks = append(tasks, surveyed.Survey.Tasks...)
		}
	}
	tasks = append(tasks, past.Claim().Story.Tasks...)
	if i := slices.IndexFunc(tasks, func(t work.Task) bool { return t.Key == key }); i >= 0 {
		return boundedTask(tasks[i]), true
	}
	return work.Task{}, false
}

// reworded reports whether a task asks for something else now, beyond what the agent's amendments changed.
func reworded(was, now work.Task, redact func(string) string) bool {
	for _, amendment := range now.Amendments {
		if criteria, err := amendment.Apply(was.Criteria, nil); err == nil && amendment.Authority == work.AgentAuthority {
			was.Criteria = criteria
		}
	}
	text := func(t work.Task) string {
		return redact(strings.Join(append([]string{t.Title, t.Description}, t.Criteria...), "\n"))
	}
	return text(was) != text(now)
}
