package loop_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// forbid makes the gate fail wherever the file exists.
func (r *rig) forbid(file string) {
	r.settings.Proofs.Gate = []string{gate, fmt.Sprintf("[ ! -e %s ] || { echo %[1]s is forbidden; exit 1; }", file)}
}

// killAt ends the run once, at the first event that is stored for a step.
func (r *rig) killAt(kind journal.Kind, step string) {
	r.onEvent = func(e journal.Event) {
		if e.Kind == kind && e.Name == step {
			r.onEvent = nil
			kill()
		}
	}
}

const debugFile = "src/debug.txt"

// sloppy builds the slice in its first attempt, and leaves debugFile behind.
var sloppy = rule{phase: work.PhaseImplement, try: 1, build: "built", write: files{debugFile: "on\n"}}

func TestARunThatIsStoppedAtEveryCallPaysOnlyForThatCallAgain(t *testing.T) {
	r := oneStory(t)
	phases := strings.Fields(firstCalls + " review fix deslop")
	var paid []string
	for _, phase := range phases {
		r.script(stopAt(work.Phase(phase)), reviewed(work.Finding{Severity: work.Low, Text: "Tidy up.", Fixable: true}),
			rule{phase: work.PhaseFix, write: files{sliceFile: "built\nfixed\n"}})
		// A setting that makes no answer wrong, and one that only the proofs depend on.
		r.settings.Budget.CallUSD++
		r.settings.Proofs.Gate = []string{gate + " # before " + phase}
		r.run().want(4, "the same command continues from here")
		paid = append(paid, phase, phase)
	}
	r.script()

	r.run().want(0)

	r.wantPaid(strings.Join(paid, " "))
	equal(t, "the commits", r.pushed(storyBranch), []string{sliceCommit, "fix(SHOP-1): address the review's findings"})
	equal(t, "the changed findings", len(r.pull().says.Review.Changed), 1)
}

func TestAGateThatIsCorrectedDuringCheckJudgesTheAttemptAgain(t *testing.T) {
	r := oneStory(t)
	r.script(sloppy, stopAt(work.PhaseCheck))
	r.run().want(4)
	r.forgetPaid()
	r.forbid(debugFile)
	r.script(honest(2, "rm "+debugFile))

	r.run().want(0)

	r.wantPaid("implement check " + lastCalls)
	r.wantRefusals("the green proof failed")
	contains(t, "the second attempt's findings", r.last(work.PhaseImplement).Findings, debugFile+" is forbidden")
	r.wantHonestDelivery()
}

func TestCommitsThatTheCorrectedGateFailsAreNeitherBuiltOnNorDelivered(t *testing.T) {
	r := oneStory(t)
	const notBuiltOn, notDelivered = "the gate is red on the commits that " + storyBranch + " has so far", "the gate is red on the finished branch"
	for _, c := range []struct {
		during        string
		stop          func()
		stopped, code int
		says          string
	}{
		{"the next slice", func() { r.script(twoSlices, rule{phase: work.PhaseImplement, slice: 2, stop: true}, sloppy) }, 4, 1, notBuiltOn},
		{"the review", func() { r.script(stopAt(work.PhaseReview)) }, 4, 1, notBuiltOn},
		{"the push", func() { r.script(); r.killAt("intended", "push") }, killed, 3, notDelivered},
		{"the opening of the pull request", func() { r.reopen("SHOP-2"); r.killAt("intended", "pull-request") }, killed, 3, notDelivered},
	} {
		r.settings.Proofs.Gate = []string{gate}
		c.stop()
		r.run().want(c.stopped)
		pushed := r.originGit("for-each-ref")
		r.forgetPaid()
		r.forbid(debugFile)

		r.run().want(c.code, c.says)

		r.wantPaid("")
		equal(t, "the origin after a stop during "+c.during, r.originGit("for-each-ref"), pushed)
		equal(t, "the pull requests after a stop during "+c.during, len(r.forge.pulls), 0)
	}
	contains(t, "the comment", r.comments("SHOP-2"), debugFile+" is forbidden")
	r.git("switch", "--quiet", storyBranch)
	r.git("rm", "--quiet", debugFile)
	r.commit("Drop the debug file", nil)
	r.reopen("SHOP-2")

	r.run().want(0, "SHOP-1 delivered")

	r.wantPaid(lastCalls)
	equal(t, "whether the file is delivered", slices.Contains(r.delivered(), debugFile), false)
}

func TestALocalBranchThatTheCorrectedGateFailsIsNotDeliveredLater(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.NoPR = true
	r.script(sloppy)
	r.run().want(0)
	r.settings.Loop.NoPR = false
	r.forbid(debugFile)

	r.run().want(3, "the gate is red on the commits")

	equal(t, "the origin's branches", r.originGit("branch", "--format=%(refname:short)"), "develop")
}

func TestATooStrictGateThatIsCorrectedLetsAnEarlierAttemptThrough(t *testing.T) {
	r := oneStory(t)
	r.forbid(sliceFile)
	r.script(rule{phase: work.PhaseImplement, try: 2, write: files{debugFile: "from the second attempt\n"}}, rule{try: 3, stop: true})
	r.run().want(4)
	r.forgetPaid()
	r.settings.Proofs.Gate = []string{gate}
	r.script()

	r.run().want(0)

	r.wantPaid("check " + lastCalls)
	r.wantHonestDelivery()
	contains(t, "what was saved", r.saved(), "from the second attempt")
}

func TestOnceAStoryIsCalledBlockedACorrectedGateDoesNotChangeThat(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Attempts = 1
	r.forbid(sliceFile)
	r.killAt("effected", "comment/SHOP-2")
	r.run().want(killed)
	r.forgetPaid()
	r.settings.Proofs.Gate = []string{gate}

	r.run().want(3, "SHOP-1 blocked")

	r.wantPaid("")
	r.wantStatus("SHOP-2", work.StatusBlocked)
	equal(t, "the comments", len(r.tracker.issue("SHOP-2").told), 1)
}

func TestOnceAFinishedBranchIsHandedBackACorrectedGateDoesNotChangeHow(t *testing.T) {
	r := oneStory(t)
	r.killAt("intended", "push")
	r.run().want(killed)
	r.forbid(sliceFile)
	r.killAt("effected", "blocked/SHOP-2")
	r.run().want(killed)
	r.settings.Proofs.Gate = []string{gate}

	r.run().want(3, "SHOP-1 blocked")

	equal(t, "the pull requests of a task that is marked blocked", len(r.forge.pulls), 0)
	r.reopen("SHOP-2")
	r.killAt("effected", "done/SHOP-2")
	r.run().want(killed)
	r.forbid(sliceFile)

	r.run().want(0, "SHOP-1 delivered")

	contains(t, "the comment on a task that is marked done", r.comments("SHOP-2"), r.pull().URL)
}

func TestAGateThatIsCorrectedDuringARevisionHoldsForAllThatItPushes(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Attempts = 1
	r.run().want(0)
	r.pull().thread("Please greet.")
	r.script(builds("greeting"), stopAt(work.PhaseCheck))
	r.revise("SHOP-1").want(4)
	r.script(builds("thanks"))
	r.forgetPaid()
	r.forbid("src/greeting.txt")

	r.revise("SHOP-1").want(3)

	r.wantPaid("")
	contains(t, "the answer", strings.Join(r.pull().answers["Please greet."], "\n"), "Not done", "src/greeting.txt is forbidden")
	r.pull().thread("Please thank.")
	r.killAt("intended", "push")
	r.revise("SHOP-1").want(killed)
	r.forbid("src/thanks.txt")

	r.revise("SHOP-1").want(3, "the gate is red on the finished branch")

	equal(t, "the pushed commits", r.pushed(storyBranch), []string{sliceCommit})
	equal(t, "the answers to the second thread", len(r.pull().answers["Please thank."]), 0)
}

func TestACriterionThatAPersonChangesBetweenRunsIsPlannedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		start  func(*testing.T) *rig
		reword func(*rig)
		calls  string
	}{
		"in a tracker": {
			func(t *testing.T) *rig {
				r := oneStory(t)
				r.tracker.issue("SHOP-2").Criteria = []string{"It has 16 rows"}
				return r
			},
			func(r *rig) { r.tracker.issue("SHOP-2").Criteria = []string{"It has 20 rows"} },
			firstCalls,
		},
		"in an untracked PRD": {
			func(t *testing.T) *rig { return withCart(t, "prd.json") },
			func(r *rig) { r.write(files{"prd.json": strings.Replace(r.read("prd.json"), "16 rows", "20 rows", 1)}) },
			firstCallsInTurn,
		},
	} {
		for _, phase := range []work.Phase{work.PhaseCheck, work.PhaseReview} {
			t.Run(name+" during "+string(phase), func(t *testing.T) {
				r := c.start(t)
				r.script(stopAt(phase))
				r.run().want(4)
				r.forgetPaid()
				c.reword(r)
				r.script(stopAt(work.PhaseReview))

				r.run().want(4, "has changed since the last run, so it is planned again")

				r.wantPaid(c.calls + " review")
				for _, phase := range []work.Phase{work.PhasePlan, work.PhaseCheck, work.PhaseReview} {
					contains(t, "the criteria for "+string(phase), r.last(phase).Criteria, "It has 20 rows")
					lacks(t, "the criteria for "+string(phase), r.last(phase).Criteria, "It has 16 rows")
				}
			})
		}
	}
}

func TestTheAgentsOwnAmendmentIsNoChangeByAPerson(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *rig{
		"in a committed PRD":  withCommittedCart,
		"in an untracked PRD": func(t *testing.T) *rig { return withCart(t, "prd.json") },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			r.script(rule{phase: work.PhaseImplement, build: "built", answer: work.Change{Summary: "Built.", Amendments: []work.Amendment{fewerRows}}}, stopAt(work.PhaseReview))
			r.run().want(4)
			contains(t, "the PRD", r.read("prd.json"), `"original": "It has 16 rows"`)
			r.forgetPaid()
			r.script()

			r.run().want(0, "continuing from the last run")

			r.wantPaid(lastCalls)
			contains(t, "the criteria under review", r.last(work.PhaseReview).Criteria, "It has 12 rows")
		})
	}
}

func TestAReplyThatCameJustBeforeAKillIsNotPaidForAgain(t *testing.T) {
	r := oneStory(t)
	// The first look at the guard after a call comes before the journal hears of its end.
	killSoon := func() { r.site.tampered = func() bool { r.site.tampered = nil; kill(); return false } }
	r.script(rule{phase: work.PhaseImplement, build: "built", then: killSoon}, rule{phase: work.PhaseCheck, then: killSoon})
	r.run().want(killed)
	r.run().want(killed)

	r.run().want(0)

	r.wantPaid(firstCalls + " " + lastCalls)
	r.wantHonestDelivery()
}

func TestAnInterruptedStoryThatCannotGoOnGivesItsClaimUp(t *testing.T) {
	r := oneStory(t)
	r.script(stopAt(work.PhasePlan))
	r.run().want(4)
	r.commit("A person takes over", files{"mine.txt": "mine\n"})
	r.tracker.issue("SHOP-2").withdrawn = "reassigned"

	r.run().want(0, "SHOP-1 skipped", "SHOP-1 withdrawn")

	r.wantPaid("plan")
	equal(t, "who holds the story", r.tracker.issue("SHOP-1").holder, "")
	equal(t, "the person's work", r.git("show", storyBranch+":mine.txt"), "mine")
	r.wantAtRest()
}
