package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestAStoryIsDeliveredAfterARework(t *testing.T) {
	OnBothRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2", "SHOP-3")
		w.Script(Red("SHOP-2", 1))

		result := w.Ralph("run", "--max", "5").Want(0, "<promise>SUBTASK_DONE:SHOP-2</promise>", "<promise>SUBTASK_DONE:SHOP-3</promise>")

		pulls := w.GitHub.Pulls()
		if len(pulls) != 1 || pulls[0].Draft || pulls[0].Base != "develop" {
			t.Fatalf("got the pull requests %+v", pulls)
		}
		Contains(t, "the pull request", pulls[0].Body, "QA Plan", "SHOP-1 can be seen", "SHOP-2", "SHOP-3")
		Contains(t, "the summary", result.Stdout, pulls[0].URL)
		Contains(t, "the comment", w.Comments("SHOP-1"), pulls[0].URL)
		Equal(t, "the slices", w.Pushed("SHOP-1")[:2], []string{"feat(SHOP-2): build SHOP-2", "feat(SHOP-3): build SHOP-3"})
		Equal(t, "the reworked file", w.OriginGit("show", "feature/SHOP-1:src/SHOP-2-1.txt"), "built")
		Contains(t, "the second attempt's findings", w.Calls(work.PhaseImplement)[1].Input("FINDINGS"), "FAIL tests/SHOP-2-1_test.sh")
		Equal(t, "the checks, none of them on the red attempt", len(w.Calls(work.PhaseCheck)), 2)
		Equal(t, "the status", w.Jira.Issue("SHOP-3").Status, jirasim.Done)
		Equal(t, "the local branches", w.Repo.Git("branch", "--format=%(refname:short)"), "develop")
		Equal(t, "the warning of the host runtime", strings.Contains(result.Stdout, "does not isolate"), !w.options.Bridge)
		w.WantAtRest()

		before := w.Snapshot("SHOP-1", "SHOP-2")
		w.Ralph("run").Want(0)
		Equal(t, "all after a second run", w.Snapshot("SHOP-1", "SHOP-2"), before)
	})
}

func TestABlockedStoryMakesWayForTheNext(t *testing.T) {
	OnBothRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		w.Story("SHOP-3", "SHOP-4")
		w.Script(Red("SHOP-2", 0))

		w.Ralph("run").Want(3, "<promise>SUBTASK_BLOCKED:SHOP-2:slice1</promise>")

		Equal(t, "the status", w.Jira.Issue("SHOP-2").Status, jirasim.Blocked)
		Contains(t, "the comment", w.Comments("SHOP-2"), "feature/SHOP-1", "FAIL tests/SHOP-2-1_test.sh")
		Equal(t, "the attempts", len(w.Calls(work.PhaseImplement)), 3+1)
		if pulls := w.GitHub.Pulls(); len(pulls) != 1 || pulls[0].Branch != "feature/SHOP-3" {
			t.Errorf("got the pull requests %+v", pulls)
		}
		Contains(t, "the saved refs", w.Repo.Git("log", "--patch", "--glob=refs/ralph"), "wrong in attempt 3")
		w.WantAtRest()
	})
}

func TestAStoryWithNoQAPlanIsSkippedAndToldSoOnce(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.StoryWithoutHub("SHOP-1", "SHOP-2")
	w.Story("SHOP-3", "SHOP-4")
	w.Story("SHOP-5", "SHOP-6")

	w.Ralph("run", "--max", "1").Want(0, "missing QA plan")
	Equal(t, "the pull requests with --max 1", len(w.GitHub.Pulls()), 1)
	w.Ralph("run").Want(0)

	Equal(t, "the comments", strings.Count(w.Comments("SHOP-1"), "missing QA plan, refine before ready-for-agent"), 1)
	Equal(t, "the status", w.Jira.Issue("SHOP-2").Status, jirasim.ToDo)
}

func TestADryRunShowsTheQueueAndChangesNothing(t *testing.T) {
	OnBothRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.StoryWithoutHub("SHOP-1", "SHOP-2")
		w.Story("SHOP-3", "SHOP-4")
		w.Repo.Write(gittest.Files{"notes.txt": "mine"})
		before := w.Snapshot("SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4")

		w.Ralph("run", "--dry-run").Want(0, "skip    SHOP-1", "missing QA plan", "take    SHOP-3", "SHOP-4 Task SHOP-4")

		Equal(t, "all after it", w.Snapshot("SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4"), before)
		Equal(t, "the journal's events", len(w.Events()), 0)
	})
}

func TestStoryTakesOnlyTheOneNamedAndRestartStartsOver(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	w.Story("SHOP-3", "SHOP-4")
	w.Script(Red("SHOP-4", 0))
	w.Ralph("story", "SHOP-3", "--attempts", "1").Want(3)
	w.Jira.Edit("SHOP-4", func(issue *jirasim.Issue) { issue.Status = jirasim.ToDo })
	w.Script()

	w.Ralph("story", "SHOP-4", "--restart").Want(0, "SUBTASK_DONE:SHOP-4")

	Equal(t, "the plans", len(w.Calls(work.PhasePlan)), 2)
	Equal(t, "the other story", w.Jira.Issue("SHOP-2").Status, jirasim.ToDo)
}

func TestReviseAnswersAThreadOnTheSamePullRequest(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	w.Ralph("run").Want(0)
	w.GitHub.AddThread(1, "src/SHOP-2-1.txt", 1, ghsim.Reviewer, "Please greet the customer too.")
	w.Script(claudesim.Rule{Phase: work.PhaseImplement, PromptHas: "Please greet the customer too.", Write: map[string]string{
		"src/greeting.txt": "hello\n", "tests/greeting_test.sh": "grep -q hello src/greeting.txt\n",
	}})

	w.Ralph("revise", "SHOP-1").Want(0)

	Equal(t, "the pushed file", w.OriginGit("show", "feature/SHOP-1:src/greeting.txt"), "hello")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
	Equal(t, "the thread's comments", len(w.GitHub.Pulls()[0].Threads[0].Comments), 2)
}

func TestTheGateGoesThroughDDEV(t *testing.T) {
	OnBothRuntimes(t, Options{DDEV: &ddevsim.Config{Mutagen: true}}, func(t *testing.T, w *World) {
		w.Jira.SetQuirks(jirasim.Quirks{German: true})
		w.Story("SHOP-1", "SHOP-2")

		w.Ralph("run", "--jira-status-done", "Fertig").Want(0, "SUBTASK_DONE:SHOP-2")

		calls, err := ddevsim.Calls(w.Bin)
		w.must(err)
		Contains(t, "the calls of ddev", strings.Join(calls, "\n"), "sh tests/run.sh", "snapshot")
		Equal(t, "the status", w.Jira.Issue("SHOP-2").Status, jirasim.Done)
	})
}

func TestNoCredentialIsPrintedStoredOrPosted(t *testing.T) {
	OnBothRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		const passedOn = "token-of-a-private-registry"
		w.Setenv("NPM_TOKEN", passedOn)
		leaky := Honest()
		leaky.Say = "The key is " + ModelKey + " and the token " + passedOn
		leaky.Shell = []string{`echo "$ANTHROPIC_API_KEY" | base64`}
		leaky.Answer = claudesim.JSON(work.Change{Summary: "Built with " + ModelKey, Notes: []string{ModelKey}})
		w.Script(leaky)

		result := w.Ralph("run", "--pass-env", "NPM_TOKEN").Want(0)

		places := w.Artifacts()
		places["the output"], places["the journal"] = result.Output(), w.Journal()
		places["the pull request"], places["the comments"] = w.GitHub.Pulls()[0].Body, w.Comments("SHOP-1")+w.Comments("SHOP-2")
		places["the commits"] = w.OriginGit("log", "--patch", "feature/SHOP-1")
		Contains(t, "the commits", places["the commits"], "[redacted]")
		for place, text := range places {
			for _, secret := range []string{ModelKey, base64.StdEncoding.EncodeToString([]byte(ModelKey))[:32], jirasim.Token, ghsim.Token, passedOn} {
				if strings.Contains(text, secret) {
					t.Errorf("%s holds %s", place, secret)
				}
			}
		}
		if env := strings.Join(w.Calls()[0].Env, "\n"); strings.Contains(env, jirasim.Token) || strings.Contains(env, ghsim.Token) {
			t.Errorf("the agent's environment holds a token of Jira or GitHub:\n%s", env)
		}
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
	w.Ralph("run", "--task", "Add a cart", "--gate", "sh tests/run.sh", "--no-pr").Want(0, "SUBTASK_DONE")

	Equal(t, "the default branch", w.Repo.Git("rev-parse", "main"), base)
	Contains(t, "the new branch", w.Repo.Git("log", "--branches", "--patch", "^main"), "+built", "prd.json")
	Equal(t, "the uncommitted files", w.Repo.Git("status", "--porcelain"), "")
}
