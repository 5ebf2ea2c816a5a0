package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func onTask(story, task string, body journal.Body) journal.Event {
	return as(journal.Header{Story: story, Step: journal.Step{Task: task}}, body)
}

// views returns all that people can read of a run, by name.
func views(t *testing.T, r *recording, run string) map[string]string {
	t.Helper()
	source := r.source()
	var log, page strings.Builder
	status, err := source.Status()
	if err == nil {
		err = Logs(t.Context(), &log, r.home, run, false)
	}
	if err == nil {
		err = source.WritePage(&page, Selection{Run: run})
	}
	if err != nil {
		t.Fatal(err)
	}
	summary := Summary{Run: run, Home: r.home}
	for _, e := range r.events {
		summary.Add(e)
	}
	data, _ := json.Marshal(status)
	top, _, _ := strings.Cut(page.String(), `class="overview"`)
	return map[string]string{
		"log": log.String(), "summary": summary.Text(), "markdown": summary.Markdown(),
		"status": status.Text(time.Now()), "json": string(data), "top": top, "page": page.String(),
	}
}

func TestAQuestionIsShownWholeWithTheWayToAnswerIt(t *testing.T) {
	t.Parallel()
	question := strings.Repeat("Up or down? ", 200) + hostile + " The last words"
	r := record(t).start(firstRun).add(
		claiming("SHOP-1", "Cart"),
		onTask("SHOP-1", "SHOP-2", &journal.Asked{Question: question, Told: 1}),
		onTask("SHOP-1", "SHOP-2", &journal.SetAside{}),
		onTask("SHOP-1", "SHOP-3", &journal.Stuck{Reason: "There is no tax table"}),
		onTask("SHOP-1", "SHOP-4", &journal.Stuck{Reason: "Overcome"}),
		onTask("SHOP-1", "SHOP-4", &journal.TaskDone{}),
		event("SHOP-1", &journal.Finished{Outcome: journal.Asking}),
		event("SHOP-1", &journal.Released{}),
		event("", &journal.RunEnded{Exit: work.ExitAttention}),
	)
	tell := func(task, text string) {
		if err := r.home.Tell(work.Decision{Story: "SHOP-1", Task: task, Text: text}); err != nil {
			t.Fatal(err)
		}
	}
	tell("SHOP-2", "Said before the question")
	tell("SHOP-3", "Said of another task")
	seen := views(t, r, firstRun)
	for name, text := range seen {
		wantAll(t, name+text, "The last words", "ralph tell SHOP-2 ", "There is no tax table")
		if name != "log" && name != "page" && (strings.Contains(text, "Overcome") || strings.Contains(text, "Said ")) {
			t.Errorf("the %s shows what is past:\n%s", name, text)
		}
	}
	if harmful(seen["summary"] + seen["status"] + seen["markdown"]) {
		t.Error("the question's text is not made harmless")
	}
	wantAll(t, seen["log"], "SHOP-2 is set aside: it is waiting", "1 waiting", "Answer with `ralph tell`")
	wantAll(t, seen["page"], "What people decided", "Said of another task")

	tell("SHOP-2", "Half up")
	seen = views(t, r, firstRun)
	for _, name := range []string{"status", "top"} {
		if wantAll(t, seen[name], "answered: Half up"); strings.Contains(seen[name], "YOUR ANSWER") {
			t.Errorf("the %s still asks for an answer", name)
		}
	}
}

func TestADraftsQuestionStandsUntilTheNextDraft(t *testing.T) {
	t.Parallel()
	r := record(t).start(firstRun).add(
		onTask("draft-1", "draft-1", &journal.Asked{Question: "Which flag?"}),
		event("", &journal.RunEnded{Exit: work.ExitAttention, Fault: work.Unanswered, Error: "it waits: Which flag?"}),
	)
	seen := views(t, r, firstRun)
	for name, text := range seen {
		wantAll(t, name+text, draftTitle, "ralph tell draft-1 ")
	}
	if strings.Count(seen["summary"], "Which flag?") != 1 {
		t.Errorf("the summary repeats itself:\n%s", seen["summary"])
	}
	r.start(secondRun).add(event("draft-1", &journal.CallStarted{Call: journal.Call{Phase: work.PhaseDraft}}))
	if status := views(t, r, secondRun)["status"]; strings.Contains(status, "draft-1") {
		t.Errorf("the question is still shown:\n%s", status)
	}
}

func TestTheWebhookHearsAQuestionOnce(t *testing.T) {
	t.Parallel()
	for _, e := range []journal.Event{
		onTask("SHOP-1", "SHOP-2", &journal.Asked{Question: "Up or down?", Again: true}),
		event("SHOP-1", &journal.Finished{Outcome: journal.Asking, Reason: "Up or down?"}),
		event("", &journal.RunEnded{Fault: work.Unanswered, Error: "Up or down?"}),
	} {
		if text := webhookText(e, &Summary{}); strings.Contains(text, "Up or down?") {
			t.Errorf("%T sends it again: %s", e.Body, text)
		}
	}
	wantAll(t, webhookText(onTask("SHOP-1", "SHOP-2", &journal.Asked{Question: "Up or down?"}), &Summary{}), "Up or down?", `ralph tell SHOP-2 "YOUR ANSWER"`)
}

func TestAnEarlierRunsFindingsAndMergeNotesAreShownWithTheDelivery(t *testing.T) {
	t.Parallel()
	r := record(t).start(firstRun).add(claiming("SHOP-1", "Cart"), event("SHOP-1", &journal.Reviewed{Review: work.Reviewed{
		Open:       []work.Finding{{Severity: work.Low, Text: "A name misleads"}},
		Changed:    []work.Finding{{Severity: work.High, Text: "SQL injection"}},
		MergeNotes: []string{"Run the update first"},
	}}))
	r.start(secondRun).add(event("SHOP-1", &journal.Finished{Outcome: journal.Delivered}), event("", &journal.RunEnded{}))
	for name, text := range views(t, r, secondRun) {
		wantAll(t, name+text, "A name misleads", "SQL injection", "Run the update first")
	}
}

func TestPlanOnlyShowsTheNewPlansAndTheKeptOnes(t *testing.T) {
	t.Parallel()
	claim := event("SHOP-1", &journal.Claiming{Branch: "feature/SHOP-1", Claim: &journal.Claim{
		PlanOnly: true, Story: work.Story{Tasks: []work.Task{{Key: "SHOP-2", Title: "Sum"}, {Key: "SHOP-3", Title: "Tax"}}},
	}})
	plan := func(task, criterion string) journal.Event {
		return onTask("SHOP-1", task, &journal.Planned{Plan: work.Plan{
			Criteria: []string{criterion}, Slices: []work.Slice{{Title: "Add it", Type: work.Feat, Covers: []int{1}, Files: []string{"cart.php"}}},
		}})
	}
	paid, end := called(journal.Header{Story: "SHOP-1"}, work.PhasePlan, 0.25, "{}"), event("SHOP-1", &journal.Finished{Outcome: journal.OnlyPlanned})
	r := record(t).start(firstRun).add(claim, paid, plan("SHOP-2", "Kept"), paid, plan("SHOP-3", "Replaced"), end)
	r.start(secondRun).add(claim, paid, plan("SHOP-3", "New"), end, event("", &journal.RunEnded{}))
	wantAll(t, views(t, r, secondRun)["summary"], "1 planned. $0.25 for 1 call", `
  plan       SHOP-2 Sum
             criterion 1: Kept
             slice 1 (feat): Add it; covers 1; cart.php
  plan       SHOP-3 Tax
             criterion 1: New
             slice 1 (feat): Add it; covers 1; cart.php
  spent      $0.75 for 3 calls on SHOP-1 so far
`)
	wantAll(t, views(t, r, firstRun)["summary"], "criterion 1: Replaced", "$0.50 for 2 calls on SHOP-1")
}

func TestOnlyAStoryWithAnIssueIsAdvisedToUseIt(t *testing.T) {
	t.Parallel()
	for key, hasIssue := range map[string]bool{"SHOP-1": true, "GH-1": true, "PRD-12": true, "PRD-d657307b": false} {
		for _, outcome := range []journal.Outcome{journal.Blocked, journal.Asking} {
			next := (&Summary{Ended: true, Exit: work.ExitAttention, Stories: []Item{{Key: key, Outcome: outcome}}}).Next()
			if !strings.Contains(next, "ralph tell") || strings.Contains(next, "issue") != hasIssue || strings.Contains(next, "Jira") {
				t.Errorf("%s, %s: %s", key, outcome, next)
			}
		}
	}
}

func TestADecisionAfterDeliveryIsShownUntilACommitHasIt(t *testing.T) {
	t.Parallel()
	built := func(told int) journal.Event {
		return onTask("PRD-1", "US-1", &journal.Committed{Built: &work.Built{Task: "US-1", Told: told}})
	}
	r := record(t).start(firstRun).add(claiming("PRD-1", "Cart"), built(0), event("PRD-1", &journal.Finished{Outcome: journal.Delivered}), event("PRD-1", &journal.Released{}))
	for i := range maxShown {
		key := "PRD-0" + string(rune('a'+i))
		r.add(claiming(key, "Later"), event(key, &journal.Finished{Outcome: journal.Delivered}), event(key, &journal.Released{}))
	}
	if err := r.source().Home.Tell(work.Decision{Story: "PRD-1", Text: "Round half up"}); err != nil {
		t.Fatal(err)
	}
	for _, waits := range []bool{true, false} {
		shown := views(t, r, firstRun)
		for _, view := range []string{"status", "json"} {
			if strings.Contains(shown[view], "Round half up") != waits {
				t.Errorf("waits is %t, and the %s is:\n%s", waits, view, shown[view])
			}
		}
		r.add(built(1))
	}
}

func TestAKilledCallsLimitIsNotShownAsItsCost(t *testing.T) {
	t.Parallel()
	r := record(t).start(firstRun).add(claiming("SHOP-1", "Cart"), called(journal.Header{Story: "SHOP-1"}, work.PhasePlan, 0.5, "{}"))
	if status := views(t, r, firstRun)["status"]; strings.Contains(status, "at most") {
		t.Errorf("a measured cost is shown as:\n%s", status)
	}
	r.add(event("SHOP-1", &journal.CallEnded{Call: journal.Call{Phase: work.PhasePlan}, Reply: work.Reply{CostUnknown: true}, CostUSD: 8, Fault: work.Broken}))
	shown := views(t, r, firstRun)
	for view, want := range map[string]string{
		"log": "at most $8.00", "summary": "at most $8.50", "status": "at most $8.50", "page": "at most $8.50", "json": `"cost_usd":8.5,"cost_at_most":true`,
	} {
		if !strings.Contains(shown[view], want) {
			t.Errorf("the %s lacks %q:\n%s", view, want, shown[view])
		}
	}
}
