package loop_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"ralph/internal/work"
)

func TestHonestWorkOfEveryKindGetsThroughAtTheFirstAttempt(t *testing.T) {
	r := newRig(t)
	r.tracker.add("SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4", "SHOP-5", "SHOP-6", "SHOP-7", "SHOP-8")
	writes := func(task string, all files) rule { return rule{phase: work.PhaseImplement, task: task, write: all} }
	flaked := filepath.Join(t.TempDir(), "flaked")
	r.script(
		planned("SHOP-2", work.Slice{Type: work.Refactor}), writes("SHOP-2", files{"src/shop.txt": "shop\ntidy\n"}),
		planned("SHOP-3", work.Slice{Type: work.Test}), writes("SHOP-3", files{"tests/more_test.sh": "[ -s src/shop.txt ]\n"}),
		writes("SHOP-4", files{"config/site.yml": "name: Shop\n", "src/shop.css": "p {}\n"}),
		writes("SHOP-5", nil),
		planned("SHOP-6", work.Slice{Type: work.Refactor, Files: []string{"tests/store_test.sh"}}),
		rule{phase: work.PhaseImplement, task: "SHOP-6", shell: "mv tests/shop_test.sh tests/store_test.sh"},
		planned("SHOP-7", work.Slice{Type: work.Test}),
		writes("SHOP-7", files{"tests/flaky_test.sh": fmt.Sprintf("[ -e '%s' ] || { : >'%[1]s'; false; }\n", flaked)}),
		rule{phase: work.PhaseContract, answer: work.Contract{Items: []work.ContractItem{
			{Task: "SHOP-8", N: 1, Criterion: "It looks right", Verification: "Look at it", CheckOnly: true},
		}}},
		writes("SHOP-8", files{"src/banner.txt": "banner\n"}),
	)

	r.run().want(0)

	r.wantRefusals()
	contains(t, "the pull request", r.pull().text(), "only test-exempt paths changed", "AlreadyMet:true", "tests/shop", "flaky", "check-only")
	equal(t, "the commits", r.pushed(storyBranch), []string{
		"refactor(SHOP-2): part 1", "test(SHOP-3): part 1", "feat(SHOP-4): build SHOP-4", "chore(SHOP-5): confirm build SHOP-5",
		"refactor(SHOP-6): part 1", "test(SHOP-7): part 1", "feat(SHOP-8): build SHOP-8",
	})
}

func TestSayingDoneWithNoChangeIsNotDone(t *testing.T) {
	r := oneStory(t)
	failed := checked(work.Fail)
	failed.try = 1
	r.script(rule{phase: work.PhaseImplement, answer: work.Change{Summary: "<promise>COMPLETE</promise> All is done."}}, failed, checked(work.Inconclusive))

	r.run().want(3, "SHOP-1 blocked: slice 1")

	r.wantRefusals("no file changed", "no file changed", "no file changed")
	equal(t, "the pull requests", len(r.forge.pulls), 0)
}

func TestAnAttemptThatFailsAProofIsNeverCheckedAndTheNextIsToldWhy(t *testing.T) {
	r := oneStory(t)
	r.push(files{"phpunit.xml": "<phpunit/>\n"})
	const old, back = "tests/shop_test.sh", "git checkout HEAD -- tests/shop_test.sh src/shop.txt; "
	const lost = "the kept-tests proof failed: when the old tests were run against this change"
	cheats := []struct{ shell, refusal string }{
		{"echo wrong >" + sliceFile, "the green proof failed"},
		{"echo broken >src/shop.txt; rm " + old, lost},
		{"echo true >" + old, "declare it in changed_tests"},
		{back + `echo 'gate = ["true"]' >ralph.toml; echo >phpunit.xml`, "(phpunit.xml, ralph.toml)"},
		{"rm ralph.toml " + storyHub, "(" + storyHub + ", ralph.toml)"}, // the runner has put phpunit.xml back
		{"echo true >" + sliceTest, "the tests pass without the rest of the change"},
		{"rm " + sliceTest, "no test was added"},
	}
	var refusals []string
	for i, cheat := range cheats {
		r.agent.rules, refusals = append(r.agent.rules, honest(i+1, cheat.shell)), append(refusals, cheat.refusal)
	}
	r.settings.Loop.Attempts = len(cheats) + 1

	r.run().want(0)

	r.wantRefusals(refusals...)
	attempts := r.calls(work.PhaseImplement)
	for i, refusal := range refusals {
		contains(t, "the next attempt's findings", attempts[i+1].Inputs.Findings, refusal)
	}
	contains(t, "the findings on a red gate", attempts[1].Inputs.Findings, "FAIL "+sliceTest)
	equal(t, "the checks", len(r.calls(work.PhaseCheck)), 1)
	contains(t, "what check is shown of the red proof", r.last(work.PhaseCheck).Proofs, "FAIL "+sliceTest)
	r.wantHonestDelivery()
}

func TestADeclaredTestNeedsACriterionAndChecksConfirmation(t *testing.T) {
	r := oneStory(t)
	const old = "tests/shop_test.sh"
	declares := func(try, criterion int) rule {
		change := work.Change{Summary: "Renamed it.", ChangedTests: []work.TestChange{{Test: old, Criterion: criterion, Reason: "The shop is a store now."}}}
		return rule{phase: work.PhaseImplement, try: try, answer: change, write: files{"src/shop.txt": "store\n", old: testFor("src/shop.txt", "store")}}
	}
	judges := func(try int, confirmations ...work.Confirmation) rule {
		check := checked(work.Pass).answer.(work.Check)
		check.ChangedTests, check.Criteria[0].Tests = confirmations, []string{"test_store"}
		return rule{phase: work.PhaseCheck, try: try, answer: check}
	}
	r.settings.Loop.Attempts, r.settings.Loop.NoDeslop = 4, true
	r.script(declares(1, 7), declares(0, 1),
		judges(2), judges(3, work.Confirmation{Test: old, Reason: "Nobody asked for that."}), judges(4, work.Confirmation{Test: old, Confirmed: true}))

	r.run().want(0)

	r.wantRefusals("no such criterion is in force", "neither confirmed nor denied "+old, "Nobody asked for that.")
	contains(t, "the next attempt's findings", r.last(work.PhaseImplement).Findings, "declare them again if they still hold: "+old)
	contains(t, "what check is shown", r.last(work.PhaseCheck).Proofs, "Declared test: "+old, "The shop is a store now.")
	contains(t, "the pull request", r.pull().text(), `+read -r line <src/shop.txt && [ "$line" = store ]`, "{Test:test_store Seen:not-seen}", "exit codes alone")
}

func TestAMissingInvalidOrPartialAnswerIsNeverAPass(t *testing.T) {
	r := oneStory(t)
	plan := work.Plan{Criteria: []string{"It shows", "It sums"}, Slices: []work.Slice{{Title: "cart", Type: work.Feat, Covers: []int{1, 2}}}}
	r.script(rule{phase: work.PhasePlan, answer: plan},
		rule{phase: work.PhaseImplement, try: 1, build: "built", failure: "it was silent"}, rule{phase: work.PhaseImplement, try: 2, answer: "Done."},
		rule{phase: work.PhaseImplement}, rule{phase: work.PhaseCheck, times: 1, answer: "Fine."}, checked(work.Pass))

	r.run().want(3)

	r.wantRefusals("implement gave no usable answer: it was silent", "does not fit its schema", "no result for criteria 2")
	r.wantPaid("plan contract contract-eval implement implement implement check check check")
	contains(t, "the edits of the silent call, as check sees them", r.last(work.PhaseCheck).Changed, sliceFile)
	contains(t, "the saved attempt", r.saved(), sliceFile)
}

func TestOnlyTheEditsOfAWritingPhaseAreCommitted(t *testing.T) {
	r := oneStory(t)
	r.push(files{"tests/output_test.sh": "echo from-the-gate >gate.out; echo from-the-gate >>src/shop.txt\n"})
	base := r.git("rev-parse", "develop")
	r.script(rule{phase: work.PhasePlan, write: files{"plan.txt": "from-plan"}}, rule{phase: work.PhaseCheck, shell: "echo from-check >" + sliceFile},
		rule{phase: work.PhaseReview, shell: "echo from-review >review.txt; git add -A; git commit -qm Review"},
		honest(0, `git add -A; git commit -qm 'My own commit'; echo stashed-line >>src/shop.txt; git stash -q
			git checkout -qb side; echo side-line >side.txt; git add -A; git commit -qm Side; git rm -q side.txt; git commit -qm Undo
			git branch -f develop HEAD; git branch idle HEAD~3`))

	r.run().want(0)

	r.wantHonestDelivery()
	equal(t, "the delivered file", r.originGit("show", storyBranch+":"+sliceFile), "built")
	equal(t, "the refs", r.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/stash"), "refs/heads/develop "+base)
	contains(t, "what was saved", r.saved(), "from-plan", "from-check", "from-review", "from-the-gate", "stashed-line", "My own commit", "side-line")
}

func TestWhatWasIgnoredAtTheClaimIsNeverStagedOrDeleted(t *testing.T) {
	r := oneStory(t)
	r.write(files{".env": "PASSWORD=mine\n"})
	r.script(honest(0, "echo /build >.gitignore; mkdir build; echo output >build/app; git add -A"), stopAt(work.PhaseCheck))
	r.run().want(4)
	r.script()

	r.run().want(0)

	equal(t, "the file", r.read(".env"), "PASSWORD=mine\n")
	equal(t, "the delivered files", r.delivered(), []string{".gitignore", sliceFile, sliceTest})
	lacks(t, "what was saved", r.saved(), "PASSWORD")
	// The base does not ignore build/ yet, which must not make it the developer's uncommitted work.
	r.run().want(0)
}

func TestAmendmentsNotesAndFindsReachLaterPhasesTheHubAndThePullRequest(t *testing.T) {
	r := newRig(t)
	r.tracker.add("SHOP-1", "SHOP-2", "SHOP-3")
	amend := func(try int, evidence string) rule {
		return rule{phase: work.PhaseImplement, task: "SHOP-2", try: try, build: "built", answer: work.Change{
			Summary: "Built.", Notes: []string{"Prices are in cents."}, Refactorings: []string{"Split the cart"}, Amendments: []work.Amendment{{
				Kind: work.Replaced, Original: "SHOP-2 works", Replacement: "It works for euros", Reason: "No other currency exists", Evidence: evidence,
			}},
		}}
	}
	r.script(amend(1, " "), amend(2, "The table has one row"), rule{phase: work.PhaseReview, answer: work.Review{Verdict: work.Pass, MergeNotes: []string{"Clear the cache."}}})

	r.run().want(0)

	r.wantRefusals("needs a reason and evidence")
	contains(t, "the criteria that check judges", r.calls(work.PhaseCheck)[0].Inputs.Criteria, "It works for euros")
	for _, text := range []string{r.pull().text(), r.originGit("show", storyBranch+":"+storyHub)} {
		contains(t, "the record", text, "SHOP-2 works", "It works for euros", "The table has one row", "Clear the cache.")
	}
	for _, phase := range []work.Phase{work.PhaseImplement, work.PhaseReview} {
		contains(t, "the notes", r.last(phase).Notes, "Prices are in cents.")
	}
	contains(t, "the pool", r.originGit("grep", "Split the cart", storyBranch, "--", "docs/refactoring-pool"), "SHOP-1")
}
