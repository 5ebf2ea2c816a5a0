package loop_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/work"
)

func TestAReopenedTaskGoesOntoTheOpenPullRequestAndAfterItsMergeStartsAfresh(t *testing.T) {
	r := oneStory(t)
	r.run().want(0)
	r.push(files{"src/other.txt": "other\n"})
	// The clone has no journal, like a CI runner.
	for i, checkout := range []*rig{r, r.clone()} {
		r.reopen("SHOP-2")
		checkout.script(builds([]string{"second", "third"}[i]))
		checkout.run().want(0, "SHOP-2 done")
	}
	equal(t, "the commits", r.pushed(storyBranch), []string{sliceCommit, "Merge develop into " + storyBranch, sliceCommit, sliceCommit})
	r.forge.merge(r.pull())
	r.reopen("SHOP-2")
	r.script(builds("fourth"))

	r.run().want(0)

	equal(t, "the files after the merge", r.delivered(), []string{"src/fourth.txt", "tests/fourth_test.sh"})
	equal(t, "the pull requests", len(r.forge.pulls), 2)
}

func TestABranchThatRalphCannotGoOnFromIsSkippedWithTheReason(t *testing.T) {
	r := oneStory(t)
	skipped := func(reason ...string) {
		t.Helper()
		before := r.snapshot()
		r.run().want(0, reason...)
		equal(t, "all after the skip", r.snapshot(), before)
	}
	r.git("branch", storyBranch)
	r.commitByHand(storyBranch, files{"theirs.txt": "theirs\n"})
	skipped("somebody else's work")
	r.git("branch", "--quiet", "--delete", "--force", storyBranch)
	r.run().want(0)
	r.reopen("SHOP-2")

	r.push(files{sliceFile: "built otherwise\n"})
	skipped("conflicts with develop in " + sliceFile)

	r.git("switch", "--quiet", "--create", storyBranch, "--no-track")
	r.commit("Local work\n\nRalph-Task: SHOP-2", files{"local.txt": "local\n"})
	r.git("switch", "--quiet", "develop")
	skipped("have diverged")

	r.git("branch", "--quiet", "--delete", "--force", storyBranch)
	r.pull().State = work.PullClosed
	skipped("closed unmerged", "--restart")
}

func TestAStoryWaitsUntilThePullRequestThatItDependsOnIsMerged(t *testing.T) {
	r := oneStory(t)
	r.tracker.add("SHOP-3", "SHOP-4")
	r.tracker.issue("SHOP-3").after = []string{"SHOP-1"}

	r.run().want(0, "depends on SHOP-1, whose pull request is not merged")
	r.pull().State = work.PullClosed
	r.run().want(0, "depends on SHOP-1, whose pull request was closed unmerged")
	r.wantStatus("SHOP-4", work.StatusOpen)
	r.forge.merge(r.pull())
	r.run().want(0, "SHOP-4 done")

	equal(t, "what it builds on", r.originGit("show", "feature/SHOP-3:"+sliceFile), "built")
}

func TestStoriesThatCannotBeTakenMakeWayAndDoNotCountTowardsMax(t *testing.T) {
	r := newRig(t)
	r.settings.Loop.Max = 1
	r.tracker.add("SHOP-7", "SHOP-8") // it has no hub
	r.tracker.add("SHOP-5", "SHOP-6")
	r.tracker.add("SHOP-3", "SHOP-4")
	r.tracker.add("SHOP-1", "SHOP-2")
	r.tracker.issue("SHOP-5").unstartable, r.tracker.issue("SHOP-3").refusal = "no way leads there", "a validator says no"
	r.write(files{"notes.txt": "mine"})
	before := r.snapshot()

	queue := r.queue()

	contains(t, "the dry run", queue, "skip SHOP-7: missing QA plan", "skip SHOP-5: no way leads there\ntake SHOP-3\n")
	lacks(t, "the dry run", queue, "SHOP-1")
	equal(t, "all after the dry run", r.snapshot(), before)
	r.must(os.Remove(r.path("notes.txt")))
	r.tracker.add("SHOP-9", "SHOP-10")

	r.run().want(0, "SHOP-7 skipped", "SHOP-5 skipped", "SHOP-3 skipped: it cannot be started: a validator says no", "SHOP-1 delivered")

	r.wantPaid(firstCalls + " " + lastCalls)
	r.wantHonestDelivery()
	equal(t, "the comments on the others", r.comments("SHOP-3")+r.comments("SHOP-5")+r.comments("SHOP-9"), "")
	r.run().want(0, "SHOP-9 skipped")
	equal(t, "the comments", strings.Count(r.comments("SHOP-7"), "missing QA plan, refine before ready-for-agent"), 1)
	r.wantStatus("SHOP-8", work.StatusOpen)
}

func TestNothingIsClaimedOrPaidForWorkThatCannotBeProvenOrDelivered(t *testing.T) {
	for says, c := range map[string]struct {
		arrange func(*rig)
		code    int
	}{
		"no gate is set":         {func(r *rig) { r.settings.Proofs.Gate = nil }, 2},
		"uncommitted work":       {func(r *rig) { r.write(files{"notes.txt": "mine"}) }, 1},
		"the token is refused":   {func(r *rig) { r.forge.down = errors.New("the token is refused") }, 1},
		"has no branch trunk":    {func(r *rig) { r.settings.Loop.Base = "trunk" }, 2},
		"would publish them":     {func(r *rig) { r.commit("Mine", files{"mine.txt": "mine"}) }, 1},
		"FAIL tests/shop_test":   {func(r *rig) { r.push(files{"src/shop.txt": "broken\n"}) }, 1},
		"prepare failed on":      {func(r *rig) { r.settings.Loop.Prepare = []string{"false"} }, 1},
		"closed for the release": {closeOrigin, 1},
		"cannot sign": {func(r *rig) {
			r.git("config", "commit.gpgsign", "true")
			r.git("config", "gpg.program", "false")
		}, 2},
	} {
		t.Run(says, func(t *testing.T) {
			r := oneStory(t)
			c.arrange(r)
			before := r.snapshot()

			r.run().want(c.code, says)
			r.useTask("Add a list")
			r.run().want(c.code, says)

			equal(t, "all after it", r.snapshot(), before)
		})
	}
}

func closeOrigin(r *rig) {
	hook := filepath.Join(r.origin, "hooks", "pre-receive")
	r.write(files{hook: "#!/bin/sh\necho closed for the release\nexit 1\n"})
	r.must(os.Chmod(hook, 0o755))
}
