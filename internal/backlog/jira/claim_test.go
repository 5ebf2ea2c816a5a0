package jira_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ralph/internal/backlog/jira"
	"ralph/internal/backlog/tracker"
	"ralph/internal/testkit/sample"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

func TestOfCheckoutsThatClaimAtOnceExactlyOneWins(t *testing.T) {
	t.Parallel()
	const rivals = 6
	s := newSite(t)
	story := s.story(s.open())
	// No claim is written until every rival has seen the story free.
	var arrived, running sync.WaitGroup
	arrived.Add(rivals)
	s.OnWrite(func(w simhttp.Write) bool {
		if w.Kind == "comment" && !w.Applied {
			arrived.Done()
			arrived.Wait()
		}
		return false
	})
	var winners atomic.Int32
	for n := range rivals {
		b := s.open()
		running.Go(func() {
			if won, err := b.Claim(t.Context(), story, fmt.Sprint("runner-", n)); err != nil {
				t.Error(err)
			} else if won {
				winners.Add(1)
			}
		})
	}
	running.Wait()
	if comments := s.Issue("SHOP-1").Comments; winners.Load() != 1 || len(comments) != 1 {
		t.Errorf("%d winners left %v", winners.Load(), comments)
	}
}

func TestAClaimIsRepeatableExclusiveAndFreeAfterRelease(t *testing.T) {
	t.Parallel()
	for _, forbidden := range [][]string{nil, {"delete-comment"}, {"delete-comment", "edit-comment"}} {
		s := newSite(t)
		s.SetQuirks(jirasim.Quirks{Forbidden: forbidden})
		b, story := s.claimed()
		before := len(s.Writes())
		s.claim(s.open(), story, laptop, true)
		s.claim(s.open(), story, "other", false)
		s.ok(s.open().Release(t.Context(), story, "other"))
		if keys, err := b.Claimed(t.Context(), "other"); len(keys) > 0 || err != nil || len(s.Writes()) != before {
			t.Errorf("the other has %v, %v; writes: %v", keys, err, s.Writes()[before:])
		}
		s.ok(b.Release(t.Context(), story, laptop))
		if keys, err := b.Claimed(t.Context(), laptop); len(keys) > 0 || err != nil {
			t.Errorf("without %v, Claimed after Release = %v, %v", forbidden, keys, err)
		}
		s.claim(b, story, "other", true)
		s.ok(b.Release(t.Context(), story, "other"))
		s.claim(b, story, laptop, true)
	}
}

func TestAStoryFinishedSinceItWasReadIsNotClaimed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := s.open()
	stale := s.story(b)
	s.set("SHOP-3", jirasim.Done)
	s.claim(b, stale, laptop, false)
	s.statuses(jirasim.ToDo, jirasim.ToDo, jirasim.Done)
	if got := s.story(b).Holder; got != "" {
		t.Errorf("Holder = %q", got)
	}
}

func TestAQuotedLogCannotClaimOrFreeAStory(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b, _ := s.claimed()
	s.ok(b.Comment(t.Context(), "SHOP-1", "a", tracker.FreePhrase))
	s.ok(b.Comment(t.Context(), "SHOP-1", "b", "`ralph:claim x {\"checkout\":\""+laptop+"\",\"ended\":true}`"))
	if got := s.story(b).Holder; got != laptop {
		t.Errorf("Holder = %q", got)
	}
}

func TestAPersonFreesADeadMachinesClaim(t *testing.T) {
	t.Parallel()
	for _, free := range []func(*site){
		func(s *site) { s.Say("SHOP-1", jirasim.Colleague, "`Ralph release`.") },
		func(s *site) { s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Comments = nil }) },
	} {
		s := newSite(t)
		dead, story := s.claimed()
		free(s)
		s.claim(s.open(), s.story(s.open()), "other", true)
		restarted := s.open()
		if keys, err := restarted.Claimed(t.Context(), laptop); len(keys) > 0 || err != nil {
			t.Errorf("Claimed = %v, %v", keys, err)
		}
		for _, b := range []*jira.Backlog{dead, restarted} {
			s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusOpen))
			s.withdrawn(b, story, "somebody released ralph's claim on SHOP-1")
		}
		s.statuses(jirasim.InProgress, jirasim.InProgress)
	}
}

func TestAPersonsChangeIsNoticedAndStands(t *testing.T) {
	t.Parallel()
	type issue = jirasim.Issue
	for want, edit := range map[string]func(*issue){
		"SHOP-2 was closed (Won't Do)":       func(i *issue) { i.Status = jirasim.WontDo },
		"SHOP-2 was closed (Done)":           func(i *issue) { i.Status = jirasim.Done },
		"SHOP-2 was moved to To Do":          func(i *issue) { i.Status = jirasim.ToDo },
		"SHOP-2 was moved to SHOP-10":        func(i *issue) { i.Parent = "SHOP-10" },
		"SHOP-2 was unlabelled":              func(i *issue) { i.Labels = nil },
		"SHOP-2 was unassigned":              func(i *issue) { i.Assignee = "" },
		"SHOP-2 was reassigned to colleague": func(i *issue) { i.Assignee = jirasim.Colleague },
		"SHOP-1 was reassigned to colleague": func(i *issue) { i.Assignee = jirasim.Colleague },
		"SHOP-1 was moved to Blocked":        func(i *issue) { i.Status = jirasim.Blocked },
	} {
		s := newSite(t)
		s.Add(issue{Key: "SHOP-10"})
		b, story := s.claimed()
		key := strings.Fields(want)[0]
		s.Edit(key, edit)
		before := len(s.Writes())
		s.claim(b, story, laptop, true)
		s.withdrawn(s.open(), story, want)
		s.ok(b.Settle(t.Context(), key, work.StatusBlocked))
		if extra := s.Writes()[before:]; len(extra) > 0 {
			t.Errorf("%s, and ralph went on to write %v", want, extra)
		}
	}
}

func TestMissingRightsAreNoWithdrawal(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.SetQuirks(jirasim.Quirks{Forbidden: []string{"assign", "edit-comment"}})
	s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Assignee = jirasim.Colleague })
	b, story := s.claimed()
	if skip := s.story(b).Skip; skip != "" || len(s.warnings) != 3 {
		t.Errorf("skip %q, warnings %q", skip, s.warnings)
	}
	s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusDone))
	s.withdrawn(s.open(), story, "")
	s.statuses(jirasim.InProgress, jirasim.Done, jirasim.InProgress)
}

func TestSettleReopensWhereItCanAndReviewsOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b, story := s.claimed()
	s.ok(b.Settle(t.Context(), "SHOP-1", work.StatusInReview))
	s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusOpen))
	s.SetQuirks(jirasim.Quirks{NoWayTo: []string{jirasim.ToDo}})
	s.ok(b.Settle(t.Context(), "SHOP-3", work.StatusOpen))
	s.statuses(jirasim.InProgress, jirasim.ToDo, jirasim.InProgress)
	s.withdrawn(s.open(), story, "")
	s.claim(b, story, laptop, true)
	s.statuses(jirasim.InProgress, jirasim.InProgress, jirasim.InProgress)
}

func TestARunCutOffAtAnyWriteIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	for cutAt := int32(1); ; cutAt += int32(sample.Size(3, 1)) {
		s := newSite(t)
		s.cfg.StatusReview = jirasim.InReview
		story := s.story(s.open())
		var seen atomic.Int32
		s.OnWrite(func(simhttp.Write) bool { return seen.Add(1) >= cutAt })
		deliver := func() error {
			b := s.open()
			s.withdrawn(b, story, "")
			if won, err := b.Claim(t.Context(), story, laptop); !won {
				return fmt.Errorf("not won: %w", err)
			}
			for _, key := range []string{"SHOP-2", "SHOP-3"} {
				if err := b.Settle(t.Context(), key, work.StatusDone); err != nil {
					return err
				}
			}
			if err := b.Comment(t.Context(), "SHOP-1", "link", "delivered"); err != nil {
				return err
			}
			return b.Settle(t.Context(), "SHOP-1", work.StatusInReview)
		}
		_ = deliver() // it fails from the cut on
		s.OnWrite(nil)
		s.ok(deliver())
		s.ok(s.open().Release(t.Context(), story, laptop))
		s.statuses(jirasim.InReview, jirasim.Done, jirasim.Done)
		if comments := s.Issue("SHOP-1").Comments; len(comments) != 1 {
			t.Errorf("cut at %d: comments %v", cutAt, comments)
		}
		if seen.Load() < cutAt {
			return
		}
	}
}
