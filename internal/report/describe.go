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
	if e.Phase == work.PhaseDraft {
		at = where("PRD", "", 0, e.Attempt) // it has no key yet that people could use
	}
	switch e.Kind {
	case journal.RunStarted:
		return fmt.Sprintf("run %s: %s", e.Run, e.Text), nil
	case journal.Note, journal.Intended:
		return join(": ", at, e.Text), nil
	case journal.Warning:
		return join(": ", "warning", at, e.Text), nil
	case journal.Skipped:
		return fmt.Sprintf("%s skipped: %s", e.Story, e.Text), nil
	case journal.Waiting:
		return join(": ", "waiting until "+e.Until.Local().Format(time.TimeOnly+" MST"), e.Text), nil
	case journal.Restored:
		return "database restored in " + span(e.Duration), nil
	case journal.Rescued:
		return "saved " + e.Text, []string{"to get it back: " + restoreCommand(e.Ref)}
	case journal.Claiming:
		return fmt.Sprintf("== %s %s (%s)", e.Story, e.Title, e.Branch), nil
	case journal.CallStarted:
		return join(": ", at, string(e.Phase)), nil
	case journal.CallEnded:
		return join(": ", at, fmt.Sprintf("%s %s after %s, %s", e.Phase, callResult(e), span(e.Duration), money(e.CostUSD))), nil
	case journal.Proved:
		return describeProofs(at, e)
	case journal.Planned:
		return describePlan(e)
	case journal.Contracted:
		return e.Story + ": contract agreed", nil
	case journal.AttemptFailed:
		return at + ": not accepted", e.Findings
	case journal.Committed:
		return join(": ", at, fmt.Sprintf("committed %s %s", short(e.Commit), e.Text)), nil
	case journal.Reviewed:
		return describeReview(e)
	case journal.Finished:
		return join(": ", fmt.Sprintf("== %s %s", e.Story, e.Outcome), pullURL(e), e.Text), nil
	}
	return "", nil
}

func callResult(e journal.Event) string {
	switch {
	case e.Fault != "":
		return "was cut short (" + cmp.Or(e.Text, string(e.Fault)) + ")"
	case e.Reply != nil && e.Reply.Failure != "":
		return "gave no answer (" + e.Reply.Failure + ")"
	}
	return "answered"
}

func describeProofs(at string, e journal.Event) (string, []string) {
	var results, notes []string
	for _, proof := range e.Proofs {
		result := "ok"
		if !proof.Holds && proof.Name == work.ProofChange {
			result = "empty" // check may yet find the criteria met
		} else if !proof.Holds {
			result = "FAILED"
		}
		results = append(results, string(proof.Name)+" "+result)
		// Why a proof failed is said by the event that follows.
		if proof.Holds && proof.Note != "" {
			notes = append(notes, join(": ", string(proof.Name), proof.Note, join(", ", proof.Paths...)))
		}
	}
	return join(": ", at, fmt.Sprintf("proofs in %s", span(e.Duration)), join(", ", results...)), notes
}

func describePlan(e journal.Event) (string, []string) {
	var slices []string
	if e.Plan != nil {
		for i, slice := range e.Plan.Slices {
			slices = append(slices, fmt.Sprintf("slice %d (%s): %s", i+1, slice.Type, slice.Title))
		}
	}
	return join(": ", e.Task+" planned", e.Title), slices
}

func describeReview(e journal.Event) (string, []string) {
	review := cmp.Or(e.Review, &work.Reviewed{})
	var details []string
	for _, finding := range review.Open {
		details = append(details, fmt.Sprintf("%s: %s", finding.Severity, finding.Text))
	}
	headline := fmt.Sprintf("%s: review says %s, with %d fixed and %d open", e.Story, review.Verdict, len(review.Fixed), len(review.Open))
	return headline, append(details, review.Remarks...)
}

func pullURL(e journal.Event) string {
	if e.Pull == nil {
		return ""
	}
	return e.Pull.URL
}

// marker is the line that scripts watch for, or "".
func marker(e journal.Event) string {
	key := oneLine(cmp.Or(e.Task, e.Story))
	switch {
	case e.Kind == journal.TaskDone:
		return fmt.Sprintf("<promise>SUBTASK_DONE:%s</promise>", key)
	case e.Kind == journal.Finished && e.Outcome == journal.Blocked:
		return fmt.Sprintf("<promise>SUBTASK_BLOCKED:%s:slice%d</promise>", key, e.Slice)
	}
	return ""
}
