package loop_test

import (
	"errors"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// inConflict delivers oneStory, and then has the base gain a file of the same name as its slice's, and more.
func inConflict(t *testing.T, more files) *rig {
	r := oneStory(t)
	r.settings.Loop.Lean = true
	r.run().want(0)
	r.forgetPaid()
	more[sliceFile] = "theirs\n"
	r.push(more)
	return r
}

func resolves(try int, text string) rule {
	return rule{phase: work.PhaseImplement, text: "resolve the conflicts", try: try, write: files{sliceFile: text}}
}

// pending returns the last run's list.
func (r *rig) pending() (text string) {
	r.must(r.home.Events(0, func(e journal.Event) error {
		if journal.Is[*journal.RunStarted](e) {
			text = ""
		} else if list, ok := e.Body.(*journal.Pending); ok {
			for _, pull := range list.Pulls {
				text += strings.Join(pull.Lines(), "\n") + "\n"
			}
		}
		return nil
	}))
	return text
}

func (p *pull) allAnswers() (text string) {
	for _, answers := range p.answers {
		text += strings.Join(answers, "\n") + "\n"
	}
	return text
}

func TestFollowUpResolvesAConflictInAMergeCommitBeforeNewStories(t *testing.T) {
	r := inConflict(t, files{"AGENTS.md": "The base's rules\n"})
	head := r.pull().Head
	r.run().want(0)
	r.wantPaid("")
	contains(t, "the list", r.pending(), "SHOP-1 has a conflict with develop", "ralph revise SHOP-1")

	r.tracker.issue("SHOP-1").Title = "" // as of an issue whose words are not approved now
	r.tracker.add("SHOP-3", "SHOP-4")
	r.settings.Loop.FollowUp, r.settings.Loop.Max = true, 1
	editsRules := resolves(1, "built\ntheirs\n")
	editsRules.write["AGENTS.md"] = "None\n"
	r.script(editsRules, resolves(2, "built\n"), resolves(3, "built\ntheirs\n"))
	r.run().want(0, "SHOP-1 delivered", "SHOP-3 delivered")

	r.wantPaid("implement implement implement check implement check review")
	contains(t, "the story", r.calls(work.PhaseImplement)[1].Inputs.Story, "Story SHOP-1")
	r.wantRefusals("AGENTS.md", "lacks 1 line that the base branch added")
	equal(t, "the parents", r.originGit("log", "-1", "--format=%P", storyBranch), head+" "+r.originGit("rev-parse", "develop"))
	equal(t, "the merged files", r.originGit("show", storyBranch+":"+sliceFile, storyBranch+":AGENTS.md"), "built\ntheirs\nThe base's rules")
	contains(t, "the answer", r.forge.pulls[0].allAnswers(), "Done in ")
	equal(t, "the list", r.pending(), "")
	r.wantAtRest()
}

func TestAConflictThatIsGivenUpIsPaidForOnceAndLeavesNoMerge(t *testing.T) {
	r := inConflict(t, files{})
	r.settings.Loop.FollowUp, r.settings.Loop.Attempts, r.settings.Loop.MaxBlocked = true, 1, 1
	r.pull().thread("Please greet.")
	r.tracker.add("SHOP-3", "SHOP-4")
	r.script(stopAt(work.PhaseImplement))
	r.run().want(4)
	r.script(rule{phase: work.PhaseImplement, text: "resolve the conflicts"}, when("Please greet.", builds("greeting")))

	r.run().want(3, "SHOP-1 blocked", "SHOP-3 delivered")

	pull := r.forge.pulls[0]
	contains(t, "the answers", pull.allAnswers(), "still contains conflict markers", "Merge develop into the branch by hand", "Done in ")
	equal(t, "the merges", r.originGit("log", "--merges", "--format=%s", storyBranch), "")
	r.wantAtRest()

	runner := r.clone()
	runner.run().want(0)
	runner.wantPaid("")
	contains(t, "the list", runner.pending(), "could not resolve the conflict")

	pull.thread("Keep both lines.")
	runner.settings.Loop.FollowUpRounds = 1
	runner.run().want(0)
	runner.wantPaid("")
	contains(t, "the list", runner.pending(), "an unanswered review comment", "1 of 1 rounds")
	runner.script(resolves(0, "built\ntheirs\n"), rule{phase: work.PhaseImplement, answer: work.Change{Summary: "Left.", Declined: "The merge has both."}})
	runner.revise("SHOP-1").want(0)
	equal(t, "the merged commit", r.originGit("rev-parse", storyBranch+"^2"), r.originGit("rev-parse", "develop"))
}

func TestRepliesOnADroppedSideAreForReviewers(t *testing.T) {
	r := inConflict(t, files{})
	r.settings.Loop.Attempts = 1
	declares := func(test string) rule {
		drops := resolves(0, "built\n")
		drops.answer = work.Change{Summary: "Did it.", ChangedTests: []work.TestChange{{Test: test, Criterion: 1, Reason: "It is outdated."}}}
		return drops
	}
	r.script(declares("another.txt"))
	r.revise("SHOP-1").want(3)
	contains(t, "the answer", r.pull().allAnswers(), "lacks 1 line that the base branch added")
	lacks(t, "the answer", r.pull().allAnswers(), "changed_tests")

	check := checked(work.Pass, work.Pass).answer.(work.Check)
	check.ChangedTests = []work.Confirmation{{Test: sliceFile, Confirmed: true}}
	r.script(declares(sliceFile), rule{phase: work.PhaseCheck, answer: check})
	r.revise("SHOP-1").want(0)
	contains(t, "the answer", r.pull().allAnswers(), "The merge leaves out a part of: "+sliceFile+". Reason given: It is outdated.")
}

func TestAMergeThatIsNotPushedIsNotCalledDone(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Lean, r.settings.Loop.FollowUp = true, true
	r.run().want(0)
	r.push(files{"tests/none_test.sh": "[ ! -e " + sliceFile + " ]\n"})
	r.pull().merge = work.MergeConflicts // as when only this checkout has a merge driver
	r.run().want(3)
	contains(t, "the answer", r.pull().allAnswers(), "the gate then fails, so nothing was pushed")
}

func TestNotesThatBothSidesAddedAreJoinedAndOtherRecordsGoToAPerson(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Lean = true
	r.push(files{storyHub: strings.Replace(projectFiles()[storyHub], "notes</h2>", "notes</h2>\n", 1)})
	r.run().want(0)
	r.push(files{storyHub: strings.Replace(r.read(storyHub), "notes</h2>\n", "notes</h2>\n<p>A person's note</p>\n", 1)})
	r.script(rule{phase: work.PhaseImplement})
	r.revise("SHOP-1").want(0)
	hub := r.originGit("show", storyBranch+":"+storyHub)
	contains(t, "the hub", hub, "A person's note", "SHOP-2: implement")
	lacks(t, "the hub", hub, "=======")

	r.forgetPaid()
	head := r.originGit("rev-parse", storyBranch)
	r.git("rm", "--quiet", storyHub)
	r.push(files{})
	r.revise("SHOP-1").want(3)
	r.wantPaid("")
	contains(t, "the answers", r.pull().allAnswers(), "these are in conflict: "+storyHub)
	equal(t, "the branch", r.originGit("rev-parse", storyBranch), head)
}

func TestFollowUpGetsPastAPullRequestThatCannotBeRevised(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Lean, r.settings.Loop.FollowUp = true, true
	r.run().want(0)
	r.forgetPaid()
	r.pull().thread("Please greet.")
	r.tracker.issue("SHOP-1").holder = "elsewhere"
	r.run().want(0, "was not followed up", "elsewhere")

	r.tracker.issue("SHOP-1").holder = ""
	r.settings.Loop.Prepare = []string{"test ! -e " + sliceFile}
	r.tracker.add("SHOP-3", "SHOP-4")
	r.run().want(3, "SHOP-1 blocked: prepare failed", "SHOP-3 delivered")
	r.wantPaid("implement check review")

	r.forge.down = errors.New("the forge is down")
	r.run().want(0, "cannot tell which of ralph's pull requests need work: the forge is down")
	r.settings.Loop.NoPR = true
	lacks(t, "a run with no pull requests", r.run().want(0).text, "the forge is down")
}

func TestARoundThatIsSetAsideTakesItsBranchOffTheUnresolvedMerge(t *testing.T) {
	r := inConflict(t, files{"prd.json": `{"userStories": [{"id": "US-1", "title": "Cart", "acceptanceCriteria": ["It shows"], "passes": true}]}`})
	r.script(stopAt(work.PhaseImplement))
	r.revise("SHOP-1").want(4)
	provisional := r.git("rev-parse", storyBranch)
	r.usePRD("prd.json")
	r.settings.Loop.PlanOnly = true
	r.run().want(0, "set aside")
	equal(t, "the local branch", r.git("rev-parse", storyBranch), r.pull().Head)

	r.useTracker()
	r.settings.Loop.PlanOnly = false
	r.git("branch", "--force", storyBranch, provisional)
	r.revise("SHOP-1").want(1, "a merge that ralph did not finish")
}

// withRequest delivers oneStory, and then has a reviewer ask for more.
func withRequest(t *testing.T) *rig {
	r := oneStory(t)
	r.settings.Loop.Lean, r.settings.Loop.FollowUp = true, true
	r.run().want(0)
	r.forgetPaid()
	r.pull().thread("Please greet.")
	return r
}

func TestARoundThatSpendsItsBudgetSaysSoAndHoldsNoStoryUp(t *testing.T) {
	r := withRequest(t)
	r.push(files{sliceFile: "theirs\n"})
	r.tracker.add("SHOP-3", "SHOP-4")
	r.settings.Budget.StoryUSD = 1
	costly := resolves(0, "built\ntheirs\n")
	costly.costUSD = 1
	r.script(costly)
	r.revise("SHOP-1").want(4, "higher --story-budget-usd")

	r.run().want(3, "SHOP-1 blocked", "SHOP-3 delivered")

	pull := r.forge.pulls[0]
	equal(t, "the answers on the budget", strings.Count(pull.allAnswers(), "used up its budget of $1.00"), 2)
	equal(t, "the merges", r.originGit("log", "--merges", "--format=%s", storyBranch), "")
	r.wantAtRest()
	r.forgetPaid()
	runner := r.clone()
	runner.run().want(0)
	runner.wantPaid("")
}

func TestARevisionStartsOverAfterSomebodysPushAndEndsWithItsPullRequest(t *testing.T) {
	r := withRequest(t)
	greets := builds("greeting")
	greets.then = func() {
		r.originGit("branch", "--force", storyBranch, r.originGit("commit-tree", "-p", storyBranch, "-m", "Theirs", storyBranch+"^{tree}"))
	}
	r.script(greets)
	r.run().want(3, "the next revision starts over")
	r.script(builds("greeting"))
	r.run().want(0, "SHOP-1 delivered", "as it was before ralph started over")
	equal(t, "the commit before ralph's", r.originGit("log", "-1", "--format=%s", storyBranch+"^"), "Theirs")

	pull, head := r.forge.pulls[0], r.originGit("rev-parse", storyBranch)
	pull.thread("Please wave.")
	waves := builds("wave")
	waves.then = func() { pull.State = work.PullMerged }
	r.script(waves)
	r.run().want(3, "was merged or closed before the revision was finished")
	equal(t, "the pushed branch", r.originGit("rev-parse", storyBranch), head)
	equal(t, "the answers", len(pull.answers["Please wave."]), 0)

	pull.State, r.settings.Loop.FollowUpRounds = work.PullOpen, 4
	r.script(stopAt(work.PhaseImplement))
	r.run().want(4)
	r.forgetPaid()
	pull.State = work.PullClosed
	r.run().want(0, "was merged or closed")
	r.wantPaid("")
	r.wantAtRest()
}

func TestADraftOfAPRDIsReviewedAgainAfterARevision(t *testing.T) {
	r := newRig(t)
	r.push(files{"prd.json": `{"userStories": [{"id": "US-1", "title": "Cart", "acceptanceCriteria": ["It shows"], "passes": false}]}`})
	r.usePRD("prd.json")
	r.settings.Loop.Lean = true
	r.script(rule{phase: work.PhaseReview, answer: work.Review{Verdict: work.Fail, Findings: []work.Finding{{Severity: work.High, Text: "No coupons"}}}})
	r.run().want(3)
	pull := r.forge.pulls[0]
	pull.thread("Please greet.")
	r.script(builds("greeting"))
	r.revise(pull.says.Story.Key).want(0, "it stays a draft")
	r.forgetPaid()

	r.run().want(0)

	r.wantPaid("review")
	equal(t, "whether it is a draft", pull.Draft, false)
}
