package loop

import (
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/work"
)

func TestTheAdviceToStartOverNamesTheStoryAndItsPRD(t *testing.T) {
	t.Parallel()
	for want, prd := range map[string]config.PRD{
		"`ralph story K-1 --restart`":                     {},
		"`ralph story K-1 --prd 'my plan.md' --restart`":  {Path: "my plan.md", Task: "Add a flag"},
		"`ralph story K-1 --task 'Add a flag' --restart`": {Task: "Add a flag"},
		"`ralph story K-1 --session a1 --restart`":        {Session: "a1"},
	} {
		closed := branchFacts{pull: work.PullRequest{State: work.PullClosed}, restartCommand: storyCommand{prd: prd}.of("K-1", "--restart")}
		if _, skip := closed.decide(false); !strings.HasSuffix(skip, want) {
			t.Errorf("got %q, want it to end in %s", skip, want)
		}
	}
}

func TestAPrintedCommandRepeatsTheRunsFlags(t *testing.T) {
	t.Parallel()
	p := &Project{StoryFlags: []string{"--set", "gate=make test"}}
	if got, want := p.storyCommand().of("K-1", "--restart"), "`ralph story K-1 --set 'gate=make test' --restart`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRunningChecksHoldBackOnlyARoundForFailedChecks(t *testing.T) {
	t.Parallel()
	var settings config.Settings
	settings.Loop.FollowUpRounds = 3
	for _, c := range []struct {
		pull work.OpenPull
		held bool
	}{
		{work.OpenPull{FailedChecks: []string{"lint"}}, true},
		{work.OpenPull{Unanswered: 1}, false},
		{work.OpenPull{Merge: work.MergeConflicts}, false},
	} {
		c.pull.Key, c.pull.ChecksRunning = "GH-1", true
		if why := heldBack(c.pull, work.GitHubBacklog, settings, &journal.History{}); (why != "") != c.held {
			t.Errorf("for %+v, got %q", c.pull, why)
		}
	}
}
