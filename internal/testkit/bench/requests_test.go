//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync/atomic"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/e2e"
	"ralph/internal/testkit/standin/claudesim"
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
		s.add(row{measure: fmt.Sprintf("First request of `%s`, against a plain `claude -p`", call.Phase), got: size(len(call.Request)), baseline: size(base), mostRatio: 0.6})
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
