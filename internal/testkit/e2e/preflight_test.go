package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestNoCallIsPaidForWorkThatCannotBeDelivered(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	w.Script()
	w.Ralph("run").Want(0)
	w.GitHub.AddThread(1, "src/SHOP-2-1.txt", 1, ghsim.Reviewer, "Say more")
	w.Story("SHOP-3", "SHOP-4")
	before := w.Snapshot("SHOP-3", "SHOP-4")
	calls := func() int {
		return len(w.Calls(work.PhaseDraft)) + len(w.Calls(work.PhasePlan)) + len(w.Calls(work.PhaseImplement))
	}
	paid := calls()
	refused := func(code int, words string) {
		for _, args := range [][]string{{"run"}, {"revise", "SHOP-1"}, {"run", "--task", "Add a list"}} {
			w.Ralph(args...).Want(code, words)
		}
		w.Ralph("doctor").Want(1, words)
		Equal(t, "the calls", calls(), paid)
		Equal(t, "Jira and the remote", w.Snapshot("SHOP-3", "SHOP-4"), before)
	}
	w.must(os.MkdirAll(filepath.Join(w.Origin, "hooks"), 0o755))
	w.must(os.WriteFile(filepath.Join(w.Origin, "hooks", "pre-receive"), []byte("#!/bin/sh\necho closed for the release\nexit 1\n"), 0o755))
	refused(1, "closed for the release")
	w.Repo.Git("config", "commit.gpgsign", "true")
	w.Repo.Git("config", "gpg.program", "false")
	refused(2, "cannot sign")
}

func TestStoriesWithNoHubAreDelivered(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Jira.Add(jirasim.Issue{Key: "SHOP-1", Summary: "Cart", Description: "QA Plan\n/cart -> Add two items -> The total is 9"})
	w.Jira.Add(jirasim.Issue{Key: "SHOP-2", Parent: "SHOP-1", Summary: "Total", Labels: []string{"ready-for-agent"}})
	w.StoryWithoutHub("SHOP-3", "SHOP-4")
	w.Script()

	w.Ralph("run", "--max", "5").Want(0, "missing QA plan, refine before ready-for-agent")
	Contains(t, "the pull request", w.GitHub.Pulls()[0].Body, "From the description of SHOP", "| Add two items | The total is 9 |")
	Contains(t, "check's plan", w.Calls(work.PhaseCheck)[0].Input("QA_PLAN"), "The total is 9")
	Contains(t, "the notes", w.OriginGit("show", "feature/SHOP-1:docs/stories/notes/SHOP-1.md"), "SHOP-2: implement")
	Equal(t, "a hub's trailer", strings.Contains(w.OriginGit("log", "feature/SHOP-1"), "Story-Hub"), false)

	w.Ralph("run", "--qa-plan", "optional").Want(0)
	Contains(t, "the second pull request", w.GitHub.Pulls()[1].Body, "This story has no QA plan.")
}
