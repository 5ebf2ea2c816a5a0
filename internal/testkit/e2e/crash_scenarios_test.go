package e2e

import (
	"os"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

// crashScenario is a command to kill. Unless it is newer, each must also run with the first release.
type crashScenario struct {
	// acrossReleases compares only what the first release did too.
	acrossReleases bool
	// newer says that the first release cannot run it. only, if set, is a part of each place that it is killed at.
	newer bool
	only  string

	name string
	// like names an earlier scenario whose steps run the same code as this one's steps of the same name.
	like   string
	args   []string
	exit   int
	issues []string
	// arrange does all that comes before the command, and returns the model's rules for it.
	arrange func(w *World) []claudesim.Rule
}

// crashPRD has the layout that the first release gave every PRD, so that both releases write the same bytes.
const crashPRD = `{
  "project": "Shop",
  "branchName": "feature/cart",
  "userStories": [
    {
      "id": "US-1",
      "title": "Cart",
      "acceptanceCriteria": [
        "The cart shows"
      ],
      "priority": 1,
      "passes": false
    }
  ]
}
`

var crashScenarios = []crashScenario{
	{
		name: "two stories", args: []string{"run"}, issues: []string{"SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4", "SHOP-5"},
		arrange: func(w *World) []claudesim.Rule {
			w.Story("SHOP-1", "SHOP-2", "SHOP-3")
			w.Story("SHOP-4", "SHOP-5")
			review := work.Review{Verdict: work.Pass, Notes: []string{"Mind the cache."}, Findings: []work.Finding{{Severity: work.Low, Text: "A typo", Fixable: true}}}
			return []claudesim.Rule{
				Red("SHOP-3", 1),
				{Phase: work.PhaseReview, Story: "SHOP-1", Answer: claudesim.JSON(review)},
				{Phase: work.PhaseFix, Write: map[string]string{"src/SHOP-2-1.txt": "built well\n"}},
				{Phase: work.PhaseDeslop, Story: "SHOP-4", Write: map[string]string{"src/SHOP-5-1.txt": "broken\n"}},
			}
		},
	},
	{
		// Once the block is on record, a second run has nothing to do.
		name: "a blocked story", like: "two stories", args: []string{"run", "--push-blocked", "--attempts", "2"}, exit: 3, issues: []string{"SHOP-1", "SHOP-2", "SHOP-3"},
		arrange: func(w *World) []claudesim.Rule {
			w.Story("SHOP-1", "SHOP-2", "SHOP-3")
			return []claudesim.Rule{Red("SHOP-3", 0)}
		},
	},
	{
		name: "a PRD", args: []string{"run", "--prd", "prd.json"},
		arrange: func(w *World) []claudesim.Rule {
			w.Push(gittest.Files{"prd.json": crashPRD})
			review := work.Review{Verdict: work.Fail, Findings: []work.Finding{{Severity: work.High, Text: "The total is off", Task: "US-002"}}}
			return []claudesim.Rule{
				amendsAndDiscovers(),
				{Phase: work.PhaseReview, Iteration: 1, Answer: claudesim.JSON(review)},
				writesWhenTold("The total is off", "total"),
			}
		},
	},
	{
		name: "an untracked PRD", args: []string{"run", "--prd", "prd.json", "--no-pr"},
		arrange: func(w *World) []claudesim.Rule {
			w.Repo.Write(gittest.Files{"prd.json": crashPRD})
			return []claudesim.Rule{amendsAndDiscovers()}
		},
	},
	{
		name: "a task in words", like: "a PRD", args: []string{"run", "--task", "Add a total", "--no-pr", "--no-deslop"},
		arrange: func(*World) []claudesim.Rule { return nil },
	},
	{
		name: "a revision", args: []string{"revise", "SHOP-1", "--attempts", "1"}, exit: 3, issues: []string{"SHOP-1", "SHOP-2"},
		arrange: func(w *World) []claudesim.Rule {
			w.Story("SHOP-1", "SHOP-2")
			w.Ralph("run", "--no-deslop").Want(0)
			for _, text := range []string{"Use dollars.", "Please greet.", "Do the impossible."} {
				w.GitHub.AddThread(1, "src/SHOP-2-1.txt", 1, ghsim.Reviewer, text)
			}
			declined := claudesim.JSON(work.Change{Summary: "Left.", Declined: "The hub asks for euros."})
			return []claudesim.Rule{
				{Phase: work.PhaseImplement, PromptHas: "Use dollars.", Write: map[string]string{"stray.txt": "stray\n"}, Answer: declined},
				writesWhenTold("Please greet.", "greeting"),
				{Phase: work.PhaseImplement, PromptHas: "Do the impossible.", Write: map[string]string{"src/shop.txt": "broken\n"}},
			}
		},
	},
	{
		// One conflict is resolved, and one is given up. The rest of a revision is the scenario above.
		name: "a follow-up", newer: true, only: "conflict", args: []string{"run", "--follow-up", "--attempts", "1"}, exit: 3,
		arrange: func(w *World) []claudesim.Rule {
			w.Story("SHOP-1", "SHOP-2")
			w.Story("SHOP-3", "SHOP-4")
			w.Script(Honest())
			w.Ralph("run", "--lean").Want(0)
			const file = "src/SHOP-2-1.txt"
			w.Push(gittest.Files{file: "theirs\n", "src/SHOP-4-1.txt": "theirs\n"})
			return []claudesim.Rule{
				resolvesWith(file, w.OriginGit("show", "feature/SHOP-1:"+file)+"\ntheirs\n"),
				resolvesWith("src/SHOP-4-1.txt", "theirs\n"),
			}
		},
	},
	{
		// The base has moved on, a person has done the blocked slice, and one more slice is left.
		name: "a hand fix", like: "two stories", args: []string{"run", "--no-deslop"}, issues: []string{"SHOP-1", "SHOP-2"},
		arrange: func(w *World) []claudesim.Rule {
			w.Story("SHOP-1", "SHOP-2")
			plan := work.Plan{Criteria: []string{"It shows"}}
			for _, title := range []string{"first", "second", "third"} {
				plan.Slices = append(plan.Slices, work.Slice{Title: title, Type: work.Feat, Grade: "low", Covers: []int{1}})
			}
			red := Red("SHOP-2", 0)
			red.Slice = 2
			w.Script(claudesim.Rule{Phase: work.PhasePlan, Answer: claudesim.JSON(plan)}, red)
			w.Ralph("run", "--attempts", "1").Want(3)
			w.Repo.Git("switch", "--quiet", "feature/SHOP-1")
			w.Repo.Commit("A person's commit", gittest.Files{"src/SHOP-2-2.txt": "by hand\n"})
			w.Repo.Git("switch", "--quiet", "develop")
			w.Push(gittest.Files{"src/other.txt": "other\n"})
			w.Jira.Say("SHOP-2", jirasim.Colleague, "Use the price in cents.")
			w.Jira.Edit("SHOP-2", func(issue *jirasim.Issue) { issue.Status = jirasim.ToDo })
			return nil
		},
	},
	{
		// The budget ends within implement, and Ctrl-C falls into the call that goes on from its edits.
		name: "a paused run", args: []string{"run", "--no-pr", "--no-deslop"}, issues: []string{"SHOP-1", "SHOP-2"},
		arrange: func(w *World) []claudesim.Rule {
			w.Story("SHOP-1", "SHOP-2")
			w.Script(claudesim.Rule{Phase: work.PhaseImplement, Write: map[string]string{"src/before-the-budget.txt": "kept\n"}, CostUSD: 1})
			w.Ralph("run", "--no-pr", "--budget-usd", "0.5").Want(4)
			rule, pause := w.Pause(claudesim.Rule{Phase: work.PhaseImplement, Write: map[string]string{"src/before-ctrl-c.txt": "kept\n"}})
			w.Script(rule)
			run := w.Start("run", "--no-pr")
			pause.Await()
			run.End(os.Interrupt).Want(4)
			pause.Release()
			return nil
		},
	},
}

func amendsAndDiscovers() claudesim.Rule {
	rule := Honest()
	rule.Task, rule.Answer = "US-1", claudesim.JSON(work.Change{
		Summary:    "Added the cart",
		Amendments: []work.Amendment{{Kind: work.Replaced, Original: "The cart shows", Replacement: "The basket shows", Reason: "Misnamed", Evidence: "The page says basket"}},
		Discovered: []work.NewTask{{Title: "Total", Criteria: []string{"The total shows"}}},
	})
	return rule
}

// writesWhenTold builds a file and its test when implement's prompt has the text.
func writesWhenTold(text, name string) claudesim.Rule {
	file := "src/" + name + ".txt"
	return claudesim.Rule{Phase: work.PhaseImplement, PromptHas: text, Write: map[string]string{file: "right\n", "tests/" + name + "_test.sh": "grep -q right " + file + "\n"}}
}

// resolvesWith ends the conflict in a file with a text.
func resolvesWith(file, text string) claudesim.Rule {
	return claudesim.Rule{Phase: work.PhaseImplement, PromptHas: "resolve the conflicts in " + file, Write: map[string]string{file: text}}
}
