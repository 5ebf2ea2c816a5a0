package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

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
