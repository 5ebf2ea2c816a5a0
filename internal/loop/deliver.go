package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func doneStep(key string) string { return "done/" + key }

// deliver pushes the branch, opens its pull request and moves the finished tasks to done.
func (s *round) deliver(ctx context.Context, review work.Reviewed) error {
	delivery, err := s.delivery(ctx, review)
	if err != nil {
		return err
	}
	unfinished := s.unfinished(delivery)
	end := journal.Event{Outcome: journal.Delivered}
	if delivery.Draft = len(unfinished) > 0; delivery.Draft {
		end.Outcome, end.Text = journal.Draft, "a severe finding or an inconclusive criterion is left for "+strings.Join(unfinished, ", ")
	}
	switch {
	case len(s.tasks) == 0 && (s.Forge == nil || s.claim.Pull.Number > 0 || s.head == s.claim.Base):
		return s.finish(journal.Event{Outcome: journal.Unchanged, Text: "the branch " + s.claim.Branch + " holds all the work already"})
	case s.Forge == nil, s.head == s.claim.Base:
		if err := s.comment(ctx, s.key, "built-"+s.head, "ralph has built this story on the local branch "+code(s.claim.Branch)+". Nothing is pushed yet."); err != nil {
			return err
		}
		return s.finish(end)
	}
	if !s.history.has(journal.Intended, "push") {
		if err := s.stillOurs(ctx); err != nil {
			return err
		}
	}
	if err := s.pushBranch(ctx); err != nil {
		return err
	}
	if end.Pull, err = s.openPull(ctx, delivery); err != nil {
		return err
	}
	if err := s.announce(ctx, *end.Pull, unfinished); err != nil {
		return err
	}
	if !s.PRD { // what the backlog will show as open from now on
		left := s.claim.Story
		left.Tasks = slices.DeleteFunc(slices.Clone(left.Tasks), func(t work.Task) bool { return !slices.Contains(unfinished, t.Key) })
		end.Digest = storyDigest(left)
	}
	return s.finish(end)
}

// pushBranch ends the round when somebody else has pushed to the branch meanwhile, since no later try could get past that.
func (s *round) pushBranch(ctx context.Context) error {
	refused := s.push(ctx, "push", s.head, "refs/heads/"+s.claim.Branch)
	if refused == nil {
		return nil
	}
	pushed, _ := s.Checkout.Fetch(ctx, s.Settings.Loop.Remote, s.claim.Branch) // a remote out of reach is told of by refused
	theirs := pushed[s.claim.Branch]
	if ours, err := s.Checkout.Contains(s.head, theirs); theirs == "" || ours || err != nil {
		return refused
	}
	s.attention = true
	return withdrawn("somebody pushed to " + s.claim.Branch + " meanwhile; merge that into the local branch, and run again")
}

func (s *round) push(ctx context.Context, step, commit, ref string) error {
	return s.effect(step, "push "+strings.TrimPrefix(ref, "refs/heads/"), func() error {
		return s.Checkout.Push(ctx, s.Settings.Loop.Remote, commit, ref)
	})
}

func (s *round) comment(ctx context.Context, key, id, text string) error {
	if s.PRD {
		return nil
	}
	return s.effect("comment/"+key, "comment on "+key, func() error { return s.Backlog.Comment(ctx, key, id, text) })
}

func (s *round) settle(ctx context.Context, step, key string, to work.Status) error {
	if s.PRD {
		return nil
	}
	return s.effect(step, fmt.Sprintf("move %s to %s", key, to), func() error { return s.Backlog.Settle(ctx, key, to) })
}

func (s *round) openPull(ctx context.Context, delivery work.Delivery) (*work.PullRequest, error) {
	const step = "pull-request"
	if done, ok := s.history.step(journal.Effected, step); ok {
		return done.Pull, nil
	}
	if _, err := s.log(journal.Event{Kind: journal.Intended, Step: step, Text: "open the pull request"}); err != nil {
		return nil, err
	}
	pull, err := s.Forge.Deliver(ctx, delivery)
	if err != nil {
		return nil, err
	}
	return &pull, s.logOnce(journal.Event{Kind: journal.Effected, Step: step, Pull: &pull})
}

// announce moves the finished tasks to done, and comments the link on each task and on the story.
func (s *round) announce(ctx context.Context, pull work.PullRequest, unfinished []string) error {
	id, text := fmt.Sprintf("delivered-%d-%.12s", pull.Number, s.head), "ralph has delivered this in "+pull.URL
	drafted := "ralph has opened a draft: " + pull.URL + "\n\nIt lists what is left open. Comment here or commit to its branch, and ralph looks again."
	for _, t := range s.tasks {
		said := drafted
		if !slices.Contains(unfinished, t.Key) {
			said = text
			if err := s.settle(ctx, doneStep(t.Key), t.Key, work.StatusDone); err != nil {
				return err
			}
		}
		if err := s.comment(ctx, t.Key, id, said); err != nil {
			return err
		}
	}
	if len(unfinished) > 0 {
		return s.comment(ctx, s.key, id, drafted)
	}
	if s.Settings.Jira.StatusReview != "" {
		if err := s.settle(ctx, "in-review", s.key, work.StatusInReview); err != nil {
			return err
		}
	}
	return s.comment(ctx, s.key, id, text)
}

// unfinished returns the tasks with a severe finding or an inconclusive criterion. A finding that names no task holds for all.
func (s *round) unfinished(delivery work.Delivery) []string {
	review := delivery.Review
	named := undecided(delivery.Built)
	all := s.PRD && review.Verdict != work.Pass
	for _, finding := range review.Open {
		if finding.Severity == work.High {
			named, all = append(named, finding.Task), all || s.task(finding.Task) == nil
		}
	}
	var keys []string
	for _, t := range s.tasks {
		if all || slices.Contains(named, t.Key) {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

// delivery gathers what the pull request says: the branch's slices, with the evidence that the journal has for them.
func (s *round) delivery(ctx context.Context, review work.Reviewed) (work.Delivery, error) {
	d := work.Delivery{Story: s.claim.Story, Base: s.Settings.Loop.Base, Branch: s.claim.Branch, Review: review}
	commits, err := s.Checkout.Log(s.claim.Base, s.head)
	if err != nil {
		return d, err
	}
	recorded := map[string]*work.Built{}
	for _, e := range s.history.events {
		if e.Built != nil {
			recorded[e.Commit] = e.Built
		}
		if e.Kind == journal.CallEnded {
			d.CostUSD, d.Calls = d.CostUSD+e.CostUSD, d.Calls+1
		}
		d.Duration += e.Duration
	}
	for _, commit := range commits {
		if built := recorded[commit.ID]; built != nil {
			d.Built, d.Amendments = append(d.Built, *built), append(d.Amendments, built.Amendments...)
		} else if mark, ok := readSliceMark(commit); ok {
			built := work.Built{Task: mark.task, TaskURL: commit.Trailers[issueTrailer], Slice: mark.n, Commit: commit.ID, Subject: commit.Subject}
			if t := s.task(mark.task); t != nil {
				built.Title = t.Title
			}
			d.Built = append(d.Built, built)
		}
	}
	for _, t := range s.tasks {
		for _, amendment := range t.Amendments {
			if !slices.Contains(d.Amendments, amendment) {
				d.Amendments = append(d.Amendments, amendment)
			}
		}
	}
	brief, err := s.readBrief()
	if err != nil {
		return d, err
	}
	d.HubPath, d.QAPlan, d.QASource = brief.HubPath, brief.QAPlan, brief.QASource
	d.SiteURL, _ = s.Site.URL(ctx) // without it the QA plan's paths are no links, which is no reason to hold proven work back
	return d, nil
}
