package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ralph/internal/report"
	"ralph/internal/work"
)

func (w *World) reportedStatus() report.Status {
	w.t.Helper()
	var status report.Status
	w.must(json.Unmarshal([]byte(w.Ralph("status", "--json").Want(0).Stdout), &status))
	return status
}

func (w *World) reportPage(args ...string) string {
	w.t.Helper()
	page, err := os.ReadFile(strings.TrimSpace(w.Ralph(append([]string{"report"}, args...)...).Want(0).Stdout))
	w.must(err)
	return string(page)
}

func TestARunCanBeWatchedFromOutsideThroughAKillToItsEnd(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	Equal(t, "the state", w.reportedStatus().State, report.Idle)
	w.Ralph("logs").Want(work.ExitUsage, "no run has been started")
	w.Story("SHOP-1", "SHOP-2")
	held, pause := w.Pause(Honest())
	w.Script(held)

	run := w.Start("run")
	pause.Await()
	status := w.reportedStatus()
	Equal(t, "the running call", []any{status.State, status.Run.PID, status.Stories[0].Phase}, []any{report.Running, run.Pid, work.PhaseImplement})
	Contains(t, "the report", w.reportPage(), "has not ended yet")
	follower := w.Start("logs", "--follow")
	w.Await("the log", func() bool { return strings.Contains(follower.Output(), "implement") })

	run.End(syscall.SIGKILL)
	follower.Wait().Want(0, "SHOP-2 planned")
	w.Ralph("status").Want(0, "Killed before it could finish")
	out := filepath.Join(t.TempDir(), "new")
	w.Ralph("artifacts", "--out", out).Want(0, out)
	prompts, _ := filepath.Glob(filepath.Join(out, "SHOP-1/SHOP-2/*/*/implement/prompt.md"))
	Equal(t, "the killed call's prompts", len(prompts), 1)

	w.Script(Red("SHOP-2", 0))
	printed := w.Ralph("run", "--attempts", "1").Want(work.ExitAttention).Stdout
	Equal(t, "the log", w.Ralph("logs").Want(0).Stdout, printed)
	Contains(t, "the progress", printed, "ralph is running the gate: sh tests/run.sh")
	Contains(t, "the report", w.reportPage("--all"), "wrong in attempt 1", "FAIL tests/SHOP-2-1_test.sh", ">killed<")
	w.Repo.Git("-c", "alias.bring-back=!"+w.reportedStatus().Saved[0].Restore, "bring-back")
	Equal(t, "the last attempt", w.Repo.Read("src/SHOP-2-1.txt"), "wrong in attempt 1\n")
}

func TestTheLivePageFollowsABridgedRunInAPrivateWorktreeUntilCtrlC(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Bridge: true, Settings: privateSettings + "\nlean = true\nmax = 2\nbudget-usd = 7"})
	w.Story("SHOP-1", "SHOP-2")
	w.Story("SHOP-3", "SHOP-4")
	held, pause := w.Pause(Honest())
	held.Say = "My key is " + ModelKey
	w.Script(held)

	live := w.Start("report", "--live")
	w.Await("the address", func() bool { return strings.Contains(live.Output(), "ssh -N -L") })
	address, _, _ := strings.Cut(live.Output(), "\n")
	Contains(t, "the address", address, "http://127.0.0.1:")
	page := func() string {
		answer, err := http.Get(address)
		w.must(err)
		defer answer.Body.Close()
		body, err := io.ReadAll(answer.Body)
		w.must(err)
		return string(body)
	}
	Contains(t, "the page", page(), "No run has started")
	port, _, _ := strings.Cut(strings.TrimPrefix(address, "http://127.0.0.1:"), "/")
	w.Ralph("report", "--live", "--port", port).Want(1, "choose another --port")

	run := w.Start("run")
	pause.Await()
	w.Await("the agent's activity", func() bool { return strings.Contains(page(), "My key is [redacted]") })
	Contains(t, "the page", page(), "The agent is writing the code", "of $7.00", "<b>SHOP-3</b>", ">queued<")
	run.End(syscall.SIGKILL)
	Contains(t, "the page", page(), "The run was killed", ">not reached<")
	live.End(os.Interrupt).Want(0)
}
