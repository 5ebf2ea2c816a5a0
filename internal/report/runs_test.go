package report

import (
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func TestARunThatDidNothingIsPassedOver(t *testing.T) {
	t.Parallel()
	const third = "20260303-090000000-cccc"
	skip := event("SHOP-1", &journal.Skipped{})
	ended := func(exit int) journal.Event { return event("", &journal.RunEnded{Exit: exit}) }
	for name, c := range map[string]struct {
		events []journal.Event
		want   string
	}{
		"it only skipped":       {[]journal.Event{skip, ended(work.ExitAttention)}, secondRun},
		"its budget was spent":  {[]journal.Event{event("SHOP-1", &journal.Note{}), ended(work.ExitPaused)}, secondRun},
		"it failed":             {[]journal.Event{ended(work.ExitError)}, third},
		"it has not ended":      {nil, third},
		"it delivered for free": {[]journal.Event{event("SHOP-1", &journal.Finished{}), ended(work.ExitOK)}, third},
	} {
		id, passedOver, err := RunOfNote(twoRuns(t, "Cart").start(third).add(c.events...).source().Home)
		if err != nil || id != c.want || (passedOver == third) != (c.want != third) {
			t.Errorf("%s: got %q, passing over %q (%v)", name, id, passedOver, err)
		}
	}
	if id, passedOver, err := RunOfNote(record(t).start(firstRun).add(skip, ended(work.ExitOK)).source().Home); id != firstRun || passedOver != "" || err != nil {
		t.Errorf("the only run: got %q, passing over %q (%v)", id, passedOver, err)
	}
}

func TestTheWayToCarryOnIsOneThatWorks(t *testing.T) {
	t.Parallel()
	const spent = "run again with a higher --story-budget-usd"
	for end, want := range map[ending]string{
		{"ralph run", true, work.Budget, "the run's budget is used up"}:       "again: ralph run",
		{"ralph run", true, work.Budget, spent}:                               "budget: ralph run --story-budget-usd USD",
		{"ralph run --task 'a -- b'", true, work.Budget, spent}:               "budget: ralph run --task 'a -- b' --story-budget-usd USD",
		{"ralph story --restart -- SHOP-1", true, work.Budget, spent}:         "budget: ralph story --story-budget-usd USD -- SHOP-1",
		{"ralph run --story-budget-usd 2.5 --lean", true, work.Budget, spent}: "budget: ralph run --lean --story-budget-usd USD",
		{"ralph story SHOP-1 --restart", true, work.Paused, ""}:               "run: ralph story SHOP-1",
		{"ralph story SHOP-1 --restart", false, work.Paused, ""}:              "again: ralph story SHOP-1 --restart",
	} {
		if got := end.carryOn(); !strings.HasSuffix(got, want) {
			t.Errorf("%+v: got %q, want it to end in %q", end, got, want)
		}
	}
}
