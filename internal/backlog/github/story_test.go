package github

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"ralph/internal/forge/gh"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/work"
)

func TestReferences(t *testing.T) {
	b := newWorld(t).open(Options{})
	for text, want := range map[string]int{
		"12": 12, "#12": 12, "gh-12": 12, "acme/shop#12": 12, "https://github.com/acme/shop/issues/12": 12,
		"github.com/Acme/Shop/issues/12/": 12, "https://www.github.com/acme/shop/issues/12?x=1#issuecomment-3": 12,
		"0": 0, "12x": 0, "99999999999": 0, "SHOP-12": 0, "acme/other#12": 0, "https://github.com/acme/shop/pull/12": 0,
		"https://github.com/other/shop/issues/12": 0, "https://git.example/acme/shop/issues/12": 0,
	} {
		if got, err := b.number(text); got != want || (work.KindOf(err) == work.Usage) != (want == 0) {
			t.Errorf("%s gives %d, %v", text, got, err)
		}
	}
}

func TestASubIssueIsItsParentsTaskOrAStoryOfItsOwn(t *testing.T) {
	w := newWorld(t)
	w.SetQuirks(ghsim.Quirks{PageSize: 2})
	epic := w.AddIssue(ghsim.Issue{Title: "Epic"})
	story := w.AddIssue(ghsim.Issue{Parent: epic, Labels: []string{ready}})
	task := w.AddIssue(ghsim.Issue{Parent: story, Labels: []string{ready}})
	w.AddIssue(ghsim.Issue{Parent: story, Closed: true})
	w.AddIssue(ghsim.Issue{Parent: story})
	w.AddIssue(ghsim.Issue{Parent: epic, Labels: []string{ready}})
	w.equal("the queue", w.queue(), []string{"GH-2", "GH-6"})
	got := w.story(task)
	w.equal("the story", []any{got.Key, taskKeys(got), got.Closes}, []any{"GH-2", []string{"GH-3", "GH-5"}, []int{2, 3, 5}})

	w.AddIssue(ghsim.Issue{Parent: story, Elsewhere: true})
	w.equal("what closes with a part elsewhere", w.story(story).Closes, []int{3, 5})
	w.Label(epic, writer, ready)
	w.says(w.story(epic).Skip, "GH-2 has open sub-issues of its own")
}

func TestASubIssueThatIsSentBackIsBuiltAgainAndAllStillClose(t *testing.T) {
	w := newWorld(t)
	story := w.report(ready)
	first := w.AddIssue(ghsim.Issue{Parent: story})
	w.AddIssue(ghsim.Issue{Parent: story})
	single := w.report(ready)
	w.deliver(w.open(Options{}), story)
	w.deliver(w.open(Options{}), single)
	w.equal("the labels", [][]string{w.Issue(story).Labels, w.Issue(first).Labels}, [][]string{{ready, deliveredLabel}, {deliveredLabel}})
	w.equal("the queue", w.queue(), []string{"GH-1"})
	w.says(w.story(story).Skip, "it is delivered")

	w.Unlabel(first, deliveredLabel)
	again := w.claim(w.open(Options{}), story)
	w.equal("the story", []any{taskKeys(again), again.Closes, w.Issue(story).Labels}, []any{[]string{"GH-2"}, []int{1, 2, 3}, []string{ready, inProgressLabel}})
}

func TestTheTaskOfANamedStoryGivesThatStory(t *testing.T) {
	w := newWorld(t)
	parent := w.report()
	sub := w.AddIssue(ghsim.Issue{Parent: parent, Labels: []string{ready}})
	b := w.open(Options{Named: "1"})
	story := w.claim(b, parent)

	other := w.open(Options{})
	_, err := other.Queue(t.Context())
	w.ok(err)
	w.says(w.read(other, sub).Skip, "a part of GH-1")

	w.ok(b.Comment(t.Context(), "GH-2", "question", "ralph asks"))
	w.ok(b.Release(t.Context(), story, laptop))
	w.Rewrite(parent, outsider, planted)
	w.equal("the story", w.clean(w.read(w.open(Options{Named: "2"}), sub)).Key, "GH-1")
}

func TestAnIssueWaitsForWhatItsTextOrAnotherRepositoryBlocksItWith(t *testing.T) {
	w := newWorld(t)
	open, pull := w.report(), w.Add(ghsim.Pull{})
	n := w.AddIssue(ghsim.Issue{Labels: []string{ready}, Body: fmt.Sprintf("See #9.\n\n**Depends on:** #%d and #%d", pull, open)})
	w.says(w.story(n).Skip, "GH-3 is blocked by GH-1")
	w.says(w.warnings, "#2, which is not an issue")
	w.EditIssue(open, func(i *ghsim.Issue) { i.Closed = true })
	w.equal("what it builds on", w.story(n).After, []string{"GH-1"})

	for text, waits := range map[string]bool{
		"## Blocked by\n\n- #%d (the schema)\n": true, "## Blocked by\n\n- Blocked by #%d": true,
		"Blocked by https://github.com/acme/shop/issues/%d": true, "Depends on Acme/Shop#%d": true, "Depends on other/shop#%d": false,
		"Parts:\n- [ ] #%d": true, "Parts:\n- [x] #%d": false,
		"## Blocked by\n\nNothing.\n\nSee #%d": false, "It is not blocked by #%d": false,
	} {
		story := w.story(w.AddIssue(ghsim.Issue{Labels: []string{ready}, Body: fmt.Sprintf(text, n)}))
		w.equal(text, story.Skip != "", waits)
	}

	w.says(w.warnings, "other/shop#3, which is not an issue of this repository")

	far := w.AddIssue(ghsim.Issue{Elsewhere: true})
	w.EditIssue(n, func(i *ghsim.Issue) { i.BlockedBy = []int{far} })
	w.says(w.story(n).Skip, fmt.Sprint("blocked by elsewhere/library#", far))
}

func TestSomebodyElsesIssueIsTakenOnlyByName(t *testing.T) {
	w := newWorld(t)
	n := w.AddIssue(ghsim.Issue{Labels: []string{ready}, Assignees: []string{writer}})
	w.says(w.story(n).Skip, "assigned to "+writer)
	story := w.claim(w.open(Options{Named: "1"}), n)
	how, err := w.open(Options{}).Withdrawn(t.Context(), story)
	w.equal("after a restart", []any{how, err, w.story(n).Skip}, []any{"", nil, ""})
}

func TestWhatElseWithdrawsAStory(t *testing.T) {
	w := newWorld(t)
	for want, change := range map[string]func(story, task int){
		"was labelled ralph-blocked": func(_, task int) { w.Label(task, writer, blockedLabel) },
		"taken out of progress":      func(story, _ int) { w.Unlabel(story, inProgressLabel) },
		"was taken out of GH-":       func(_, task int) { w.EditIssue(task, func(i *ghsim.Issue) { i.Parent = 0 }) },
		"was deleted":                func(story, _ int) { w.DeleteIssue(story) },
		"released ralph's claim":     func(story, _ int) { w.EditIssue(story, func(i *ghsim.Issue) { i.Comments = nil }) },
	} {
		n, b := w.report(ready), w.open(Options{})
		task := w.AddIssue(ghsim.Issue{Parent: n})
		story := w.claim(b, n)
		change(n, task)
		how, err := b.Withdrawn(t.Context(), story)
		w.says(how, want)
		w.ok(errors.Join(err, b.Settle(t.Context(), keyOf(task), work.StatusOpen), b.Settle(t.Context(), story.Key, work.StatusOpen), b.Release(t.Context(), story, laptop)))
		if slices.Contains(w.Issue(task).Labels, inProgressLabel) {
			t.Errorf("when it %s, the task stays in progress", want)
		}
	}
}

func TestAMergeIntoAnotherBranchThanTheDefaultClosesTheIssueLater(t *testing.T) {
	w := newWorld(t)
	w.SetQuirks(ghsim.Quirks{DefaultBranch: "main"})
	merged, open := ghsim.Pull{State: ghsim.Merged}, ghsim.Pull{State: ghsim.Open}
	delivered := func(pulls ...ghsim.Pull) int {
		number := w.AddIssue(ghsim.Issue{Labels: []string{deliveredLabel}})
		w.Reopen(number, writer) // which does not count before the merge
		for _, pull := range pulls {
			pull.Base, pull.Body = "develop", fmt.Sprintf("Closes #%d\r\n\r\nText", number)
			w.Add(pull)
		}
		return number
	}
	delivered(merged)
	delivered(open)
	delivered(merged, open)
	delivered(ghsim.Pull{State: ghsim.Merged, Fork: true})
	w.Reopen(delivered(merged), writer)
	for _, want := range [][]string{{"GH-1"}, nil} {
		closed, err := w.open(Options{}).CloseMerged(t.Context(), "develop")
		w.equal("the closed issues", []any{closed, err, w.Issue(1).Closed}, []any{want, nil, true})
	}
}

func TestWhatARepositoryRefusesIsNamed(t *testing.T) {
	w := newWorld(t)
	story := w.story(w.report(ready))
	for word, quirks := range map[string]ghsim.Quirks{
		"switched off": {IssuesOff: true}, "only TRIAGE access": {Permission: "TRIAGE"}, "write access to issues": {NoIssueRights: true},
	} {
		w.SetQuirks(quirks)
		_, err := w.open(Options{}).Claim(t.Context(), story, laptop)
		w.says(err, word)
	}
	w.SetQuirks(ghsim.Quirks{IssuesHidden: true})
	_, inQueue := w.open(Options{}).Queue(t.Context())
	_, inStory := w.open(Options{}).Story(t.Context(), "1")
	for _, err := range []error{inQueue, inStory} {
		w.says(err, "give GH_TOKEN read and write access to issues")
		w.equal("the kind of fault", work.KindOf(err), work.Credential)
	}
	w.SetQuirks(ghsim.Quirks{AsApp: true})
	w.EditIssue(1, func(i *ghsim.Issue) { i.Locked = true })
	if _, err := w.open(Options{}).Claim(t.Context(), story, laptop); !errors.Is(err, work.ErrCannotStart) {
		t.Errorf("a locked issue gives %v", err)
	}
	_, err := w.open(Options{}).Story(t.Context(), fmt.Sprint(w.Add(ghsim.Pull{})))
	w.says(err, "may be a pull request")
	_, err = New(gh.New(gh.Repo{}, gh.Options{}), Options{Label: "Ralph-Blocked"})
	w.says(err, "github.label")
}

func TestARateLimitAtAnyRequestIsWaitedOutAndNothingIsWrittenTwice(t *testing.T) {
	w := newWorld(t)
	for after := 0; after == 0 || w.slept > 0; after++ {
		n := w.report(ready)
		w.slept = 0
		w.Limit(ghsim.RateLimit{After: after, RetryAfter: time.Duration(after%2) * 10 * time.Minute, ResetIn: 10 * time.Minute})
		w.deliver(w.open(Options{}), n)
		w.equal(fmt.Sprint("limited after ", after), []any{w.Issue(n).Labels, len(w.Issue(n).Comments)}, []any{[]string{ready, deliveredLabel}, 1})
		if w.slept > 0 && w.slept < 9*time.Minute || w.slept == 0 && after < 10 {
			t.Errorf("limited after %d requests, it waited %s", after, w.slept)
		}
	}
	w.Limit(ghsim.RateLimit{ResetIn: 3 * time.Hour})
	_, err := w.open(Options{}).Queue(t.Context())
	w.equal("the fault of a long limit", work.KindOf(err), work.Limit)
}

func TestALargeBacklogTakesFewRequestsAndPacesItsWrites(t *testing.T) {
	w := newWorld(t)
	story := w.report(ready)
	for range 70 {
		w.AddIssue(ghsim.Issue{Parent: story})
		w.Say(story, outsider, "+1")
	}
	for range 249 {
		w.report(ready)
	}
	b := w.open(Options{})
	w.ok(b.Check(t.Context()))
	count := func(do func()) int {
		before := len(w.Requests())
		do()
		return len(w.Requests()) - before
	}
	var queue []string
	w.equal("the requests for the queue", count(func() { queue, _ = b.Queue(t.Context()) }), 3)
	w.equal("the queue", len(queue), 250)
	var read work.Story
	w.equal("the requests for 71 issues and two people", count(func() { read = w.read(b, story) }), 73)
	w.claim(b, story)
	w.equal("the requests for a look at the claim", count(func() { _, _ = b.Withdrawn(t.Context(), read) }), 1)
	if w.slept == 0 {
		t.Error("more than 60 writes went out in a minute")
	}
}
