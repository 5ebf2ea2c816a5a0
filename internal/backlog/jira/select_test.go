package jira_test

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestALabelledIssueWithNoSubTasksIsAStoryOfOneTask(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, key := range []string{"SHOP-2", "SHOP-3", "SHOP-4"} {
		s.Delete(key)
	}
	s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Labels = []string{label} })
	s.cfg.StatusReview = jirasim.InReview
	b, story := s.claimed()
	if keys, err := b.Queue(t.Context()); !slices.Equal(keys, []string{"SHOP-1"}) || taskKeys(story) != "SHOP-1" || story.Tasks[0].Description != story.Description {
		t.Errorf("Queue = %v, %v; the story is %+v", keys, err, story)
	}
	s.withdrawn(b, story, "")
	s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Labels = nil })
	s.withdrawn(b, story, "SHOP-1 was unlabelled")
	s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Labels = []string{label} })

	s.ok(b.Settle(t.Context(), "SHOP-1", work.StatusDone))

	s.statuses(jirasim.InReview)
	if got := s.story(b); len(got.Tasks) > 0 || !strings.Contains(got.Skip, "delivered") {
		t.Errorf("in review it is %+v", got)
	}
}

func TestALabelThatSelectsNothingIsPointedOut(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Add(jirasim.Issue{Key: "SHOP-10", Labels: []string{label}}, jirasim.Issue{Key: "SHOP-11", Parent: "SHOP-10"},
		jirasim.Issue{Key: "SHOP-20", Labels: []string{label}, Epic: true})
	s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Labels = []string{label} })
	b := s.open()
	keys, err := b.Queue(t.Context())
	s.ok(err)
	var got []string
	for _, key := range keys {
		story, err := b.Story(t.Context(), key)
		s.ok(err)
		reason, _, _ := strings.Cut(strings.TrimPrefix(story.Skip, "the label ready-for-agent has no effect on "), ";")
		got = append(got, taskKeys(story)+reason)
	}
	if want := []string{"SHOP-2 SHOP-3", "a story that has sub-tasks", "an epic"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestJQLNarrowsTheQueueByStoryOrByTask(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		inSprint := map[string]string{jirasim.Sprint: jirasim.OpenSprint}
		s.Add(jirasim.Issue{Key: "SHOP-10", Fields: inSprint}, task("SHOP-11", "SHOP-10"), jirasim.Issue{Key: "SHOP-20"},
			jirasim.Issue{Key: "SHOP-21", Parent: "SHOP-20", Labels: []string{label, "urgent"}}, jirasim.Issue{Key: "SHOP-30", Fields: inSprint})
		s.cfg.JQL = "sprint in openSprints() OR labels = urgent ORDER BY created DESC"
		if keys, err := s.open().Queue(t.Context()); !slices.Equal(keys, []string{"SHOP-10", "SHOP-20"}) {
			t.Errorf("Queue = %v, %v", keys, err)
		}
		s.cfg.JQL = "sprint inn openSprints()"
		_, err := s.open().Queue(t.Context())
		wantFault(t, err, work.Usage, "jira.jql")
		_, err = s.open().Inspect(t.Context())
		wantFault(t, err, work.Usage, "jira.jql")
	})
}

func TestTheCriteriaFieldIsFoundByNameOrID(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.Edit("SHOP-1", func(i *jirasim.Issue) { i.Fields = map[string]string{jirasim.Criteria: "It adds up."} })
		s.Edit("SHOP-2", func(i *jirasim.Issue) { i.Fields = map[string]string{jirasim.Criteria: "- net\n- **gross**"} })
		for _, name := range []string{"acceptance criteria", jirasim.Criteria, "cf[10050]"} {
			if s.cfg.CriteriaField = name; s.cfg.Driver == "acli" && name == "acceptance criteria" {
				wantFault(t, s.open().Check(t.Context()), work.Usage, "give its id")
				continue
			}
			got := s.story(s.open())
			if got.Description != "As a **buyer**\n\n# Acceptance criteria\n\nIt adds up." ||
				!slices.Equal(got.Tasks[0].Criteria, []string{"net", "**gross**"}) || got.Tasks[1].Description != "" {
				t.Errorf("by %s: %+v", name, got)
			}
		}
		s.cfg.CriteriaField = "Criteria"
		wantFault(t, s.open().Check(t.Context()), work.Usage, "jira.criteria-field")
	})
}

func TestAnIssueThatDependsOnAnotherIsTheOneToWait(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.cfg.BlockingLink = "Dependency"
	s.Add(jirasim.Issue{Key: "SHOP-10", DependsOn: []string{"SHOP-1"}}, task("SHOP-11", "SHOP-10"))
	b := s.open()
	waiting, err := b.Story(t.Context(), "SHOP-10")
	if skip := s.story(b).Skip; skip != "" || !strings.Contains(waiting.Skip, "SHOP-10 is blocked by SHOP-1") {
		t.Errorf("the skips are %q and %q, %v", skip, waiting.Skip, err)
	}
}
