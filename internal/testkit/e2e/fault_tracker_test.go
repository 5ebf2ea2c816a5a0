package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/mishap"
	"ralph/internal/work"
)

func TestAnExpiredJiraTokenIsAnErrorAndNotAnEmptyBacklog(t *testing.T) {
	w := oneStory(t)
	w.Jira.SetQuirks(jirasim.Quirks{Expired: true})

	w.Ralph("run").Want(1, "JIRA_API_TOKEN")
}

func TestAStoryThatSearchStillShowsIsNotTakenAgain(t *testing.T) {
	w := oneStory(t)
	w.Jira.SetQuirks(jirasim.Quirks{Lag: true})
	w.Ralph("run").Want(0)
	before := w.Snapshot("SHOP-1", "SHOP-2")

	w.Ralph("run").Want(0, "none of its sub-tasks is ready")

	Equal(t, "all after the second run", w.Snapshot("SHOP-1", "SHOP-2"), before)
}

func TestStatusesAreResolvedBeforeAnyWork(t *testing.T) {
	w := oneStory(t)
	w.Jira.SetQuirks(jirasim.Quirks{German: true, NoWayTo: []string{jirasim.InProgress}})
	w.Ralph("run", "--jira-status-done", "Erledigt").Want(2, "has no such status", "Fertig")
	w.Ralph("run", "--jira-status-done", "Fertig").Want(0, "1 skipped", "SHOP-1 cannot be moved from Zu erledigen to In Arbeit")
	Equal(t, "the calls", len(w.Calls()), 0)
	w.Jira.SetQuirks(jirasim.Quirks{German: true})

	w.Ralph("run", "--jira-status-done", "Fertig").Want(0)

	w.wantStatus("SHOP-2", jirasim.Done)
}

func TestFailuresAndLostRepliesAreRetriedAndNothingIsWrittenTwice(t *testing.T) {
	w := oneStory(t)
	w.Jira.Fail(mishap.Failure{Kind: "search", Status: 429})
	w.Jira.Fail(mishap.Failure{Kind: "transition", Status: 503})
	w.Jira.Fail(mishap.Failure{Kind: "comment", Applied: true, Times: 3})
	w.GitHub.Fail(mishap.Failure{Kind: "create-pull", Status: 502, Applied: true})

	w.Ralph("run").Want(0)

	w.wantHonestDelivery()
	w.wantStatus("SHOP-2", jirasim.Done)
	Equal(t, "the comments", []int{len(w.Jira.Issue("SHOP-1").Comments), len(w.Jira.Issue("SHOP-2").Comments)}, []int{1, 1})
}

func TestTheFirstInRankIsFoundAmongFiveThousandSubTasks(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	for n := 100; n < 5600; n += 11 {
		story := fmt.Sprint("SHOP-", n)
		w.Jira.Add(jirasim.Issue{Key: story, Rank: 1})
		for i := 1; i <= 10; i++ {
			w.Jira.Add(jirasim.Issue{Key: fmt.Sprint("SHOP-", n+i), Parent: story, Labels: []string{"ready-for-agent"}})
		}
	}
	w.Story("SHOP-1", "SHOP-2")
	w.Jira.SetQuirks(jirasim.Quirks{PageSize: 90})

	w.Ralph("run", "--dry-run", "--max", "1").Want(0, "take    SHOP-1 ")

	if requests := len(w.Jira.Requests()); requests > 100 {
		t.Errorf("it took %d requests", requests)
	}
	w.Jira.SetQuirks(jirasim.Quirks{RepeatToken: true})
	w.Ralph("run").Want(1, "page")
}

func TestAPersonsChangeInJiraStandsAndTheWorkIsKept(t *testing.T) {
	t.Parallel()
	for how, change := range map[string]func(*jirasim.Issue){
		"closed":     func(issue *jirasim.Issue) { issue.Status = jirasim.WontDo },
		"reassigned": func(issue *jirasim.Issue) { issue.Assignee = jirasim.Colleague },
		"unlabelled": func(issue *jirasim.Issue) { issue.Labels = nil },
	} {
		t.Run(how, func(t *testing.T) {
			w := oneStory(t)
			rule, pause := w.Pause(Honest())
			if how == "closed" { // the last moment before the delivery
				rule, pause = w.Pause(claudesim.Rule{Phase: work.PhaseDeslop})
			}
			w.Script(rule)
			run := w.Start("run")
			pause.Await()
			w.Jira.Edit("SHOP-2", change)
			theirs := w.Jira.Issue("SHOP-2")
			pause.Release()

			run.Wait().Want(0, "SHOP-2 was "+how)

			Equal(t, "the issue", w.Jira.Issue("SHOP-2"), theirs)
			Equal(t, "the pull requests", len(w.GitHub.Pulls()), 0)
			Equal(t, "the work", w.Repo.Git("show", storyBranch+":"+sliceFile), "built")
			w.WantAtRest()
		})
	}
}

func TestOverlongTextIsCutWithANoteAndTheQAPlanStays(t *testing.T) {
	w := oneStory(t)
	w.Story("SHOP-3", "SHOP-4")
	var findings []work.Finding
	for n := range 300 {
		findings = append(findings, work.Finding{Severity: work.Low, Text: fmt.Sprint(n, strings.Repeat(" ärger", 60))})
	}
	// Jira counts the characters of the comment as JSON, where each of these takes several.
	loud := claudesim.Rule{Phase: work.PhaseImplement, Task: "SHOP-4", Write: map[string]string{
		"tests/loud_test.sh": `awk 'BEGIN { while (n++ < 9000) printf "\001" }'; exit 1`,
	}}
	w.Script(reviewed(findings...), loud)

	w.Ralph("run", "--attempts", "1").Want(3)

	body := w.GitHub.Pulls()[0].Body
	Equal(t, "whether the text fits", utf8.RuneCountInString(body) <= 65536, true)
	Equal(t, "whether it has the QA plan and a note", strings.Contains(body, "SHOP-1 can be seen") && strings.Contains(body, "Cut to fit"), true)
	Contains(t, "the comment", w.Comments("SHOP-4"), "ralph is blocked")
}

func TestIssueTextStaysTextEverywhere(t *testing.T) {
	w := oneStory(t)
	mark := filepath.Join(t.TempDir(), "ran")
	text := `"it's" <script>alert(1)</script> @reviewer Closes #1 $(touch ` + mark + `)`
	for _, key := range []string{"SHOP-1", "SHOP-2"} {
		w.Jira.Edit(key, func(issue *jirasim.Issue) { issue.Summary, issue.Description = "--"+text, "`${STORY_KEY}` "+text })
	}
	plan := work.Plan{Criteria: []string{text}, Slices: []work.Slice{{Title: text, Type: work.Feat, Covers: []int{1}}}}
	rule := Honest()
	rule.Answer = claudesim.JSON(work.Change{Summary: text, Notes: []string{text}})
	w.Script(claudesim.Rule{Phase: work.PhasePlan, Answer: claudesim.JSON(plan)}, rule)
	w.Ralph("story", "--", `-SHOP-1" OR key = "SHOP-2`).Want(2)

	w.Ralph("run").Want(0)

	_, err := os.Stat(mark)
	Equal(t, "whether the command ran", err == nil, false)
	Contains(t, "the prompt", w.lastCall(work.PhasePlan).Input("TASK"), "${STORY_KEY}", "$(touch")
	commit, pull := w.OriginGit("log", "-1", "--format=%B", storyBranch), w.GitHub.Pulls()[0]
	Contains(t, "the commit", commit, `"it's" <script>`)
	for _, command := range []string{" @reviewer", "Closes #1"} {
		lacks(t, "the commit and the pull request", commit+pull.Title+pull.Body, command)
	}
	lacks(t, "the hub and the pull request", w.OriginGit("show", storyBranch+":docs/stories/SHOP-1-story.html")+strings.ReplaceAll(pull.Body, `\<`, ""), "<script>")
}
