//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/testkit/e2e"
	"ralph/internal/testkit/standin/ddevsim"
)

func (s *suite) dagger(b *testing.B) {
	if _, err := exec.LookPath("dagger"); err != nil || os.Getenv("RALPH_TEST_IMAGE") == "" {
		s.skip(b, "the Dagger rows need dagger on the PATH, an engine, and in RALPH_TEST_IMAGE an image with git and bash")
	}
	p := s.project(b, e2e.Options{}).onEngine()
	bare := p.baselineModule()
	got, base := inTurns(7,
		func() time.Duration { return p.build(0, p.command("dagger", "call", "run")).took },
		func() time.Duration { took, _ := bare("nothing"); return took })
	s.add(row{measure: "Dagger: `dagger call run` with nothing to do, against an empty Dagger function", got: ms(got), baseline: ms(base), mostRatio: 1.5})

	p.withFiles(manyFiles)
	got, base = inTurns(1, func() time.Duration { return median(p.jobs(8)) }, func() time.Duration {
		_, stamps := bare("execs", "--image", os.Getenv("RALPH_TEST_IMAGE"), "--count", "16")
		return median(p.between(stamps))
	})
	s.add(row{measure: "Dagger: one command on 20,000 files, against `true` in a container", got: ms(got), baseline: ms(base), mostRatio: 2})

	p.Setenv("RALPH_GATE", trivialGate)
	p.addPRD(3)
	whole := p.build(3, p.command("dagger", "call", "run", "--prd", "prd.json", "--no-pr"))
	s.add(row{measure: "Dagger: per agent call on 20,000 files, a PRD of 3 tasks ¹", got: ms(whole.perCall())})

	must(b, ddevsim.Install(p.Bin, ddevsim.Config{}))
	p.Push(ddevsim.Files("shop"))
	s.shim(p, "Dagger", "dagger", "call", "shell", "--command", ddevCalls)
}

// onEngine wires the project for a bare `dagger call`, with the instant agent laid over the image.
func (p *project) onEngine() *project {
	p.Env = append(p.Env, e2e.EngineEnviron()...)
	p.Setenv("RALPH_IMAGE", os.Getenv("RALPH_TEST_IMAGE"))
	overlay := p.b.TempDir()
	p.installAgent(filepath.Join(overlay, "usr/local/bin"))
	p.Repo.Write(gittest.Files{".env": "RALPH_OVERLAY=" + overlay + "\n"})
	p.Ralph("bridge", "install").Want(0)
	return p
}

// baselineModule makes a module of testdata/baseline, and returns a way to call its functions.
func (p *project) baselineModule() func(args ...string) (time.Duration, string) {
	source, err := os.ReadFile("testdata/baseline/main.go")
	must(p.b, err)
	module := gittest.New(p.b, gittest.Files{"main.go": string(source)})
	dagger := func(args ...string) (time.Duration, string) {
		cmd := p.command("dagger", args...)
		cmd.Dir = module.Dir
		return p.timed(cmd)
	}
	dagger("init", "--sdk", "go", "--name", "baseline", "--source", ".")
	return func(args ...string) (time.Duration, string) { return dagger(append([]string{"call"}, args...)...) }
}

// jobs builds one task with a gate that begins with so many more commands, each a job of
// its own, and returns the times from one of those jobs to the next.
func (p *project) jobs(more int) []time.Duration {
	p.Setenv("RALPH_GATE", fmt.Sprintf("[%s%q]", strings.Repeat(fmt.Sprintf("%q, ", stamp), 1+more), trivialGate))
	p.addPRD(1)
	run := p.build(1, p.command("dagger", "call", "run", "--prd", "prd.json", "--no-pr"))
	var times []time.Duration
	for _, proved := range run.events["proved"] {
		log, err := os.ReadFile(filepath.Join(p.Home().Artifacts(proved.Run), proved.Body.(*journal.Proved).Dir, "gate.log"))
		must(p.b, err)
		times = append(times, p.between(string(log))...)
	}
	return times
}
