//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/testkit/e2e"
)

const (
	manyFiles = 20_000
	// trivialGate starts no program, and is still red for a test without its code.
	trivialGate = `for test in tests/*_test.sh; do . ./$test || exit; done`
)

// project is a world with the built ralph, the instant agent and the trivial gate.
type project struct {
	*e2e.World
	b      *testing.B
	ralph  string
	issues int // how many keys are given out
}

func (s *suite) project(b *testing.B, options e2e.Options) *project {
	options.Binary, options.Files = s.ralph, gittest.Files{"tests/shop_test.sh": "test -e src/shop.txt\n"}
	p := &project{World: e2e.New(b, options), b: b, ralph: s.ralph}
	p.Setenv("RALPH_GATE", trivialGate)
	p.Setenv("RALPH_MAX", "1000")
	if !options.RealTools {
		must(b, os.Remove(filepath.Join(p.Bin, "claude")))
		p.installAgent(p.Bin)
	}
	return p
}

// withFiles commits so many files of 1 KB, in folders of 20.
func (p *project) withFiles(count int) *project {
	files := gittest.Files{}
	for n := range count {
		files[fmt.Sprintf("lib/%d/%d/%d.php", n/400, n/20%20, n%20)] = strings.Repeat(fmt.Sprintf("// %12d\n", n), 64)
	}
	p.Repo.Git("config", "gc.auto", "0") // it would go on in the background
	p.Push(files)
	p.Repo.Git("gc", "--quiet")
	// Git and ralph read a file again for as long as it is too new for its time stamp to be trusted.
	time.Sleep(2 * time.Second)
	p.Repo.Git("status", "--porcelain")
	return p
}

func (p *project) installAgent(dir string) {
	script, err := os.ReadFile("testdata/claude")
	must(p.b, err)
	must(p.b, os.MkdirAll(dir, 0o755))
	must(p.b, os.WriteFile(filepath.Join(dir, "claude"), script, 0o755))
}

// alsoImplement gives the agent a shell line to run in each implement call.
func (p *project) alsoImplement(line string) {
	p.Setenv("RALPH_PASS_ENV", "ALSO_IMPLEMENT")
	p.Setenv("ALSO_IMPLEMENT", line)
}

func (p *project) keys(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		p.issues++
		keys[i] = fmt.Sprint("SHOP-", p.issues)
	}
	return keys
}

func (p *project) addStories(stories, tasks int) {
	for range stories {
		keys := p.keys(1 + tasks)
		p.Story(keys[0], keys[1:]...)
	}
}

// addPRD replaces prd.json with one for a new branch.
func (p *project) addPRD(tasks int) {
	var stories []string
	for i, key := range p.keys(tasks) {
		stories = append(stories, fmt.Sprintf(
			`{"id": %q, "title": "A task", "description": "Build it.", "acceptanceCriteria": ["It is built"], "priority": %d, "passes": false}`, key, i+1))
	}
	p.Push(gittest.Files{"prd.json": fmt.Sprintf(`{"project": "Shop", "branchName": "ralph/%d", "description": "A shop", "userStories": [%s]}`,
		p.issues, strings.Join(stories, ",\n"))})
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.b.Context(), program, args...)
	cmd.Dir, cmd.Env = p.Repo.Dir, p.Env
	return cmd
}

// timed runs a command, which must succeed.
func (p *project) timed(cmd *exec.Cmd) (took time.Duration, output string) {
	p.b.Helper()
	start := time.Now()
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.b.Fatalf("%q: %v\n%s", cmd.Args, err, out)
	}
	return time.Since(start), string(out)
}

// A run is one whole command, from its start to its exit.
type run struct {
	took   time.Duration
	events map[journal.Kind][]journal.Event
}

func (r run) calls() int             { return len(r.events["call-ended"]) }
func (r run) perCall() time.Duration { return r.took / time.Duration(r.calls()) }

// build runs a command that must finish so many tasks.
func (p *project) build(tasks int, cmd *exec.Cmd) run {
	p.b.Helper()
	before, err := p.Home().State()
	must(p.b, err)
	took, output := p.timed(cmd)
	r := run{took, map[journal.Kind][]journal.Event{}}
	must(p.b, p.Home().Events(before.Offset, func(e journal.Event) error {
		r.events[e.Kind] = append(r.events[e.Kind], e)
		return nil
	}))
	if done := len(r.events["task-done"]); done != tasks {
		p.b.Fatalf("%d tasks are done, not %d:\n%s", done, tasks, output)
	}
	return r
}

// runJira takes new stories from Jira to their pull requests.
func (p *project) runJira(stories, tasks int) run {
	p.addStories(stories, tasks)
	return p.build(stories*tasks, p.command(p.ralph, "run"))
}

// runPRD takes a new PRD to its finished branch.
func (p *project) runPRD(tasks int) run {
	p.addPRD(tasks)
	return p.build(tasks, p.command(p.ralph, "run", "--prd", "prd.json", "--no-pr"))
}

// stamp is a command that prints the time for between.
const stamp = "date '+at %s%N'"

var stampLine = regexp.MustCompile(`(?m)^at (\d+)$`)

// between returns the times from each stamp in the output to the next.
func (p *project) between(output string) []time.Duration {
	var times []time.Duration
	var last int64
	for i, match := range stampLine.FindAllStringSubmatch(output, -1) {
		now, err := strconv.ParseInt(match[1], 10, 64)
		must(p.b, err)
		if i > 0 {
			times = append(times, time.Duration(now-last))
		}
		last = now
	}
	if len(times) == 0 {
		p.b.Fatalf("the output has no time stamps:\n%s", output)
	}
	return times
}
