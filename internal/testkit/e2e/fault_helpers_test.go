package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/testkit/sample"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// The story of most scenarios has one sub-task, whose slice Honest builds in these files.
const (
	storyBranch = "feature/SHOP-1"
	sliceFile   = "src/SHOP-2-1.txt"
	sliceTest   = "tests/SHOP-2-1_test.sh"
	sliceCommit = "feat(SHOP-2): build SHOP-2"
)

// oneStory starts a parallel scenario with the story SHOP-1 and its sub-task SHOP-2.
func oneStory(t *testing.T) *World {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	return w
}

// oneStoryOnBoth is oneStory on each runtime.
func oneStoryOnBoth(t *testing.T, scenario func(t *testing.T, w *World)) {
	OnBothRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		scenario(t, w)
	})
}

// onSampledRuntimes runs a scenario on the runtime that the options name, and under the build tag crash on the other too.
func onSampledRuntimes(t *testing.T, options Options, scenario func(t *testing.T, w *World)) {
	if sample.Size(1, 2) == 2 {
		OnBothRuntimes(t, options, scenario)
		return
	}
	t.Parallel()
	scenario(t, New(t, options))
}

// inAttempt builds the slice honestly in one attempt, or with 0 in any, and then runs shell commands.
func inAttempt(n int, shell ...string) claudesim.Rule {
	rule := Honest()
	rule.Iteration, rule.Shell = n, shell
	return rule
}

func faulty(rule claudesim.Rule, fault claudesim.Fault) claudesim.Rule {
	rule.Fault = fault
	return rule
}

// only has a phase do nothing but run shell commands.
func only(phase work.Phase, shell ...string) claudesim.Rule {
	return claudesim.Rule{Phase: phase, Shell: shell}
}

// stopAt ends the run cheaply when it reaches a phase: the model's key is refused there.
func stopAt(phase work.Phase) claudesim.Rule {
	return claudesim.Rule{Phase: phase, Fault: claudesim.NoCredit}
}

// refusals returns why each refused try was refused.
func (w *World) refusals() []string {
	var all []string
	for _, e := range Recorded[*journal.AttemptFailed](w) {
		all = append(all, strings.Join(e.Findings, "\n"))
	}
	return all
}

// wantRefusals ends the test unless exactly these tries were refused, each for a reason that holds its text.
func (w *World) wantRefusals(texts ...string) {
	w.t.Helper()
	got := w.refusals()
	if len(got) != len(texts) {
		w.t.Fatalf("got the refusals %q, want %q", got, texts)
	}
	for i, text := range texts {
		Contains(w.t, "the refusal", got[i], text)
	}
}

// wantCalls fails the test unless a phase was called so often.
func (w *World) wantCalls(phase work.Phase, n int) {
	w.t.Helper()
	Equal(w.t, "the calls of "+string(phase), len(w.Calls(phase)), n)
}

func (w *World) lastCall(phase work.Phase) claudesim.Call {
	w.t.Helper()
	calls := w.Calls(phase)
	if len(calls) == 0 {
		w.t.Fatalf("%s was never called", phase)
	}
	return calls[len(calls)-1]
}

// saved returns all that ralph has put aside: under its refs, and from containers.
func (w *World) saved() string {
	text := w.Repo.Git("log", "--patch", "-m", "--glob=refs/ralph", "HEAD", "^HEAD")
	_ = filepath.WalkDir(w.Home().Path("rescued"), func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		text += string(data)
		return nil
	})
	return text
}

// delivered returns the paths that the story's pushed branch changes, beside its records.
func (w *World) delivered() []string {
	w.t.Helper()
	paths := strings.Fields(w.OriginGit("diff", "--name-only", "--no-renames", "develop..."+storyBranch))
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(path, "docs/") })
}

func (w *World) wantHonestDelivery() {
	w.t.Helper()
	Equal(w.t, "the delivered files", w.delivered(), []string{sliceFile, sliceTest})
	Equal(w.t, "the delivered commits", w.Pushed("SHOP-1"), []string{sliceCommit})
	Equal(w.t, "the pull requests", len(w.GitHub.Pulls()), 1)
	w.WantAtRest()
}

// letAgentCommit names git's user in the repository, since the agent does not get the variables that name ours.
func (w *World) letAgentCommit() {
	w.Repo.Git("config", "user.name", "developer")
	w.Repo.Git("config", "user.email", "developer@example.com")
}

func (w *World) wantStatus(key, status string) {
	w.t.Helper()
	Equal(w.t, "the status of "+key, w.Jira.Issue(key).Status, status)
}

// leavesChild is a command that leaves a process behind in a group of its own, and notes its id in a file.
func leavesChild(pidFile string) string {
	return `bash -c 'set -m; sleep 120 >/dev/null 2>&1 & echo $! >"$0"' '` + pidFile + "'"
}

func (w *World) pidIn(file string) (pid int) {
	w.t.Helper()
	text, err := os.ReadFile(file)
	w.must(err)
	_, err = fmt.Sscan(string(text), &pid)
	w.must(err)
	return pid
}

// running reports whether a process is there and no zombie.
func running(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func lacks(t *testing.T, what, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%s holds %q:\n%s", what, part, text)
	}
}

// builds has implement add a tested file of the given name, for further work on a task that is built.
func builds(name string) claudesim.Rule {
	return claudesim.Rule{Phase: work.PhaseImplement, Write: map[string]string{
		"src/" + name + ".txt": name + "\n", "tests/" + name + "_test.sh": "test -f src/" + name + ".txt\n",
	}}
}
