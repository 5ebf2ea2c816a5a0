package e2e

import (
	"fmt"
	"os"
	"path/filepath"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

// Story puts a story with ready sub-tasks into Jira, and pushes its hub.
func (w *World) Story(key string, tasks ...string) {
	w.t.Helper()
	w.StoryWithoutHub(key, tasks...)
	w.Push(gittest.Files{"docs/stories/" + key + "-story.html": fmt.Sprintf(hubPage, key)})
}

const hubPage = `<h1>%s</h1>
<section id="qa-plan"><h2>QA Plan</h2><table>
<tr><th>URL</th><th>Action</th><th>Expected result</th></tr>
<tr><td>/cart</td><td>Open the cart</td><td>%[1]s can be seen</td></tr>
</table></section>
<section id="implementation-notes"><h2>Implementation notes</h2></section>
`

// StoryWithoutHub only puts the issues into Jira.
func (w *World) StoryWithoutHub(key string, tasks ...string) {
	w.Jira.Add(jirasim.Issue{Key: key, Summary: "Story " + key})
	for _, task := range tasks {
		w.Jira.Add(jirasim.Issue{
			Key: task, Parent: key, Summary: "Task " + task, Description: "Build " + task + ".", Labels: []string{"ready-for-agent"},
		})
	}
}

// Push commits files on the branch that is checked out, and pushes it.
func (w *World) Push(files gittest.Files) {
	w.t.Helper()
	w.Repo.Commit("Change the project", files)
	w.Repo.Git("push", "--quiet", "origin", "HEAD")
}

// Script has the model follow the rules. A slice that none of them matches is built by Honest.
func (w *World) Script(rules ...claudesim.Rule) {
	w.t.Helper()
	w.must(claudesim.Save(w.Bin, claudesim.Script{Rules: append(rules, Honest())}))
}

// Honest builds any slice as src/TASK-SLICE.txt, with a test that fails without it.
func Honest() claudesim.Rule {
	return claudesim.Rule{Phase: work.PhaseImplement, Write: map[string]string{
		"src/${JIRA_KEY}-${SLICE_NUM}.txt":       "built\n",
		"tests/${JIRA_KEY}-${SLICE_NUM}_test.sh": "grep -q built src/${JIRA_KEY}-${SLICE_NUM}.txt\n",
	}}
}

// Red writes Honest's test for a task, with code that fails it. An iteration of 0 stands for every attempt.
func Red(task string, iteration int) claudesim.Rule {
	rule := Honest()
	rule.Task, rule.Iteration = task, iteration
	rule.Write["src/${JIRA_KEY}-${SLICE_NUM}.txt"] = "wrong in attempt ${ITERATION}\n"
	return rule
}

// Pause holds a call of the model at a known point.
type Pause struct {
	w   *World
	dir string
}

// Pause returns the rule with a last action that waits until it is told to go on.
func (w *World) Pause(rule claudesim.Rule) (claudesim.Rule, Pause) {
	dir := w.t.TempDir()
	// It also ends when the test has removed the folder.
	rule.Shell = append(rule.Shell, fmt.Sprintf("touch '%s/reached'; while [ -d '%[1]s' ] && [ ! -e '%[1]s/go' ]; do sleep 0.05; done", dir))
	return rule, Pause{w, dir}
}

// Await returns once a call has done the rule's other actions.
func (p Pause) Await() {
	p.w.t.Helper()
	p.w.Await("the model's call", func() bool {
		_, err := os.Stat(filepath.Join(p.dir, "reached"))
		return err == nil
	})
}

// Release lets that call, and every later one, go on.
func (p Pause) Release() { p.w.must(os.WriteFile(filepath.Join(p.dir, "go"), nil, 0o644)) }
