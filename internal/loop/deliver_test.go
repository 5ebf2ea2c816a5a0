package loop_test

import (
	"errors"
	"testing"

	"ralph/internal/work"
)

func TestADraftWaitsForAPersonAndIsNotPaidForAgain(t *testing.T) {
	for name, c := range map[string]struct {
		rule   rule
		listed string
		why    string
		answer func(*rig)
	}{
		"a severe finding": {
			reviewed(work.Finding{Severity: work.High, Text: "The total is wrong."}), "The total is wrong.", "a severe finding is still open in SHOP-2",
			func(r *rig) { r.tracker.issue("SHOP-2").say("The total is right as it is.") },
		},
		"an inconclusive criterion": {checked(work.Inconclusive), "inconclusive", "a criterion could not be verified in SHOP-2", func(r *rig) {
			colleague := r.checkout.clone()
			colleague.git("switch", "--quiet", storyBranch)
			colleague.push(files{"src/cart.txt": "cart\n"})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := oneStory(t)
			r.script(c.rule)
			r.run().want(3, c.why)
			contains(t, "the pull request", r.pull().text(), c.listed, "Draft:true")
			contains(t, "the comment", r.comments("SHOP-2"), "opened a draft")
			r.wantStatus("SHOP-2", inProgress)
			r.script()
			r.forgetPaid()
			elsewhere := r.clone()
			r.run().want(0, "waits for a person")
			contains(t, "the queue with no journal", elsewhere.queue(), "waits for a person")
			r.wantPaid("")

			c.answer(r)
			equal(t, "the queue with no journal", elsewhere.queue(), "take SHOP-1\n")
			r.run().want(0)

			equal(t, "whether it is still a draft", r.pull().Draft, false)
			r.wantStatus("SHOP-2", work.StatusDone)
		})
	}
}

func TestALocalBranchIsDeliveredLaterForNothing(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.NoPR = true
	r.run().want(0, "SHOP-2 done")
	equal(t, "the origin's branches", r.originGit("branch", "--format=%(refname:short)"), "develop")
	contains(t, "the comment", r.comments("SHOP-1"), "Nothing is pushed yet")
	r.wantStatus("SHOP-2", inProgress)
	r.forgetPaid()
	r.run().want(0, "waits to be merged")
	r.settings.Loop.NoPR = false

	r.run().want(0)

	r.wantPaid("")
	r.wantHonestDelivery()
	r.wantStatus("SHOP-2", work.StatusDone)
	contains(t, "the pull request's evidence", r.pull().text(), "Looked at the cart.")
}

func TestABranchThatSomebodyPushesMeanwhileIsNeverForced(t *testing.T) {
	r := oneStory(t)
	r.script(rule{phase: work.PhaseReview, then: func() {
		r.originGit("branch", storyBranch, r.originGit("commit-tree", "-p", "develop", "-m", "Theirs", "develop^{tree}"))
	}})

	r.run().want(3, "somebody pushed to "+storyBranch)

	equal(t, "the pushed commits", r.pushed(storyBranch), []string{"Theirs"})
	// The story must not hold up the backlog for ever.
	r.run().want(0, "have diverged")
	equal(t, "the local work", r.git("show", storyBranch+":"+sliceFile), "built")
	r.wantAtRest()
}

func TestADeliveryThatFailsAtAnyWriteIsFinishedByTheNextRun(t *testing.T) {
	r := oneStory(t)
	r.script(rule{phase: work.PhaseDeslop, then: func() { r.forge.down = errors.New("the forge is down") }})
	r.run().want(1, "the forge is down")
	r.forge.down = nil
	r.forgetPaid()

	for _, failing := range []string{"Settle", "Comment", "Release"} {
		r.tracker.fail = func(method string) error {
			return faultIf(func() bool { return method == failing }, work.Broken, method+" failed")
		}
		r.run().want(1, failing+" failed")
	}
	r.tracker.fail = nil
	r.run().want(0)

	r.wantPaid("")
	r.wantHonestDelivery()
	r.wantStatus("SHOP-2", work.StatusDone)
	equal(t, "the comments", []int{len(r.tracker.issue("SHOP-1").told), len(r.tracker.issue("SHOP-2").told)}, []int{1, 1})
	equal(t, "who holds the story", r.tracker.issue("SHOP-1").holder, "")
}

func TestStoriesWithNoHubAreDelivered(t *testing.T) {
	r := newRig(t)
	r.tracker.add("SHOP-7", "SHOP-8")
	r.tracker.add("SHOP-9", "SHOP-10")
	r.tracker.issue("SHOP-7").Description = "QA Plan\n/cart -> Add two items -> The total is 9"

	r.run().want(0, "SHOP-7 delivered", "SHOP-9 skipped: missing QA plan")

	equal(t, "the QA plan", r.pull().says.QAPlan, []work.QARow{{URL: "/cart", Action: "Add two items", Expected: "The total is 9"}})
	contains(t, "where it is from", r.pull().says.QASource, "the description of SHOP-7")
	contains(t, "check's plan", r.last(work.PhaseCheck).QAPlan, "The total is 9")
	contains(t, "the notes", r.originGit("show", "feature/SHOP-7:docs/stories/notes/SHOP-7.md"), "SHOP-8: implement")
	lacks(t, "the commits", r.originGit("log", "feature/SHOP-7"), "Story-Hub")
	r.settings.Memory.QAPlan = "optional"
	equal(t, "the queue when no plan is needed", r.queue(), "take SHOP-9\n")
}
