package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/journal"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// draftTitle stands for a story that has no title, since the draft of its PRD has a question.
const draftTitle = "The draft of a PRD"

// Left is what a story leaves for people to answer, decide or know.
type Left struct {
	Questions    []Question     `json:"questions,omitempty"`
	Stuck        []Setback      `json:"stuck,omitempty"`
	OpenFindings []work.Finding `json:"open_findings,omitempty"`
	MergeNotes   []string       `json:"merge_notes,omitempty"`
	// Decisions are those of `ralph tell` that no commit has taken up yet. A story with Questions shows their answers instead.
	Decisions []work.Decision `json:"decisions,omitempty"`
}

// Question is one that a task waits on. Tell is the command that answers it, and Answer what that has stored since.
type Question struct {
	Task   string    `json:"task"`
	Text   string    `json:"text"`
	Time   time.Time `json:"time"`
	Tell   string    `json:"tell"`
	Answer string    `json:"answer,omitempty"`

	// told counts the story's decisions that came before it.
	told int
}

// Setback is the agent's reason for giving up on a task that is not built yet.
type Setback struct {
	Task   string `json:"task"`
	Reason string `json:"reason"`
}

func tellCommand(key string) string { return "ralph tell " + shellescape.Quote(key) + ` "YOUR ANSWER"` }

// add takes in the story's next event.
func (l *Left) add(e journal.Event) {
	unstick := func() { l.Stuck = slices.DeleteFunc(l.Stuck, func(s Setback) bool { return s.Task == e.Task }) }
	switch body := e.Body.(type) {
	case *journal.Claiming:
		if l.Questions, l.Stuck = nil, nil; body.Claim != nil && body.Claim.Afresh {
			*l = Left{}
		}
	case *journal.CallStarted:
		if body.Phase == work.PhaseDraft { // which has no claim
			l.Questions = nil
		}
	case *journal.Asked:
		l.Questions = append(l.Questions, Question{Task: e.Task, Text: body.Question, Time: e.Time, Tell: tellCommand(e.Task), told: body.Told})
	case *journal.Stuck:
		unstick()
		l.Stuck = append(l.Stuck, Setback{e.Task, body.Reason})
	case *journal.TaskDone:
		unstick()
	case *journal.Reviewed:
		l.OpenFindings, l.MergeNotes = body.Review.Settled().Open, body.Review.MergeNotes
	}
}

// leftBy returns what a story's events leave. decisions are all that `ralph tell` has stored for it.
func leftBy(events []journal.Event, decisions []work.Decision) (l Left) {
	for _, e := range events {
		l.add(e)
	}
	for i, q := range l.Questions {
		for _, d := range decisions[min(q.told, len(decisions)):] {
			if d.Concerns(q.Task) {
				l.Questions[i].Answer = d.Text
			}
		}
	}
	if len(l.Questions) == 0 {
		l.Decisions = journal.Unbuilt(decisions, events)
	}
	return l
}

func decisionsOn(story string, all []work.Decision) []work.Decision {
	return slices.DeleteFunc(slices.Clone(all), func(d work.Decision) bool { return d.Story != story })
}

// row is a line of a summary or a status. Its text is not yet safe to print.
type row struct{ label, text string }

// maxRows bounds the findings, and the merge notes, that are listed for one story.
const maxRows = 10

// rows leaves out a setback that the story's reason gives in full.
func (l Left) rows(reason string) (rows []row) {
	for _, q := range l.Questions {
		if rows = append(rows, row{"question", q.Task + ": " + q.Text}); q.Answer != "" {
			rows = append(rows, row{"answered", q.Answer})
		} else {
			rows = append(rows, row{"to answer", q.Tell})
		}
	}
	for _, d := range l.Decisions {
		rows = append(rows, row{"your decision", join(": ", d.Task, d.Text) + " (waits for a run to build it)"})
	}
	for _, s := range l.Stuck {
		if !strings.Contains(oneLine(reason), wholeLine(s.Reason)) {
			rows = append(rows, row{"stuck", s.Task + ": " + s.Reason})
		}
	}
	list := func(label string, texts []string) {
		for _, text := range texts[:min(len(texts), maxRows)] {
			rows = append(rows, row{label, clip.Chars(text, maxLine)})
		}
		if more := len(texts) - maxRows; more > 0 {
			rows = append(rows, row{label, fmt.Sprintf("and %d more; `ralph report` shows them", more)})
		}
	}
	list("open", findingTexts(l.OpenFindings))
	list("to merge", l.MergeNotes)
	return rows
}

func findingTexts(findings []work.Finding) (texts []string) {
	for _, finding := range findings {
		texts = append(texts, fmt.Sprintf("%s: %s", finding.Severity, finding.Text))
	}
	return texts
}
