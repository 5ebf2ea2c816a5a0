//go:build bench

package bench

import (
	"testing"
	"time"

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
		{"a PRD of 10 tasks", func(p *project) run { return p.runPRD(tasks) }},
		{"a Jira story of 10 tasks, up to its pull request", func(p *project) run { return p.runJira(1, tasks) }},
	} {
		p := s.project(b, e2e.Options{})
		mode.run(p) // warms the caches
		var times []time.Duration
		for range 7 {
			times = append(times, mode.run(p).perCall())
		}
		s.add(row{measure: "Host: per agent call, " + mode.name, got: ms(median(times)), most: ms(60 * time.Millisecond)})
	}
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
	added := median(p.between(shimmed)) - median(p.between(direct))
	s.add(row{measure: runtime + ": added to a `ddev` command, with 1 of 20,000 files changed", got: ms(added), most: ms(250 * time.Millisecond)})
}
