package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// storyView is a story as a waterfall: parts in the order of the loop, each with its steps.
type storyView struct {
	Item
	// ID names it within the page.
	ID               string
	URL, Description string
	Calls            int
	// Worked is the time in calls and proofs. Waits and the time between runs are left out.
	Worked time.Duration
	Parts  []*part

	events []journal.Event
	plans  map[string]work.Plan
	needs  []need
	// claimedUSD is what counts against the story's budget.
	claimedUSD float64
	// end is how far the journal was read for it. text and images are the bytes of artifacts that it holds.
	end, text, images int64
}

// part is the planning, one slice, or the review.
type part struct {
	ID, Label, Title string
	Tone             tone
	Attempts         int
	work.Cost
	Steps []*step
	// Changed is the live page's revision in which its steps last changed.
	Changed int

	// linked says that the top of the page leads here, or that the work is here now.
	linked bool
	// attempt is that of the last step. In the planning it starts anew with each task.
	attempt int
}

// Open reports whether it starts with its steps shown.
func (p *part) Open() bool { return p.linked || p.Tone == bad || p.Tone == doubt || p.Attempts > 1 }

// tone colours a result.
type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	doubt   tone = "doubt"
	neutral tone = "neutral"
)

// viewOf turns a story's events into its view.
func viewOf(key string, events []journal.Event, files *pageFiles) *storyView {
	s := &storyView{Item: Item{Key: key}, ID: storyID(key), events: events, plans: map[string]work.Plan{}}
	for i, e := range events {
		s.note(e)
		if journal.Is[*journal.CallStarted](e) && slices.ContainsFunc(events[i:], journal.Is[*journal.CallEnded]) {
			continue
		}
		if step := stepOf(e, s.plans[e.Task], files); step != nil {
			step.ID = s.stepID(i)
			s.add(e, step)
		}
	}
	if s.findNeeds(); s.Outcome == journal.Working {
		s.Parts[len(s.Parts)-1].linked = true
	}
	var elapsed time.Duration
	for _, part := range s.Parts {
		for _, step := range part.Steps {
			whole := float64(cmp.Or(s.Worked, 1)) / 100
			step.Left, step.Width = float64(elapsed)/whole, float64(step.Duration)/whole
			elapsed += step.Duration
		}
	}
	return s
}

func storyID(key string) string { return "story-" + string(journal.InputsOf(key))[:8] }

func (s *storyView) stepID(event int) string { return fmt.Sprintf("%s-%d", s.ID, event) }

func (s *storyView) note(e journal.Event) {
	switch body := e.Body.(type) {
	case *journal.Claiming:
		s.Title, s.Branch, s.Outcome, s.Reason = body.Title, body.Branch, journal.Working, ""
		s.URL, s.Description = body.Claim.Story.URL, body.Claim.Story.Description
		if len(body.Claim.Feedback) > 0 {
			delete(s.plans, s.Key) // a follow-up's slices go by the story's key too
		}
	case *journal.Planned:
		s.plans[e.Task] = body.Plan
	case *journal.CallEnded:
		s.Calls++
		s.claimedUSD += body.CostUSD
	case *journal.Released:
		s.claimedUSD = 0
	case *journal.Finished:
		s.Outcome, s.Reason, s.Link = body.Outcome, body.Reason, cmp.Or(body.PullURL(), s.Link)
	}
}

func (s *storyView) add(e journal.Event, step *step) {
	label, title := s.partOf(e)
	if len(s.Parts) == 0 || (label != "" && label != s.Parts[len(s.Parts)-1].Label) {
		s.Parts = append(s.Parts, &part{ID: fmt.Sprintf("%s-part-%d", s.ID, len(s.Parts)), Label: cmp.Or(label, "Start"), Title: title, Tone: neutral})
	}
	part := s.Parts[len(s.Parts)-1]
	if e.Attempt > 0 && e.Attempt != part.attempt {
		part.attempt, part.Attempts, step.Attempt = e.Attempt, max(part.Attempts, e.Attempt), e.Attempt
	}
	failed, _ := e.Body.(*journal.AttemptFailed)
	if n := len(part.Steps); failed != nil && n > 0 && len(part.Steps[n-1].Remarks) > 0 {
		// The step before has just given the reasons.
		step.Remarks, step.Logs = nil, []excerpt{{Name: count(len(failed.Findings), "finding", "findings"), Text: clip.Chars(visible(join("\n", relabelled(failed.Findings)...)), maxText)}}
	}
	part.Steps = append(part.Steps, step)
	part.Tone = cmp.Or(step.partTone, part.Tone)
	part.Count(step.Cost)
	s.Count(step.Cost)
	s.Worked += step.Duration
}

// inConflict reports whether an event is a step in resolving a conflict.
func inConflict(e journal.Event) bool { return strings.HasPrefix(e.Name, "conflict/") }

// partOf names the part that an event opens or belongs to. With no label it stays in the present one.
func (s *storyView) partOf(e journal.Event) (label, title string) {
	claiming, _ := e.Body.(*journal.Claiming)
	switch {
	case claiming != nil && len(claiming.Claim.Feedback) > 0:
		return "Follow-up", "What the pull request needs"
	case inConflict(e):
		return "Conflict", "Merge the base into the branch"
	case e.Slice > 0:
		if plan := s.plans[e.Task]; e.Slice <= len(plan.Slices) {
			title = plan.Slices[e.Slice-1].Title
		}
		return fmt.Sprintf("%s · slice %d", e.Task, e.Slice), title
	case claiming != nil, phaseOf(e) == work.PhasePlan, phaseOf(e) == work.PhaseContract:
		return "Plan", "What to build, and how to verify it"
	case phaseOf(e) == work.PhaseReview:
		return "Review", "Findings, clean-up and delivery"
	}
	return "", ""
}
