package loop

import (
	"context"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// revision gathers what the pull request has to say after a round of feedback.
func (d *deliverer) revision(ctx context.Context) (work.Revision, error) {
	added := work.Delivery{Story: d.story.Story, Base: d.baseName, Branch: d.branch.name, Built: d.story.built}
	cost, calls, worked := d.history.OfRound().Effort()
	added.CostUSD, added.Tokens, added.Calls, added.Duration = cost.CostUSD, cost.Tokens, calls, worked
	added.AtMost = cost.AtMost
	for _, built := range added.Built {
		added.Amendments = append(added.Amendments, built.Amendments...)
	}
	whole, err := d.asDelivered(ctx)
	return work.Revision{Added: added, Whole: whole}, err
}

// asDelivered returns the branch as it is now, with the story and the review of this checkout's last delivery to the pull request, or nil.
// The backlog no longer has the tasks that were finished then.
func (d *deliverer) asDelivered(ctx context.Context) (*work.Delivery, error) {
	events := d.history.Earlier()
	opened, at := journal.Last(events, func(_ journal.Header, e *journal.Effected) bool {
		return e.Pull != nil && e.Pull.Number == d.claim.Pull.Number
	})
	if opened == nil {
		return nil, nil
	}
	began, _ := journal.Last[*journal.Claiming](events[:at], nil)
	reviewed, _ := journal.Last[*journal.Reviewed](events[:at], nil)
	if began == nil || reviewed == nil {
		return nil, nil
	}
	whole, err := d.delivery(ctx)
	whole.Story, whole.Review = began.Claim.Story, reviewed.Review.Settled()
	for _, t := range whole.Story.Tasks {
		for _, amendment := range t.Amendments {
			if !slices.Contains(whole.Amendments, amendment) {
				whole.Amendments = append(whole.Amendments, amendment)
			}
		}
	}
	end, _ := journal.Last(events[at:], func(_ journal.Header, f *journal.Finished) bool { return f.Outcome == journal.Draft })
	whole.Draft = end != nil && d.claim.Pull.Draft
	return &whole, err
}
