package e2e

import (
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

// builds has implement add a tested file of its own, for a second round on the same sub-task.
func builds(name string) claudesim.Rule {
	return claudesim.Rule{Phase: work.PhaseImplement, Write: map[string]string{
		"src/" + name + ".txt": name + "\n", "tests/" + name + "_test.sh": "test -f src/" + name + ".txt\n",
	}}
}

func TestAReopenedSubTaskGoesOntoTheOpenPullRequestAndAfterItsMergeStartsAfresh(t *testing.T) {
	w := oneStory(t)
	w.Ralph("run").Want(0)
	w.Push(gittest.Files{"src/other.txt": "other\n"})
	// The clone has no journal, like a CI runner.
	for i, checkout := range []*World{w, w.Clone()} {
		w.reopenTask()
		w.Script(builds([]string{"second", "third"}[i]))
		checkout.Ralph("run").Want(0, "SUBTASK_DONE:SHOP-2")
	}
	Equal(t, "the commits", w.Pushed("SHOP-1"), []string{sliceCommit, "Merge develop into " + storyBranch, sliceCommit, sliceCommit})
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
	w.must(w.GitHub.Merge(1))
	w.reopenTask()
	w.Script(builds("fourth"))

	w.Ralph("run").Want(0)

	Equal(t, "the files after the merge", w.delivered(), []string{"src/fourth.txt", "tests/fourth_test.sh"})
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 2)
}

func TestABranchThatRalphCannotGoOnFromIsSkippedWithTheReason(t *testing.T) {
	w := oneStory(t)
	skipped := func(reason ...string) {
		t.Helper()
		before := w.Snapshot("SHOP-1", "SHOP-2")
		w.Ralph("run").Want(0, reason...)
		Equal(t, "all after the skip", w.Snapshot("SHOP-1", "SHOP-2"), before)
	}
	w.Repo.Git("branch", storyBranch)
	w.commitByHand(gittest.Files{"theirs.txt": "theirs\n"})
	skipped("somebody else's work")
	w.Repo.Git("branch", "--quiet", "--delete", "--force", storyBranch)
	w.Ralph("run").Want(0)
	w.reopenTask()

	w.Push(gittest.Files{sliceFile: "built otherwise\n"})
	skipped("conflicts with develop in " + sliceFile)

	w.Repo.Git("branch", storyBranch, "develop")
	w.Repo.Git("switch", "--quiet", storyBranch)
	w.Repo.Commit("Local work\n\nRalph-Task: SHOP-2", gittest.Files{"local.txt": "local\n"})
	w.Repo.Git("switch", "--quiet", "develop")
	skipped("have diverged")

	w.Repo.Git("branch", "--quiet", "--delete", "--force", storyBranch)
	w.GitHub.Close(1)
	skipped("closed unmerged", "--restart")
}

func TestABranchThatSomebodyPushesMeanwhileIsNeverForced(t *testing.T) {
	w := oneStory(t)
	rule, pause := w.Pause(claudesim.Rule{Phase: work.PhaseReview})
	w.Script(rule)
	run := w.Start("run")
	pause.Await()
	colleague := gittest.Clone(t, w.Origin)
	colleague.Commit("Theirs", gittest.Files{"theirs.txt": "theirs\n"})
	colleague.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+storyBranch)
	pause.Release()

	run.Wait().Want(3, "somebody pushed to "+storyBranch)

	Equal(t, "the pushed commits", w.Pushed("SHOP-1"), []string{"Theirs"})
	// The story must not hold up the backlog for ever.
	w.Ralph("run").Want(0, "have diverged")
	Equal(t, "the local work", w.Repo.Git("show", storyBranch+":"+sliceFile), "built")
	w.WantAtRest()
}

func TestAStoryWaitsUntilThePullRequestThatItDependsOnIsMerged(t *testing.T) {
	w := oneStory(t)
	w.Story("SHOP-3", "SHOP-4")
	w.Jira.Edit("SHOP-4", func(issue *jirasim.Issue) { issue.BlockedBy = []string{"SHOP-2"} })

	w.Ralph("run").Want(0, "depends on SHOP-1, whose pull request is not merged")
	w.must(w.GitHub.Merge(1))
	w.Ralph("run").Want(0, "SUBTASK_DONE:SHOP-4")

	Equal(t, "what it builds on", w.OriginGit("show", "feature/SHOP-3:"+sliceFile), "built")
}

func TestAStoryIsNotBuiltOnAPullRequestThatWasClosedUnmerged(t *testing.T) {
	w := oneStory(t)
	w.Ralph("run").Want(0)
	w.GitHub.Close(1)
	w.Story("SHOP-3", "SHOP-4")
	w.Jira.Edit("SHOP-4", func(issue *jirasim.Issue) { issue.BlockedBy = []string{"SHOP-2"} })

	w.Ralph("run").Want(0, "depends on SHOP-1, whose pull request was closed unmerged")

	w.wantStatus("SHOP-4", jirasim.ToDo)
}

func TestALocalBranchIsDeliveredLaterForNothing(t *testing.T) {
	w := oneStory(t)
	w.Ralph("run", "--no-pr").Want(0, "SUBTASK_DONE:SHOP-2")
	Equal(t, "the origin's branches", w.OriginGit("branch", "--format=%(refname:short)"), "develop")
	w.wantStatus("SHOP-2", jirasim.InProgress)
	paid := len(w.Calls())
	w.Ralph("run", "--no-pr").Want(0, "waits to be merged")

	w.Ralph("run").Want(0)

	Equal(t, "the calls", len(w.Calls()), paid)
	w.wantHonestDelivery()
	w.wantStatus("SHOP-2", jirasim.Done)
	Contains(t, "the pull request", w.GitHub.Pulls()[0].Body, "The scripted check passes it.")
}
