package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

func plan(t *testing.T, repo gittest.Repo) Wiring {
	t.Helper()
	w, err := Plan(repo.Repo, gittest.Environ())
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func install(t *testing.T, repo gittest.Repo, want ...string) {
	t.Helper()
	changed, err := plan(t, repo).Install()
	if err = errors.Join(append(plan(t, repo).Check(), err)...); err != nil || !slices.Equal(changed, want) {
		t.Fatalf("wrote %q, want %q; %v", changed, want, err)
	}
	if status := repo.Git("status", "--short"); status != "" {
		t.Errorf("the tree is dirty: %s", status)
	}
}

func TestInstallAddsToTheSitesEnvAndLeavesNothingToCommit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{".gitignore": ".env\n"})
	const own = "\ufeffDB_NAME=shop\r\nRALPH_MAX=2"
	repo.Write(gittest.Files{".env": own})
	if Installed(repo.Dir) || len(plan(t, repo).Check()) == 0 {
		t.Error("a bare checkout passes for wired")
	}
	install(t, repo, ModuleDir, "dagger.json", ".env")
	if want := own + "\r\n" + envComment + "\r\n" + strings.Join(plan(t, repo).EnvLines(), "\r\n") + "\r\n"; repo.Read(".env") != want {
		t.Errorf("got %q, want %q", repo.Read(".env"), want)
	}
	install(t, repo)
}

func TestInstallMendsWhatCheckFinds(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"README": "shop\n"})
	install(t, repo, ModuleDir, "dagger.json", ".env")
	for _, c := range []struct{ file, text, mended string }{
		{ModuleDir + "/ci/main.go", "package older", ModuleDir},
		{ModuleDir + "/ci/added.go", "package main", ModuleDir},
		{".env", "RALPH_BRIDGE=tcp://localhost:4321\nRALPH_TOKEN=old\nLAST=1\n", ".env"},
	} {
		repo.Write(gittest.Files{c.file: c.text})
		if problems := fmt.Sprint(plan(t, repo).Check()); !strings.Contains(problems, c.mended) {
			t.Errorf("after a change to %s: %s", c.file, problems)
		}
		install(t, repo, c.mended)
	}
	if env := repo.Read(".env"); strings.Count(env, "4321") != 2 || strings.Contains(env, "old") || !strings.HasSuffix(env, "\nLAST=1\n") {
		t.Errorf("a port that a person chose must stand in both lines: %q", env)
	}
}

func TestAProjectsOwnModuleAndTrackedEnvAreLeftAlone(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"dagger.json": `{"name": "shop"}`, ".env": "APP_ENV=dev\n"})
	install(t, repo, ModuleDir, ModuleDir+"/.env")
	if got := plan(t, repo).Command(); got != "dagger -m .ralph/dagger call" || !strings.Contains(repo.Read(ModuleDir+"/.env"), "\nTOKEN=") {
		t.Errorf("got %q and %q", got, repo.Read(ModuleDir+"/.env"))
	}
	install(t, repo)
}

func TestALinkedEnvIsCalledPastEvenIfItHasTheLinesOfAnEarlierInstall(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{".gitignore": ".env\n"})
	install(t, repo, ModuleDir, "dagger.json", ".env")
	env, shared := filepath.Join(repo.Dir, ".env"), filepath.Join(t.TempDir(), "env")
	if err := errors.Join(os.Rename(env, shared), os.Symlink(shared, env)); err != nil {
		t.Fatal(err)
	}
	install(t, repo, ModuleDir+"/.env")
	const want = "dagger -m .ralph/dagger call"
	if w := plan(t, repo); w.Command() != want || !strings.Contains(fmt.Sprint(w.Warnings(nil)), want) {
		t.Errorf("got %q and %q", w.Command(), w.Warnings(nil))
	}
}

func TestAGitignoreThatHidesTheModuleIsNamed(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{".ralph/", "ci", "*.sum"} {
		repo := gittest.New(t, gittest.Files{".gitignore": rule + "\n"})
		_, err := plan(t, repo).Install()
		if problems := plan(t, repo).Check(); !strings.Contains(fmt.Sprint(err), ".gitignore hides") || len(problems) != 1 {
			t.Errorf("%s: got %v and %v", rule, err, problems)
		}
	}
}
