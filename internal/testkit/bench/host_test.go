//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"
	"ralph/internal/testkit/e2e"
	"ralph/internal/testkit/standin/ddevsim"
)

// host charges a whole run of ten tasks to its agent calls, the agent's own millisecond included.
func (s *suite) host(b *testing.B) {
	const tasks = 10
	for _, mode := range []struct {
		name string
		run  func(*project) run
	}{
		{"PRD", func(p *project) run { return p.runPRD(tasks) }},
		{"Jira", func(p *project) run { return p.runJira(1, tasks) }},
	} {
		ours, bare := s.project(b, e2e.Options{}), s.project(b, e2e.Options{})
		var last run
		got, base := inTurns(7,
			func() time.Duration { last = mode.run(ours); return last.perCall() },
			func() time.Duration { return bare.shellLoop(last) })
		s.add(row{measure: "Host, " + mode.name + ": time per agent call", got: ms(got), most: ms(60 * time.Millisecond)},
			row{measure: "  the same (a shell loop)", got: ms(got), baseline: ms(base), mostRatio: 2},
			row{measure: "  git processes per call (a shell loop)",
				got:      ours.gitProcesses(last.calls(), func() { mode.run(ours) }),
				baseline: bare.gitProcesses(last.calls(), func() { bare.shellLoop(last) })})
	}
}

// shellLoop repeats a run's calls and commits on a new branch, and returns the time per call.
func (p *project) shellLoop(like run) time.Duration {
	script, err := filepath.Abs("testdata/loop.sh")
	must(p.b, err)
	args := []string{script}
	for _, call := range like.events["call-ended"] {
		args = append(args, fmt.Sprint(call.Body.(*journal.CallEnded).Phase, ":", call.Task))
	}
	p.Repo.Git("switch", "--quiet", "--detach", "develop")
	p.Repo.Git("switch", "--quiet", "--force-create", "loop")
	took, _ := p.timed(p.command("sh", args...))
	return took / time.Duration(like.calls())
}

// gitProcesses counts those that the project's commands start.
func (p *project) gitProcesses(calls int, work func()) figure {
	trace := filepath.Join(p.b.TempDir(), "trace")
	p.Setenv("GIT_TRACE", trace)
	work()
	p.Setenv("GIT_TRACE", "")
	lines, err := os.ReadFile(trace)
	must(p.b, err)
	return figure{float64(strings.Count(string(lines), "trace: built-in: git ")) / float64(calls), "%.1f"}
}

// ddevCalls is a script that changes one file before each call of ddev.
const ddevCalls = "for n in $(seq 16); do echo $n >lib/0/0/0.php; ddev exec grep -qx $n lib/0/0/0.php || exit; " + stamp + "; done"

func (s *suite) hostShim(b *testing.B) {
	p := s.project(b, e2e.Options{DDEV: &ddevsim.Config{}}).withFiles(manyFiles)
	s.shim(p, "Host", p.ralph, "bridge", "shell", "--command", ddevCalls)
}

// shim compares a command that runs ddevCalls as a job with the same calls made directly.
func (s *suite) shim(p *project, runtime, program string, args ...string) {
	_, direct := p.timed(p.command("sh", "-c", ddevCalls))
	_, shimmed := p.timed(p.command(program, args...))
	p.Repo.Git("restore", ".")
	got, base := median(p.between(shimmed)), median(p.between(direct))
	s.add(row{measure: runtime + ": a ddev call, 1 of 20,000 files changed (direct)", got: ms(got), baseline: ms(base)},
		row{measure: "  added by the shim", got: ms(got - base), most: ms(250 * time.Millisecond)})
}
