package report

import (
	"regexp"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func ofTask(story, task string, body journal.Body) journal.Event {
	return as(journal.Header{Story: story, Step: journal.Step{Task: task}}, body)
}

// everyNeed adds a draft with an open finding, and a question, to a blocked story and a changed test.
func everyNeed(t testing.TB, text string) *recording {
	return twoRuns(t, text).add(
		claiming("SHOP-10", text),
		event("SHOP-10", &journal.Reviewed{Review: work.Reviewed{Open: []work.Finding{{Severity: work.High, Text: text}}, MergeNotes: []string{text}}}),
		event("SHOP-10", &journal.Finished{Outcome: journal.Draft, Reason: text}),
		claiming("SHOP-20", text),
		ofTask("SHOP-20", "SHOP-21", &journal.Asked{Question: text}),
		event("SHOP-20", &journal.Finished{Outcome: journal.Asking}),
	)
}

func topOf(t *testing.T, page string) string {
	t.Helper()
	top, _, _ := strings.Cut(page, `id="overview"`)
	return readPage(t, top)
}

func TestThePageOpensWithWhatNeedsAPersonAndLinksToEach(t *testing.T) {
	t.Parallel()
	page := render(t, everyNeed(t, "Cart").source(), Selection{})
	wantAll(t, topOf(t, page), "Needs you 6 SHOP-1 Cart Pull request changed test testSum — Cart SHOP-8 Cart blocked Cart", "SHOP-10 Cart draft Cart",
		"open finding Cart — high severity before merging Cart", `question SHOP-21: Cart To answer: ralph tell SHOP-21 "YOUR ANSWER"`)

	var steps []string
	for _, link := range regexp.MustCompile(`<a class="label[^>]*href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
		before, step, _ := strings.Cut(page, `<div class="step" id="`+link[1]+`">`)
		if part, _, _ := strings.Cut(before[strings.LastIndex(before, `<details class="part"`):], ">"); !strings.HasSuffix(part, " open") {
			t.Errorf("%s lies in a closed part", link[1])
		}
		steps = append(steps, strings.Fields(readPage(t, step))[1])
	}
	wantAll(t, strings.Join(steps, " "), "proofs blocked draft reviewed reviewed question")
}

func TestAQuestionStaysOnTopThroughLaterRunsUntilItIsAnswered(t *testing.T) {
	t.Parallel()
	r := everyNeed(t, "Cart")
	r.now = r.now.Add(stalledFor)
	source := r.start("20260310-090000000-cccc").add(event("", &journal.RunEnded{})).source()
	wantAll(t, topOf(t, render(t, source, Selection{})), "Needs you 1 SHOP-20 Cart question")
	if top := topOf(t, render(t, source, Selection{Run: firstRun})); strings.Contains(top, "SHOP-20") {
		t.Errorf("an earlier run's page has the question: %s", top)
	}
	if err := source.Home.Tell(work.Decision{Story: "SHOP-20", Task: "SHOP-21", Text: "Half up"}); err != nil {
		t.Fatal(err)
	}
	wantAll(t, topOf(t, render(t, source, Selection{})), "Nothing here needs you", "Already answered: Half up")
}

func TestBlocksAndDraftsOfEarlierRunsStayOnTopForAWeekOrWhileTheyAreSkipped(t *testing.T) {
	t.Parallel()
	r := everyNeed(t, "Cart").start("20260303-090000000-cccc").add(event("", &journal.RunEnded{}))
	wantAll(t, topOf(t, render(t, r.source(), Selection{})), "Needs you 5 SHOP-10 Cart From an earlier run", "draft Cart", "blocked Cart")
	r.now = r.now.Add(stalledFor)
	r.start("20260310-090000000-dddd").add(event("SHOP-10", &journal.Skipped{}), event("", &journal.RunEnded{}))
	wantAll(t, topOf(t, render(t, r.source(), Selection{})), "Needs you 4 SHOP-10")
}

func TestAPullRequestIsOnTopUntilARunNoLongerListsIt(t *testing.T) {
	t.Parallel()
	pull := work.PendingPull{Key: "SHOP-7", URL: "https://example.com/pull/7", Needs: []string{"a failed check"}, Held: "it has had 3 of 3 rounds", Command: "ralph revise SHOP-7"}
	end := event("", &journal.RunEnded{})
	r := record(t).start(firstRun).add(end).start("20260303-090000000-cccc").add(event("", &journal.Pending{Pulls: []work.PendingPull{pull}}), end)
	// `ralph report` passes over the run that only made the list.
	wantAll(t, topOf(t, render(t, r.source(), Selection{Run: firstRun})), "Needs you 1 SHOP-7 Pull request", "It has a failed check", "3 of 3 rounds", "ralph revise SHOP-7")
	wantAll(t, topOf(t, render(t, r.start("20260304-090000000-dddd").add(end).source(), Selection{Run: firstRun})), "Nothing here needs you")
}

func TestAFollowUpSaysWhatItIsForAndTakesNothingFromTheOldPlan(t *testing.T) {
	t.Parallel()
	round := claiming("SHOP-1", "Cart")
	round.Body.(*journal.Claiming).Claim.Feedback = []work.Feedback{work.Conflict(work.PullRequest{}, "develop", "")}
	check := journal.Header{Story: "SHOP-1", Step: journal.Step{Task: "SHOP-1", Slice: 1, Attempt: 1, Name: "conflict/slice-1/try-1/check"}}
	r := record(t).start(firstRun).add(claiming("SHOP-1", "Cart"), ofTask("SHOP-1", "SHOP-1", &journal.Planned{Plan: work.Plan{Criteria: []string{"It adds up"}}}),
		round, called(check, work.PhaseCheck, 1, `{"criteria":[{"n":1,"result":"fail"}]}`),
		event("SHOP-1", &journal.Finished{Outcome: journal.Blocked, Pull: &work.PullRequest{URL: "https://example.com/pull/7"}}))
	wantAll(t, readPage(t, render(t, r.source(), Selection{})), "Reply there", "Follow-up What", "to answer the conflict with develop", "Conflict Merge the base", "fail Criterion 1")
}

func TestAChangedTestOfWorkThatWasStartedAfreshNeedsNobody(t *testing.T) {
	t.Parallel()
	again := claiming("SHOP-1", "Cart")
	again.Body.(*journal.Claiming).Claim.Afresh = true
	wantAll(t, topOf(t, render(t, twoRuns(t, "Cart").add(again).source(), Selection{})), "Needs you 1 SHOP-8")
}
