package report

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// maxListed bounds the skips that a summary names.
const maxListed = 20

// Summary is what one run came to.
type Summary struct {
	Run, Command string
	// Last is the time of its newest event.
	Started, Last time.Time
	// Ended is false while the run goes on, and when it was killed.
	Ended bool
	Exit  int

	Error   string
	CostUSD float64
	Calls   int
	Stories []Item
	Skips   []Item
	Rescues []journal.Rescue
}

// Item is one story of a Summary. Link is its pull request.
type Item struct {
	Key, Title, Branch string
	Outcome            journal.Outcome
	Reason, Link       string
	CostUSD            float64
}

// Add takes in the next event. Those of other runs are passed over.
func (s *Summary) Add(e journal.Event) {
	if start, ok := e.Body.(*journal.RunStarted); ok && s.Run == "" {
		s.Run, s.Command, s.Started = e.Run, start.Command, e.Time
	}
	if e.Run != s.Run {
		return
	}
	s.Last = e.Time
	switch body := e.Body.(type) {
	case *journal.RunEnded:
		s.Ended, s.Exit, s.Error = true, body.Exit, body.Error
	case *journal.Skipped:
		s.Skips = append(s.Skips, Item{Key: e.Story, Title: body.Title, Reason: body.Reason})
	case *journal.Rescued:
		s.Rescues = journal.WithRescue(s.Rescues, e.Header, body)
	case *journal.Note:
		if body.Branch != "" { // a story that an earlier run claimed is taken up
			story := s.story(e.Story)
			story.Title, story.Branch = body.Title, body.Branch
		}
	case *journal.Claiming:
		story := s.story(e.Story)
		story.Title, story.Branch, story.Outcome, story.Reason = body.Title, body.Branch, journal.Working, ""
	case *journal.CallEnded:
		s.CostUSD += body.CostUSD
		s.Calls++
		// A draft comes before its story, and has a key only so that it is paid for once.
		if e.Story != "" && body.Phase != work.PhaseDraft {
			s.story(e.Story).CostUSD += body.CostUSD
		}
	case *journal.Finished:
		story := s.story(e.Story)
		story.Title, story.Branch = cmp.Or(body.Title, story.Title), cmp.Or(body.Branch, story.Branch)
		story.Outcome, story.Reason, story.Link = body.Outcome, body.Reason, body.PullURL()
		if s.endsInSkip(e.Story, body) {
			s.Stories = slices.DeleteFunc(s.Stories, func(i Item) bool { return i.Key == e.Story })
		}
	}
}

// endsInSkip reports whether a story's end only repeats why it was skipped, as after a claim that the backlog refused.
func (s *Summary) endsInSkip(key string, end *journal.Finished) bool {
	return slices.ContainsFunc(s.Skips, func(i Item) bool { return i.Key == key && i.Reason == end.Reason })
}

func (s *Summary) story(key string) *Item {
	at := slices.IndexFunc(s.Stories, func(i Item) bool { return i.Key == key })
	if at < 0 {
		at, s.Stories = len(s.Stories), append(s.Stories, Item{Key: key, Outcome: journal.Working})
	}
	return &s.Stories[at]
}

// endState names how a run ended.
func endState(exit int) State {
	switch exit {
	case work.ExitOK, work.ExitAttention:
		return Finished
	case work.ExitPaused:
		return Paused
	}
	return Failed
}

// Headline says in one sentence how the run came out. It holds no text of an issue or an agent.
func (s *Summary) Headline() string {
	var tally []string
	for _, outcome := range []journal.Outcome{journal.Delivered, journal.Draft, journal.Blocked, journal.Withdrawn, journal.Unchanged, journal.Working} {
		if n := len(slices.DeleteFunc(slices.Clone(s.Stories), func(i Item) bool { return i.Outcome != outcome })); n > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", n, outcomeWord(outcome)))
		}
	}
	if len(s.Skips) > 0 {
		tally = append(tally, fmt.Sprintf("%d skipped", len(s.Skips)))
	}
	state := "unfinished"
	if s.Ended {
		state = string(endState(s.Exit))
	}
	return fmt.Sprintf("Run %s after %s: %s. %s for %s.", state, span(s.Last.Sub(s.Started)),
		cmp.Or(join(", ", tally...), "no story taken"), money(s.CostUSD), count(s.Calls, "call", "calls"))
}

func outcomeWord(outcome journal.Outcome) string {
	if outcome == journal.Working {
		return "unfinished"
	}
	return string(outcome)
}

// Next says what a person should do now, or "".
func (s *Summary) Next() string {
	local := slices.IndexFunc(s.Stories, func(i Item) bool { return i.Outcome == journal.Delivered && i.Link == "" })
	switch {
	case !s.Ended || s.Exit == work.ExitPaused:
		return "To carry on from here, run the same command again: " + s.Command
	case s.Exit == work.ExitUsage:
		return "" // the command itself may be what is wrong, and the reason says what to do
	case endState(s.Exit) == Failed:
		return "Mend that, then run the same command again: " + s.Command
	case slices.ContainsFunc(s.Stories, func(i Item) bool { return i.Outcome == journal.Blocked }):
		return "`ralph report` shows why a story is blocked. Commit a fix to its branch, or give advice in a Jira comment or the PRD's notes. " +
			"In Jira, also move the sub-task out of blocked. Then run again."
	case s.Exit == work.ExitAttention:
		return "A draft lists what is open. Settle that before you merge it."
	case local >= 0:
		return "The work is on a local branch, for you to review and merge: git diff HEAD..." + shellescape.Quote(s.Stories[local].Branch)
	}
	return ""
}

// Text is the summary for a terminal.
func (s *Summary) Text() string {
	lines := []string{s.Headline()}
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, fmt.Sprintf("  %-10s %s", oneLine(label), oneLine(text)))
		}
	}
	for _, story := range s.Stories {
		add(outcomeWord(story.Outcome), join(" ", story.Key, story.Title, "("+money(story.CostUSD)+")"))
		add("", cmp.Or(story.Link, story.Branch))
		add("", story.Reason)
	}
	for _, skip := range s.Skips[:min(len(s.Skips), maxListed)] {
		add("skipped", skip.Key+": "+skip.Reason)
	}
	if more := len(s.Skips) - maxListed; more > 0 {
		add("skipped", fmt.Sprintf("%d more; `ralph logs` names them", more))
	}
	for _, rescue := range s.Rescues {
		add("saved", rescue.What)
		add("", restoreCommand(rescue.Ref))
	}
	label := "reason"
	for _, line := range errorLines(s.Error) {
		add(label, line)
		label = ""
	}
	return join("\n", append(lines, oneLine(s.Next()))...) + "\n"
}

var markdownMark = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$!]")

func markdown(text string) string { return markdownMark.ReplaceAllString(oneLine(text), `\$0`) }

// webLink returns the address if a browser may follow it, else "".
func webLink(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return ""
	}
	return parsed.String()
}

// Markdown is the summary for a CI job's page.
func (s *Summary) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## ralph\n\n%s\n", markdown(s.Headline()))
	if s.Error != "" {
		fmt.Fprintf(&b, "\n> Reason: %s\n", markdown(s.Error))
	}
	if len(s.Stories) > 0 {
		b.WriteString("\n| Story | Outcome | Where | Cost |\n|---|---|---|--:|\n")
	}
	for _, story := range s.Stories {
		place := markdown(story.Branch)
		if link := webLink(story.Link); link != "" {
			place = "[pull request](<" + markdown(link) + ">)"
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", markdown(join(" ", story.Key, story.Title)),
			markdown(join(": ", outcomeWord(story.Outcome), story.Reason)), place, markdown(money(story.CostUSD)))
	}
	if len(s.Skips)+len(s.Rescues) > 0 {
		b.WriteString("\n")
	}
	for _, skip := range s.Skips[:min(len(s.Skips), maxListed)] {
		fmt.Fprintf(&b, "- Skipped %s\n", markdown(skip.Key+": "+skip.Reason))
	}
	if more := len(s.Skips) - maxListed; more > 0 {
		fmt.Fprintf(&b, "- Skipped %d more, which the log names\n", more)
	}
	for _, rescue := range s.Rescues {
		fmt.Fprintf(&b, "- Saved %s\n", markdown(rescue.What+": "+restoreCommand(rescue.Ref)))
	}
	if next := s.Next(); next != "" {
		fmt.Fprintf(&b, "\n%s\n", markdown(next))
	}
	return b.String()
}
