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
	wantAll(t, topOf(t, page), "Needs you 6 SHOP-1 Cart changed test testSum — Cart SHOP-8 Cart blocked Cart", "SHOP-10 Cart draft Cart",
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
	source := everyNeed(t, "Cart").start("20260303-090000000-cccc").add(event("", &journal.RunEnded{})).source()
	wantAll(t, topOf(t, render(t, source, Selection{})), "Needs you 1 SHOP-20 Cart question")
	if top := topOf(t, render(t, source, Selection{Run: firstRun})); strings.Contains(top, "SHOP-20") {
		t.Errorf("an earlier run's page has the question: %s", top)
	}
	if err := source.Home.Tell(work.Decision{Story: "SHOP-20", Task: "SHOP-21", Text: "Half up"}); err != nil {
		t.Fatal(err)
	}
	wantAll(t, topOf(t, render(t, source, Selection{})), "Nothing here needs you", "Already answered: Half up")
}

func TestAChangedTestOfWorkThatWasStartedAfreshNeedsNobody(t *testing.T) {
	t.Parallel()
	again := claiming("SHOP-1", "Cart")
	again.Body.(*journal.Claiming).Claim.Afresh = true
	wantAll(t, topOf(t, render(t, twoRuns(t, "Cart").add(again).source(), Selection{})), "Needs you 1 SHOP-8")
}
