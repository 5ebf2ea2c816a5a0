package loop

import (
	"strings"
	"testing"

	"ralph/internal/config"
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
		closed := branchFacts{pull: work.PullRequest{State: work.PullClosed}, restartCommand: storyCommand{prd}.of("K-1", "--restart")}
		if _, skip := closed.decide(false); !strings.HasSuffix(skip, want) {
			t.Errorf("got %q, want it to end in %s", skip, want)
		}
	}
}
