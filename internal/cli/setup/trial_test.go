package setup

import (
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/sandbox/host"
	"ralph/internal/site/ddev"
	"ralph/internal/text/redact"
)

func trialIn(t *testing.T, repo gittest.Repo, environ []string, settings config.Settings) GateTrial {
	t.Helper()
	home := journal.Home(t.TempDir())
	site, err := ddev.Open(ddev.Options{Root: repo.Dir, StateDir: home.Path("site"), LockDir: t.TempDir(), Environ: environ, DDEV: settings.DDEV, DB: settings.DB})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { site.Close() })
	return GateTrial{
		Repo: repo.Repo, Home: home, JobsDir: home.Path("host"), Site: site, Settings: settings, Redactor: redact.New("made-up-secret"),
		Sandbox: site.Watch(host.Sandbox{Root: repo.Dir, StateDir: home.Path("host"), Environ: environ}), Say: func(string) {},
	}
}

func TestTheTrialKeepsUncommittedWorkAndUndoesWhatTheGateChanged(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"code.txt": "committed", ".gitignore": "/deps/\n"})
	repo.Write(gittest.Files{"code.txt": "staged", "deps/own": "mine"})
	repo.Git("add", "code.txt")
	repo.Write(gittest.Files{"code.txt": "edited", "notes.txt": "mine"})
	before := repo.Git("status", "--porcelain")
	settings := config.Defaults()
	settings.Loop.Prepare = []string{"touch deps/installed"}
	settings.Proofs.Gate = []string{"test -e deps/installed && echo formatted >code.txt && rm notes.txt .gitignore && touch report.xml"}

	expect(t, trialIn(t, repo, gittest.Environ(), settings).Check(), true, "ran: .gitignore, code.txt, notes.txt, report.xml")

	if after := repo.Git("status", "--porcelain"); after != before || repo.Read("code.txt")+repo.Read("notes.txt")+repo.Read("deps/own") != "editedminemine" {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	saved := repo.Git("for-each-ref", "--format=%(refname)", "refs/ralph/rescue")
	if got := repo.Git("show", saved+":code.txt"); got != "formatted" {
		t.Errorf("the copy holds %q", got)
	}
}

func TestTheTrialNamesTheStepThatFails(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct{ prepare, gate, test string }{
		"prepare fails: `exit 2` exited 2":  {"exit 2", "true", "true"},
		"the gate fails: `exit 4` exited 4": {"true", "true", "exit 4"},
		" [redacted]\n":                     {"true", "echo made-up-secret; false", "true"},
	} {
		settings := config.Defaults()
		settings.Loop.Prepare, settings.Proofs.Gate, settings.Proofs.Test = []string{c.prepare}, []string{c.gate}, []string{c.test}
		expect(t, trialIn(t, gittest.New(t, gittest.Files{"README.md": ""}), gittest.Environ(), settings).Check(), false, want)
	}
}

func TestTheTrialLeavesARunsCheckoutAlone(t *testing.T) {
	t.Parallel()
	repo, settings := gittest.New(t, gittest.Files{"README.md": ""}), config.Defaults()
	settings.Proofs.Gate = []string{"true"}
	trial := trialIn(t, repo, gittest.Environ(), settings)
	run, err := journal.Open(trial.Home, "ralph run", strings.Clone)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, trial.Check(), false, "ralph run")
	if err := run.Add("SHOP-1", &journal.Claiming{Claim: &journal.Claim{}}); err != nil {
		t.Fatal(err)
	}
	run.Close()
	expect(t, trial.Check(), false, "SHOP-1 is unfinished")
}
