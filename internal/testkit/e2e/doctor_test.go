package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/work"
)

func TestDoctorPassesASoundProjectAndChangesNothing(t *testing.T) {
	OnBothRuntimes(t, Options{DDEV: &ddevsim.Config{}}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		w.Repo.Write(gittest.Files{".env": "STRIPE_SECRET=made-up-value\n"})
		before := w.Snapshot("SHOP-1", "SHOP-2")

		result := w.Ralph("doctor").Want(0, "ralph.toml on develop", "ANTHROPIC_API_KEY will be billed", "SHOP-2 can go from",
			"hubs for SHOP-1", "write rights on github.com/example/shop", "shop is running", "STRIPE_SECRET in .env", "Ready to run")

		Equal(t, "the project", w.Snapshot("SHOP-1", "SHOP-2"), before)
		Equal(t, "the secret is shown", strings.Contains(result.Output(), "made-up-value"), false)
	})
}

func TestDoctorRunsTheGateAndPutsFilesAndDatabaseBack(t *testing.T) {
	onSampledRuntimes(t, Options{DDEV: &ddevsim.Config{}}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		w.Setenv("RALPH_PREPARE", `ddev mysql -e "CREATE TABLE prepared (id INT)"`)

		w.Ralph("doctor", "--gate", "false").Want(0, "are installed: false", "Ready to run if the gate passes")
		w.Ralph("doctor", "--gate", "--gate", "echo x >report.xml").Want(0, "the gate pass", "report.xml", "your database has been restored", "Ready to run:")
		// prepare would fail now if its table had stayed.
		w.Ralph("doctor", "--gate=echo broken; exit 3", "--gate=true").Want(work.ExitError, "the gate fails", "exited 3", "Not ready: 1 failed")

		Equal(t, "the changes", w.Repo.Git("status", "--porcelain"), "")
	})
}

func TestDoctorNamesEveryFaultAtOnce(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{DockerDown: true}, Settings: "[implement]\nskills = [\"tdd\"]"})
	w.Setenv(config.JiraAPIToken, "expired-token")
	w.Setenv(config.GHToken, "revoked-token")
	w.Repo.Write(gittest.Files{"notes.txt": "mine"})

	w.Ralph("doctor").Want(work.ExitError, "FAIL  checkout", "FAIL  agent    the skill tdd", "FAIL  github", "FAIL  jira", "FAIL  ddev", "Not ready: 5 failed")
}

func TestDoctorGoesOnWhenTheEngineIsDown(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	// Any program that fails will do for a dagger that cannot start.
	w.must(os.Symlink("/usr/bin/false", filepath.Join(w.Bin, "dagger")))

	w.Ralph("doctor", "--runtime", "dagger").Want(work.ExitError, "FAIL  runtime", "until the runtime works", "ok    jira")
}

const smallPRD = `{"project": "Shop", "branchName": "ralph/cart", "description": "A cart", "userStories": [
	{"id": "US-1", "title": "Cart", "description": "Build it", "acceptanceCriteria": ["It is built"], "priority": 1, "passes": false}]}`

func TestInitAndDoctorLeadFromAnExistingEnvToABuiltPRD(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Files: gittest.Files{"dagger.json": `{"name": "own"}`}})
	w.Repo.Git("rm", "--quiet", "ralph.toml")
	w.Push(gittest.Files{".env": "SITE=shop"})
	doctor := []string{"doctor", "--runtime", "host", "--no-pr"}
	w.Setenv("RALPH_WEBHOOK", "https://example.com/made-up")
	w.must(os.Symlink("/usr/bin/false", filepath.Join(w.Bin, "dagger"))) // init only looks whether it is there

	w.Ralph("init", "--gate", "sh tests/run.sh").Want(0, "git add ralph.toml", "git push origin develop")
	Contains(t, ".env", w.Repo.Read(".env"), "SITE=shop\n", "RALPH_BRIDGE=")
	Equal(t, "the changes", w.Repo.Git("status", "--porcelain"), "?? ralph.toml")
	written := w.Repo.Read(".env") + w.Repo.Read("ralph.toml")
	Equal(t, "a secret is written", strings.Contains(written, "made-up") || strings.Contains(written, ModelKey), false)
	w.Ralph("init").Want(0, "kept   ralph.toml")
	Equal(t, "the files after a second init", w.Repo.Read(".env")+w.Repo.Read("ralph.toml"), written)

	w.Ralph(doctor...).Want(work.ExitError, "ralph.toml is not committed on develop", "are installed: sh tests/run.sh", "warn  prd      there is no prd.json")
	w.Push(gittest.Files{"prd.json": `{"userStories": [{"id": 1}]}`})
	w.Ralph(doctor...).Want(work.ExitError, "FAIL  prd      prd.json")
	w.Push(gittest.Files{"prd.json": smallPRD})
	w.Ralph(doctor...).Want(0, "prd.json has 0 of 1 tasks done", "Ready to run")
	w.Ralph("run", "--runtime", "host", "--no-pr", "--no-deslop").Want(0, "<promise>SUBTASK_DONE:US-1</promise>")
}

func TestDoctorLeavesARunAtWorkAlone(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{}})
	w.Story("SHOP-1", "SHOP-2")
	held, pause := w.Pause(claudesim.Rule{Phase: work.PhasePlan})
	w.Script(held, stopAt(work.PhaseContract))
	run := w.Start("run")
	pause.Await()

	w.Ralph("doctor").Want(0, "warn  checkout run ", "shop is running")

	pause.Release()
	run.Wait().Want(1, "SHOP-2 planned", "ANTHROPIC_API_KEY")
}
