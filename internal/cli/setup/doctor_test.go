package setup

import (
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/sandbox/host"
)

func TestVersionsAreJudged(t *testing.T) {
	t.Parallel()
	for output, want := range map[string]Level{
		"git version 2.38.0": OK, "git version 2.39.5 (Apple Git-154)": OK, "git version 3.0.0": OK,
		"git version 2.37.7": Failure, "git version 2.9.5": Failure, "git version 1.99.0": Failure, "": Failure,
	} {
		if got := judgeGitVersion(output); got[0].Level != want {
			t.Errorf("%q: %v", output, got)
		}
	}
	for output, want := range map[string]Level{"dagger v0.21.8 (engine) linux/amd64\n": OK, "dagger v0.21.80 (engine)": Warning, "": Warning} {
		if got := judgeDaggerVersion(output); got[0].Level != want {
			t.Errorf("%q: %v", output, got)
		}
	}
}

func TestTheFirstProgramOfACommandLineIsNamed(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"go vet ./...": "go", ` CI="a b" npm test`: "npm", "cd 'my app' && uv run pytest": "uv", "(cd ui; yarn test) | tee log": "yarn",
		". .venv/bin/activate && pytest": ".", `"$TOOL" x`: "", "A=$B": "", "PATH=bin:$PATH lint": "", "export PATH=bin && lint": "", "f() { x; }; f": "",
	} {
		if got, err := firstProgram(line); got != want || err != nil {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}

func expect(t *testing.T, check Check, passes bool, text string) {
	t.Helper()
	var out strings.Builder
	checker := Checker{Out: &out}
	if checker.Run(t.Context(), check); checker.Conclude() != passes || !strings.Contains(out.String(), text) {
		t.Errorf("want %q, and passing to be %v:\n%s", text, passes, &out)
	}
}

func TestTheRepositoryIsCheckedFromBareToReady(t *testing.T) {
	t.Parallel()
	repo, home := gittest.New(t, gittest.Files{"README.md": ""}), journal.Home(t.TempDir())
	expect(t, Git(repo.Repo), true, "commits are made as")
	expect(t, Git(repo.WithEnv("GIT_COMMITTER_NAME=")), false, "set user.name")

	loop := config.Loop{Base: "develop", Remote: "origin"}
	expect(t, Base(repo.Repo, loop), false, "git remote add origin")
	expect(t, Base(repo.Repo, config.Loop{Base: "develop", NoPR: true}), true, "develop")
	expect(t, Base(repo.Repo, config.Loop{Base: "trunk", NoPR: true}), false, "trunk has no commit")
	origin := repo.AddOrigin()
	expect(t, Base(repo.Repo, loop), true, "develop on origin")
	expect(t, Base(repo.Repo, config.Loop{Base: "trunk", Remote: "origin"}), false, "git push -u origin trunk")
	repo.Commit("Not pushed", gittest.Files{"new.txt": ""})
	expect(t, Base(repo.Repo, loop), false, "git push origin develop")
	repo.Git("push", "--quiet", origin, "develop") // by address, so that the remote-tracking branch lags
	expect(t, Base(repo.Repo, loop), true, "develop on origin")
	repo.Git("remote", "set-url", "origin", origin+"-gone")
	expect(t, Base(repo.Repo, loop), false, "cannot read origin")

	expect(t, Checkout(repo.Repo, home), true, "clean")
	repo.Write(gittest.Files{"notes.txt": "mine"})
	expect(t, Checkout(repo.Repo, home), false, "commit, stash or ignore notes.txt")
	run, err := journal.Open(home, "ralph run", strings.Clone)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, Checkout(repo.Repo, home), true, "ralph stop")
	if err := run.Add("SHOP-1", &journal.Claiming{Claim: &journal.Claim{}}); err != nil {
		t.Fatal(err)
	}
	run.Close()
	expect(t, Checkout(repo.Repo, home), true, "carries on with SHOP-1")
}

func TestTheGatesProgramsAreLookedForAndNotRun(t *testing.T) {
	t.Parallel()
	sandbox := host.Sandbox{Root: t.TempDir(), StateDir: t.TempDir(), Environ: gittest.Environ()}
	settings := config.Defaults()
	expect(t, Gate(sandbox, settings, false), false, "there is no gate")
	settings.Proofs.Gate = []string{"false"}
	expect(t, Gate(sandbox, settings, false), true, "Ready to run if the gate passes")
	settings.Loop.Prepare = []string{"no-such-program install"}
	expect(t, Gate(sandbox, settings, false), false, "no-such-program is not on your PATH")
	expect(t, Gate(sandbox, settings, true), false, "image-setup")
	settings.Proofs.Gate = []string{`echo "unclosed`}
	expect(t, Gate(sandbox, settings, false), false, "the shell cannot read")
}
