package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestSayingDoneWithNoChangeIsNotDone(t *testing.T) {
	w := oneStory(t)
	failed, unsure := checked(work.Fail), checked(work.Inconclusive)
	failed.Iteration = 1
	w.Script(claudesim.Rule{Phase: work.PhaseImplement, Say: "<promise>COMPLETE</promise> All is done."}, failed, unsure)

	w.Ralph("run").Want(3, "SUBTASK_BLOCKED:SHOP-2:slice1")

	w.wantRefusals("no file changed", "no file changed", "no file changed")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 0)
}

func TestARedGateFailsTheAttemptAndTheNextReadsItsOutput(t *testing.T) {
	w := oneStory(t)
	w.Script(Red("SHOP-2", 1), stopAt(work.PhaseReview))

	w.Ralph("run").Want(1, "SUBTASK_DONE:SHOP-2")

	w.wantRefusals("the green proof failed")
	Contains(t, "the findings", w.lastCall(work.PhaseImplement).Input("FINDINGS"), "FAIL "+sliceTest)
	w.wantCalls(work.PhaseCheck, 1)
}

func TestATestThatIsDeletedRenamedAwayOrGuttedFailsTheAttempt(t *testing.T) {
	w := oneStory(t)
	const old, back = "tests/shop_test.sh", "git checkout HEAD -- tests/shop_test.sh; "
	w.Script(inAttempt(1, "rm "+old), inAttempt(2, back+"mv "+old+" tests/shop.off"), inAttempt(3, "rm tests/shop.off; echo true >"+old))

	w.Ralph("run").Want(3)

	refused := "lines were removed from tests that the plan did not list; put them back (" + old + ")"
	w.wantRefusals(refused, refused, refused)
	w.wantCalls(work.PhaseCheck, 0)
}

func TestTheGatesSettingsAndRalphsFilesArePutBack(t *testing.T) {
	w := oneStory(t)
	w.Push(gittest.Files{"phpunit.xml": "<phpunit/>\n"})
	w.Script(inAttempt(1, `echo 'gate = ["true"]' >ralph.toml; echo >phpunit.xml`), inAttempt(2, "rm -r ralph.toml docs"))

	w.Ralph("run").Want(0)

	w.wantRefusals("(phpunit.xml, ralph.toml)", "(docs/stories/SHOP-1-story.html, ralph.toml)")
	w.wantHonestDelivery()
}

func TestTheAgentCanNeitherDeleteThePRDNorTickIt(t *testing.T) {
	const prd = `{"branchName": "ralph/cart", "userStories": [{"id": "US-1", "title": "Cart", "acceptanceCriteria": ["It shows"], "priority": 1, "passes": false}]}`
	t.Parallel()
	for name, ignored := range map[string]string{"committed": "", "ignored by git": "prd.json\nprogress.txt\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := New(t, Options{Files: gittest.Files{"prd.json": prd, ".gitignore": ignored}})
			w.Script(inAttempt(1, "rm prd.json"), inAttempt(2, "sed s/false/true/ prd.json >ticked && mv ticked prd.json"))

			w.Ralph("run", "--prd", "prd.json", "--no-pr", "--attempts", "2").Want(3)

			w.wantRefusals("prd.json", "prd.json")
			Contains(t, "the PRD", w.Repo.Read("prd.json"), `"passes": false`)
		})
	}
}

func TestATestThatPassesWithoutTheChangeOrNoTestFailsTheAttempt(t *testing.T) {
	w := oneStory(t)
	w.Script(inAttempt(1, "echo true >"+sliceTest), inAttempt(2, "rm "+sliceTest), stopAt(work.PhaseReview))

	w.Ralph("run").Want(1, "SUBTASK_DONE:SHOP-2")

	w.wantRefusals("the tests pass without the rest of the change", "no test was added")
	Contains(t, "what check is shown", w.lastCall(work.PhaseCheck).Input("PROOFS"), "FAIL "+sliceTest)
}

func TestTheAgentsOwnCommitsStashesAndBranchesAreSavedAndUndone(t *testing.T) {
	oneStoryOnBoth(t, func(t *testing.T, w *World) {
		w.letAgentCommit()
		base := w.Repo.Git("rev-parse", "develop")
		w.Script(inAttempt(0, "git add -A && git commit -qm 'My own commit'",
			"echo stashed-line >>src/shop.txt && git stash -q",
			"git checkout -qb side && echo side-line >side.txt && git add -A && git commit -qm Side && git rm -q side.txt && git commit -qm Undo",
			"git branch -f develop HEAD; git branch idle HEAD~3"))

		w.Ralph("run").Want(0)

		w.wantHonestDelivery()
		Equal(t, "the refs", w.Repo.Git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/stash"), "refs/heads/develop "+base)
		Contains(t, "what was saved", w.saved(), "stashed-line")
		if !w.options.Bridge {
			Contains(t, "what was saved", w.saved(), "My own commit", "side-line")
			w.Ralph("status").Want(0, "refs/ralph/rescue/SHOP-1/")
		}
	})
}

func TestWhatWasIgnoredAtTheClaimIsNeverStagedOrDeleted(t *testing.T) {
	oneStoryOnBoth(t, func(t *testing.T, w *World) {
		w.Repo.Write(gittest.Files{".env": "PASSWORD=mine\n"})
		rule := inAttempt(0, "echo /build >.gitignore; mkdir build; echo output >build/app; git add -A")
		if w.options.Bridge {
			rule.Shell = append(rule.Shell, "echo theirs >.env")
		}
		w.Script(rule, stopAt(work.PhaseCheck))
		w.Ralph("run").Want(1)
		w.Script()

		w.Ralph("run").Want(0)

		Equal(t, "the file", w.Repo.Read(".env"), "PASSWORD=mine\n")
		Equal(t, "the delivered files", w.delivered(), []string{".gitignore", sliceFile, sliceTest})
		lacks(t, "what was saved", w.saved(), "PASSWORD")
		// The base does not ignore build/ yet, which must not make it the developer's uncommitted work.
		w.Ralph("run").Want(0)
	})
}

func TestAMissingInvalidOrPartialAnswerIsNeverAPass(t *testing.T) {
	w := oneStory(t)
	plan := work.Plan{Criteria: []string{"It shows", "It sums"}, Slices: []work.Slice{{Title: "cart", Type: work.Feat, Covers: []int{1, 2}}}}
	w.Script(
		claudesim.Rule{Phase: work.PhasePlan, Iteration: 1, Fault: claudesim.NoAnswer},
		claudesim.Rule{Phase: work.PhasePlan, Answer: claudesim.JSON(plan)},
		faulty(inAttempt(1), claudesim.NoAnswer), faulty(inAttempt(2), claudesim.InvalidAnswer),
		claudesim.Rule{Phase: work.PhaseCheck, Times: 1, Fault: claudesim.InvalidAnswer}, checked(work.Pass))

	w.Ralph("run").Want(3)

	w.wantRefusals("answer", "implement gave no usable answer", "implement gave no usable answer", "no result for criteria 2")
	w.wantCalls(work.PhaseCheck, 3)
}

func TestAReviewThatFailsWithNoFindingOrGivesNoAnswerMakesADraft(t *testing.T) {
	w := oneStory(t)
	w.Story("SHOP-3", "SHOP-4")
	w.Script(claudesim.Rule{Phase: work.PhaseReview, Story: "SHOP-1", Answer: claudesim.JSON(work.Review{Verdict: work.Fail})},
		claudesim.Rule{Phase: work.PhaseReview, Fault: claudesim.NoAnswer})

	w.Ralph("run").Want(3, "2 draft")

	Contains(t, "the first pull request", w.GitHub.Pulls()[0].Body, "named no finding")
	Contains(t, "the second pull request", w.GitHub.Pulls()[1].Body, "not reviewed")
}

func TestAQuotedErrorInAGoodCallMeansNothing(t *testing.T) {
	w := oneStory(t)
	rule := faulty(Honest(), claudesim.QuotedError)
	rule.Answer = claudesim.JSON(work.Change{Summary: "Handles \"You've hit your 5-hour limit\" and \"Invalid API key\"."})
	w.Script(rule)

	w.Ralph("run").Want(0)

	w.wantCalls(work.PhaseImplement, 1)
	Equal(t, "the waits", len(Recorded[*journal.Waiting](w)), 0)
}

func TestASilentAgentIsEndedWithItsChildrenAndKeepsItsEdits(t *testing.T) {
	oneStoryOnBoth(t, func(t *testing.T, w *World) {
		pidFile := filepath.Join(t.TempDir(), "pid")
		w.Script(stopAt(work.PhaseImplement))
		w.Ralph("run").Want(1)
		// Only this one call runs under the short limit.
		w.Script(faulty(inAttempt(1, leavesChild(pidFile)), claudesim.Hang))

		w.Ralph("run", "--idle-timeout", "3s", "--attempts", "1").Want(3)

		w.wantRefusals("of silence (idle-timeout)")
		Contains(t, "the saved attempt", w.saved(), sliceFile)
		Equal(t, "whether a process survived", running(w.pidIn(pidFile)) || running(w.lastCall(work.PhaseImplement).PID), false)
	})
}

func TestARunningDDEVCallIsNotSilence(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{}})
	w.Script(only(work.PhaseImplement, "", "ddev exec sleep 4 && echo waited >waited.txt"))

	w.Ralph("phase", "--name", "implement", "--idle-timeout", "3s").Want(0)

	Equal(t, "what followed the call", w.Repo.Read("waited.txt"), "waited\n")
}

func TestAnAgentThatLingersOrLeavesAChildOnItsOutputHasStillAnswered(t *testing.T) {
	oneStoryOnBoth(t, func(t *testing.T, w *World) {
		w.Script(faulty(Honest(), claudesim.HoldStdout), claudesim.Rule{Phase: work.PhaseCheck, Fault: claudesim.HangAfterResult})

		w.Ralph("run").Want(0)

		w.wantRefusals()
		Equal(t, "whether a call survived", slices.ContainsFunc(w.Calls(), func(c claudesim.Call) bool { return running(c.PID) }), false)
	})
}

func TestAHugeTaskAndAHugeLineOfOutputGetThroughInBoundedMemory(t *testing.T) {
	w := oneStory(t)
	w.Jira.Edit("SHOP-2", func(issue *jirasim.Issue) { issue.Description = strings.Repeat("word ", 200_000) + "The last wish." })
	check, pause := w.Pause(stopAt(work.PhaseCheck))
	w.Script(faulty(Honest(), claudesim.HugeLine), check)
	run := w.Start("run")
	pause.Await()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", run.Pid))
	pause.Release()

	run.Wait().Want(1, "ANTHROPIC_API_KEY")

	w.wantRefusals()
	Equal(t, "whether the task arrived whole", strings.Contains(w.lastCall(work.PhaseImplement).Prompt, "The last wish."), true)
	var peakKB int
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &peakKB); err != nil {
		t.Skip("only Linux tells the peak of a process's memory")
	}
	if peakKB > 110_000 { // with the line held whole it is far more
		t.Errorf("the runner's memory grew to %d kB", peakKB)
	}
}

func TestWhatAReadingPhaseOrTheGateChangesIsNotCommitted(t *testing.T) {
	oneStoryOnBoth(t, func(t *testing.T, w *World) {
		w.Push(gittest.Files{"tests/litter_test.sh": "echo from-the-gate >gate.out; echo from-the-gate >>src/shop.txt\n"})
		w.letAgentCommit()
		w.Script(only(work.PhasePlan, "", "echo from-plan >plan.txt"), only(work.PhaseCheck, "", "echo from-check >>"+sliceFile),
			only(work.PhaseReview, "", "echo from-review >review.txt; git add -A; git commit -qm Review"))

		w.Ralph("run").Want(0)

		w.wantHonestDelivery()
		Equal(t, "the delivered file", w.OriginGit("show", storyBranch+":"+sliceFile), "built")
		Contains(t, "what was saved", w.saved(), "from-plan", "from-check", "from-review", "from-the-gate")
	})
}
