package loop

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// deliverer hands the reviewed branch over.
type deliverer struct {
	to      destination
	claim   *claim
	branch  *branch
	records *storyRecords
	site    Site
	story   *story
	policy  reviewPolicy
	// history has the evidence and the costs that the pull request shows.
	history  *journal.History
	baseName string
}

// unlessPublished leaves a step out once the round has opened its pull request, since nothing could take that back.
func (d *deliverer) unlessPublished(first step) step {
	return func(ctx context.Context) (out outcome, err error) {
		_, err = journal.Do(d.claim.log, journal.Step{Name: pullRequestStep}, "", func() (_ *journal.Effected, err error) {
			out, err = first(ctx)
			return nil, err
		})
		return out, err
	}
}

func (d *deliverer) deliver(ctx context.Context) (outcome, error) {
	delivery, err := d.delivery(ctx)
	if err != nil {
		return done, err
	}
	end := &delivered{tasks: keysOf(d.story.tasks)}
	end.unfinished, end.whyDraft = d.unfinished(delivery)
	if d.branch.head == d.branch.base || len(end.tasks) == 0 && d.claim.Pull.Number > 0 {
		return end, nil // there is nothing new to show
	}
	delivery.Draft = len(end.unfinished) > 0
	pull, out, err := d.to.publish(ctx, d.claim, d.branch.head, delivery)
	if stops(out, err) {
		return out, err
	}
	end.pull = pull
	return end, nil
}

// unfinished returns the tasks with a severe finding or an inconclusive criterion, and says which it is.
func (d *deliverer) unfinished(delivery work.Delivery) (keys []string, why string) {
	among := func(named []string) []string {
		return slices.DeleteFunc(keysOf(d.story.tasks), func(key string) bool { return !slices.Contains(named, key) })
	}
	unverified, faulted := among(undecided(delivery.Built)), rejected(d.policy, d.story)
	var causes []string
	if len(unverified) > 0 {
		causes = append(causes, "a criterion could not be verified in "+strings.Join(unverified, ", "))
	}
	if len(faulted) > 0 {
		cause := "a severe finding is still open in "
		if d.policy.rejectsAll(d.story.review) {
			cause = "the review did not approve "
		}
		causes = append(causes, cause+strings.Join(faulted, ", "))
	}
	return among(slices.Concat(unverified, faulted)), strings.Join(causes, "; ")
}

// delivery gathers what the pull request says: the branch's slices, with the evidence that is on record for them.
func (d *deliverer) delivery(ctx context.Context) (work.Delivery, error) {
	delivery := work.Delivery{Story: d.story.Story, Base: d.baseName, Branch: d.branch.name, Review: d.story.review}
	cost, calls, worked := d.history.Effort()
	delivery.CostUSD, delivery.Tokens, delivery.Calls, delivery.Duration = cost.CostUSD, cost.Tokens, calls, worked
	delivery.AtMost = cost.AtMost
	commits, err := d.branch.commits()
	if err != nil {
		return delivery, err
	}
	for _, commit := range commits {
		if built := d.history.Built(commit.ID); built != nil {
			delivery.Built, delivery.Amendments = append(delivery.Built, *built), append(delivery.Amendments, built.Amendments...)
		} else if mark, ok := readSliceMark(commit); ok {
			built := work.Built{Task: mark.task, TaskURL: commit.Trailers[d.story.TrackerName()+issueTrailer], Slice: mark.n, Commit: commit.ID, Subject: commit.Subject}
			if t := d.story.task(mark.task); t != nil {
				built.Title = t.Title
			}
			delivery.Built = append(delivery.Built, built)
		}
	}
	for _, t := range d.story.tasks {
		for _, amendment := range t.Amendments {
			if !slices.Contains(delivery.Amendments, amendment) {
				delivery.Amendments = append(delivery.Amendments, amendment)
			}
		}
	}
	brief, err := d.records.brief()
	delivery.HubPath, delivery.QAPlan, delivery.QASource = brief.HubPath, brief.QAPlan, brief.QASource
	delivery.SiteURL, _ = d.site.URL(ctx) // without it the QA plan's paths are no links, which is no reason to hold proven work back
	return delivery, err
}
