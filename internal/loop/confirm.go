package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// confirmLead stands before the findings, for a review prompt that knows nothing of this call.
const confirmLead = "A fix was made for these severe findings of the last review. Each stays open unless its entry in `fixes` confirms that.\n"

// confirm has the reviewer judge the fixes of severe findings, which were made since the commit that it judged.
func (r *reviewer) confirm(ctx context.Context, judged string, doubted []work.Finding) (outcome, error) {
	list := joinLines(findingLines(doubted), func(i int, line string) string { return fmt.Sprintf("%d. %s", i+1, line) })
	q := question{phase: work.PhaseReview, about: []string{list}, fill: func(call *work.Call) error {
		changed, err := r.calls.describe.wholeStory(&call.Inputs)
		if err != nil {
			return err
		}
		call.Critic, call.Scrutiny = r.policy.reviewer(changed)
		call.Inputs.Confirm, call.Inputs.Findings = list, confirmLead+list
		_, err = r.calls.describe.diff(&call.Inputs, judged)
		return err
	}}
	var answer work.Review
	for try := 1; try <= answerTries; try++ {
		q.at = journal.Step{Name: confirmStep}.Try(try)
		out, err := ask(ctx, r.calls, q, &answer)
		if unusable(out) != "" {
			answer = work.Review{}
		} else if stops(out, err) {
			return out, err
		} else {
			break
		}
	}
	result := &r.story.review
	for i, finding := range doubted {
		if why := unconfirmed(answer, i+1, finding); why != "" {
			result.Remarks = append(result.Remarks, fmt.Sprintf("The fix of %q is not confirmed: %s", oneLine(finding.Text, 80), why))
		} else {
			result.Fixed = append(result.Fixed, finding)
		}
	}
	result.Open = append(except(result.Open, result.Fixed), except(severe(answer.Findings), result.Open)...)
	return done, nil
}

// unconfirmed says why an answer leaves the n-th finding open, or returns "".
func unconfirmed(answer work.Review, n int, finding work.Finding) string {
	entries := slices.DeleteFunc(slices.Clone(answer.Fixes), func(v work.FixVerdict) bool { return v.N != n })
	for _, entry := range entries {
		if strings.TrimSpace(entry.Evidence) == "" {
			return "the reviewer gave no evidence."
		} else if !entry.Fixed {
			return entry.Evidence
		}
	}
	explained := len(severe(answer.Findings)) > 0 || slices.ContainsFunc(answer.Fixes, func(v work.FixVerdict) bool { return !v.Fixed })
	switch {
	case len(entries) == 0:
		return "the reviewer did not mention it."
	case len(except([]work.Finding{finding}, answer.Findings)) == 0:
		return "the reviewer found it again."
	case answer.Verdict != work.Pass && !explained:
		return "the reviewer failed the fix, and gave no reason."
	}
	return ""
}

func isSevere(f work.Finding) bool { return f.Severity == work.High }

func severe(findings []work.Finding) []work.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f work.Finding) bool { return !isSevere(f) })
}

// except leaves out the findings that say the same of the same task as one of the others, and are as severe.
func except(findings, others []work.Finding) []work.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f work.Finding) bool {
		return slices.ContainsFunc(others, func(o work.Finding) bool { return o.Text == f.Text && o.Task == f.Task && o.Severity == f.Severity })
	})
}
