package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/work"
)

// onBranch commits a feature and its test on a new branch, with further files.
func (w *World) onBranch(files gittest.Files) {
	w.Repo.Git("switch", "--quiet", "--create", "mine")
	w.Repo.Write(gittest.Files{"src/cart.txt": "cart\n", "tests/cart_test.sh": "grep -q cart src/cart.txt\n"})
	w.Repo.Commit("Add a cart", files)
}

// checkoutState is all that `ralph prove` must leave as it was, apart from the reflog.
func (w *World) checkoutState() string {
	return fmt.Sprintln(w.Snapshot(), w.Repo.Git("ls-files", "--stage"), w.Repo.Git("worktree", "list"), w.Repo.Read(".git/HEAD"), w.Repo.Read(".git/config"), w.Journal())
}

// heldWithoutCart returns a test that waits where the change is taken out, for as long as hold exists, and a wait for that moment.
func heldWithoutCart(t *testing.T) (test gittest.Files, hold string, await func(*World)) {
	hold = t.TempDir()
	script := fmt.Sprintf("test -e src/cart.txt || { touch '%s/reached'; while [ -d '%[1]s' ]; do sleep 0.05; done; }\ngrep -q cart src/cart.txt\n", hold)
	return gittest.Files{"tests/cart_test.sh": script}, hold, func(w *World) {
		w.Await("the red proof", func() bool {
			_, err := os.Stat(filepath.Join(hold, "reached"))
			return err == nil
		})
	}
}

func TestProveLeavesABusyCheckoutAsItWas(t *testing.T) {
	OnBothRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.onBranch(gittest.Files{"tests/litter_test.sh": "echo gate >.env\n"})
		w.Repo.Write(gittest.Files{"src/shop.txt": "stashed\n"})
		w.Repo.Git("stash")
		w.Repo.Write(gittest.Files{"src/cart.txt": "broken\n", ".env": "mine\n", "notes.txt": "mine\n"})
		w.Repo.Git("add", "notes.txt")
		before := w.checkoutState() + w.ownState()

		w.Ralph("prove", "--type", "feat").Want(0, "mine against develop: 1 commit", "Proven", "NOT proven (notes.txt, src/cart.txt)")

		Equal(t, "the checkout", w.checkoutState()+w.ownState(), before)
		Equal(t, "the ignored file", w.Repo.Read(".env"), "mine\n")
	})
}

func TestProveInACopyLeavesNoTraceWhenItIsStoppedOrKilled(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	test, hold, await := heldWithoutCart(t)
	w.onBranch(test)
	before := w.checkoutState() + w.ownState()
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		w.must(os.RemoveAll(filepath.Join(hold, "reached")))
		prove := w.Start("prove", "--type", "feat")
		await(w)
		w.Ralph("prove").Want(1, "another `ralph prove` is running")
		if ended := prove.End(signal); signal == os.Interrupt {
			ended.Want(work.ExitPaused, "nothing proven")
		}
		Equal(t, "the checkout", w.checkoutState()+w.ownState(), before)
	}
	w.must(os.RemoveAll(hold))
	w.Ralph("prove", "--type", "feat").Want(0, "Proven")
}

func TestProveOnASiteGivesTheCheckoutAndTheDatabaseBack(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{}, Settings: `prepare = ["ddev drush sqlq \"INSERT INTO node VALUES ('deployed')\""]`})
	w.sql("CREATE TABLE node; INSERT INTO node VALUES ('mine')")
	test, hold, await := heldWithoutCart(t)
	test[".gitignore"], test["tests/litter_test.sh"] = "/.env\n/gate.cache\n", "echo gate >gate.cache\n"
	test[".ddev/config.yaml"] = w.Repo.Read(".ddev/config.yaml") + "# changed\n"
	w.onBranch(test)
	w.Repo.Write(gittest.Files{"notes.txt": "mine\n"})
	w.Ralph("prove").Want(1, "uncommitted work", "notes.txt")
	w.must(os.Remove(filepath.Join(w.Repo.Dir, "notes.txt")))
	ddevsOwn := regexp.MustCompile(`\n!! \.ddev/\S*`)
	state := func() string { return ddevsOwn.ReplaceAllString(w.checkoutState(), "") + w.sql("SELECT * FROM node") }
	before, prove := state(), []string{"prove", "--type", "feat"}

	stopped := w.Start(prove...)
	await(w)
	stopped.End(os.Interrupt).Want(work.ExitPaused, "your database has been restored")
	Equal(t, "the checkout after Ctrl-C", state(), before)

	w.must(os.Remove(filepath.Join(hold, "reached")))
	killed := w.Start(prove...)
	await(w)
	killed.End(os.Kill)
	w.Ralph("site", "restore").Want(0, "before it had restored your checkout", "your database has been restored")
	w.must(os.RemoveAll(filepath.Join(w.Repo.Dir, "gate.cache"))) // after a kill nothing tells it from a person's file
	Equal(t, "the checkout after a kill", state(), before)

	w.must(os.RemoveAll(hold))
	w.Repo.Git("switch", "--quiet", "--detach")
	before = state()
	w.Ralph(prove...).Want(0, "Proven")
	Equal(t, "the detached checkout", state(), before)
}

func TestProveDoesNotDisturbAnInterruptedRun(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2", "SHOP-3")
	second := Honest()
	second.Task = "SHOP-3"
	held, pause := w.Pause(second)
	w.Script(held)
	run := w.Start("run")
	pause.Await()
	w.Ralph("prove").Want(0, "Proven", "NOT proven (src/SHOP-3-1.txt")
	run.End(os.Kill)
	before := w.checkoutState()

	w.Ralph("prove").Want(0, "Proven")
	w.Ralph("prove", "--workspace", "checkout").Want(1, "SHOP-1 is unfinished")

	Equal(t, "the checkout", w.checkoutState(), before)
}

func TestProveHoldsOnABranchThatRalphDelivered(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	check := work.Check{
		Criteria:     []work.CriterionResult{{N: 1, Result: work.Pass, Evidence: "It is a store."}},
		ChangedTests: []work.Confirmation{{Test: "tests/shop_test.sh", Confirmed: true}},
	}
	check.Standards.Verdict, check.Tech.Verdict, check.Acceptance.Verdict = work.Pass, work.Pass, work.Pass
	w.Script(claudesim.Rule{
		Phase: work.PhaseImplement, Write: map[string]string{"src/shop.txt": "store\n", "tests/shop_test.sh": "grep -q store src/shop.txt\n"},
		Answer: claudesim.JSON(work.Change{Summary: "Renamed", ChangedTests: []work.TestChange{{Test: "tests/shop_test.sh", Criterion: 1, Reason: "it is a store now,\nwhich fixes #1"}}}),
	}, claudesim.Rule{Phase: work.PhaseCheck, Answer: claudesim.JSON(check)})
	w.Ralph("run").Want(0)
	w.Repo.Git("fetch", "--quiet")
	w.Repo.Git("switch", "--quiet", "--detach", "origin/feature/SHOP-1")

	w.Ralph("prove").Want(0, "Declared: tests/shop_test.sh", "Reason: it is a store now, which fixes #1")

	w.Repo.Git("reset", "--soft", "origin/develop")
	w.Repo.Commit("The same with no trailer", nil)
	w.Ralph("prove").Want(3, "--changed-test 'tests/shop_test.sh -- REASON'")
}

func TestTheProveWorkflowPutsTheTableIntoTheSummary(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Ralph("init", "--prove-workflow", "--runtime", "host").Want(0, "wrote  .github/workflows/ralph-prove.yml")
	workflow := w.Repo.Read(".github/workflows/ralph-prove.yml")
	if strings.Contains(workflow, "secrets.") || strings.Contains(workflow, "github.token") || strings.Contains(workflow, ": write") {
		t.Errorf("a pull request's code could get at a secret, or write:\n%s", workflow)
	}
	w.must(os.RemoveAll(filepath.Join(w.Repo.Dir, ".github")))
	w.onBranch(nil)
	// A runner's checkout is detached, and has neither a local base nor a user.
	pullRequest := func(base string) *actionsJob {
		w.Repo.Git("push", "--quiet", "origin", "mine")
		clone := gittest.Clone(t, w.Origin)
		clone.Git("switch", "--quiet", "--detach", "origin/mine")
		clone.Git("branch", "--quiet", "--delete", "--force", "develop")
		job := &actionsJob{t: t, workspace: clone.Dir, environ: []string{"HOME=" + t.TempDir(), "PATH=" + w.Bin + ":" + os.Getenv("PATH"), "GITHUB_BASE_REF=" + base},
			context: map[string]string{"env.SOURCE": "", "runner.environment": "github-hosted", "hashFiles('.ddev/config.yaml')": ""}}
		job.play(jobOf(t, workflow, "prove"))
		return job
	}

	wantJob(t, pullRequest("develop"), false, "<strong>Proven", "<td>Gate</td><td>holds</td>")
	wantJob(t, pullRequest("$(exit 0)"), true, "Nothing was proven")
	w.Repo.Commit("Break it", gittest.Files{"src/cart.txt": "basket\n"})
	job := pullRequest("develop")
	wantJob(t, job, true, "<td>Gate</td><td>FAILS</td>", "FAIL tests/cart_test.sh")
	Contains(t, "the job's log", job.log, "Not proven")
}
