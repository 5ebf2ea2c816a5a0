package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestTheServicesFaultsAndTheBudgetReachTheCommandLineAndUseNoAttempt(t *testing.T) {
	w := oneStory(t)
	w.Script(claudesim.Rule{Fault: claudesim.UsageLimit, ResetsIn: time.Second, Times: 1}, claudesim.Rule{Fault: claudesim.Dropped, Times: 1}, claudesim.Rule{Fault: claudesim.BadKey})
	w.Ralph("run").Want(1, "usage limit", "waiting until", "ANTHROPIC_API_KEY")
	w.Script(claudesim.Rule{CostUSD: 5})

	w.Ralph("run", "--budget-usd", "2").Want(4, "budget of $2.00 is used up")

	w.wantCalls(work.PhasePlan, 4)
	argv := w.lastCall(work.PhasePlan).Argv
	Equal(t, "the cap", strings.TrimRight(argv[slices.Index(argv, "--max-budget-usd")+1], ".0"), "2")
	w.wantRefusals()
	w.wantStatus("SHOP-2", jirasim.InProgress)
}
