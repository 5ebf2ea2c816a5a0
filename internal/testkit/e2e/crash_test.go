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
	"ralph/internal/testkit/standin/simhttp"
)

// moment is the n-th, from 1, of a kind of moment at which ralph can be killed.
type moment struct {
	kind string
	n    int
}

func (m moment) String() string { return fmt.Sprint(m.kind, m.n) }

const (
	atEvent = "event" // before and after each event of the journal, in a program built with the tag killpoints
	atWrite = "write" // before and after each write to Jira or GitHub
	atTick  = "tick"  // after each git call that changes something, in each gate and after the agent's edits
)

// The tests under the build tag crash try every step of every scenario.
func TestAfterAKillTheNextRunEndsTheSame(t *testing.T) {
	t.Parallel()
	scenario, random := crashScenarios[1], rand.New(rand.NewPCG(7, 7))
	calm := newCrashWorld(t, program{}, scenario, moment{})
	calm.run().Want(scenario.exit)
	want := calm.outcome()
	for _, at := range []moment{{atWrite, 1 + random.IntN(int(calm.writes.Load()))}, {atTick, 1 + random.IntN(calm.ticks())}} {
		t.Run(at.String(), func(t *testing.T) {
			t.Parallel()
			newCrashWorld(t, program{}, scenario, at).crashAndGoOn(program{}, want)
		})
	}
}

// program is a built ralph, or with no path the test binary.
type program struct {
	path string
	// tools, if set, returns a folder with the stand-ins that it needs in place of the world's.
	tools func(w *World) string
}

type crashWorld struct {
	*World
	scenario crashScenario
	at       moment
	writes   atomic.Int32
	victim   atomic.Pointer[Process]
}

// newCrashWorld arranges a scenario with a program.
func newCrashWorld(t *testing.T, first program, scenario crashScenario, at moment) *crashWorld {
	t.Helper()
	// With Jira's address out of the file, every world's trees are the same.
	settings := "gate = [\"sh tests/run.sh\"]\n[jira]\nproject = \"SHOP\"\n[github]\nrepo = \"" + repoName + "\"\n"
	files := gittest.Files{config.FileName: settings, "tests/run.sh": "tick 2>/dev/null\n" + projectFiles(Options{}, "")["tests/run.sh"]}
	w := &crashWorld{World: New(t, Options{Files: files}), scenario: scenario, at: at}
	w.use(first)
	w.Setenv("RALPH_JIRA_URL", w.serve(w.Jira))
	w.Repo.Write(gittest.Files{".git/ralph-checkout": "laptop"}) // keeps the machine's name out of the journal
	rules := append(scenario.arrange(w.World), Honest())
	for i := range rules {
		rules[i].Shell = []string{"tick"}
	}
	w.Script(rules...)
	w.installTicks()
	w.Jira.OnWrite(w.onWrite)
	w.GitHub.OnWrite(w.onWrite)
	return w
}

// use has a program run the commands that follow.
func (w *crashWorld) use(p program) {
	dirs := []string{w.Bin, os.Getenv("PATH")}
	if w.options.Binary = p.path; p.tools != nil {
		dirs = slices.Insert(dirs, 0, p.tools(w.World))
	}
	w.Setenv("PATH", strings.Join(dirs, string(os.PathListSeparator)))
}

func (w *crashWorld) installTicks() {
	git, err := exec.LookPath("git")
	w.must(err)
	deadly := 0
	if w.at.kind == atTick {
		deadly = w.at.n
	}
	scripts := map[string]string{"tick": fmt.Sprintf(`cd '%s'; echo >> ticks; [ $(wc -l < ticks) -eq %d ] || exit 0
until [ -s pid ]; do sleep 0.01; done; kill -9 $(cat pid)`, w.Bin, deadly)}
	if w.at.kind == atTick || w.at == (moment{}) { // a shell before each git call takes time
		scripts["git"] = fmt.Sprintf(`case " $* " in
*" read-tree "* | *" update-ref "* | *" symbolic-ref -m "* | *" push "*) '%s' "$@" && tick ;;
*) exec '%[1]s' "$@" ;;
esac`, git)
	}
	for name, script := range scripts {
		// Written by another process: a file that this one had open for writing may be busy in a parallel test's child.
		install := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, filepath.Join(w.Bin, name))
		install.Stdin = strings.NewReader("#!/bin/sh\n" + script + "\n")
		w.must(install.Run())
	}
}

func (w *crashWorld) onWrite(simhttp.Write) bool {
	if int(w.writes.Add(1)) != w.at.n || w.at.kind != atWrite {
		return false
	}
	w.Await("the process", func() bool { return w.victim.Load() != nil })
	_ = w.victim.Load().Kill()
	return true
}

func (w *crashWorld) run() Result {
	process := w.Start(w.scenario.args...)
	w.victim.Store(process)
	w.must(os.WriteFile(filepath.Join(w.Bin, "pid"), []byte(strconv.Itoa(process.Pid)), 0o644))
	return process.Wait()
}

func (w *crashWorld) ticks() int {
	data, _ := os.ReadFile(filepath.Join(w.Bin, "ticks")) // there is none before the first
	return len(data)
}

// crashAndGoOn kills the command at the world's moment, and has a program run it again.
func (w *crashWorld) crashAndGoOn(next program, want string) {
	if w.at.kind == atEvent {
		w.Setenv("RALPH_KILL_POINT", strconv.Itoa(w.at.n))
	}
	first := w.run().Want(-1)
	w.Setenv("RALPH_KILL_POINT", "")
	edited := w.Repo.Git("branch", "--show-current") != "develop"
	if edited {
		w.Repo.Write(gittest.Files{"by-hand.txt": "a person's edit\n"})
	}

	w.use(next)
	second := w.Ralph(w.scenario.args...)
	if second.Code != 0 {
		second.Want(w.scenario.exit)
	}
	if got := w.outcome(); got != want {
		w.t.Errorf("%s\nthe killed run:\n%s\nthe next run:\n%s", firstDifference(got, want), first.Output(), second.Output())
	}
	if edited && w.Repo.Git("log", "--glob=refs/ralph/rescue", "--format=%h", "--", "by-hand.txt") == "" {
		w.t.Errorf("the edit made after the crash is lost:\n%s", second.Output())
	}
}

// firstDifference shows two texts from just before the first line in which they differ.
func firstDifference(got, want string) string {
	a, b := strings.Split(got, "\n"), strings.Split(want, "\n")
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	around := func(lines []string) string { return strings.Join(lines[max(0, same-3):min(len(lines), same+12)], "\n") }
	return fmt.Sprintf("from line %d on, got\n%s\nwant\n%s", same+1, around(a), around(b))
}

// varying finds what differs between any two runs: ports, times, and the hashes that follow from them.
var varying = regexp.MustCompile(`127\.0\.0\.1:\d+|\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:[\d.]+Z)?|(?m)^index .*$|\b[0-9a-f]{12,64}\b`)

// outcome describes all that must be the same with and without a crash.
func (w *crashWorld) outcome() string {
	var text strings.Builder
	for _, git := range []func(...string) string{w.OriginGit, w.Repo.Git} {
		for branch := range strings.FieldsSeq(git("for-each-ref", "--format=%(refname)", "refs/heads")) {
			fmt.Fprintln(&text, branch, git("log", "--patch", "--topo-order", "--format=%B", "develop.."+branch))
		}
	}
	fmt.Fprintln(&text, w.Repo.Git("status", "--porcelain", "--branch"), w.Repo.Read("prd.json"), w.Repo.Read("progress.txt"))
	for _, pull := range w.GitHub.Pulls() {
		fmt.Fprintln(&text, "pull request", pull.Branch, pull.Title, pull.Draft, len(pull.Comments))
		for _, thread := range pull.Threads {
			for _, comment := range thread.Comments {
				fmt.Fprintln(&text, "in a thread:", comment.Body)
			}
		}
	}
	for _, key := range w.scenario.issues {
		issue := w.Jira.Issue(key)
		fmt.Fprintln(&text, key, issue.Status, len(issue.Comments), "comments")
	}
	// The call that the kill fell into may be made again, and no other.
	cutOff := -1
	if w.at.kind == atTick {
		cutOff = slices.IndexFunc(Recorded[*journal.CallEnded](w.World), func(e *journal.CallEnded) bool { return strings.Contains(e.Error, "killed") })
	}
	var calls []string
	for i, call := range w.Calls() {
		if i != cutOff {
			calls = append(calls, fmt.Sprintln(call.Phase, call.Task, call.Slice, call.Iteration))
		}
	}
	all := text.String()
	if w.scenario.acrossReleases {
		slices.Sort(calls) // the first release planned all of a PRD before its contract
		all = strings.ReplaceAll(addedSince.ReplaceAllString(all, ""), "the green proof", "the gate proof")
	}
	return varying.ReplaceAllString(all+strings.Join(calls, ""), "…")
}

// addedSince finds what the first release did not write: three trailers, the user's words in a drafted PRD, which shift
// its lines, and the evidence and the round in an answer to a thread.
var addedSince = regexp.MustCompile(`(?m)^(Change-Type: |Changed-Test: |Check-Only: |\W*"taskInWords": |@@ |<!-- ralph:round ).*\n|<br>.*`)
