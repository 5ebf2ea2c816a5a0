package jira_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/testkit/standin/jirasim"
)

func TestStoryTakesTasksAndSkips(t *testing.T) {
	t.Parallel()
	type issue = jirasim.Issue
	for _, c := range []struct {
		name, key          string
		edit               func(*issue)
		tasks, skip, after string
	}{
		{"in progress counts", "SHOP-2", func(i *issue) { i.Status, i.Assignee = jirasim.InProgress, jirasim.Me }, "SHOP-2 SHOP-3", "", ""},
		{"done does not", "SHOP-2", func(i *issue) { i.Status = jirasim.WontDo }, "SHOP-3", "", ""},
		{"rank", "SHOP-3", func(i *issue) { i.Rank = -1 }, "SHOP-3 SHOP-2", "", ""},
		{"a sibling blocks", "SHOP-2", func(i *issue) { i.BlockedBy = []string{"SHOP-3"} }, "SHOP-3 SHOP-2", "", ""},
		{"a person's sibling blocks", "SHOP-2", func(i *issue) { i.BlockedBy = []string{"SHOP-4"} }, "SHOP-2 SHOP-3", "blocked by SHOP-4", ""},
		{"blocked sub-task", "SHOP-2", func(i *issue) { i.Status = jirasim.Blocked }, "SHOP-3", "SHOP-2 is blocked", ""},
		{"open blocker", "SHOP-1", func(i *issue) { i.BlockedBy = []string{"SHOP-10"} }, "SHOP-2 SHOP-3", "blocked by SHOP-10", ""},
		{"blocking another", "SHOP-10", func(i *issue) { i.BlockedBy = []string{"SHOP-1"} }, "SHOP-2 SHOP-3", "", ""},
		{"done blockers", "SHOP-3", func(i *issue) { i.BlockedBy = []string{"SHOP-11", "SHOP-12"} }, "SHOP-2 SHOP-3", "", "SHOP-10 SHOP-12"},
		{"closed", "SHOP-1", func(i *issue) { i.Status = jirasim.Done }, "SHOP-2 SHOP-3", "closed", ""},
		{"another's task", "SHOP-3", func(i *issue) { i.Assignee = jirasim.Colleague }, "SHOP-2 SHOP-3", "SHOP-3 is assigned to colleague", ""},
		{"another's unlabelled task", "SHOP-4", func(i *issue) { i.Assignee = jirasim.Colleague }, "SHOP-2 SHOP-3", "", ""},
		{"another's waiting story", "SHOP-1", func(i *issue) { i.Assignee = jirasim.Colleague }, "SHOP-2 SHOP-3", "", ""},
		{"another's started story", "SHOP-1", func(i *issue) { i.Assignee, i.Status = jirasim.Colleague, jirasim.InProgress }, "SHOP-2 SHOP-3", "colleague", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t)
			s.SetQuirks(jirasim.Quirks{German: true})
			s.Add(issue{Key: "SHOP-10"}, issue{Key: "SHOP-11", Parent: "SHOP-10", Status: jirasim.Done}, issue{Key: "SHOP-12", Status: jirasim.Done})
			s.Edit(c.key, c.edit)
			got := s.story(s.open())
			if taskKeys(got) != c.tasks || !strings.Contains(got.Skip, c.skip) || (got.Skip == "") != (c.skip == "") || strings.Join(got.After, " ") != c.after {
				t.Errorf("tasks %q, skip %q, after %v", taskKeys(got), got.Skip, got.After)
			}
		})
	}
}

func TestStoryHasPeoplesCommentsEvenFromRalphsAccount(t *testing.T) {
	t.Parallel()
	s, began := newSite(t), time.Now().Truncate(time.Second)
	s.SetQuirks(jirasim.Quirks{PageSize: 2})
	s.Say("SHOP-1", jirasim.Colleague, "first")
	s.Say("SHOP-1", jirasim.Me, "- use `net_price`")
	b, _ := s.claimed()
	s.ok(b.Comment(t.Context(), "SHOP-1", "a", "ralph's own"))
	s.Say("SHOP-1", jirasim.Me, "last")
	story, err := b.Story(t.Context(), "shop-3")
	s.ok(err)
	var got []string
	for _, c := range story.Comments {
		got = append(got, fmt.Sprint(c.Author, " ", c.Text))
		if c.Time.Before(began) || c.Time.After(time.Now()) {
			t.Errorf("%q was written after %s, and is dated %s", c.Text, began, c.Time)
		}
	}
	if want := []string{"colleague first", "developer - use `net_price`", "developer last"}; !slices.Equal(got, want) {
		t.Errorf("comments = %q", got)
	}
	if story.Key != "SHOP-1" || story.Holder != laptop || story.Description != "As a **buyer**" || story.URL != s.cfg.URL+"/browse/SHOP-1" {
		t.Errorf("story = %+v", story)
	}
}

func TestPickingFromFiveThousandSubTasksCostsPages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	want := []string{"SHOP-1"}
	for n := range 1000 {
		key := fmt.Sprint("SHOP-", 10+10*n)
		want = append(want, key)
		s.Add(jirasim.Issue{Key: key, Rank: -1 - n})
		for i := range 5 {
			s.Add(task(fmt.Sprint("SHOP-", 11+10*n+i), key))
		}
	}
	slices.Reverse(want)
	b := s.open()
	keys, err := b.Queue(t.Context())
	if !slices.Equal(keys, want) {
		t.Fatalf("got %d stories, or the wrong order: %v", len(keys), err)
	}
	_, err = b.Story(t.Context(), keys[0])
	s.ok(err)
	const login, taskPages, storyPages, firstStory = 3, 51, 11, 7
	if got := len(s.Requests()); got != login+taskPages+storyPages+firstStory {
		t.Errorf("it took %d requests", got)
	}
}
