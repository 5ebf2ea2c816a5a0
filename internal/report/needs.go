package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// need is something that a person should answer, decide or look at.
type need struct {
	remark
	// Place is the ID of the step that it comes from.
	Place string
	// Advice says what to do, and Command is for the terminal.
	Advice, Command string
	Settled         bool
}

// needsOfStory is a story's part of the list that opens the page. Shown says that the story itself follows below.
type needsOfStory struct {
	ID, Key, Title string
	// Link is its pull request.
	Link  string
	Shown bool
	// Earlier is when an earlier run left it blocked or a draft.
	Earlier time.Time
	Items   []need
}

// Open counts what needs a person.
func (p *page) Open() (n int) {
	if p.Ending != nil {
		n++
	}
	for _, story := range p.Needs {
		for _, item := range story.Items {
			if !item.Settled {
				n++
			}
		}
	}
	return n
}

// addPending lists a pull request with the other needs of its story.
func (p *page) addPending(pull work.PendingPull, title string) {
	at := slices.IndexFunc(p.Needs, func(story needsOfStory) bool { return story.Key == pull.Key })
	if at < 0 {
		shown := slices.ContainsFunc(p.Stories, func(story *storyView) bool { return story.Key == pull.Key })
		at, p.Needs = len(p.Needs), append(p.Needs, needsOfStory{ID: storyID(pull.Key), Key: pull.Key, Title: title, Shown: shown})
	}
	story := &p.Needs[at]
	item := need{
		remark: remark{Tone: doubt, Label: "needs work", Text: "It has " + strings.Join(pull.Needs, " and ") + "."},
		Place:  story.ID, Advice: "To have ralph work on that:", Command: pull.Command,
	}
	if pull.Held != "" {
		item.More = "--follow-up leaves it alone: " + pull.Held
	}
	story.Link, story.Items = pull.URL, append(story.Items, item)
}

// place returns the ID of the step that shows an event, and has its part start open, so that a link can lead there.
func (s *storyView) place(event int) string {
	id := s.stepID(event)
	for _, part := range s.Parts {
		if slices.ContainsFunc(part.Steps, func(step *step) bool { return step.ID == id }) {
			part.linked = true
			return id
		}
	}
	return s.ID
}

// questions are apart from the other needs, since `ralph tell` answers one without an event.
func (s *storyView) questions(decisions []work.Decision) (needs []need) {
	for _, q := range leftBy(s.events, decisions).Questions {
		_, at := journal.Last(s.events, func(h journal.Header, _ *journal.Asked) bool { return h.Task == q.Task })
		asked := need{remark: remark{Tone: doubt, Label: "question", Text: q.Task + ": " + q.Text}, Place: s.place(at), Advice: "To answer:", Command: q.Tell}
		if q.Answer != "" {
			asked.Tone, asked.Settled = neutral, true
			asked.Advice, asked.Command = "Already answered: "+q.Answer, ""
		}
		needs = append(needs, asked)
	}
	return needs
}

func (s *storyView) findNeeds() {
	add := func(event int, what remark, advice string) {
		s.needs = append(s.needs, need{remark: what, Place: s.place(event), Advice: advice})
	}
	finished, end := journal.Last[*journal.Finished](s.events, nil)
	if s.Outcome == journal.Blocked && finished.Pull != nil {
		add(end, remark{Tone: bad, Label: "blocked", Text: s.Reason}, "ralph's comments on the pull request say what it could not do. Reply there, or commit a fix to its branch.")
	} else if s.Outcome == journal.Blocked {
		s.needs = append(s.needs, need{
			remark: remark{Tone: bad, Label: "blocked", Text: s.Reason}, Place: s.place(end),
			Advice:  "Commit a fix to its branch, or give the agent advice. Then unblock its issue, if it has one, and run again. To give advice:",
			Command: "ralph tell " + shellescape.Quote(s.Key) + ` "YOUR ADVICE"`,
		})
	}
	if s.Outcome == journal.Draft {
		add(end, remark{Tone: doubt, Label: "draft", Text: cmp.Or(s.Reason, "The work is handed over as a draft.")}, "Resolve what is still open before you merge it.")
	}
	left := leftBy(s.events, nil)
	for _, stuck := range left.Stuck {
		_, at := journal.Last(s.events, func(h journal.Header, _ *journal.Stuck) bool { return h.Task == stuck.Task })
		add(at, remark{Tone: bad, Label: "agent gave up", Text: stuck.Task + ": " + stuck.Reason}, "")
	}
	_, afresh := journal.Last(s.events, func(_ journal.Header, c *journal.Claiming) bool { return c.Claim.Afresh })
	for i, e := range s.events {
		if commit, ok := e.Body.(*journal.Committed); ok && commit.Built != nil && i > afresh {
			_, proved := journal.Last[*journal.Proved](s.events[:i], nil)
			for _, proof := range commit.Built.Proofs {
				for _, declared := range proof.Declared {
					add(proved, remark{Tone: doubt, Label: "changed test", Text: declared.Test, More: declared.Reason}, "")
				}
			}
		}
	}
	_, review := journal.Last[*journal.Reviewed](s.events, nil)
	for _, finding := range findingRemarks("open finding", left.OpenFindings) {
		add(review, finding, "")
	}
	for _, note := range left.MergeNotes {
		add(review, remark{Tone: neutral, Label: "before merging", Text: note}, "")
	}
}
