package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// maxListed bounds the skips that a summary names.
const maxListed = 20

// Summary is what one run came to.
type Summary struct {
	// Home, if set, supplies what earlier runs found out about a story that this one ends.
	Home         journal.Home
	Run, Command string
	// Last is the time of its newest event.
	Started, Last time.Time
	// Ended is false while the run goes on, and when it was killed.
	Ended bool
	Exit  int

	Fault work.FaultKind
	Error string
	work.Cost
	Calls   int
	Stories []Item
	Skips   []Item
	Rescues []journal.Rescue
	// Pending are the open pull requests that still need work.
	Pending []work.PendingPull
}

// Item is one story of a Summary. Link is its pull request.
type Item struct {
	Key, Title, Branch string
	Outcome            journal.Outcome
	Reason, Link       string
	work.Cost
	Left

	plans    []row
	reviewed bool
}

func (i Item) rows() []row { return append(i.Left.rows(i.Reason), i.plans...) }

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
		s.Ended, s.Exit, s.Fault, s.Error = true, body.Exit, body.Fault, body.Error
	case *journal.Skipped:
		s.Skips = append(s.Skips, Item{Key: e.Story, Title: body.Title, Reason: body.Reason})
	case *journal.Pending:
		s.Pending = body.Pulls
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
		story.add(e)
	case *journal.Asked:
		story := s.story(e.Story)
		if story.add(e); story.Branch == "" {
			story.Title, story.Outcome, story.Cost = draftTitle, journal.Asking, s.Cost
		}
	case *journal.Stuck, *journal.TaskDone, *journal.Reviewed:
		story := s.story(e.Story)
		story.add(e)
		story.reviewed = story.reviewed || journal.Is[*journal.Reviewed](e)
	case *journal.CallEnded:
		s.Count(body.Cost())
		s.Calls++
		// A draft comes before its story, and has a key only so that it is paid for once.
		if e.Story != "" && body.Phase != work.PhaseDraft {
			s.story(e.Story).Count(body.Cost())
		}
	case *journal.Finished:
		story := s.story(e.Story)
		story.Title, story.Branch = cmp.Or(body.Title, story.Title), cmp.Or(body.Branch, story.Branch)
		story.Outcome, story.Reason, story.Link = body.Outcome, body.Reason, body.PullURL()
		if s.endsInSkip(e.Story, body) {
			s.Stories = slices.DeleteFunc(s.Stories, func(i Item) bool { return i.Key == e.Story })
		} else if s.Home != "" && !story.reviewed {
			if err := s.recall(story); err != nil {
				story.plans = []row{{"warning", "what earlier runs left open cannot be shown: " + err.Error()}}
			}
		}
	}
}

// recall reads a story's earlier runs too, which may have made its plans or its review.
func (s *Summary) recall(story *Item) error {
	state, err := s.Home.State()
	if err != nil {
		return err
	}
	if known := state.Stories[story.Key]; known != nil { // the runs that came later are left out
		if at := slices.IndexFunc(state.Runs, func(r journal.Run) bool { return r.ID == s.Run }); at >= 0 && at+1 < len(state.Runs) {
			end := state.Runs[at+1].Offset
			known.Spans = slices.DeleteFunc(known.Spans, func(span [2]int64) bool { return span[0] >= end })
			for i := range known.Spans {
				known.Spans[i][1] = min(known.Spans[i][1], end)
			}
		}
	}
	past, err := s.Home.History(state, story.Key)
	if err == nil && len(past.All()) > 0 {
		story.Left, story.plans = leftBy(past.All(), nil), planRows(past)
	}
	return err
}

// reason is the error that ended the run, unless that only repeats a question.
func (s *Summary) reason() string {
	if s.Fault == work.Unanswered && s.has(journal.Asking) {
		return ""
	}
	return s.Error
}

func (s *Summary) has(outcome journal.Outcome) bool {
	return slices.ContainsFunc(s.Stories, func(i Item) bool { return i.Outcome == outcome })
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
	for _, outcome := range []journal.Outcome{
		journal.Delivered, journal.Draft, journal.OnlyPlanned, journal.Asking, journal.Blocked, journal.Withdrawn, journal.Unchanged, journal.Working,
	} {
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
		cmp.Or(join(", ", tally...), "no story taken"), s.Spent(), count(s.Calls, "call", "calls"))
}

func outcomeWord(outcome journal.Outcome) string {
	if outcome == journal.Working {
		return "unfinished"
	}
	return string(outcome)
}

var prdKey = regexp.MustCompile(`^PRD-[0-9a-f]{8}$`)

// fromPRD reports whether the run's story is a PRD, which has no issue to comment on.
func (s *Summary) fromPRD() bool {
	return slices.ContainsFunc(slices.Concat(s.Stories, s.Skips), func(i Item) bool { return prdKey.MatchString(i.Key) })
}

// Next says what a person should do now, or "".
func (s *Summary) Next() string {
	end := ending{s.Command, len(s.Stories) > 0, s.Fault, s.Error}
	asks := s.has(journal.Asking) || s.Exit == work.ExitAttention && !s.has(journal.Draft) && !s.has(journal.Withdrawn) // the latter: a story skipped for its question
	local := slices.IndexFunc(s.Stories, func(i Item) bool { return i.Outcome == journal.Delivered && i.Link == "" })
	switch {
	case !s.Ended || s.Exit == work.ExitPaused:
		return end.carryOn()
	case s.Exit == work.ExitUsage:
		return "" // the command itself may be what is wrong, and the reason says what to do
	case endState(s.Exit) == Failed:
		return "Fix the problem above, then " + end.runAgain()
	case s.has(journal.Blocked) && !slices.ContainsFunc(s.Stories, func(i Item) bool { return i.Outcome == journal.Blocked && i.Link == "" }):
		return "ralph's comments on the pull request say what it could not do. Reply there, or commit a fix to its branch."
	case s.has(journal.Blocked) && s.fromPRD():
		return "`ralph report` shows why a task is blocked. Commit a fix to the branch, or give advice with `ralph tell KEY TEXT`. Then run again."
	case s.has(journal.Blocked):
		return "`ralph report` shows why a story is blocked. Commit a fix to its branch, or give advice with `ralph tell KEY TEXT` or in a comment on the issue. " +
			"Also unblock the issue, as ralph's comment on it explains. Then run again."
	case s.Fault == work.Unanswered, asks && s.fromPRD():
		return "Answer with `ralph tell`. Then " + end.runAgain()
	case asks:
		return "Answer with `ralph tell`, or with a comment on the issue. Then " + end.runAgain()
	case s.has(journal.Draft):
		return "A draft pull request lists what is still open. Resolve those points before you merge it."
	case s.has(journal.OnlyPlanned):
		return "To have a task planned again, change its text or use `ralph tell KEY TEXT`."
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
		add(outcomeWord(story.Outcome), join(" ", story.Key, story.Title, "("+story.Spent()+")"))
		add("", cmp.Or(story.Link, story.Branch))
		add("", story.Reason)
		for _, row := range story.rows() {
			lines = append(lines, fmt.Sprintf("  %-10s %s", row.label, wholeLine(row.text)))
		}
	}
	for _, skip := range s.Skips[:min(len(s.Skips), maxListed)] {
		add("skipped", skip.Key+": "+skip.Reason)
	}
	if more := len(s.Skips) - maxListed; more > 0 {
		add("skipped", fmt.Sprintf("%d more; `ralph logs` names them", more))
	}
	for _, pull := range s.Pending {
		label := "open"
		for _, line := range pull.Lines() {
			lines, label = append(lines, fmt.Sprintf("  %-10s %s", label, wholeLine(line))), ""
		}
	}
	for _, rescue := range s.Rescues {
		add("saved", rescue.What)
		add("", restoreCommand(rescue.Ref))
	}
	label := "reason"
	for _, line := range errorLines(s.reason()) {
		add(label, line)
		label = ""
	}
	return join("\n", append(lines, wholeLine(s.Next()))...) + "\n"
}
