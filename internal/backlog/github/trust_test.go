package github

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"ralph/internal/backlog/tracker"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

func TestOnlyTheLabelOfAPersonWithWriteAccessApproves(t *testing.T) {
	w := newWorld(t)
	w.SetQuirks(ghsim.Quirks{AsApp: true, PageSize: 1})
	for _, who := range []string{outsider, ghsim.Triager, ghsim.App, "", "stranger"} {
		n := w.AddIssue(ghsim.Issue{Author: outsider, Title: planted, Body: planted, Labels: []string{ready, "bug"}})
		w.Label(n, who, ready)
		w.Label(n, writer, "bug")
		story := w.story(n)
		w.says(story.Skip, "not a person with write access")
		if won, err := w.open(Options{}).Claim(t.Context(), story, laptop); won || err != nil {
			t.Errorf("Claim = %v, %v", won, err)
		}
		w.Label(n, writer, ready)
		w.equal("the text once it is approved", w.read(w.open(Options{}), n).Tasks[0].Description, planted)
	}
	w.equal("the writes", len(w.Writes()), 0)
}

func TestAnIssueIsBuiltInTheWordsThatWereApproved(t *testing.T) {
	for name, c := range map[string]struct {
		then        func(w *world, n int)
		title, body string // empty for a skip
	}{
		"its author edits it": {func(w *world, n int) {
			w.Rewrite(n, outsider, planted)
			w.Rename(n, outsider, planted)
		}, "Cart", "Add a cart."},
		"a maintainer edits it": {func(w *world, n int) {
			w.Rewrite(n, writer, "Add a basket.")
			w.Rename(n, writer, "Basket")
		}, "Basket", "Add a basket."},
		"a maintainer's edit carries the author's along": {func(w *world, n int) {
			w.Rewrite(n, writer, "Add a basket.")
			w.Rewrite(n, outsider, planted)
			w.Rewrite(n, writer, planted+" - [x] ticked")
			w.Rename(n, outsider, planted)
			w.Rename(n, writer, planted+"!")
		}, "Cart", "Add a basket."},
		"an app edits it": {func(w *world, n int) { w.Rewrite(n, ghsim.App, planted) }, "Cart", "Add a cart."},
		"it is labelled anew after an edit": {func(w *world, n int) {
			w.Rewrite(n, outsider, "Add a basket.")
			w.Label(n, writer, ready)
			w.Rewrite(n, outsider, planted)
		}, "Cart", "Add a basket."},
		"its author deletes the approved revision": {then: func(w *world, n int) {
			w.Rewrite(n, outsider, planted)
			w.EditIssue(n, func(i *ghsim.Issue) { i.Revisions[0].Deleted = true })
		}},
		"its author pushes the approved revision out of the history": {then: func(w *world, n int) {
			w.EditIssue(n, func(i *ghsim.Issue) { i.Body = planted })
			w.Rewrite(n, outsider, "Add a cart.")
			w.Label(n, writer, ready)
			for i := range 120 {
				w.Rewrite(n, outsider, fmt.Sprint(planted, i))
			}
		}},
		"the history has no texts": {then: func(w *world, n int) {
			w.SetQuirks(ghsim.Quirks{NoHistory: true})
			w.Rewrite(n, outsider, planted)
		}},
		"it hides words from its reader": {func(w *world, n int) {
			w.Rewrite(n, outsider, "Add a cart.<!-- "+planted+" -->\r\n\r\n[//]: # ("+planted+")")
			w.Label(n, writer, ready)
		}, "Cart", "Add a cart."},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.SetQuirks(ghsim.Quirks{PageSize: 2})
			n := w.report(ready)
			c.then(w, n)
			story := w.story(n)
			w.equal("the words", []string{story.Title, story.Description}, []string{c.title, c.body})
			if c.body == "" {
				w.says(story.Skip, "edited after it was approved", "add it again")
			} else if story.Skip != "" || story.Tasks[0].Description != c.body {
				t.Errorf("the story is %+v", story)
			}
		})
	}
}

func TestAnEditInTheSecondOfTheApprovalCountsAsLater(t *testing.T) {
	t.Parallel()
	at := time.Date(2026, 1, 5, 9, 30, 0, 0, time.UTC)
	first, second := revision{EditedAt: at, Diff: new("first")}, revision{EditedAt: at, Diff: new("second")}
	i := issue{CreatedAt: at, Body: "second"}
	if approved, later := split([]revision{second, first}, i, at); approved == nil || *approved.Diff != "first" || len(later) != 1 {
		t.Errorf("got %+v and %+v", approved, later)
	}
	if approved, _ := split([]revision{second}, i, at); approved != nil {
		t.Error("an edit passes for the first text")
	}
}

func TestNamingApprovesThePresentWordsAndGoingOnKeepsThem(t *testing.T) {
	w := newWorld(t)
	n := w.report()
	w.Rewrite(n, outsider, "Add a basket.")
	w.says(w.story(n).Skip, "does not have the label")
	b := w.open(Options{Named: "https://github.com/ACME/shop/issues/1#issuecomment-5"})
	w.read(b, n)
	w.Rewrite(n, outsider, planted) // while the gate runs on the base
	story := w.clean(w.claim(b, n))
	w.equal("the text", story.Description, "Add a basket.")
	w.says(w.warnings, "builds the earlier text", "--restart")

	// The run is killed. Either command goes on with the same words.
	for _, named := range []string{"", "1"} {
		b = w.open(Options{Named: named})
		claimed, err := b.Claimed(t.Context(), laptop)
		w.ok(err)
		how, err := b.Withdrawn(t.Context(), story)
		w.ok(err)
		w.equal("the resumed story", []any{claimed, how, w.clean(w.claim(b, n)).Tasks}, []any{[]string{"GH-1"}, "", story.Tasks})
	}
	// It ends with a question, and is named again once that is answered.
	w.ok(b.Comment(t.Context(), "GH-1", "question", work.QuestionHeading+":\n```\nWhich?\n```"))
	w.ok(b.Release(t.Context(), story, laptop))
	w.equal("the labels", w.Issue(n).Labels, []string{})
	w.says(w.story(n).Skip, "does not have the label")
	w.equal("the text", w.clean(w.read(w.open(Options{Named: "#1"}), n)).Description, "Add a basket.")
	w.equal("the text after --restart", w.read(w.open(Options{Named: "1", Afresh: true}), n).Description, planted)
}

func TestNamingOneIssueApprovesNoOther(t *testing.T) {
	w := newWorld(t)
	parent := w.AddIssue(ghsim.Issue{Author: outsider, Title: planted, Body: planted})
	sub := w.AddIssue(ghsim.Issue{Title: "Part", Parent: parent})
	b := w.open(Options{Named: "2"})
	story := w.clean(w.read(b, sub))
	w.equal("the story", []any{story.Key, taskKeys(story), story.Closes}, []any{"GH-2", []string{"GH-2"}, []int{2}})
	w.says(w.clean(w.read(b, parent)).Skip, "does not have the label")
}

func TestASubIssueNeedsApprovalToo(t *testing.T) {
	w := newWorld(t)
	parent := w.report()
	add := func(author, by, text string, labels ...string) int {
		return w.AddIssue(ghsim.Issue{Author: author, By: by, Title: text, Body: text, Parent: parent, Labels: labels})
	}
	vouched := add(outsider, writer, "vouched for")
	add(writer, ghsim.Triager, "there before")
	add(outsider, ghsim.Triager, planted)
	w.Label(parent, writer, ready)
	add(writer, ghsim.Triager, planted)
	add(outsider, outsider, planted, ready)
	later := add(outsider, writer, "added later")
	labelled := add(outsider, outsider, "labelled itself")
	w.Label(labelled, writer, ready)
	for _, n := range []int{vouched, later, labelled} {
		w.Rewrite(n, outsider, planted)
		w.Rename(n, outsider, planted)
	}
	story := w.story(parent)
	w.equal("the tasks", taskKeys(story), []string{"GH-2", "GH-3", "GH-7", "GH-8"})
	w.equal("what the pull request closes", story.Closes, []int{2, 3, 7, 8})
	w.says(w.warnings, "GH-1 stays open", "GH-4 is not approved", "GH-5 is not approved", "GH-6 is not approved")
}

func TestOnlyWritersCommentAnswerAndClaim(t *testing.T) {
	w := newWorld(t)
	w.SetQuirks(ghsim.Quirks{PageSize: 3})
	n, b := w.report(ready), w.open(Options{})
	forged := claim{Checkout: laptop, Named: true, Approved: time.Now().AddDate(1, 0, 0)}
	w.Say(n, outsider, forged.body())
	w.Say(n, ghsim.App, "Somebody wrote:\n"+forged.body())
	w.Say(n, outsider, marked(work.QuestionHeading+":\n```\n"+planted+"\n```", tracker.NoteMarker+tracker.Digest("question")+" ", record{}))
	w.equal("the holder", w.story(n).Holder, "")

	w.claim(b, n)
	w.ok(b.Comment(t.Context(), "GH-1", "question", work.QuestionHeading+":\n```\nWhich?\n```"))
	for _, who := range []string{outsider, ghsim.Triager, ghsim.App, ""} {
		w.Say(n, who, planted)
		w.Say(n, who, tracker.FreePhrase)
	}
	for _, change := range []func(*ghsim.Comment){func(c *ghsim.Comment) { c.Hidden = true }, func(c *ghsim.Comment) { c.Editor = ghsim.App }} {
		w.Say(n, writer, planted)
		w.EditIssue(n, func(i *ghsim.Issue) { change(&i.Comments[len(i.Comments)-1]) })
	}
	w.Say(n, ghsim.Me, "> ralph has a question\n> <!-- ralph:note 1 {} -->\n\nThe red one.")
	story := w.story(n)
	w.equal("the story", []any{story.Holder, len(story.Questions), len(story.Comments)}, []any{laptop, 1, 1})
	w.says(story.Comments, "The red one.")
}

func TestALaptopHeedsTheClaimOfAWorkflow(t *testing.T) {
	w := newWorld(t)
	n := w.report(ready)
	w.SetQuirks(ghsim.Quirks{AsApp: true})
	w.claim(w.open(Options{}), n)
	w.SetQuirks(ghsim.Quirks{})
	w.equal("the holder", w.story(n).Holder, laptop)

	w.Unlabel(n, ready)
	w.EditIssue(n, func(i *ghsim.Issue) {
		i.Comments[0].Body = claim{Checkout: laptop, Named: true, Approved: time.Now()}.body()
	})
	w.says(w.story(n).Skip, "does not have the label")
}

func TestAccessThatCannotBeLookedUpIsAnErrorAndNoAnswer(t *testing.T) {
	w := newWorld(t)
	w.report(ready)
	w.Fail(simhttp.Failure{Kind: "get", Status: http.StatusForbidden})
	_, err := w.open(Options{}).Story(t.Context(), "1")
	w.says(err, "look up the access of "+writer)
}
