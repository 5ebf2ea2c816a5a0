package jira_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

func TestWithNoBlockedStatusATaskWaitsUntilItsMarkIsRemoved(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.SetQuirks(jirasim.Quirks{TeamManaged: true, German: s.cfg.Driver == "rest"})
		b, story := s.claimed()
		s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusBlocked))
		s.withdrawn(b, story, "")
		s.statuses(jirasim.InProgress, jirasim.ToDo)
		want := map[string][2]string{"rest": {"flagged", "remove its flag"}, "acli": {"labelled ralph-blocked", "remove its label `ralph-blocked`"}}[s.cfg.Driver]
		if got := s.story(b); got.Skip != "sub-task SHOP-2 is "+want[0] || b.Unblocking() != want[1] || !slices.Contains(s.Issue("SHOP-2").Labels, label) {
			t.Errorf("skip %q, to unblock: %s", got.Skip, b.Unblocking())
		}
		s.Edit("SHOP-2", func(i *jirasim.Issue) { i.Flagged, i.Labels = false, []string{label} })
		if got := s.story(b); got.Skip != "" || taskKeys(got) != "SHOP-2 SHOP-3" {
			t.Errorf("unblocked: skip %q, tasks %s", got.Skip, taskKeys(got))
		}
	})
}

func TestTheNextBestMarkIsUsedAndExplained(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		quirks     jirasim.Quirks
		skip, said string
	}{
		{jirasim.Quirks{TeamManaged: true, NoFlag: true}, "labelled ralph-blocked", ""},
		{jirasim.Quirks{TeamManaged: true, FlagOffScreen: true}, "labelled ralph-blocked", "remove its label"},
		{jirasim.Quirks{NoWayTo: []string{jirasim.Blocked}}, "flagged", "remove its flag"},
	} {
		s := newSite(t)
		s.SetQuirks(c.quirks)
		b, _ := s.claimed()
		s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusBlocked))
		var said string
		for _, comment := range s.Issue("SHOP-2").Comments {
			said += comment.Text
		}
		if skip := s.story(b).Skip; !strings.HasSuffix(skip, c.skip) || !strings.Contains(said, c.said) || (said == "") != (c.said == "") {
			t.Errorf("with %+v: skip %q, comment %q", c.quirks, skip, said)
		}
	}
}

func TestATaskThatCannotBeMarkedStopsTheRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.cfg.StatusBlocked = ""
	s.SetQuirks(jirasim.Quirks{Forbidden: []string{"edit"}})
	b, _ := s.claimed()
	wantFault(t, b.Settle(t.Context(), "SHOP-2", work.StatusBlocked), work.Usage, "SHOP-2", "Edit issues")
}

func TestAMistypedBlockedStatusIsStillAnError(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.cfg.StatusBlocked = "Blokced"
	wantFault(t, s.open().Check(t.Context()), work.Usage, "Blokced", `status-blocked = ""`)
}

func TestAPersonsFlagIsHeeded(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		flag := func(key string, set bool) { s.Edit(key, func(i *jirasim.Issue) { i.Flagged = set }) }
		b := s.open()
		stale := s.story(b)
		for key, want := range map[string]string{"SHOP-1": "the story is flagged", "SHOP-3": "sub-task SHOP-3 is flagged"} {
			flag(key, true)
			if got := s.story(b).Skip; got != want {
				t.Errorf("skip %q, want %q", got, want)
			}
			s.claim(b, stale, laptop, false)
			flag(key, false)
		}
		s.claim(b, stale, laptop, true)
		flag("SHOP-2", true)
		s.withdrawn(b, stale, "SHOP-2 was flagged")
	})
}

func TestAFlagIsHeededByATokenThatMayNotListFields(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Fail(simhttp.Failure{Kind: "fields", Status: http.StatusUnauthorized})
	s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Flagged = true })
	if got := s.story(s.open()).Skip; got != "the story is flagged" {
		t.Errorf("skip %q", got)
	}
}
