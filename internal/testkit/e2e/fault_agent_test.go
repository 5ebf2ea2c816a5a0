package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestAHugeTaskAndAHugeLineOfOutputGetThroughInBoundedMemory(t *testing.T) {
	w := oneStory(t)
	w.Jira.Edit("SHOP-2", func(issue *jirasim.Issue) { issue.Description = strings.Repeat("word ", 200_000) + "The last wish." })
	check, pause := w.Pause(stopAt(work.PhaseCheck))
	w.Script(faulty(Honest(), claudesim.HugeLine), check)
	run := w.Start("run")
	pause.Await()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", run.Pid))
	pause.Release()

	run.Wait().Want(1, "ANTHROPIC_API_KEY")

	w.wantRefusals()
	Equal(t, "whether the task arrived whole", strings.Contains(w.lastCall(work.PhaseImplement).Prompt, "The last wish."), true)
	var peakKB int
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &peakKB); err != nil {
		t.Skip("only Linux tells the peak of a process's memory")
	}
	if peakKB > 110_000 { // with the line held whole it is far more
		t.Errorf("the runner's memory grew to %d kB", peakKB)
	}
}

func TestOfWhatHappensInContainersOnlyTheWritingPhasesEditsAreCommitted(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Bridge: true, Files: gittest.Files{"tests/output_test.sh": "echo from-the-gate >gate.out; echo from-the-gate >>src/shop.txt\n"}})
	w.Story("SHOP-1", "SHOP-2")
	w.Repo.Write(gittest.Files{".env": "PASSWORD=mine\n"})
	w.letAgentCommit()
	base := w.Repo.Git("rev-parse", "develop")
	implement := inAttempt(1, "echo /build >.gitignore; mkdir build; echo output >build/app; echo theirs >.env",
		"git add -A && git commit -qm 'My own commit'", "echo stashed-line >>src/shop.txt && git stash -q", "git checkout -qb side; git branch -f develop HEAD")
	w.Script(only(work.PhasePlan, "echo from-plan >plan.txt"), faulty(implement, claudesim.HoldStdout),
		faulty(only(work.PhaseCheck, "echo from-check >>"+sliceFile), claudesim.HangAfterResult),
		only(work.PhaseReview, "echo from-review >review.txt; git add -A; git commit -qm Review"))

	w.Ralph("run").Want(0)

	w.wantRefusals()
	Equal(t, "the delivered files", w.delivered(), []string{".gitignore", sliceFile, sliceTest})
	Equal(t, "the delivered commits", w.Pushed("SHOP-1"), []string{sliceCommit})
	Equal(t, "the delivered file", w.OriginGit("show", storyBranch+":"+sliceFile), "built")
	Equal(t, "the refs", w.Repo.Git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/stash"), "refs/heads/develop "+base)
	Equal(t, "the ignored file", w.Repo.Read(".env"), "PASSWORD=mine\n")
	saved := w.saved()
	Contains(t, "what was saved", saved, "stashed-line", "from-plan", "from-check", "from-review", "from-the-gate")
	lacks(t, "what was saved", saved, "PASSWORD")
	Equal(t, "whether a call survived", slices.ContainsFunc(w.Calls(), func(c claudesim.Call) bool { return running(c.PID) }), false)
	w.Ralph("status").Want(0, "refs/ralph/rescue/SHOP-1/")
}

func TestASilentAgentIsEndedWithItsChildrenAndKeepsItsEdits(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	pidFile := filepath.Join(t.TempDir(), "pid")
	w.Script(faulty(only(work.PhaseImplement, "echo edited >edit.txt", leavesChild(pidFile)), claudesim.Hang))

	w.Ralph("phase", "--name", "implement", "--idle-timeout", "3s").Want(1, "without output (idle-timeout)")

	Equal(t, "the edit", w.Repo.Read("edit.txt"), "edited\n")
	Equal(t, "whether a process survived", running(w.pidIn(pidFile)) || running(w.lastCall(work.PhaseImplement).PID), false)
}
