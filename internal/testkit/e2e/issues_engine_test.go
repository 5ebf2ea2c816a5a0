//go:build engine

package e2e

import (
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/ghsim"
)

func TestEngineBuildsALabelledIssueAndANamedOne(t *testing.T) {
	w := onEngine(t, Options{})
	w.GitHub.SetQuirks(ghsim.Quirks{Labels: readyLabel})
	w.GitHub.AddIssue(ghsim.Issue{Title: "Cart", Labels: readyLabel, Body: "- [ ] It adds up"})
	w.GitHub.AddIssue(ghsim.Issue{Title: "Tax", Body: "- [ ] It is added"})

	w.call("run", "--backlog", "github").Want(0, "<promise>SUBTASK_DONE:GH-1</promise>")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
	Contains(t, "the first", w.GitHub.Pulls()[0].Body, "Closes #1", "It adds up")

	w.call("story", "--key", "#2").Want(0, "<promise>SUBTASK_DONE:GH-2</promise>")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 2)
	Contains(t, "the second", w.GitHub.Pulls()[1].Body, "Closes #2", "It is added")

	// The base gains a file of the same name as the first pull request's.
	const file = "src/GH-1-1.txt"
	w.Push(gittest.Files{file: "theirs\n"})
	w.call("run", "--backlog", "github").Want(0, "GH-1 has a conflict with develop", "call revise --key '#1'")
	w.script(resolvesWith(file, w.OriginGit("show", "feature/GH-1:"+file)+"\ntheirs\n"))
	w.call("run", "--backlog", "github", "--follow-up").Want(0)
	Equal(t, "the merged commit", w.OriginGit("rev-parse", "feature/GH-1^2"), w.OriginGit("rev-parse", "develop"))
	Contains(t, "the merged file", w.OriginGit("show", "feature/GH-1:"+file), "theirs")
	w.WantAtRest()
}
