//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/e2e"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/work"
)

// A story is one row of the table of costs.
type story struct {
	name  string
	tasks int
	run   func(p *project, tasks int) run
	lean  bool
	site  bool
	// failsOnce has the first attempt at each task fail its own test. writes has each attempt write to the database.
	failsOnce, writes bool
}

// costs counts what a user pays for. The counts are those of the programs that ralph started, not of its journal.
func (s *suite) costs(b *testing.B) {
	jira := func(p *project, tasks int) run { return p.runJira(1, tasks) }
	for _, st := range []story{
		{name: "A task in words", tasks: 1, run: inWords()},
		{name: "… with `--lean`", tasks: 1, run: inWords(), lean: true},
		{name: "… with `--lean --no-records`", tasks: 1, run: inWords("--no-records"), lean: true},
		{name: "A GitHub issue", tasks: 1, run: (*project).runIssue},
		{name: "… with `--lean`", tasks: 1, run: (*project).runIssue, lean: true},
		{name: "A PRD of 10 tasks", tasks: 10, run: (*project).runPRD},
		{name: "… with `--lean`", tasks: 10, run: (*project).runPRD, lean: true},
		{name: "A Jira story of 3 tasks, on a DDEV site", tasks: 3, run: jira, site: true},
		{name: "… with `--lean`", tasks: 3, run: jira, site: true, lean: true},
		{name: "… when each task's first attempt fails", tasks: 3, run: jira, site: true, failsOnce: true},
		{name: "… when the agent writes to the database in each task", tasks: 3, run: jira, site: true, writes: true},
	} {
		s.addCells([]string{"For each delivered task", "Agent calls", "Prompts", "Test runs", "`prepare` runs", "Further cache rebuilds", "Database restores"},
			s.cost(b, st))
	}
}

func (s *suite) cost(b *testing.B, st story) []string {
	p := s.shop(b, st)
	testRuns := p.countTestRuns()
	attempts := st.attempts()
	p.Script(attempts...)

	st.run(p, st.tasks)

	commits := strings.Fields(p.Repo.Git("rev-list", "--branches", "--remotes", "^develop", "--", "shipping.go"))
	if tried := len(p.Calls(work.PhaseImplement)); len(commits) != st.tasks || tried != len(attempts) || testRuns() < tried {
		b.Fatalf("%+v: got %d commits from %d attempts, with %d test runs", st, len(commits), tried, testRuns())
	}
	var prompts int
	for _, call := range p.Calls() {
		prompts += len(call.Prompt)
	}
	each := func(n int) string { return figure{float64(n) / float64(st.tasks), "%.1f"}.String() }
	cells := []string{st.name, each(len(p.Calls())), figure{float64(prompts) / 1000 / float64(st.tasks), "%.0f kB"}.String(), each(testRuns())}
	if !st.site {
		return append(cells, "", "", "")
	}
	return append(cells, each(p.askedOfDDEV("drush deploy")), each(p.askedOfDDEV("drush cr")), each(p.askedOfDDEV("snapshot restore")))
}

// shop is a project in Go, so that the real `go test` gives each test's result and the code can be mutated.
func (s *suite) shop(b *testing.B, st story) *project {
	options := e2e.Options{Binary: s.ralph, Files: shipping(0)}
	options.Files["go.mod"] = "module shop\n\ngo 1.26\n"
	gate := "go test ./..."
	if st.site {
		options.DDEV, options.Settings, gate = &ddevsim.Config{}, `prepare = ["ddev drush deploy -y"]`, "ddev exec "+gate
	}
	p := &project{World: e2e.New(b, options), b: b, ralph: s.ralph}
	p.Setenv("RALPH_GATE", gate)
	p.Setenv("RALPH_LEAN", strconv.FormatBool(st.lean))
	if st.site {
		_, err := ddevsim.SQL(p.Bin, p.Repo.Dir, "CREATE TABLE node; INSERT INTO node VALUES ('first')")
		must(b, err)
	}
	return p
}

// shipping is the shop after so many tasks. Each adds a case to a function, and a test to the file that has the others.
func shipping(tasks int) gittest.Files {
	var cases, tests string
	for zone := 1; zone <= 1+tasks; zone++ {
		cases += fmt.Sprintf("\tcase %d:\n\t\treturn %d\n", zone, 100*zone)
		tests += fmt.Sprintf("\nfunc TestZone%d(t *testing.T) {\n\tif got := Shipping(%[1]d); got != %d {\n\t\tt.Fatal(got)\n\t}\n}\n", zone, 100*zone)
	}
	return gittest.Files{
		"shipping.go":      "package shop\n\nfunc Shipping(zone int) int {\n\tswitch zone {\n" + cases + "\t}\n\treturn 0\n}\n",
		"shipping_test.go": "package shop\n\nimport \"testing\"\n" + tests,
	}
}

// attempts returns what the agent does in each implement call, in their order.
func (st story) attempts() []claudesim.Rule {
	var rules []claudesim.Rule
	for task := 1; task <= st.tasks; task++ {
		rule := claudesim.Rule{Phase: work.PhaseImplement, Times: 1, Write: shipping(task)}
		if st.writes {
			rule.Shell = []string{`ddev drush sqlq "INSERT INTO node VALUES ('the agent')"`}
		}
		if st.failsOnce {
			wrong := rule
			wrong.Write = shipping(task)
			wrong.Write["shipping.go"] = strings.Replace(wrong.Write["shipping.go"], "00\n\t}", "99\n\t}", 1)
			rules = append(rules, wrong)
		}
		rules = append(rules, rule)
	}
	return rules
}

func inWords(flags ...string) func(*project, int) run {
	args := append([]string{"run", "--task", "Charge 2 euros for shipping to zone 2", "--no-pr"}, flags...)
	return func(p *project, tasks int) run { return p.build(tasks, p.command(p.ralph, args...)) }
}

func (p *project) runIssue(tasks int) run {
	p.Setenv("RALPH_BACKLOG", "github")
	p.GitHub.AddIssue(ghsim.Issue{Title: "Ship to zone 2", Body: "- [ ] It costs 2 euros", Labels: []string{"ready-for-agent"}})
	return p.build(tasks, p.command(p.ralph, "run"))
}

// countTestRuns puts a script before the real go that notes each `go test`. It keeps this machine's build cache.
func (p *project) countTestRuns() func() int {
	program, err := exec.LookPath("go")
	must(p.b, err)
	cache, err := exec.Command(program, "env", "GOCACHE").Output()
	must(p.b, err)
	log := filepath.Join(p.Bin, "test-runs")
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" != test ] || echo >>%s\nGOCACHE=%s exec %s \"$@\"\n",
		shellescape.Quote(log), shellescape.Quote(strings.TrimSpace(string(cache))), shellescape.Quote(program))
	must(p.b, os.WriteFile(filepath.Join(p.Bin, "go"), []byte(script), 0o755))
	return func() int {
		lines, err := os.ReadFile(log)
		must(p.b, err)
		return bytes.Count(lines, []byte("\n"))
	}
}

// askedOfDDEV counts the calls of ddev that hold the words.
func (p *project) askedOfDDEV(words string) (n int) {
	calls, err := ddevsim.Calls(p.Bin)
	must(p.b, err)
	for _, call := range calls {
		if strings.Contains(call, words) {
			n++
		}
	}
	return n
}
