package github_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

// answerAll answers as one revision does.
func (w *world) answerAll(feedback ...work.Feedback) {
	w.t.Helper()
	forge, pull := w.forge(), w.find()
	for _, item := range feedback {
		item.Round = feedback[0].ID
		w.ok(forge.Answer(w.t.Context(), pull, item, "Done."))
	}
}

func (w *world) open() []work.OpenPull {
	w.t.Helper()
	open, err := w.forge().Open(w.t.Context())
	w.ok(err)
	return open
}

func titles(feedback []work.Feedback) (list []string) {
	for _, item := range feedback {
		list = append(list, item.Title)
	}
	return list
}

const slice = "feat: one\n\nRalph-Task: SHOP-2\nRalph-Slice: 1/1 abc"

func knowsItsOwn(t *testing.T, w *world) {
	w.SetQuirks(ghsim.Quirks{PageSize: 4})
	w.repo.Git("push", "origin", "HEAD:refs/heads/feature/SHOP-9")
	w.push(slice)
	for _, name := range []string{"feature/GH-7-r2", "ralph/tidy-up", "release"} {
		w.repo.Git("push", "origin", "HEAD:refs/heads/"+name)
	}
	summary := func(key string) string { return "## Story Summary\r\n\r\n" + key + ": Cart" }
	for _, p := range []ghsim.Pull{
		{Branch: branch, Title: "feat: retitled", Body: summary("[SHOP-1](https://jira.example/browse/SHOP-1)"), Author: ghsim.Reviewer},
		{Branch: "feature/GH-7-r2", Body: "Closes #7\n\n" + summary("[GH-\u20607](https://github.example/7)"), Author: ghsim.App},
		{Branch: "ralph/tidy-up", Body: summary("PRD-12345abc")},
		{Branch: branch, Body: summary("SHOP-1"), Fork: true},
		{Branch: branch, Body: summary("SHOP-1"), Author: ghsim.Outsider},
		{Branch: branch, Body: summary("SHOP-1"), State: ghsim.Closed},
		{Branch: "release", Body: summary("SHOP-1")},
		{Branch: "feature/SHOP-9", Body: summary("SHOP-9")},
		{Branch: branch, Title: "SHOP-1: a person's own"},
	} {
		p.Base = "develop"
		w.Add(p)
	}
	var got []string
	for _, pull := range w.open() {
		got = append(got, fmt.Sprint(pull.Number, " ", pull.Key, " ", pull.Branch))
	}
	if want := []string{"1 SHOP-1 " + branch, "2 GH-7 feature/GH-7-r2", "3 PRD-12345abc ralph/tidy-up"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func tellsWhatIsNeeded(t *testing.T, w *world) {
	w.push(slice)
	pull := w.deliver(delivery())
	w.AddCheck(1, ghsim.Check{Name: "lint", Log: "a log"})
	w.AddThread(1, "cart.php", 1, ghsim.Reviewer, "round this")
	w.AddReview(1, ghsim.Reviewer, "CHANGES_REQUESTED", "and add a test")
	w.repo.Git("switch", "develop")
	w.repo.Commit("other", gittest.Files{"cart.php": "other"})
	w.repo.Git("push", "origin", "develop")

	before := len(w.Requests())
	got := w.open()[0]
	if got.PullRequest != pull || got.Key != "SHOP-1" || got.Base != "develop" || !slices.Equal(got.FailedChecks, []string{"lint"}) ||
		got.Unanswered != 2 || got.Merge != work.MergeUnknown || got.Rounds != 0 || got.ConflictAnswered || got.ChecksRunning {
		t.Errorf("got %+v", got)
	}
	if made := w.Requests()[before:]; len(made) > 6 {
		t.Errorf("it took %v", made)
	}
	w.answerAll(w.feedback(3)...)
	w.SetQuirks(ghsim.Quirks{AsApp: true})
	w.answerAll(work.Conflict(pull, "develop", ""))
	w.SetQuirks(ghsim.Quirks{})
	w.AddComment(1, ghsim.Outsider, "Done.\n\n<!-- ralph:round 01 -->\n<!-- ralph:answer 02 -->")
	if got = w.open()[0]; len(got.FailedChecks)+got.Unanswered != 0 || got.Merge != work.MergeConflicts || got.Rounds != 2 || !got.ConflictAnswered {
		t.Errorf("got %+v", got)
	}
	w.AddCheck(1, ghsim.Check{Name: "slow", Running: true})
	for _, hidden := range []bool{false, true} {
		w.SetQuirks(ghsim.Quirks{ChecksHidden: hidden})
		if got = w.open()[0]; !got.ChecksRunning || len(got.FailedChecks) > 0 {
			t.Errorf("with checks hidden %v, got %+v", hidden, got)
		}
	}
}

func readsReviewsAndComments(t *testing.T, w *world) {
	w.SetQuirks(ghsim.Quirks{PageSize: 4})
	n := w.Add(ghsim.Pull{Branch: branch})
	w.AddReview(n, ghsim.Reviewer, "CHANGES_REQUESTED", "since approved")
	w.AddComment(n, ghsim.Reviewer, "since approved")
	w.AddReview(n, ghsim.Reviewer, "APPROVED", "Fine, perhaps rename it one day")
	w.AddReview(n, ghsim.Reviewer, "DISMISSED", "dismissed")
	w.AddReview(n, ghsim.Reviewer, "COMMENTED", "")
	w.AddReview(n, ghsim.Me, "PENDING", "not submitted")
	w.AddReview(n, ghsim.Outsider, "CHANGES_REQUESTED", "from outside")
	w.AddComment(n, ghsim.App, "from an app")
	w.AddComment(n, ghsim.Reviewer, "hidden")
	w.Edit(n, func(p *ghsim.Pull) { p.Comments[2].Hidden = true })
	w.feedback(0)
	w.AddReview(n, ghsim.Reviewer, "APPROVED", "LGTM")
	w.AddReview(n, ghsim.Reviewer, "APPROVED", "Fine, but rename it first")
	if w.feedback(0); len(w.warnings) != 1 || !strings.Contains(w.warnings[0], "what reviewer wrote in an approval") {
		t.Errorf("warnings: %q", w.warnings)
	}

	review := w.AddReview(n, ghsim.Reviewer, "CHANGES_REQUESTED", "Please:\n- [ ] use euros")
	w.AddComment(n, ghsim.Me, "Yes, do that")
	got := w.feedback(2)
	if !slices.Equal(titles(got), []string{`the review by reviewer ("Please: - [ ] use euros")`, `the comment by developer ("Yes, do that")`}) ||
		!strings.HasPrefix(got[1].Text, "developer wrote:\nYes, do that") || !strings.Contains(got[1].Text, "use euros") || strings.Contains(got[1].Text, "from") {
		t.Errorf("got %+v", got)
	}
	w.Fail(simhttp.Failure{Kind: "comment", Applied: true})
	w.answerAll(got...)
	if comments := w.Pulls()[0].Comments; len(comments) != 6 || !strings.HasPrefix(comments[4].Body, `On [the review by reviewer ("Please: - \[ \] use euros")](https://`) {
		t.Errorf("comments: %+v", comments)
	}
	w.Reword(n, review, "Please:\r\n- [X] use euros\r\n")
	w.feedback(0)
	w.Reword(n, review, "Please use pounds")
	w.feedback(1)
}

func findsFailedRunsWithAnyToken(t *testing.T, w *world) {
	n := w.Add(ghsim.Pull{Branch: branch})
	for _, check := range []ghsim.Check{
		{Name: "mended by a new run", Run: 1}, {Name: "unit", Run: 1, Log: "old"},
		{Name: "mended by a re-run", Run: 2}, {Name: "mended by a re-run", Run: 2, Conclusion: "success"}, {Name: "unit", Run: 2, Log: "new"},
		{Name: "unit", Run: 3, Conclusion: "cancelled"},
		{Name: "unit", Event: "push", Run: 4, Log: "newest"}, {Name: "slow", Event: "push", Run: 4, Conclusion: "timed_out", Log: "slow"},
		{Name: "optional", Event: "workflow_dispatch", Run: 5, MayFail: true},
		{Name: "deploy", External: true, Log: "no space"}, {Name: "zap", App: "scanner", Log: "a leak"},
	} {
		w.AddCheck(n, check)
	}
	all := w.feedback(4)
	if !slices.Equal(titles(all), []string{"deploy", "slow", "unit", "zap"}) || all[2].Text != "newest" || len(w.warnings) > 0 {
		t.Errorf("got %+v and %q", all, w.warnings)
	}
	w.SetQuirks(ghsim.Quirks{ChecksHidden: true})
	if got := w.feedback(3); !slices.Equal(got, all[:3]) || len(w.warnings) != 1 || !strings.Contains(w.warnings[0], "other apps") {
		t.Errorf("a fine-grained token got %+v and %q", got, w.warnings)
	}
	w.SetQuirks(ghsim.Quirks{ChecksHidden: true, ActionsHidden: true})
	if w.feedback(1); !strings.Contains(w.warnings[len(w.warnings)-1], "Actions: read") {
		t.Errorf("warnings: %q", w.warnings)
	}
}
