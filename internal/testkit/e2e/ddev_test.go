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
	t.Parallel()
	w := New(t, Options{Bridge: true, DDEV: &ddevsim.Config{Mutagen: true}, Settings: fromMittwald + "[ddev]\nrebuild = '! grep -r wrong src'"})
	w.production("CREATE TABLE users; INSERT INTO users VALUES ('customer@example.com');")
	w.sql("CREATE TABLE users; INSERT INTO users VALUES ('the developer')")
	w.Story("SHOP-1", "SHOP-2")
	notes, seen := w.notebook()
	look := `ddev drush sqlq "SELECT * FROM users; INSERT INTO users VALUES ('the agent')" >>` + notes
	w.Script(withShell(Red("SHOP-2", 1), look), claudesim.Rule{Phase: work.PhaseImplement, Shell: []string{look}, CostUSD: 5})

	w.Ralph("run", "--budget-usd", "2").Want(4, "saved your database", "grep -r wrong")

	w.wantRefusals("the green proof failed")
	Equal(t, "what the attempts saw", seen(), strings.Repeat("user@localhost.localdomain\n", 2))
	Equal(t, "the database", w.sql("SELECT * FROM users"), "the developer")
	Equal(t, "whether a restore is on record", len(Recorded[*journal.Restored](w)) > 0, true)
}

func TestAHookPlantedThroughTheSiteStopsEveryRunUntilAPersonDecides(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Bridge: true, DDEV: &ddevsim.Config{Mutagen: true}})
	w.sql("CREATE TABLE node")
	w.Story("SHOP-1", "SHOP-2")
	w.Script(only(work.PhasePlan, `ddev drush sqlq "INSERT INTO node VALUES ('the agent')"`,
		"ddev exec 'mkdir -p .git/hooks; echo true >.git/hooks/pre-push'", "ddev exec echo afterwards"))

	w.Ralph("run").Want(1, ".git/hooks/pre-push", "ralph site trust")
	w.Script()
	w.Ralph("run").Want(1, ".git/hooks/pre-push")

	calls, err := ddevsim.Calls(w.Bin)
	w.must(err)
	Contains(t, "the last call of ddev", calls[len(calls)-1], "pre-push")
	Equal(t, "the failed attempts", len(Recorded[*journal.AttemptFailed](w)), 0)
	w.Ralph("site", "trust").Want(0, `Trusted ".git/hooks/pre-push" (new)`)
	w.Ralph("site", "restore").Want(0, "your database has been restored")
	Equal(t, "the database", w.sql("SELECT * FROM node"), "")
	w.Ralph("site", "restore").Want(0, "no run has left your database unrestored")
	w.Script(stopAt(work.PhasePlan))
	w.Ralph("run").Want(1, "continuing from the last run", "ANTHROPIC_API_KEY")
}

func TestNoCallIsPaidWhileDDEVIsDown(t *testing.T) {
	t.Parallel()
	w := New(t, Options{DDEV: &ddevsim.Config{DockerDown: true}})
	w.Story("SHOP-1", "SHOP-2")

	w.Ralph("run").Want(1, "DDEV does not answer")

	Equal(t, "the calls", len(w.Calls()), 0)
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
