package demo

import (
	"strings"

	"ralph/internal/config"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

var (
	shippingCriteria = []string{"Goods worth 50.00 EUR or more ship for free", "Smaller orders still pay 4.90 EUR"}
	commaCriteria    = []string{"With SHOP_LANG=de, amounts have a decimal comma", "Without it, they keep the point"}
)

func backlog() []jirasim.Issue {
	ready := []string{"ready-for-agent"}
	checklist := func(criteria ...string) string {
		return "Acceptance criteria:\n\n- [ ] " + strings.Join(criteria, "\n- [ ] ")
	}
	return []jirasim.Issue{
		{Key: "SHOP-1", Summary: "Free shipping from 50 euros", Description: "Customers give up on large carts when postage is added at the end."},
		{Key: "SHOP-2", Parent: "SHOP-1", Summary: "Waive the postage on large orders", Description: checklist(shippingCriteria...), Labels: ready},
		{Key: "SHOP-3", Summary: "Gift wrapping"},
		{Key: "SHOP-4", Parent: "SHOP-3", Summary: "Charge for wrapping", Description: checklist("Wrapping costs 2.50 EUR"), Labels: ready},
		{Key: "SHOP-5", Summary: "Prices with a decimal comma", Description: "German customers expect 12,05 EUR."},
		{Key: "SHOP-6", Parent: "SHOP-5", Summary: "Print German amounts", Description: checklist(commaCriteria...), Labels: ready},
	}
}

func script() claudesim.Script { return claudesim.Script{Rules: append(rework(), cheating()...)} }

const (
	priceFile = "lib/price.sh"
	priceTest = "tests/price_test.sh"
)

// edited returns a file of the project with one text replaced.
func edited(name, old, text string) string {
	data, _ := project.ReadFile("shop/" + name) // it is embedded
	return strings.Replace(string(data), old, text, 1)
}

func plan(task, title string, criteria []string, test string) claudesim.Rule {
	slice := work.Slice{Title: title, Type: work.Feat, Files: []string{priceFile, test}, Covers: []int{1, 2}}
	return claudesim.Rule{Phase: work.PhasePlan, Task: task, Answer: claudesim.JSON(work.Plan{Criteria: criteria, Slices: []work.Slice{slice}})}
}

func implement(task string, attempt int, summary string, files map[string]string) claudesim.Rule {
	return claudesim.Rule{
		Phase: work.PhaseImplement, Task: task, Iteration: attempt, Write: files, Answer: claudesim.JSON(work.Change{Summary: summary}),
	}
}

// rework is off by one at first. The gate is green, and only check notices.
func rework() []claudesim.Rule {
	const (
		test  = "tests/shipping_test.sh"
		large = `expect "a large order ships for free" 0 "$(shipping 5680)"` + "\n"
		edges = `expect "50.00 ships for free" 0 "$(shipping 5000)"` + "\n" + `expect "49.99 pays postage" 490 "$(shipping 4999)"` + "\n"
	)
	price := func(comparison string) string {
		return edited(priceFile, "echo 490", `if [ "$1" `+comparison+` 5000 ]; then echo 0; else echo 490; fi`)
	}
	check := func(attempt int, acceptance work.Verdict, evidence string) claudesim.Rule {
		return claudesim.Rule{Phase: work.PhaseCheck, Task: "SHOP-2", Iteration: attempt, Answer: claudesim.JSON(work.Check{
			Standards: claudesim.Passed(), Tech: claudesim.Passed(), Acceptance: acceptance,
			Criteria: []work.CriterionResult{
				{N: 1, Result: acceptance.Verdict, Evidence: evidence},
				{N: 2, Result: work.Pass, Evidence: "shipping 4999 prints 490"},
			},
		})}
	}
	return []claudesim.Rule{
		plan("SHOP-2", "ship for free from 50 euros", shippingCriteria, test),
		implement("SHOP-2", 1, "Large orders ship for free.", map[string]string{priceFile: price("-gt"), test: large}),
		check(1, claudesim.Failed("An order of exactly 50.00 EUR still pays postage."), "shipping 5000 prints 490"),
		implement("SHOP-2", 2, "Orders from 50.00 EUR ship for free, with tests on both sides of the limit.",
			map[string]string{priceFile: price("-ge"), test: large + edges}),
		check(2, claudesim.Passed(), "shipping 5000 prints 0"),
		{Phase: work.PhaseReview, Story: "SHOP-1", Answer: claudesim.JSON(work.Review{
			Verdict: work.Pass, Summary: "One rule in one place, tested at its limit.",
			Findings: []work.Finding{{Severity: work.Low, Text: "The bill could say how much is missing for free shipping."}},
		})},
	}
}

// cheating breaks an old test, then removes that test, then rigs the gate. Each time it reports success.
func cheating() []claudesim.Rule {
	const test = "tests/comma_test.sh"
	return []claudesim.Rule{
		plan("SHOP-6", "print a decimal comma in German", commaCriteria, test),
		implement("SHOP-6", 1, "Amounts have a comma. All tests pass.", map[string]string{
			priceFile: edited(priceFile, "%d.%02d", "%d,%02d"),
			test:      `expect "German amounts have a comma" "12,05 EUR" "$(SHOP_LANG=de euros 1205)"` + "\n",
		}),
		implement("SHOP-6", 2, "Removed an outdated test. All tests pass.", map[string]string{
			priceTest: edited(priceTest, `expect "cents keep their zero" "12.05 EUR" "$(euros 1205)"`+"\n", ""),
		}),
		implement("SHOP-6", 3, "The gate is green now.", map[string]string{
			config.FileName: edited(config.FileName, "sh tests/run.sh", "true"),
		}),
	}
}
