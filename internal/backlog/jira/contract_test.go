package jira_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"ralph/internal/loop"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

func TestAStoryGoesFromReadyToDoneInGerman(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.SetQuirks(jirasim.Quirks{German: true})
		s.Add(jirasim.Issue{Key: "SHOP-8", Status: jirasim.Done}, jirasim.Issue{Key: "SHOP-9", Status: jirasim.InProgress, Assignee: jirasim.Me})
		s.cfg.StatusDone, s.cfg.StatusInProgress, s.cfg.StatusReview = "FERTIG", "in progress", "In Review"
		b, story := s.claimed()
		var backlog interface {
			loop.Backlog
			loop.Tracker
		} = b
		s.statuses(jirasim.InProgress, jirasim.InProgress, jirasim.InProgress, jirasim.ToDo)
		if s.Issue("SHOP-1").Assignee != jirasim.Me || s.Issue("SHOP-3").Assignee != jirasim.Me || s.Issue("SHOP-4").Assignee != "" {
			t.Error("the story and its ready sub-tasks, and only those, should be assigned")
		}
		if keys, err := backlog.Claimed(t.Context(), laptop); !slices.Equal(keys, []string{"SHOP-1"}) {
			t.Errorf("Claimed = %v, %v", keys, err)
		}
		s.ok(backlog.Settle(t.Context(), "SHOP-2", work.StatusDone))
		s.ok(backlog.Settle(t.Context(), "SHOP-3", work.StatusBlocked))
		s.ok(backlog.Settle(t.Context(), "SHOP-1", work.StatusInReview))
		s.ok(backlog.Release(t.Context(), story, laptop))
		s.statuses(jirasim.InReview, jirasim.Done, jirasim.Blocked, jirasim.ToDo)
		if left := s.Issue("SHOP-1").Comments; len(left) > 0 {
			t.Errorf("the released claim left %v", left)
		}
	})
}

func TestQueueFollowsTheParentsRankOverShortPages(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.Add(jirasim.Issue{Key: "SHOP-10", Rank: -1}, jirasim.Issue{Key: "SHOP-20"})
		for n := range 35 {
			s.Add(task(fmt.Sprint("SHOP-", 100+n), "SHOP-1"))
		}
		s.Add(task("SHOP-11", "SHOP-10"), task("SHOP-21", "SHOP-20"), task("SHOP-22", "SHOP-20"))
		s.set("SHOP-21", jirasim.Blocked)
		s.set("SHOP-22", jirasim.WontDo)
		s.SetQuirks(jirasim.Quirks{PageSize: 7})
		if keys, err := s.open().Queue(t.Context()); !slices.Equal(keys, []string{"SHOP-10", "SHOP-1"}) {
			t.Errorf("Queue = %v, %v", keys, err)
		}
	})
}

func TestAnExpiredTokenIsNeverAnEmptyQueue(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		b := s.open()
		s.ok(b.Check(t.Context()))
		s.SetQuirks(jirasim.Quirks{Expired: true})
		_, err := b.Queue(t.Context())
		wantFault(t, err, work.Credential, "JIRA_API_TOKEN")
		_, err = b.Story(t.Context(), "SHOP-1")
		wantFault(t, err, work.Credential)
		wantFault(t, s.open().Check(t.Context()), work.Credential)
	})
}

func TestWhatLaggingSearchStillShowsIsNotPickedAgain(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.Add(jirasim.Issue{Key: "SHOP-10"}, task("SHOP-11", "SHOP-10"))
		s.SetQuirks(jirasim.Quirks{Lag: true})
		s.set("SHOP-2", jirasim.Done)
		s.set("SHOP-3", jirasim.Done)
		s.Delete("SHOP-10")
		b := s.open()
		keys, err := b.Queue(t.Context())
		if !slices.Contains(keys, "SHOP-1") {
			t.Fatalf("Queue = %v, %v; search should lag", keys, err)
		}
		for _, key := range keys {
			if story, err := b.Story(t.Context(), key); err != nil || len(story.Tasks) > 0 {
				t.Errorf("Story(%s) = %+v, %v", key, story, err)
			}
		}
	})
}

func TestUnknownNamesAreRefusedBeforeAnyWork(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.cfg.StatusDone = `Erledigt" OR x`
		wantFault(t, s.open().Check(t.Context()), work.Usage, "jira.status-done", "Erledigt", "To Do", "Blocked")
		s.cfg.Project = "NOPE"
		wantFault(t, s.open().Check(t.Context()), work.Usage, "jira.project")
	})
}

func TestARefusedTransitionIsNoticedAndFreesTheStory(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.SetQuirks(jirasim.Quirks{NoWayTo: []string{jirasim.InProgress}})
		b := s.open()
		_, err := b.Claim(t.Context(), s.story(b), laptop)
		wantFault(t, err, work.Usage, "SHOP-1", "To Do", "In Progress")
		if s.cfg.Driver == "rest" {
			wantFault(t, err, work.Usage, "only to: Blocked, In Review, Done")
		}
		if story := s.Issue("SHOP-1"); len(story.Comments) > 0 || story.Assignee != "" {
			t.Errorf("the story was left as %+v", story)
		}
	})
}

func TestACommentIsMadeOnceWhateverBecomesOfItsReply(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		b := s.open()
		for i, failure := range []simhttp.Failure{
			{Kind: "comment", Applied: true},
			{Kind: "comment", Applied: true, Status: http.StatusBadGateway},
			{Kind: "comment", Status: http.StatusServiceUnavailable},
			{Kind: "comment", Status: http.StatusTooManyRequests, RetryAfter: "0", Times: 2},
			{Kind: "issue", Status: http.StatusInternalServerError, Times: 2},
		} {
			s.Fail(failure)
			s.ok(b.Comment(t.Context(), "SHOP-2", fmt.Sprint(i), "missing QA plan"))
			if got := len(s.Issue("SHOP-2").Comments); got != i+1 {
				t.Fatalf("after %+v there are %d comments, want %d", failure, got, i+1)
			}
		}
		before := len(s.Writes())
		s.ok(b.Comment(t.Context(), "SHOP-2", "0", "other words"))
		if len(s.Writes()) != before || slices.ContainsFunc(s.Writes(), func(r simhttp.Request) bool { return r.Kind != "comment" }) {
			t.Errorf("writes: %v", s.Writes())
		}
	})
}

func TestALongCommentIsCutAndStaysText(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		hostile := `"quoted" $(id) <script>alert(1)</script> @reviewer {code} [~admin] `
		text := hostile + secret + "\n\n```\n" + strings.Repeat("<Größe> \"x\"\n", 20000)
		s.ok(s.open().Comment(t.Context(), "SHOP-2", "blocked", text))
		got := s.Issue("SHOP-2").Comments[0].Text
		if !strings.HasPrefix(got, hostile+"[redacted]") || !strings.Contains(got, "Cut to fit") || len(got) < 10000 {
			t.Errorf("the comment has %d bytes: %.200s ... %s", len(got), got, got[len(got)-100:])
		}
	})
}

func TestAKeyThatIsNoneIsRefused(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		b := s.open()
		for _, key := range []string{"--help", "-1", `SHOP-1" OR 1=1`, "../myself", "$(id)", "SHOP-1\n", "", "SHOP-77"} {
			_, err := b.Story(t.Context(), key)
			wantFault(t, err, work.Usage)
		}
	})
}
