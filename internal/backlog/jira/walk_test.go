package jira_test

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ralph/internal/testkit/sample"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

// chain is a workflow in which each status leads to its two neighbours only.
func chain(names ...string) map[string][]string {
	transitions := map[string][]string{}
	for i := 1; i < len(names); i++ {
		transitions[names[i]] = append(transitions[names[i]], names[i-1])
		transitions[names[i-1]] = append(transitions[names[i-1]], names[i])
	}
	return transitions
}

var longWay = []string{jirasim.Backlog, jirasim.Selected, jirasim.Analysis, jirasim.InProgress, jirasim.InReview, jirasim.Testing, jirasim.Done}

// onTheLongWay puts the story into Selected with a colleague, and its sub-tasks into Backlog.
func (s *site) onTheLongWay() {
	s.SetQuirks(jirasim.Quirks{Workflow: chain(longWay...)})
	s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Status, i.Assignee = jirasim.Selected, jirasim.Colleague })
	for _, key := range []string{"SHOP-2", "SHOP-3", "SHOP-4"} {
		s.set(key, jirasim.Backlog)
	}
	if s.cfg.Driver == "acli" { // which knows only the statuses that are in use
		s.Add(jirasim.Issue{Key: "SHOP-7", Status: jirasim.Analysis}, jirasim.Issue{Key: "SHOP-8", Status: jirasim.InReview},
			jirasim.Issue{Key: "SHOP-9", Status: jirasim.Testing})
	}
}

func (s *site) assignees(want ...string) {
	s.t.Helper()
	for i, assignee := range want {
		if issue := s.Issue("SHOP-" + string(rune('1'+i))); issue.Assignee != assignee {
			s.t.Errorf("%s is assigned to %q, want %q", issue.Key, issue.Assignee, assignee)
		}
	}
}

func TestIssuesWalkTheWorkflowAndComeBackAsTheyWere(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.onTheLongWay()
		_, story := s.claimed()
		s.statuses(jirasim.InProgress, jirasim.InProgress, jirasim.InProgress)
		s.assignees(jirasim.Me, jirasim.Me, jirasim.Me)

		b := s.open() // all that it needs is in the claim
		s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusDone))
		s.ok(b.Settle(t.Context(), "SHOP-3", work.StatusOpen))
		s.ok(b.Settle(t.Context(), "SHOP-1", work.StatusOpen))

		s.statuses(jirasim.Selected, jirasim.Done, jirasim.Backlog)
		s.assignees(jirasim.Colleague, jirasim.Me, "")
		s.withdrawn(b, story, "")
		if got := s.Issue("SHOP-2").History; !slices.Equal(got, longWay[1:]) || len(s.warnings) > 0 {
			t.Errorf("SHOP-2 went by %v, with the warnings %q", got, s.warnings)
		}
		if notified := s.Issue("SHOP-1").Notified; s.cfg.Driver == "rest" && notified > 0 {
			t.Errorf("watchers heard of %d edits of the claim", notified)
		}
	})
}

func TestAWalkCutOffAtAnyWriteIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	for cutAt := int32(1); ; cutAt += int32(sample.Size(7, 1)) {
		s := newSite(t)
		s.onTheLongWay()
		s.SetQuirks(jirasim.Quirks{Workflow: chain(jirasim.Backlog, jirasim.Selected, jirasim.InProgress, jirasim.InReview, jirasim.Done)})
		story := s.story(s.open())
		var seen atomic.Int32
		s.OnWrite(func(simhttp.Write) bool { return seen.Add(1) >= cutAt })
		// Like the loop, it repeats the step that was cut off, and none before it.
		for _, step := range []func() error{
			func() error { _, err := s.open().Claim(t.Context(), story, laptop); return err },
			func() error { return s.open().Settle(t.Context(), "SHOP-2", work.StatusDone) },
			func() error { return s.open().Settle(t.Context(), "SHOP-3", work.StatusBlocked) },
			func() error { return s.open().Settle(t.Context(), "SHOP-1", work.StatusOpen) },
		} {
			if step() != nil {
				s.OnWrite(nil)
				s.ok(step())
			}
			s.withdrawn(s.open(), story, "")
		}
		s.statuses(jirasim.Selected, jirasim.Done, jirasim.Backlog)
		s.assignees(jirasim.Colleague, jirasim.Me, "")
		if t.Failed() || !s.Issue("SHOP-3").Flagged {
			t.Fatalf("cut at %d, SHOP-3 is %+v", cutAt, s.Issue("SHOP-3"))
		}
		if seen.Load() < cutAt {
			return
		}
	}
}

func TestAnotherIssueShowsWhichWayIsADeadEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.SetQuirks(jirasim.Quirks{Workflow: map[string][]string{
		jirasim.ToDo: {jirasim.Backlog, jirasim.Selected}, jirasim.Backlog: {jirasim.Done}, jirasim.Selected: {jirasim.InProgress},
	}})
	s.Add(jirasim.Issue{Key: "SHOP-8", Status: jirasim.Backlog}, jirasim.Issue{Key: "SHOP-9", Parent: "SHOP-8", Status: jirasim.Backlog})
	s.claimed()
	if got := s.Issue("SHOP-2").History; !slices.Equal(got, []string{jirasim.Selected, jirasim.InProgress}) {
		t.Errorf("SHOP-2 went by %v", got)
	}
}

func TestAStoryWithASubTaskThatCannotStartIsPutBackWhole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.onTheLongWay()
	s.Edit("SHOP-3", func(i *jirasim.Issue) { i.NoWayTo = []string{jirasim.InProgress} })
	b := s.open()

	_, err := b.Claim(t.Context(), s.story(b), laptop)

	if !errors.Is(err, work.ErrCannotStart) || !strings.Contains(err.Error(), "SHOP-3 cannot be moved from Backlog to In Progress") {
		t.Errorf("Claim: %v", err)
	}
	s.statuses(jirasim.Selected, jirasim.Backlog, jirasim.Backlog)
	s.assignees(jirasim.Colleague, "", "")
	if left := s.Issue("SHOP-1").Comments; len(left) > 0 {
		t.Errorf("the claim left %v", left)
	}
}

func TestARequiredFieldIsNamedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.SetQuirks(jirasim.Quirks{Required: map[string][]string{jirasim.InProgress: {jirasim.RootCause}}})
	b := s.open()
	reason, err := b.Startable(t.Context(), s.story(b))
	s.ok(err)
	seen, err := b.Inspect(t.Context())
	if !strings.Contains(reason, `requires "Root Cause"`) || !strings.Contains(strings.Join(seen.Problems, ""), `requires "Root Cause"`) || len(s.Writes()) > 0 {
		t.Errorf("Startable = %q, Inspect = %+v, %v; writes: %v", reason, seen, err, s.Writes())
	}
	for _, key := range []string{"SHOP-1", "SHOP-2", "SHOP-3"} {
		s.Edit(key, func(i *jirasim.Issue) { i.Fields = map[string]string{jirasim.RootCause: "a typo"} })
	}
	s.claimed()
}

func TestInspectTellsALongWayFromNone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.onTheLongWay()
	seen, err := s.open().Inspect(t.Context())
	if err != nil || len(seen.Problems) > 0 || len(seen.Doubts) != 2 || seen.Blocking != "flagged" || len(s.Writes()) > 0 {
		t.Errorf("Inspect = %+v, %v", seen, err)
	}
	s.SetQuirks(jirasim.Quirks{TeamManaged: true, Required: map[string][]string{jirasim.Done: {jirasim.Resolution, jirasim.RootCause}}})
	for _, key := range []string{"SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4"} {
		s.set(key, jirasim.ToDo)
	}
	seen, err = s.open().Inspect(t.Context())
	if len(seen.Doubts) != 1 || !strings.Contains(seen.Doubts[0], `to Done requires "Root Cause", which`) {
		t.Errorf("with nothing in progress, Inspect = %+v, %v", seen, err)
	}
}

func TestARequiredResolutionIsFilledIn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.SetQuirks(jirasim.Quirks{German: true, Required: map[string][]string{jirasim.Done: {jirasim.Resolution}}})
	b, _ := s.claimed()
	s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusDone))
	if got := s.Issue("SHOP-2"); got.Status != jirasim.Done || got.Resolution != "Done" {
		t.Errorf("SHOP-2 is %+v", got)
	}
}

func TestATaskThatCannotBeClosedIsNotBuiltAgain(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.SetQuirks(jirasim.Quirks{Required: map[string][]string{jirasim.Done: {jirasim.RootCause}}})
		b, _ := s.claimed()
		s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusDone))
		s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusDone))
		comments := s.Issue("SHOP-2").Comments
		if len(comments) != 1 || !strings.Contains(comments[0].Text, "Root Cause") || len(s.warnings) == 0 || !strings.Contains(s.story(b).Skip, "SHOP-2") {
			t.Errorf("comments %v, warnings %q, skip %q", comments, s.warnings, s.story(b).Skip)
		}
	})
}

func TestAClaimOfTheFirstReleaseGoesOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, key := range []string{"SHOP-1", "SHOP-2", "SHOP-3"} {
		s.Edit(key, func(i *jirasim.Issue) { i.Status, i.Assignee = jirasim.InProgress, jirasim.Me })
	}
	const keys = `["SHOP-1","SHOP-2","SHOP-3"]`
	s.Say("SHOP-1", jirasim.Me, "ralph is working on this story.\n\n`ralph:claim ralph0 "+`{"checkout":"old","started":`+keys+`,"assigned":`+keys+"}`")
	b := s.open()
	story := s.story(b)
	s.claim(b, story, "old", true)
	s.withdrawn(b, story, "")
	s.ok(b.Settle(t.Context(), "SHOP-2", work.StatusDone))
	s.ok(b.Settle(t.Context(), "SHOP-3", work.StatusOpen))
	s.ok(b.Release(t.Context(), story, "old"))
	s.statuses(jirasim.InProgress, jirasim.Done, jirasim.ToDo)
	if story.Holder != "old" || len(s.Issue("SHOP-1").Comments) > 0 {
		t.Errorf("the holder was %q, and %v is left", story.Holder, s.Issue("SHOP-1").Comments)
	}
}
