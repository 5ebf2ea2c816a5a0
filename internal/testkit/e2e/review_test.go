package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func contractRefused(times int) claudesim.Rule {
	pass := claudesim.Passed()
	return claudesim.Rule{Phase: work.PhaseContractEval, Times: times, Answer: claudesim.JSON(work.ContractEval{
		Coverage: pass, Testability: claudesim.Failed("Nothing shows the sum."), Scope: pass, Consistency: pass,
	})}
}

func TestARefusedContractIsMendedAndReachesImplementAndCheck(t *testing.T) {
	w := oneStory(t)
	w.Script(contractRefused(1), claudesim.Rule{Phase: work.PhaseContract, PromptHas: "Nothing shows the sum.", Answer: claudesim.JSON(work.Contract{
		Items: []work.ContractItem{{Criterion: "It sums", Verification: "A test adds two prices."}},
	})})

	w.Ralph("run", "--no-deslop").Want(0)

	w.wantCalls(work.PhaseContract, 2)
	w.wantCalls(work.PhaseDeslop, 0)
	for _, phase := range []work.Phase{work.PhaseImplement, work.PhaseCheck} {
		Contains(t, "the contract", w.lastCall(phase).Input("CONTRACT"), "A test adds two prices.")
	}
}

func TestAContractRefusedFourTimesBlocksEverySubTask(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2", "SHOP-3")
	w.Script(contractRefused(0))

	w.Ralph("run").Want(3)

	w.wantCalls(work.PhaseContract, 4)
	w.wantCalls(work.PhaseImplement, 0)
	for _, key := range []string{"SHOP-2", "SHOP-3"} {
		w.wantStatus(key, jirasim.Blocked)
		Contains(t, "the comment", w.Comments(key), "Nothing shows the sum.")
	}
}

func TestAFixAndACleanUpAreCommittedOnlyWhenTheProofsHold(t *testing.T) {
	t.Parallel()
	const switchOff = "{ echo 'exit 0'; git show HEAD:tests/run.sh; } >tests/run.sh"
	for name, c := range map[string]struct{ fix, deslop, why string }{
		"they are sound":       {fix: "echo fixed >>" + sliceFile, deslop: "echo tidy >>" + sliceFile},
		"they break the gate":  {"echo >" + sliceFile, "echo >" + sliceFile, "the green proof failed"},
		"they gut a test":      {"echo true >tests/shop_test.sh", "echo true >" + sliceTest, "the kept-tests proof failed"},
		"they loosen the gate": {switchOff, switchOff, "tests/run.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			w := oneStory(t)
			w.Script(reviewed(work.Finding{Severity: work.Medium, Text: "Rename the total.", Fixable: true}),
				only(work.PhaseFix, "", c.fix), only(work.PhaseDeslop, "", c.deslop))

			w.Ralph("run").Want(0)

			body := w.GitHub.Pulls()[0].Body
			if c.why == "" {
				Equal(t, "the delivered file", w.OriginGit("show", storyBranch+":"+sliceFile), "built\nfixed\ntidy")
				Contains(t, "the pull request", body, "Fixed (medium): Rename the total.")
				return
			}
			w.wantRefusals(c.why, c.why)
			w.wantHonestDelivery()
			Contains(t, "the pull request", body, "fix pass was reverted", "deslop pass was reverted", "- [ ] **medium**: Rename the total.")
		})
	}
}

func TestADraftWaitsForAPersonAndIsNotPaidForAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rule   claudesim.Rule
		listed string
		answer func(*World)
	}{
		"a severe finding": {reviewed(work.Finding{Severity: work.High, Text: "The total is wrong."}), "- [ ] **high**: The total is wrong.",
			func(w *World) { w.Jira.Say("SHOP-2", jirasim.Colleague, "The total is right as it is.") }},
		"an inconclusive criterion": {checked(work.Inconclusive), "**inconclusive**", func(w *World) {
			colleague := gittest.Clone(w.t, w.Origin)
			colleague.Git("switch", "--quiet", storyBranch)
			colleague.Commit("Show the cart", gittest.Files{"src/cart.txt": "cart\n"})
			colleague.Git("push", "--quiet")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := oneStory(t)
			w.Script(c.rule)
			w.Ralph("run").Want(3)
			Equal(t, "whether it is a draft", w.GitHub.Pulls()[0].Draft, true)
			Contains(t, "the pull request", w.GitHub.Pulls()[0].Body, c.listed)
			w.wantStatus("SHOP-2", jirasim.InProgress)
			w.Script()
			paid := len(w.Calls())
			w.Ralph("run").Want(0, "waits for a person")
			w.Clone().Ralph("run").Want(0, "waits for a person")
			Equal(t, "the calls", len(w.Calls()), paid)

			c.answer(w)
			w.Ralph("run", "--dry-run").Want(0, "take    SHOP-1")
			w.Clone().Ralph("run", "--dry-run").Want(0, "take    SHOP-1")
			w.Ralph("run").Want(0)

			Equal(t, "whether it is still a draft", w.GitHub.Pulls()[0].Draft, false)
			w.wantStatus("SHOP-2", jirasim.Done)
		})
	}
}

func TestAmendmentsAndNotesReachLaterPhasesTheHubAndThePullRequest(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2", "SHOP-3")
	amend := func(attempt int, evidence string) claudesim.Rule {
		rule := inAttempt(attempt)
		rule.Task, rule.Answer = "SHOP-2", claudesim.JSON(work.Change{Summary: "Built.", Notes: []string{"Prices are in cents."}, Amendments: []work.Amendment{{
			Kind: work.Replaced, Original: "SHOP-2 works as described", Replacement: "It works for euros", Reason: "No other currency exists", Evidence: evidence,
		}}})
		return rule
	}
	w.Script(amend(1, " "), amend(2, "The table has one row"))

	w.Ralph("run").Want(0)

	w.wantRefusals("needs a reason and evidence")
	Contains(t, "the criteria that check judges", w.Calls(work.PhaseCheck)[0].Input("CRITERIA"), "It works for euros")
	for _, text := range []string{w.GitHub.Pulls()[0].Body, w.OriginGit("show", storyBranch+":docs/stories/SHOP-1-story.html")} {
		Contains(t, "the record", text, "works as described", "It works for euros", "The table has one row")
	}
	for _, phase := range []work.Phase{work.PhaseImplement, work.PhaseReview} {
		Contains(t, "the notes", w.lastCall(phase).Input("NOTES"), "Prices are in cents.")
	}
}

func TestFiveStoriesThatAddToThePoolMergeOneAfterTheOther(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	for n := 1; n < 10; n += 2 {
		w.Story(fmt.Sprint("SHOP-", n), fmt.Sprint("SHOP-", n+1))
	}
	rule := Honest()
	rule.Answer = claudesim.JSON(work.Change{Summary: "Built.", Refactorings: []string{"A find of ${STORY_KEY}"}})
	w.Script(rule)

	w.Ralph("run").Want(0)

	for n := 1; n <= 5; n++ {
		w.must(w.GitHub.Merge(n))
	}
	finds := w.OriginGit("grep", "--count", "A find of", "develop", "--", "docs/refactoring-pool")
	Equal(t, "the stories in the pool", len(strings.Fields(finds)), 5)
}

func TestEveryPhaseRunsAloneAndTheLoopWorksAfterwards(t *testing.T) {
	w := oneStory(t)
	for _, phase := range work.Phases() {
		w.Ralph("phase", "--name", string(phase), "--key", "SHOP-2").Want(0)
		w.wantCalls(phase, 1)
	}
	Equal(t, "implement's edit", w.Repo.Read(sliceFile), "built\n")
	Equal(t, "the commits", w.Repo.Git("rev-parse", "HEAD"), w.OriginGit("rev-parse", "develop"))
	Equal(t, "the writes to Jira", len(w.Jira.Writes()), 0)
	w.Repo.Git("clean", "--quiet", "--force")

	w.Ralph("run").Want(0)

	w.wantHonestDelivery()
}
