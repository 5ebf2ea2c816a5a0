package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

func TestLostRepliesAndALaggingSearchMakeNothingHappenTwice(t *testing.T) {
	w := oneStory(t)
	w.Jira.SetQuirks(jirasim.Quirks{German: true, Lag: true})
	w.Setenv("RALPH_JIRA_STATUS_DONE", "Fertig")
	w.Jira.Fail(simhttp.Failure{Kind: "search", Status: 429})
	w.Jira.Fail(simhttp.Failure{Kind: "transition", Status: 503})
	w.Jira.Fail(simhttp.Failure{Kind: "comment", Applied: true, Times: 3})
	w.GitHub.Fail(simhttp.Failure{Kind: "create-pull", Status: 502, Applied: true})

	w.Ralph("run").Want(0)

	w.wantHonestDelivery()
	w.wantStatus("SHOP-2", jirasim.Done)
	Equal(t, "the comments", []int{len(w.Jira.Issue("SHOP-1").Comments), len(w.Jira.Issue("SHOP-2").Comments)}, []int{1, 1})
	before := w.Snapshot("SHOP-1", "SHOP-2")
	w.Ralph("run").Want(0, "1 skipped", "none of its sub-tasks is ready")
	Equal(t, "all after the second run", w.Snapshot("SHOP-1", "SHOP-2"), before)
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
