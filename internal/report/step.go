package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// step is one row of a story: a call, the proofs, a commit or a remark.
type step struct {
	ID   string
	Time time.Time
	// Kind is a phase, or another word that the style sheet has a colour for.
	Kind, Name, Text string
	// Attempt is set on the first step of an attempt.
	Attempt  int
	Duration time.Duration
	work.Cost
	// Left and Width place it on the story's time line, in percent.
	Left, Width float64
	Failed      bool
	Chips       []remark
	Changed     []changedTest
	Remarks     []remark
	Diff        *diff
	Logs        []excerpt
	Shots       []screenshot
	// Files is where its artifacts are, below the folder of all runs.
	Files string

	// partTone is the tone that its part has from here on.
	partTone tone
}

// remark is a labelled text, such as a finding or a criterion's result.
type remark struct {
	Tone              tone
	Label, Text, More string
}

func toneOf(result work.Result) tone {
	return cmp.Or(map[work.Result]tone{work.Pass: good, work.Fail: bad}[result], doubt)
}

// stepOf returns nil for an event that a reader need not see. plan is that of the event's task, if any.
func stepOf(e journal.Event, plan work.Plan, files *pageFiles) *step {
	s := &step{Time: e.Time, Kind: "note", Duration: e.Duration()}
	switch body := e.Body.(type) {
	case *journal.Claiming:
		s.Name, s.Text = "started", "on the branch "+body.Branch
		for _, feedback := range body.Claim.Feedback {
			s.Remarks = append(s.Remarks, remark{Tone: neutral, Label: "to answer", Text: feedback.Title})
		}
	case *journal.CallStarted:
		s.Kind, s.Name, s.Text, s.partTone = string(body.Phase), string(body.Phase), "has not ended yet", neutral
	case *journal.CallEnded:
		s.Text, s.Files = e.Task, folderOf(e.Run, body.Dir)
		s.Shots, s.Diff = files.screenshots(s.Files), files.diff(s.Files, "scratch.patch")
		s.call(body, plan)
	case *journal.Proved:
		s.Files = folderOf(e.Run, body.Dir)
		s.proofs(body.Proofs, plan, files)
	case *journal.Planned:
		s.Name, s.Text = "planned", join(" ", e.Task, body.Title)
		s.plan(body.Plan)
	case *journal.Contracted:
		s.Name, s.Text, s.partTone = "agreed", "The contract: how each criterion will be verified", good
		for _, item := range body.Contract.Items {
			s.Remarks = append(s.Remarks, remark{Tone: neutral, Label: cmp.Or(item.Task, "verify"), Text: item.Criterion, More: item.Verification})
		}
	case *journal.Asked:
		s.Kind, s.Name, s.Text, s.partTone = "doubt", "question", e.Task+": "+body.Question, doubt
	case *journal.Stuck:
		s.Kind, s.Name, s.Text, s.partTone = "bad", "gave up", body.Reason, bad
	case *journal.SetAside:
		s.Kind, s.Name, s.Text = "doubt", "set aside", e.Task+": "+whySetAside(body)
	case *journal.AttemptFailed:
		s.Kind, s.Name, s.partTone = "bad", "refused", bad
		for _, finding := range relabelled(body.Findings) {
			s.Remarks = append(s.Remarks, remark{Tone: bad, Label: "finding", Text: finding})
		}
	case *journal.Committed:
		s.Kind, s.Name, s.Text, s.Chips, s.partTone = "good", "committed", body.Subject, []remark{{Tone: neutral, Label: short(body.Commit)}}, good
		if body.Built != nil {
			s.evidence(*body.Built)
		}
	case *journal.Reviewed:
		s.reviewed(body.Review.Settled())
	case *journal.Finished:
		s.Name, s.Text = string(body.Outcome), join(" — ", body.PullURL(), body.Reason)
		s.partTone = map[journal.Outcome]tone{journal.Delivered: good, journal.Blocked: bad, journal.Draft: doubt, journal.Asking: doubt}[body.Outcome]
		s.Kind = cmp.Or(string(s.partTone), s.Kind)
	case *journal.Warning:
		s.Kind, s.Name, s.Text = "doubt", "warning", body.Text
	case *journal.Waiting:
		s.Kind, s.Name, s.Text = "doubt", "waited", join(": ", span(body.Until.Sub(e.Time)), body.Reason)
	case *journal.Restored:
		s.Kind, s.Name, s.Text = "proofs", "restored", "the database, to the state that each story starts from"
	case *journal.Rescued:
		s.Name, s.Text = "saved", body.What+" ("+body.Ref+")"
	default:
		return nil
	}
	return s
}

// anyAnswer has the fields of all answers that the page shows.
type anyAnswer struct {
	work.ContractEval
	work.Check
	Summary  string         `json:"summary"`
	Verdict  work.Result    `json:"verdict"`
	Findings []work.Finding `json:"findings"`
}

func (s *step) call(e *journal.CallEnded, plan work.Plan) {
	s.Kind, s.Name, s.Cost = string(e.Phase), string(e.Phase), e.Cost()
	if e.Fault != "" || e.Reply.Failure != "" {
		s.Text, s.Failed = callResult(e), true
		return
	}
	var answer anyAnswer
	// A plan has criteria of another shape, and is shown once the runner has accepted it.
	if e.Phase == work.PhasePlan || json.Unmarshal(e.Reply.Answer, &answer) != nil {
		return
	}
	s.Text = answer.Summary
	s.verdict("coverage", answer.Coverage)
	s.verdict("testability", answer.Testability)
	s.verdict("scope", answer.Scope)
	s.verdict("consistency", answer.Consistency)
	s.verdict("standards", answer.Standards)
	s.verdict("tech", answer.Tech)
	s.verdict("acceptance", answer.Acceptance)
	s.verdict("review", work.Verdict{Verdict: answer.Verdict})
	s.Remarks = append(s.Remarks, findingRemarks("finding", answer.Findings)...)
	if e.Phase != work.PhaseCheck { // implement's changed tests are shown with the proofs
		return
	}
	for _, declared := range answer.ChangedTests {
		row := remark{Tone: good, Label: "confirmed", Text: declared.Test, More: declared.Reason}
		if !declared.Confirmed {
			row.Tone, row.Label, s.Failed = bad, "not confirmed", true
		}
		s.Remarks = append(s.Remarks, row)
	}
	for _, result := range answer.Criteria {
		s.Remarks = append(s.Remarks, remark{Tone: toneOf(result.Result), Label: string(result.Result), Text: criterionOf(plan, result.N), More: result.Evidence})
	}
}

func (s *step) verdict(name string, verdict work.Verdict) {
	if verdict.Verdict == "" {
		return
	}
	s.Chips = append(s.Chips, remark{Tone: toneOf(verdict.Verdict), Label: name})
	s.Failed = s.Failed || verdict.Verdict == work.Fail
	for _, finding := range verdict.Findings {
		s.Remarks = append(s.Remarks, remark{Tone: toneOf(verdict.Verdict), Label: name, Text: finding})
	}
}

func findingRemarks(label string, findings []work.Finding) (remarks []remark) {
	for _, finding := range findings {
		severity := cmp.Or(map[work.Severity]tone{work.High: bad, work.Medium: doubt}[finding.Severity], neutral)
		remarks = append(remarks, remark{Tone: severity, Label: label, Text: finding.Text, More: string(finding.Severity) + " severity"})
	}
	return remarks
}

func (s *step) plan(plan work.Plan) {
	for i, criterion := range plan.Criteria {
		s.Remarks = append(s.Remarks, remark{Tone: neutral, Label: fmt.Sprintf("criterion %d", i+1), Text: criterion})
	}
	for i, slice := range plan.Slices {
		s.Remarks = append(s.Remarks, remark{Tone: neutral, Label: fmt.Sprintf("slice %d", i+1), Text: slice.Title, More: join(", ", slice.Files...)})
	}
}

func (s *step) reviewed(review work.Reviewed) {
	s.Name, s.Text = "reviewed", reviewTally(review)
	s.Remarks = findingRemarks("open finding", review.Open)
	for _, finding := range review.Changed {
		s.Remarks = append(s.Remarks, remark{Tone: neutral, Label: "finding", Text: finding.Text, More: string(finding.Severity) + " severity; the code was changed for this, but not reviewed again"})
	}
	for _, text := range review.Remarks {
		s.Remarks = append(s.Remarks, remark{Tone: neutral, Label: "clean-up", Text: text})
	}
}
