//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/e2e"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/work"
)

// requests reads the first request of each phase off the real Claude Code, for a task of one line.
func (s *suite) requests(b *testing.B) {
	for _, program := range []string{"claude", "gh"} {
		if _, err := exec.LookPath(program); err != nil {
			s.skip(b, "the request rows need the real claude and gh on the PATH; run `make tools`")
		}
	}
	p := s.project(b, e2e.Options{RealTools: true})
	const skill = "Write the test first."
	p.Push(gittest.Files{".claude/skills/tdd/SKILL.md": "---\nname: tdd\ndescription: " + skill + "\n---\nRed, then green.\n"})
	p.Script(claudesim.Rule{Phase: work.PhaseReview, Answer: claudesim.JSON(work.Review{
		Verdict: work.Pass, Findings: []work.Finding{{Severity: work.Low, Text: "A name misleads.", Fixable: true}},
	})})
	p.runJira(1, 1)
	base := p.defaultRequest()
	for _, call := range p.Calls() {
		e2e.Contains(b, "the request of "+string(call.Phase), string(call.Request), skill)
		s.add(row{measure: fmt.Sprintf("First request of %s (plain `claude -p`)", call.Phase), got: size(len(call.Request)), baseline: size(base), mostRatio: 0.6})
	}
}

// defaultRequest returns the size of the first request that Claude Code sends with no flags but the model.
func (p *project) defaultRequest() int {
	var first atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); r.URL.Path == "/v1/messages" {
			first.CompareAndSwap(0, n)
		}
		http.Error(w, "only the request counts", http.StatusBadRequest)
	}))
	defer api.Close()
	p.Setenv("ANTHROPIC_BASE_URL", api.URL)
	if out, err := p.command("claude", "-p", "--model", "sonnet", "Hello").CombinedOutput(); first.Load() == 0 {
		p.b.Fatalf("claude sent no request: %v\n%s", err, out)
	}
	return int(first.Load())
}

// spend reports the calls and the prompts' bytes for each delivered task, with every phase and with --lean.
func (s *suite) spend(b *testing.B) {
	for _, source := range []struct {
		name  string
		tasks int
		run   func(*project, int) run
	}{
		{"a Jira story of 1 task", 1, func(p *project, tasks int) run { return p.runJira(1, tasks) }},
		{"a Jira story of 3 tasks", 3, func(p *project, tasks int) run { return p.runJira(1, tasks) }},
		{"a PRD of 10 tasks", 10, (*project).runPRD},
	} {
		perTask := func(lean bool) (calls, prompts figure) {
			p := s.project(b, e2e.Options{})
			p.Setenv("RALPH_LEAN", strconv.FormatBool(lean))
			made := source.run(p, source.tasks).calls()
			var files, bytes int
			for name, text := range p.Artifacts() {
				if path.Base(name) == "prompt.md" {
					files, bytes = files+1, bytes+len(text)
				}
			}
			if files != made {
				b.Fatalf("%d calls left %d prompts", made, files)
			}
			return count(float64(made) / float64(source.tasks)), size(bytes / source.tasks)
		}
		calls, prompts := perTask(false)
		leanCalls, leanPrompts := perTask(true)
		s.add(row{measure: "Agent calls for each task, in " + source.name, got: calls},
			row{measure: "  with --lean (without)", got: leanCalls, baseline: calls},
			row{measure: "Prompt bytes for each task, in " + source.name, got: prompts},
			row{measure: "  with --lean (without)", got: leanPrompts, baseline: prompts})
	}
}

// counts reports what a story costs in agent calls and in restores of the database.
func (s *suite) counts(b *testing.B) {
	p := s.project(b, e2e.Options{})
	s.add(row{measure: "Agent calls for a story of 1 sub-task", got: count(float64(p.runJira(1, 1).calls()))},
		row{measure: "  of 3 sub-tasks", got: count(float64(p.runJira(1, 3).calls()))})

	for _, agent := range []struct{ measure, line string }{
		{"Database restores in a run of 5 stories that only read", `ddev drush sqlq "SELECT * FROM node"`},
		{"  that each write", `ddev drush sqlq "INSERT INTO node VALUES ('$JIRA_KEY')"`},
	} {
		p := s.project(b, e2e.Options{DDEV: &ddevsim.Config{}})
		_, err := ddevsim.SQL(p.Bin, p.Repo.Dir, "CREATE TABLE node; INSERT INTO node VALUES ('first')")
		must(b, err)
		p.alsoImplement(agent.line + " >&2 || exit")
		p.runJira(5, 2)
		calls, err := ddevsim.Calls(p.Bin)
		must(b, err)
		restores := slices.DeleteFunc(calls, func(call string) bool { return !strings.Contains(call, "snapshot restore") })
		s.add(row{measure: agent.measure, got: count(float64(len(restores)))})
	}
}
