package e2e

import (
	"regexp"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/ghsim"
)

// The commands are taken from the output, so this needs the program itself.
func TestEachListedCommandRevisesItsPullRequestInAFreshClone(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.GitHub.AddIssue(ghsim.Issue{Title: "Tax", Body: "- [ ] It is added"})
	w.Story("SHOP-1", "SHOP-2")
	w.Ralph("run", "--lean").Want(0)
	w.Ralph("story", "#1", "--lean").Want(0)
	w.Ralph("run", "--task", "Add a total", "--lean").Want(0)
	for _, pull := range w.GitHub.Pulls() {
		w.GitHub.AddThread(pull.Number, "src/shop.txt", 1, ghsim.Reviewer, "Please greet.")
	}
	w = w.Clone()
	w.Script(writesWhenTold("Please greet.", "greeting"))

	listed := w.Ralph("run", "--dry-run", "--follow-up", "--lean").Want(0, "SHOP-1 has an unanswered review comment", "not from this run's backlog")
	commands := regexp.MustCompile(`(?m)^ +ralph (revise .*)$`).FindAllStringSubmatch(listed.Stdout, -1)
	Equal(t, "the number of commands", len(commands), 3)
	for _, command := range commands {
		w.Ralph(strings.Fields(strings.ReplaceAll(command[1], "'", ""))...).Want(0)
	}
	for _, pull := range w.GitHub.Pulls() {
		Contains(t, "the answer", pull.Threads[0].Comments[1].Body, "Done in ")
	}
}

func TestAConflictIsResolvedOverTheBridge(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Bridge: true})
	w.Push(gittest.Files{"prd.json": crashPRD})
	args := []string{"run", "--prd", "prd.json", "--lean"}
	w.Ralph(args...).Want(0)
	const file = "src/US-1-1.txt"
	w.Push(gittest.Files{file: "theirs\n"})
	w.Ralph(args...).Want(0, "has a conflict with develop", "dagger call revise --key PRD-")
	w.Script(resolvesWith(file, "built\ntheirs\n"))
	calls := len(w.Calls())

	w.Ralph(append(args, "--follow-up")...).Want(0)

	Equal(t, "the calls", len(w.Calls())-calls, 2)
	Equal(t, "the merged commit", w.OriginGit("rev-parse", "feature/cart^2"), w.OriginGit("rev-parse", "develop"))
	w.WantAtRest()
	w.Repo.Git("fetch", "--quiet")
	w.Repo.Git("switch", "--quiet", "feature/cart")
	w.Ralph("prove").Want(0, "Proven")
}
