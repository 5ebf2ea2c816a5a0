package loop

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// sleeper is an agent whose first call an hour's sleep of the machine cuts off.
type sleeper struct {
	calls int
	slept time.Duration
}

func (s *sleeper) Ask(context.Context, work.Call) (work.Reply, error) {
	if s.calls++; s.calls == 1 {
		s.slept += time.Hour
		return work.Reply{Failure: "the agent was ended after 10m of silence"}, nil
	}
	return work.Reply{Answer: json.RawMessage(`{"summary": "Built."}`)}, nil
}

type noSite struct{ Site }

func (noSite) Arm() error    { return nil }
func (noSite) Verify() error { return nil }

// No test can send the machine to sleep, so this one gives the runner its clock.
func TestACallThatSleepCutsOffIsMadeAgainAndIsNoFailure(t *testing.T) {
	t.Parallel()
	home, agent := journal.Home(t.TempDir()), &sleeper{}
	log, err := journal.Open(home, "ralph phase", func(text string) string { return text })
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	r := &Runner{
		Agent: agent, Site: noSite{}, Checkout: gittest.New(t, gittest.Files{"shop.txt": "shop\n"}).Checkout(), Home: home, Journal: log,
		Settings: config.Defaults(), Slept: func() time.Duration { return agent.slept },
	}
	r.Settings.Budget.RetryWait = time.Millisecond
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}

	result, err := r.Phase(t.Context(), work.PhaseImplement, "")

	if err != nil || !result.Passed || agent.calls != 2 {
		t.Errorf("got %+v and %v after %d calls", result, err, agent.calls)
	}
}
