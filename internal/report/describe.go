package report

import (
	"cmp"
	"fmt"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// where names a place in the loop, such as "SHOP-13 slice 2 attempt 1".
func where(story, task string, slice, attempt int) string {
	place := cmp.Or(task, story)
	if slice > 0 {
		place += fmt.Sprintf(" slice %d", slice)
	}
	if attempt > 1 || (attempt > 0 && slice > 0) {
		place += fmt.Sprintf(" attempt %d", attempt)
	}
	return place
}

// describe tells of an event: a headline, and details below it. The runner's
// own bookkeeping has no headline. The text is not yet safe to print.
func describe(e journal.Event) (headline string, details []string) {
	at := where(e.Story, e.Task, e.Slice, e.Attempt)
	if phaseOf(e) == work.PhaseDraft {
		at = where("PRD", "", 0, e.Attempt) // it has no key yet that people could use
	}
	switch body := e.Body.(type) {
	case *journal.RunStarted:
		return fmt.Sprintf("run %s: %s", e.Run, body.Command), nil
	case *journal.Note:
		return join(": ", at, body.Text), nil
	case *journal.Intended:
		return join(": ", at, body.What), nil
	case *journal.Warning:
		return join(": ", "warning", at, body.Text), nil
	case *journal.Skipped:
		return fmt.Sprintf("%s skipped: %s", e.Story, body.Reason), nil
	case *journal.Waiting:
		return join(": ", "waiting until "+body.Until.Local().Format(time.TimeOnly+" MST"), body.Reason), nil
	case *journal.Restored:
		return "database restored in " + span(body.Duration), nil
	case *journal.Rescued:
		return "saved " + body.What, []string{"to get it back: " + restoreCommand(body.Ref)}
	case *journal.Claiming:
		return fmt.Sprintf("== %s %s (%s)", e.Story, body.Title, body.Branch), nil
	case *journal.CallStarted:
		return join(": ", at, explained(body.Phase)), nil
	case *journal.CallEnded:
		return join(": ", at, fmt.Sprintf("%s %s after %s, %s", body.Phase, callResult(body), span(body.Duration), body.Cost().Spent())), nil
	case *journal.Proved:
		return describeProofs(at, body)
	case *journal.Planned:
		return describePlan(e.Task, body)
	case *journal.Contracted:
		return e.Story + ": contract agreed", nil
	case *journal.Asked:
		if body.Again {
			return e.Task + " is still waiting for an answer", []string{body.Question, "to answer: " + tellCommand(e.Task)}
		}
		return e.Task + " has a question", []string{body.Question, "to answer: " + tellCommand(e.Task)}
	case *journal.Stuck:
		return at + ": the agent is stuck", []string{body.Reason}
	case *journal.SetAside:
		return e.Task + " is set aside: " + whySetAside(body), nil
	case *journal.AttemptFailed:
		return at + ": not accepted", relabelled(body.Findings)
	case *journal.Committed:
		return join(": ", at, fmt.Sprintf("committed %s %s", short(body.Commit), body.Subject)), nil
	case *journal.Reviewed:
		return describeReview(e.Story, body.Review)
	case *journal.Finished:
		return join(": ", fmt.Sprintf("== %s %s", e.Story, body.Outcome), body.PullURL(), body.Reason), nil
	}
	return "", nil
}

// explained adds what a phase does, where its name does not say so.
func explained(phase work.Phase) string {
	if phase == work.PhaseContract || phase == work.PhaseContractEval || phase == work.PhaseDeslop {
		return fmt.Sprintf("%s (%s)", phase, phaseDoings[phase])
	}
	return string(phase)
}

func whySetAside(e *journal.SetAside) string { return cmp.Or(e.Reason, "it is waiting for an answer") }

// phaseOf returns the phase of a call or of a refused try, else "".
func phaseOf(e journal.Event) work.Phase {
	switch body := e.Body.(type) {
	case *journal.CallStarted:
		return body.Phase
	case *journal.CallEnded:
		return body.Phase
	case *journal.AttemptFailed:
		return body.Phase
	}
	return ""
}

func relabelled(findings []string) []string {
	texts := make([]string, len(findings))
	for i, finding := range findings {
		texts[i] = work.Relabel(finding)
	}
	return texts
}

func callResult(e *journal.CallEnded) string {
	switch {
	case e.Fault != "":
		return "was cut short (" + cmp.Or(e.Error, string(e.Fault)) + ")"
	case e.Reply.Failure != "":
		return "gave no answer (" + e.Reply.Failure + ")"
	}
	return "answered"
}

func describeProofs(at string, e *journal.Proved) (string, []string) {
	var results, notes []string
	for _, proof := range e.Proofs {
		result, lines := describeProof(proof)
		results, notes = append(results, proof.Name.Label()+" "+result), append(notes, lines...)
	}
	return join(": ", at, fmt.Sprintf("proofs in %s", span(e.Duration)), join(", ", results...)), notes
}

func describePlan(task string, e *journal.Planned) (string, []string) {
	var slices []string
	for i, slice := range e.Plan.Slices {
		slices = append(slices, sliceLine(i, slice))
	}
	return join(": ", task+" planned", e.Title), slices
}

func describeReview(story string, review work.Reviewed) (string, []string) {
	review = review.Settled()
	headline := fmt.Sprintf("%s: the review's verdict is %s; %s", story, review.Verdict, reviewTally(review))
	return headline, append(findingTexts(review.Open), review.Remarks...)
}

func reviewTally(review work.Reviewed) string {
	if len(review.Changed) == 0 {
		return fmt.Sprintf("findings: %d fixed, %d open", len(review.Fixed), len(review.Open))
	}
	return fmt.Sprintf("findings: %d fixed, %d changed but not checked again, %d open", len(review.Fixed), len(review.Changed), len(review.Open))
}

// marker is the line that scripts watch for, or "".
func marker(e journal.Event) string {
	key := oneLine(cmp.Or(e.Task, e.Story))
	switch end, _ := e.Body.(*journal.Finished); {
	case journal.Is[*journal.TaskDone](e):
		return fmt.Sprintf("<promise>SUBTASK_DONE:%s</promise>", key)
	case end != nil && end.Outcome == journal.Blocked:
		return fmt.Sprintf("<promise>SUBTASK_BLOCKED:%s:slice%d</promise>", key, e.Slice)
	}
	return ""
}
