//go:build engine

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

var describesAnImage = regexp.MustCompile(`(?s)^from: \S+@sha256:[0-9a-f]{64}\nfiles: sha256:[0-9a-f]{64}\n.*\ngit: git version \d`)

func TestEngineABareCallDeliversAndTheNextDoesNewWork(t *testing.T) {
	w := onEngine(t, Options{DDEV: &ddevsim.Config{Mutagen: true}})
	nosy := Honest()
	nosy.Shell = []string{"{ id -un; env; cat .env /proc/*/environ; }" + w.tell("seen") + " >/dev/null"}
	w.script(nosy)
	w.Story("SHOP-1", "SHOP-2")
	first := w.call("run", "--max", "5").Want(0, "<promise>SUBTASK_DONE:SHOP-2</promise>")
	Equal(t, "the commits", w.Pushed("SHOP-1"), []string{"feat(SHOP-2): build SHOP-2"})
	Equal(t, "the sub-task", w.Jira.Issue("SHOP-2").Status, jirasim.Done)
	Contains(t, "the result", first.Stdout, w.GitHub.Pulls()[0].URL)
	calls, err := ddevsim.Calls(w.Bin)
	w.must(err)
	Contains(t, "the host's ddev calls", strings.Join(calls, "\n"), "tests/run.sh", "mutagen sync")
	w.WantAtRest()
	if image := w.artifact("image.txt"); !describesAnImage.MatchString(image) {
		t.Errorf("the run's image.txt is:\n%s", image)
	}

	seen := w.told("seen")
	Contains(t, "what the agent saw", seen, "ralph\n", ModelKey)
	published := fmt.Sprint(w.Artifacts(), w.GitHub.Pulls(), w.Comments("SHOP-1"), w.Comments("SHOP-2"), first.Output())
	for _, secret := range []string{ModelKey, jirasim.Token, ghsim.Token, "password-of-the-site"} {
		if strings.Contains(published, secret) || secret != ModelKey && strings.Contains(seen, secret) {
			t.Errorf("%s got out", secret)
		}
	}

	w.Story("SHOP-3", "SHOP-4")
	w.call("run", "--max", "5").Want(0, "<promise>SUBTASK_DONE:SHOP-4</promise>")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 2)
	if idle := w.call("run", "--max", "5").Want(0); strings.Contains(idle.Stdout, "SUBTASK_DONE") {
		t.Errorf("a call with nothing to do said:\n%s", idle.Stdout)
	}

	thread := w.GitHub.AddThread(1, sliceFile, 1, ghsim.Reviewer, "Please greet.")
	w.script(builds("greeting"))
	w.call("revise", "--key", "SHOP-1").Want(0)
	Equal(t, "the revised file", w.OriginGit("show", storyBranch+":src/greeting.txt") != "", true)
	Contains(t, "the answer to "+thread, fmt.Sprint(w.GitHub.Pulls()[0].Threads[0].Comments), "Done in ")

	w.Repo.Write(map[string]string{"src/shop.txt": "shop, by hand\n"})
	w.call("phase", "--name", "check").Want(0, "standards: pass", "tech: pass", "acceptance: pass")
	Equal(t, "the edit", w.Repo.Read("src/shop.txt"), "shop, by hand\n")
}

func TestEngineExitCodesHoldAndArtifactsComeOutOfAFailedRun(t *testing.T) {
	w := onEngine(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	w.call("run", "--set", "no-such-key=1").Want(work.ExitUsage, "no-such-key")
	w.call("run", "--dry-run").Want(0, "SHOP-1", "Nothing was changed")

	w.script(Red("SHOP-2", 0))
	w.call("story", "--key", "SHOP-1", "--set", "attempts=1").Want(work.ExitAttention, "<promise>SUBTASK_BLOCKED:SHOP-2:slice1</promise>")

	w.Story("SHOP-3", "SHOP-4")
	w.script(claudesim.Rule{Phase: work.PhaseImplement, Fault: claudesim.BadKey})
	w.Setenv("RALPH_MAX", "1")
	w.Setenv("A_SECRET", ghsim.Token)
	w.Setenv("GH_TOKEN", "")
	w.call("--gh-token", "env://A_SECRET", "run").Want(work.ExitError, "ANTHROPIC_API_KEY")
	out := t.TempDir()
	w.call("artifacts", "export", "--path", out).Want(0)
	log, err := os.ReadFile(filepath.Join(out, "run.log"))
	w.must(err)
	Contains(t, "the exported log", string(log), "SHOP-4")
}

func TestEngineTheNextCallFinishesAfterAKill(t *testing.T) {
	for _, victim := range []string{"call", "bridge"} {
		t.Run(victim, func(t *testing.T) {
			w := onEngine(t, Options{})
			w.Story("SHOP-1", "SHOP-2", "SHOP-3")
			w.script(claudesim.Rule{Phase: work.PhaseImplement, Task: "SHOP-3", Write: map[string]string{"src/half.txt": "half done\n"}, Fault: claudesim.Hang})
			w.call("run", "--dry-run").Want(0) // builds the module
			call := w.startCall("run")
			w.Await("the agent's edit", func() bool { return w.Repo.Read("src/half.txt") != "" })
			w.Await("live progress", func() bool { return strings.Contains(call.Output(), "SUBTASK_DONE:SHOP-2") })
			w.call("run").Want(work.ExitError, "ralph run")

			if victim == "call" {
				call.End(syscall.SIGKILL)
			} else {
				holder, _, err := w.Home().Running()
				w.must(err)
				w.must(syscall.Kill(holder.PID, syscall.SIGKILL))
				call.Wait().Want(work.ExitError, "bridge ended")
			}
			w.awaitNoRun()

			w.script(claudesim.Rule{Phase: work.PhasePlan, Fault: claudesim.BadKey}, claudesim.Rule{Task: "SHOP-2", Fault: claudesim.BadKey})
			w.call("run").Want(0)
			Equal(t, "the commits", w.Pushed("SHOP-1"), []string{"feat(SHOP-2): build SHOP-2", "feat(SHOP-3): build SHOP-3"})
			Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
			Contains(t, "what was saved", w.Repo.Git("log", "--patch", "--all"), "+half done")
			w.WantAtRest()
		})
	}
}

func TestEngineBuildsAPRD(t *testing.T) {
	w := onEngine(t, Options{Files: map[string]string{"prd.json": `{"project": "Shop", "branchName": "ralph/cart", "description": "A cart",
		"userStories": [{"id": "US-1", "title": "Cart", "description": "Build it", "acceptanceCriteria": ["It is built"], "priority": 1, "passes": false}]}`}})
	w.call("doctor", "--prd", "prd.json", "--no-pr").Want(0, "ok    prd")
	w.call("run", "--prd", "prd.json", "--no-pr").Want(0, "<promise>SUBTASK_DONE:US-1</promise>")
	Equal(t, "the code", w.Repo.Git("show", "ralph/cart:src/US-1-1.txt"), "built")
	Contains(t, "the PRD", w.Repo.Git("show", "ralph/cart:prd.json"), `"passes": true`)
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 0)
}

func TestEngineShellImageAndDoctor(t *testing.T) {
	w := onEngine(t, Options{})
	w.call("shell", "--command", "id -un; git log --format=%s -1; echo made >new.txt").Want(0, "ralph\n")
	Equal(t, "the shell's file", w.Repo.Read("new.txt"), "made\n")
	w.must(os.Remove(filepath.Join(w.Repo.Dir, "new.txt")))
	w.call("image", "file", "--path", "/standins/gh.address", "contents").Want(0, "http://127.0.0.1")
	w.call("doctor", "--gate").Want(0, "Ready to run")

	w.Setenv("A_SECRET", "token-of-the-gateway")
	w.call("--anthropic-auth-token", "env://A_SECRET", "shell", "--command", "printenv ANTHROPIC_AUTH_TOKEN >token.txt").Want(0)
	Equal(t, "the token that was given as a secret", w.Repo.Read("token.txt"), "token-of-the-gateway\n")
}

func TestEngineRalphHandsOverAndCtrlCKeepsTheEdits(t *testing.T) {
	w := onEngine(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	w.Setenv("RALPH_OVERLAY", w.overlay)
	w.Setenv("RALPH_PREPARE", `test "$(id -un)" = ralph`)
	waitLong(w.Start("run")).Want(0, "<promise>SUBTASK_DONE:SHOP-2</promise>")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)

	job := w.Start("bridge", "shell", "--command", "trap 'id -un >last.txt; exit' INT; echo ready; while sleep 0.1; do :; done")
	w.Await("the job", func() bool { return strings.Contains(job.Output(), "ready") })
	job.End(os.Interrupt).Want(work.ExitPaused)
	Equal(t, "the last edit", w.Repo.Read("last.txt"), "ralph\n")
}

func TestEngineTheRepositorysOwnModuleLoads(t *testing.T) {
	w := onEngine(t, Options{})
	root, err := filepath.Abs("../../..")
	w.must(err)
	w.call("-m", root, "shell", "--command", "echo $((6 * 7))").Want(0, "42")
}

// Dagger runs `go get` and `go mod tidy` on each machine's first build. Whatever they add is not pinned.
func TestEngineTheModulesFirstBuildChoosesNoVersion(t *testing.T) {
	w := onEngine(t, Options{})
	pinned := w.Repo.Read(".ralph/dagger/ci/go.mod")
	waitLong(w.startDagger("develop", "-m", ".ralph/dagger")).Want(0)
	Contains(t, "the generated client", w.Repo.Read(".ralph/dagger/ci/dagger.gen.go"), "github.com/dagger/otel-go")
	Equal(t, "the modules that were built with", modules(t, w.Repo.Read(".ralph/dagger/ci/go.mod")), modules(t, pinned))
}

// modules lists a go.mod's required and replacing modules with their versions.
func modules(t *testing.T, goMod string) []string {
	t.Helper()
	found := regexp.MustCompile(`\S+ v\d\S+`).FindAllString(goMod, -1)
	if len(found) == 0 {
		t.Fatalf("this go.mod names no module:\n%s", goMod)
	}
	slices.Sort(found)
	return found
}
