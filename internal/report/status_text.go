package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxShown bounds each list of the status for people.
const maxShown = 10

// Text is the status for people.
func (s Status) Text(now time.Time) string {
	var b strings.Builder
	say := func(indent int, text string) {
		if text != "" {
			fmt.Fprintf(&b, "%*s%s\n", indent, "", oneLine(text))
		}
	}
	for _, line := range s.headlines(now) {
		if line != "" {
			b.WriteString(wholeLine(line) + "\n")
		}
	}
	if s.Run != nil {
		say(0, map[Stop]string{
			StopAfterSlice: "It has been asked to stop after the present slice. `ralph stop --now` does not wait for that.",
			StopNow:        "It has been asked to stop now.",
		}[s.Run.Stop])
	}
	if len(s.Stories) > 0 {
		fmt.Fprintf(&b, "\nStories (%s over all runs)\n", s.Spent())
	}
	for _, story := range s.Stories[:min(len(s.Stories), maxShown)] {
		word := outcomeWord(story.Outcome)
		if s.State == Running || s.State == Waiting {
			word = string(story.Outcome)
		}
		fmt.Fprintf(&b, "  %-10s %s (%s)\n", oneLine(word), oneLine(story.Key+" "+story.Title), story.Spent())
		if story.Phase != "" {
			say(13, fmt.Sprintf("last agent call: %s, %s", story.Phase, where(story.Key, story.Task, story.Slice, story.Attempt)))
		}
		say(13, cmp.Or(story.PullURL, story.Branch))
		say(13, story.Reason)
		for _, row := range story.rows(story.Reason) {
			fmt.Fprintf(&b, "%13s%s: %s\n", "", row.label, wholeLine(row.text))
		}
	}
	if len(s.Saved) > 0 {
		b.WriteString("\nSaved work, and how to get it back\n")
	}
	for _, saved := range s.Saved[:min(len(s.Saved), maxShown)] {
		say(2, join(": ", saved.Story, saved.What))
		say(4, restoreCommand(saved.Ref))
	}
	if len(s.Stories) > maxShown || len(s.Saved) > maxShown {
		b.WriteString("\nOnly the newest are shown; `ralph status --json` lists all.\n")
	}
	return b.String()
}

func (s Status) headlines(now time.Time) []string {
	run := s.Run
	if run == nil {
		return []string{"No run has been started in this checkout."}
	}
	facts := fmt.Sprintf("Run %s, started %s: %s for %s", run.ID, run.Started.Local().Format(time.DateTime), run.Spent(), count(run.Calls, "call", "calls"))
	begun := slices.ContainsFunc(s.Stories, func(story StoryStatus) bool { return !story.Updated.Before(run.Started) })
	again := ending{run.Command, begun, run.Fault, run.Error}.carryOn()
	switch s.State {
	case Running:
		return []string{fmt.Sprintf("Running for %s (process %d): %s", span(now.Sub(run.Started)), run.PID, run.Command), facts}
	case Waiting:
		return []string{fmt.Sprintf("Waiting another %s for the model's service (process %d): %s", span(run.WaitingUntil.Sub(now)), run.PID, run.Command), facts}
	case Killed:
		return []string{"Killed before it could finish: " + run.Command, facts, again}
	case Paused:
		return []string{"Paused: " + run.Command, facts, oneLine(run.Error), again}
	case Failed:
		return append([]string{"Stopped by an error: " + run.Command, facts}, shortened(errorLines(run.Error))...)
	default:
		return []string{fmt.Sprintf("Finished after %s: %s", span(run.Ended.Sub(run.Started)), run.Command), facts}
	}
}

func shortened(lines []string) []string {
	for i, line := range lines {
		lines[i] = oneLine(line)
	}
	return lines
}
