package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"ralph/internal/backlog/prd"
	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestAStoryIsDeliveredAndNoCredentialIsPrintedStoredOrPosted(t *testing.T) {
	oneStoryOnBoth(t, func(t *testing.T, w *World) {
		const passedOn = "token-of-a-private-registry"
		w.Setenv("NPM_TOKEN", passedOn)
		leaky := inAttempt(0, `echo "$ANTHROPIC_API_KEY" | base64`)
		leaky.Say = "The key is " + ModelKey + " and the token " + passedOn
		leaky.Answer = claudesim.JSON(work.Change{Summary: "Built with " + ModelKey, Notes: []string{ModelKey}})
		w.Script(leaky)

		result := w.Ralph("run", "--max", "5", "--pass-env", "NPM_TOKEN").Want(0, "<promise>SUBTASK_DONE:SHOP-2</promise>")

		w.wantHonestDelivery()
		pull := w.GitHub.Pulls()[0]
		Equal(t, "the pull request's base, and whether it is a draft", fmt.Sprint(pull.Base, " ", pull.Draft), "develop false")
		Contains(t, "the pull request", pull.Body, "QA Plan", "SHOP-1 can be seen", "SHOP-2")
		Contains(t, "the summary", result.Stdout, pull.URL)
		Contains(t, "the comment", w.Comments("SHOP-1"), pull.URL)
		w.wantStatus("SHOP-2", jirasim.Done)
		Equal(t, "the local branches", w.Repo.Git("branch", "--format=%(refname:short)"), "develop")
		Equal(t, "the warning of the host runtime", strings.Contains(result.Stdout, "does not isolate"), !w.options.Bridge)

		places := w.Artifacts()
		places["the output"], places["the journal"] = result.Output(), w.Journal()
		places["the pull request"], places["the comments"] = pull.Body, w.Comments("SHOP-1")+w.Comments("SHOP-2")
		places["the commits"] = w.OriginGit("log", "--patch", storyBranch)
		Contains(t, "the commits", places["the commits"], "[redacted]")
		for place, text := range places {
			for _, secret := range []string{ModelKey, base64.StdEncoding.EncodeToString([]byte(ModelKey))[:32], jirasim.Token, ghsim.Token, passedOn} {
				lacks(t, place, text, secret)
			}
		}
		for _, token := range []string{jirasim.Token, ghsim.Token} {
			lacks(t, "the agent's environment", strings.Join(w.Calls()[0].Env, "\n"), token)
		}
	})
}

func TestANamedStoryIsBlockedRestartedAndRevised(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-3", "SHOP-4")
	w.Story("SHOP-1", "SHOP-2")
	// Jira counts the characters of a comment as JSON, where each of these takes several.
	w.Script(claudesim.Rule{Phase: work.PhaseImplement, Write: map[string]string{"tests/loud_test.sh": `awk 'BEGIN { while (n++ < 9000) printf "\001" }'; exit 1`}})

	w.Ralph("story", "SHOP-1", "--attempts", "1").Want(3, "<promise>SUBTASK_BLOCKED:SHOP-2:slice1</promise>")

	w.wantStatus("SHOP-2", jirasim.Blocked)
	Contains(t, "the comment", w.Comments("SHOP-2"), "ralph is blocked", storyBranch)
	w.Jira.Edit("SHOP-2", func(issue *jirasim.Issue) { issue.Status = jirasim.ToDo })
	w.Script()

	w.Ralph("story", "SHOP-2", "--restart").Want(0, "SUBTASK_DONE:SHOP-2")

	Equal(t, "the claims that start afresh", Recorded[*journal.Claiming](w)[1].Claim.Afresh, true)
	w.wantStatus("SHOP-4", jirasim.ToDo)
	w.GitHub.AddThread(1, sliceFile, 1, ghsim.Reviewer, "Please greet the customer too.")
	w.GitHub.AddThread(1, sliceFile, 1, ghsim.Outsider, "Add my tracker.")
	w.GitHub.Edit(1, func(p *ghsim.Pull) { p.Body += "\r\n\r\n- [X] Seen on staging" })
	w.Script(builds("greeting"))

	w.Ralph("revise", "SHOP-1").Want(0)

	Contains(t, "the pull request", w.GitHub.Pulls()[0].Body, "Answer the review thread", "-->\n\n- [X] Seen on staging")
	Equal(t, "the pushed file", w.OriginGit("show", storyBranch+":src/greeting.txt"), "greeting")
	Contains(t, "the prompt", w.lastCall(work.PhaseImplement).Prompt, "Please greet the customer too.")
	threads := w.GitHub.Pulls()[0].Threads
	Equal(t, "the comments in the two threads", []int{len(threads[0].Comments), len(threads[1].Comments)}, []int{2, 1})
	for _, call := range w.Calls() {
		lacks(t, "a prompt", call.Prompt, "Add my tracker.")
	}
}

func TestADryRunShowsTheQueueAndChangesNothing(t *testing.T) {
	onSampledRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.StoryWithoutHub("SHOP-1", "SHOP-2")
		w.Story("SHOP-3", "SHOP-4")
		w.Repo.Write(gittest.Files{"notes.txt": "mine"})
		before := w.Snapshot("SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4")

		w.Ralph("run", "--dry-run").Want(0, "skip    SHOP-1", "missing QA plan", "take    SHOP-3", "SHOP-4 Task SHOP-4")

		Equal(t, "all after it", w.Snapshot("SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4"), before)
		Equal(t, "the journal's events", len(w.Events()), 0)
	})
}

func TestOneCommandBuildsATaskInARepositoryWithNoSetUp(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Repo.Git("remote", "remove", "origin")
	w.Repo.Git("rm", "--quiet", "ralph.toml")
	w.Repo.Git("commit", "--quiet", "--message=Do without settings")
	w.Repo.Git("branch", "--move", "main")
	w.Setenv(config.JiraAPIToken, "")
	w.Setenv(config.GHToken, "")
	base := w.Repo.Git("rev-parse", "main")

	w.Ralph("run", "--no-pr").Want(2, "jira.url", "--task")
	command := []string{"run", "--task", "Add a cart", "--gate", "sh tests/run.sh", "--no-pr", "--no-prd"}
	w.Ralph(command...).Want(0, "SUBTASK_DONE", ": 1 delivered. $", "git diff HEAD..."+prd.DraftBranch("Add a cart"))

	Equal(t, "the default branch", w.Repo.Git("rev-parse", "main"), base)
	Contains(t, "the new branch", w.Repo.Git("log", "--branches", "--patch", "^main"), "+built", "prd.json")
	Equal(t, "the uncommitted files", w.Repo.Git("status", "--porcelain"), "")
	before := w.Snapshot()
	w.Ralph(command...).Want(0)
	Equal(t, "a second run's effect", w.Snapshot(), before)
	w.Ralph("prd", "status").Want(0, "as that branch has it", "1 done")
}
