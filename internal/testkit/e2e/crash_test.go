package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/mishap"
	"ralph/internal/work"
)

// crashSample is how many moments of each kind are tried per scenario. The build tag crash has all of them tried.
var crashSample = 2

type crashScenario struct {
	name    string
	args    []string
	exit    int
	issues  []string
	arrange func(w *World) []claudesim.Rule
}

const crashPRD = `{"project": "Shop", "branchName": "feature/cart", "userStories": [
  {"id": "US-1", "title": "Cart", "acceptanceCriteria": ["The cart shows"], "priority": 1, "passes": false},
  {"id": "US-2", "title": "Total", "acceptanceCriteria": ["The total shows"], "priority": 2, "passes": false}]}
`

var crashScenarios = []crashScenario{
	{
		name: "two stories", args: []string{"run"}, issues: []string{"SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4", "SHOP-5"},
		arrange: func(w *World) []claudesim.Rule {
			w.Story("SHOP-1", "SHOP-2", "SHOP-3")
			w.Story("SHOP-4", "SHOP-5")
			review := work.Review{Verdict: work.Pass, Notes: []string{"Mind the cache."}, Findings: []work.Finding{{Severity: work.Low, Text: "A typo", Fixable: true}}}
			return []claudesim.Rule{
				Red("SHOP-3", 1),
				{Phase: work.PhaseReview, Story: "SHOP-1", Answer: claudesim.JSON(review)},
				{Phase: work.PhaseFix, Write: map[string]string{"src/SHOP-2-1.txt": "built well\n"}},
				{Phase: work.PhaseDeslop, Story: "SHOP-4", Write: map[string]string{"src/SHOP-5-1.txt": "broken\n"}},
			}
		},
	},
	{
		// Once the block is on record, a second run has nothing to do.
		name: "a blocked story", args: []string{"run", "--push-blocked", "--attempts", "2"}, exit: 3, issues: []string{"SHOP-1", "SHOP-2", "SHOP-3"},
		arrange: func(w *World) []claudesim.Rule {
			w.Story("SHOP-1", "SHOP-2", "SHOP-3")
			return []claudesim.Rule{Red("SHOP-3", 0)}
		},
	},
	{
		name: "a PRD", args: []string{"run", "--prd", "prd.json"},
		arrange: func(w *World) []claudesim.Rule {
			w.Push(gittest.Files{"prd.json": crashPRD})
			review := work.Review{Verdict: work.Fail, Findings: []work.Finding{{Severity: work.High, Text: "The total is off", Task: "US-2"}}}
			return []claudesim.Rule{
				{Phase: work.PhaseReview, Iteration: 1, Answer: claudesim.JSON(review)},
				{Phase: work.PhaseImplement, PromptHas: "The total is off", Write: map[string]string{"src/total.txt": "right\n", "tests/total_test.sh": "grep -q right src/total.txt\n"}},
			}
		},
	},
	{
		name: "an untracked PRD", args: []string{"run", "--prd", "prd.json", "--no-pr"},
		arrange: func(w *World) []claudesim.Rule {
			w.Repo.Write(gittest.Files{"prd.json": crashPRD})
			return nil
		},
	},
}

// moment is the n-th, from 1, of a kind of moment at which ralph can be killed.
type moment struct {
	kind string
	n    int
}

const (
	atEvent = "event" // before and after each event of the journal
	atWrite = "write" // before and after each write to Jira or GitHub
	atTick  = "tick"  // after each git call that changes something, in each gate and after the agent's edits
)

func TestAfterACrashAtAnyMomentTheNextRunEndsTheSame(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "ralph")
	if out, err := exec.Command("go", "build", "-tags", "killpoints", "-o", binary, "ralph/cmd/ralph").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, scenario := range crashScenarios {
		t.Run(scenario.name, func(t *testing.T) {
			t.Parallel()
			calm := newCrashWorld(t, binary, scenario, moment{})
			calm.run().Want(scenario.exit)
			want := calm.outcome()
			counts := []moment{{atEvent, 2 * len(calm.Events())}, {atWrite, int(calm.writes.Load())}, {atTick, calm.ticks()}}
			t.Logf("moments: %v", counts)
			for _, count := range counts {
				for _, i := range rand.New(rand.NewPCG(7, 7)).Perm(count.n)[:min(count.n, crashSample)] {
					t.Run(fmt.Sprint(count.kind, i+1), func(t *testing.T) {
						t.Parallel()
						newCrashWorld(t, binary, scenario, moment{count.kind, i + 1}).crashAndGoOn(want)
					})
				}
			}
		})
	}
}

type crashWorld struct {
	*World
	scenario crashScenario
	at       moment
	writes   atomic.Int32
	victim   atomic.Pointer[Process]
}

func newCrashWorld(t *testing.T, binary string, scenario crashScenario, at moment) *crashWorld {
	t.Helper()
	// With Jira's address out of the file, every world's trees are the same.
	settings := "gate = [\"tick; sh tests/run.sh\"]\n[jira]\nproject = \"SHOP\"\n[github]\nrepo = \"" + repoName + "\"\n"
	w := &crashWorld{World: New(t, Options{Binary: binary, Files: gittest.Files{config.FileName: settings}}), scenario: scenario, at: at}
	w.Setenv("RALPH_JIRA_URL", w.serve(w.Jira))
	rules := append(scenario.arrange(w.World), Honest())
	for i := range rules {
		rules[i].Shell = []string{"tick"}
	}
	w.Script(rules...)

	git, err := exec.LookPath("git")
	w.must(err)
	deadly := 0
	if at.kind == atTick {
		deadly = at.n
	}
	for name, script := range map[string]string{
		"tick": fmt.Sprintf(`cd '%s'; echo >> ticks; [ $(wc -l < ticks) -eq %d ] || exit 0
until [ -s pid ]; do sleep 0.01; done; kill -9 $(cat pid)`, w.Bin, deadly),
		"git": fmt.Sprintf(`case " $* " in
*" read-tree "* | *" update-ref "* | *" symbolic-ref -m "* | *" push "*) '%s' "$@" && tick ;;
*) exec '%[1]s' "$@" ;;
esac`, git),
	} {
		// Written by another process: a file that this one had open for writing may be busy in a parallel test's child.
		install := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, filepath.Join(w.Bin, name))
		install.Stdin = strings.NewReader("#!/bin/sh\n" + script + "\n")
		w.must(install.Run())
	}
	onWrite := func(mishap.Write) bool {
		if int(w.writes.Add(1)) != at.n || at.kind != atWrite {
			return false
		}
		w.Await("the process", func() bool { return w.victim.Load() != nil })
		_ = w.victim.Load().Kill()
		return true
	}
	w.Jira.OnWrite(onWrite)
	w.GitHub.OnWrite(onWrite)
	return w
}

func (w *crashWorld) run() Result {
	process := w.Start(w.scenario.args...)
	w.victim.Store(process)
	w.must(os.WriteFile(filepath.Join(w.Bin, "pid"), []byte(strconv.Itoa(process.Pid)), 0o644))
	return process.Wait()
}

func (w *crashWorld) ticks() int {
	data, err := os.ReadFile(filepath.Join(w.Bin, "ticks"))
	w.must(err)
	return len(data)
}

func (w *crashWorld) crashAndGoOn(want string) {
	if w.at.kind == atEvent {
		w.Setenv("RALPH_KILL_POINT", strconv.Itoa(w.at.n))
	}
	first := w.run().Want(-1)
	w.Setenv("RALPH_KILL_POINT", "")
	edited := strings.HasPrefix(w.Repo.Git("branch", "--show-current"), "feature/")
	if edited {
		w.Repo.Write(gittest.Files{"by-hand.txt": "a person's edit\n"})
	}

	second := w.Ralph(w.scenario.args...)
	if second.Code != 0 {
		second.Want(w.scenario.exit)
	}
	if got := w.outcome(); got != want {
		w.t.Errorf("the outcome is\n%s\nand without a crash\n%s\nthe killed run:\n%s\nthe next run:\n%s", got, want, first.Output(), second.Output())
	}
	if edited && w.Repo.Git("log", "--glob=refs/ralph/rescue", "--format=%h", "--", "by-hand.txt") == "" {
		w.t.Errorf("the edit made after the crash is lost:\n%s", second.Output())
	}
}

// varying finds what differs between any two runs: ports, the time in progress.txt, and the hashes that follow from it.
var varying = regexp.MustCompile(`127\.0\.0\.1:\d+|\d{4}-\d\d-\d\d \d\d:\d\d|(?m)^index .*$|\b[0-9a-f]{12,16}\b`)

// outcome describes all that must be the same with and without a crash.
func (w *crashWorld) outcome() string {
	var text strings.Builder
	for _, git := range []func(...string) string{w.OriginGit, w.Repo.Git} {
		for branch := range strings.FieldsSeq(git("for-each-ref", "--format=%(refname)", "refs/heads")) {
			fmt.Fprintln(&text, branch, git("log", "--patch", "--format=%B", "develop.."+branch))
		}
	}
	fmt.Fprintln(&text, w.Repo.Git("status", "--porcelain", "--branch"), w.Repo.Read("prd.json"), w.Repo.Read("progress.txt"))
	for _, pull := range w.GitHub.Pulls() {
		fmt.Fprintln(&text, "pull request", pull.Branch, pull.Title, pull.Draft, len(pull.Comments))
	}
	for _, key := range w.scenario.issues {
		issue := w.Jira.Issue(key)
		fmt.Fprintln(&text, key, issue.Status, len(issue.Comments), "comments")
	}
	// The call that the kill fell into may be made again, and no other.
	cutOff := -1
	if w.at.kind == atTick {
		cutOff = slices.IndexFunc(Recorded[*journal.CallEnded](w.World), func(e *journal.CallEnded) bool { return e.Fault != "" })
	}
	for i, call := range w.Calls() {
		if i != cutOff {
			fmt.Fprintln(&text, call.Phase, call.Task, call.Slice, call.Iteration)
		}
	}
	return varying.ReplaceAllString(text.String(), "…")
}
