package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/mwsim"
	"ralph/internal/work"
)

const fromMittwald = "[db]\nsource = \"mittwald\"\n[mittwald]\napp-id = \"" + mwsim.AppID + "\"\n"

// production gives the world a site at mittwald, and the credentials for it.
func (w *World) production(sql string) {
	w.must(mwsim.Install(w.Bin, mwsim.Config{Dump: mwsim.Dump(sql)}))
	w.Setenv(config.MittwaldAPIToken, mwsim.Token)
	w.Setenv(config.MittwaldSSHKey, mwsim.Key)
}

func (w *World) sql(statements string) string {
	w.t.Helper()
	rows, err := ddevsim.SQL(w.Bin, w.Repo.Dir, statements)
	w.must(err)
	return rows
}

// notebook returns a file in which the agent's commands can note what they see, and a way to read it.
func (w *World) notebook() (string, func() string) {
	path := filepath.Join(w.t.TempDir(), "seen")
	return path, func() string {
		data, _ := os.ReadFile(path) // no file reads as nothing seen
		return string(data)
	}
}

func withShell(rule claudesim.Rule, lines ...string) claudesim.Rule {
	rule.Shell = lines
	return rule
}

func TestEveryAttemptStartsFromTheBaselineAndTheDevelopersDatabaseComesBack(t *testing.T) {
	OnBothRuntimes(t, Options{DDEV: &ddevsim.Config{Mutagen: true}, Settings: fromMittwald}, func(t *testing.T, w *World) {
		w.production("CREATE TABLE users; INSERT INTO users VALUES ('customer@example.com');")
		w.sql("CREATE TABLE users; INSERT INTO users VALUES ('the developer')")
		w.Story("SHOP-1", "SHOP-2")
		notes, seen := w.notebook()
		look := `ddev drush sqlq "SELECT * FROM users; INSERT INTO users VALUES ('the agent')" >>` + notes
		w.Script(withShell(Red("SHOP-2", 1), look), withShell(Honest(), look))

		w.Ralph("run").Want(0, "saved your database")

		Equal(t, "what the attempts saw", seen(), strings.Repeat("user@localhost.localdomain\n", 2))
		Equal(t, "the database", w.sql("SELECT * FROM users"), "the developer")
		Equal(t, "the restores", len(Recorded[*journal.Restored](w)), 1)
		w.WantAtRest()
	})
}

func TestAResumedRunStartsFromTheBaselineAndGivesTheDatabaseBack(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{}})
	w.sql("CREATE TABLE node; INSERT INTO node VALUES ('mine')")
	w.Story("SHOP-1", "SHOP-2")
	notes, seen := w.notebook()
	look := withShell(Honest(), `ddev drush sqlq "SELECT * FROM node; INSERT INTO node VALUES ('the agent')" >>`+notes)
	held, pause := w.Pause(look)
	w.Script(held)
	run := w.Start("run")
	pause.Await()
	run.End(os.Kill)
	w.Ralph("bootstrap").Want(1, "ralph site restore")

	w.Script(look)
	w.Ralph("run").Want(0, "ddev snapshot restore ralph-kept-")

	Equal(t, "what the attempts saw", seen(), "mine\nmine\n")
	Equal(t, "the database", w.sql("SELECT * FROM node"), "mine")
	w.Ralph("site", "restore").Want(0, "No run has your database")
}

func TestAHookPlantedThroughTheSiteStopsEveryRunUntilAPersonDecides(t *testing.T) {
	OnBothRuntimes(t, Options{DDEV: &ddevsim.Config{Mutagen: true}}, func(t *testing.T, w *World) {
		w.sql("CREATE TABLE node")
		w.Story("SHOP-1", "SHOP-2")
		w.Script(withShell(Honest(), `ddev drush sqlq "INSERT INTO node VALUES ('the agent')"`,
			"ddev exec 'mkdir -p .git/hooks; echo true >.git/hooks/pre-push'", "ddev exec echo afterwards"))

		w.Ralph("run").Want(1, ".git/hooks/pre-push", "ralph site trust")
		w.Script()
		w.Ralph("run").Want(1, ".git/hooks/pre-push")

		calls, err := ddevsim.Calls(w.Bin)
		w.must(err)
		Contains(t, "the last call of ddev", calls[len(calls)-1], "pre-push")
		Equal(t, "the failed attempts", len(Recorded[*journal.AttemptFailed](w)), 0)
		w.Ralph("site", "trust").Want(0, `Trusted ".git/hooks/pre-push" (new)`)
		w.Ralph("site", "restore").Want(0, "your database is back")
		Equal(t, "the database", w.sql("SELECT * FROM node"), "")
		w.Ralph("run").Want(0)
		Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
	})
}

func TestDDEVGoingDownUsesNoAttempt(t *testing.T) {
	OnBothRuntimes(t, Options{DDEV: &ddevsim.Config{DockerDown: true}}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		w.Ralph("run").Want(1, "DDEV does not answer")
		Equal(t, "the calls", len(w.Calls()), 0)

		w.must(ddevsim.Configure(w.Bin, ddevsim.Config{}))
		held, pause := w.Pause(Honest())
		w.Script(held)
		run := w.Start("run")
		pause.Await()
		w.must(ddevsim.Configure(w.Bin, ddevsim.Config{DockerDown: true}))
		pause.Release()
		run.Wait().Want(1, "DDEV does not answer")
		Equal(t, "the status", w.Jira.Issue("SHOP-2").Status, jirasim.InProgress)

		w.must(ddevsim.Configure(w.Bin, ddevsim.Config{}))
		w.Ralph("run").Want(0)
		Equal(t, "the failed attempts", len(Recorded[*journal.AttemptFailed](w)), 0)
		Equal(t, "the calls of implement", len(w.Calls(work.PhaseImplement)), 1)
	})
}

func TestAChangeThatBreaksTheSiteUsesAnAttemptAndTheNextMendsIt(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{}, Settings: "[ddev]\nrebuild = '! grep -r wrong src'"})
	w.Story("SHOP-1", "SHOP-2")
	w.Script(withShell(Red("SHOP-2", 1), `ddev drush sqlq "CREATE TABLE half_done"`))

	w.Ralph("run").Want(0, "grep -r wrong")

	Equal(t, "the failed attempts", len(Recorded[*journal.AttemptFailed](w)), 1)
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
}

func TestBootstrapActsOnce(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{Stopped: true}, Settings: `prepare = ["ddev drush sqlq 'CREATE TABLE prepared'"]`})
	w.sql("CREATE TABLE node")
	for _, args := range [][]string{{"snapshot", "--name", "seed"}, {"delete", "-O", "-y"}} {
		_, err := ddevsim.Run(w.Bin, w.Repo.Dir, args...)
		w.must(err)
	}

	w.Ralph("bootstrap", "--db-snapshot", "sede").Want(2, `no snapshot "sede"`)
	w.Ralph("bootstrap", "--db-snapshot", "seed").Want(0, "ready at http://shop.ddev.site")
	Equal(t, "the tables", w.sql("SHOW TABLES; DROP TABLE node"), "cache_default\nnode\nprepared")
	w.Ralph("bootstrap", "--db-snapshot", "seed").Want(0, "nothing was changed")
	Equal(t, "the tables", w.sql("SHOW TABLES"), "cache_default\nprepared")
}

func TestPrepareRunsAgainHoweverARunEnds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		review claudesim.Rule
		exit   int
	}{
		"delivered":   {claudesim.Rule{Phase: work.PhaseReview}, 0},
		"by an error": {claudesim.Rule{Phase: work.PhaseReview, Fault: claudesim.BadKey}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := New(t, Options{Files: map[string]string{".gitignore": "/installed\n"}, Settings: `prepare = ["ls src >installed"]`})
			w.Story("SHOP-1", "SHOP-2")
			w.Script(withShell(Honest(), "echo by the agent >installed"), c.review)

			w.Ralph("run").Want(c.exit)

			Equal(t, "what is installed", strings.Fields(w.Repo.Read("installed")), strings.Fields(w.Repo.Git("-C", "src", "ls-files")))
		})
	}
}
