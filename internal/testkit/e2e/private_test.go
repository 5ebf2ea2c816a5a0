package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

const privateSettings = "workspace = \"private\"\nno-deslop = true"

func (w *World) privateDir() string { return w.Home().Path("private", filepath.Base(w.Repo.Dir)) }

// ownState describes all that is the developer's.
func (w *World) ownState() string {
	return fmt.Sprintln(w.Repo.Git("status", "--porcelain", "--branch", "--ignored"), w.Repo.Git("diff"), w.Repo.Git("diff", "--cached"),
		w.Repo.Git("reflog"), w.Repo.Git("stash", "list"), w.Repo.Git("for-each-ref", "refs/heads/develop", "refs/heads/mine"), w.Repo.Read(".git/config"))
}

func TestADeveloperWorksOnBesideAPrivateRun(t *testing.T) {
	options := Options{
		Bridge:   true,
		Settings: privateSettings + "\ncopy-ignored = [\".env\"]",
		Files:    gittest.Files{"tests/env_test.sh": "grep -q local .env\n"},
	}
	onSampledRuntimes(t, options, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		w.Repo.Commit("Not pushed", gittest.Files{"unpushed.txt": "mine\n"})
		w.Repo.Git("switch", "--create", "mine")
		w.Repo.Write(gittest.Files{".env": "local\n", "src/shop.txt": "broken\n", "notes.txt": "mine\n"})
		rule, pause := w.Pause(Honest())
		w.Script(rule)
		run := w.Start("run")
		pause.Await()
		for _, command := range []string{
			"stash", "switch develop", "commit --allow-empty --message Meanwhile", "fetch", "branch --delete mine", "switch --create mine",
			"stash apply", "add notes.txt", "config pull.rebase true", "config alias.st status", "remote add fork ../fork",
		} {
			w.Repo.Git(strings.Fields(command)...)
		}
		w.Ralph("status").Want(0, "SHOP-1")
		before := w.ownState()
		pause.Release()
		run.Wait().Want(0, "1 delivered")

		Equal(t, "the developer's state", w.ownState(), before)
		Equal(t, "the pushed files", w.OriginGit("diff", "--name-only", "develop", "feature/SHOP-1", "--", ".env", "notes.txt", "unpushed.txt", "src", "tests"), "src/SHOP-2-1.txt\ntests/SHOP-2-1_test.sh")
		Equal(t, "the private worktree's branch", w.Repo.Git("-C", w.privateDir(), "branch", "--show-current"), "")
		Equal(t, "the saved work", w.Repo.Git("for-each-ref", "refs/ralph"), "")
	})
}

func TestAPrivateRunGoesOnAfterAKillWhereverItsWorktreeWent(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Settings: privateSettings, Files: gittest.Files{"prd.json": cartPRD}})
	// The developer takes the story's branch while the gate runs, when git does not hold it for the run.
	w.runPRD("--gate", fmt.Sprintf("test ! -e src/US-1-1.txt || git -C '%s' switch --quiet %s", w.Repo.Dir, cartBranch)).
		Want(work.ExitPaused, "ralph/cart is checked out in "+w.Repo.Dir)
	Equal(t, "the developer's changes", w.Repo.Git("status", "--porcelain"), "")
	w.Repo.Git("switch", "develop")

	rule, pause := w.Pause(claudesim.Rule{Phase: work.PhaseCheck})
	w.Script(rule)
	run := w.Start("run", "--prd", "prd.json", "--no-pr")
	pause.Await()
	run.End(os.Kill)
	w.Script()
	w.must(os.RemoveAll(w.privateDir()))
	w.Repo.Git("worktree", "prune")

	w.Repo.Git("switch", cartBranch)
	w.runPRD().Want(1, "its branch ralph/cart is checked out in "+w.Repo.Dir)
	w.Repo.Git("switch", "develop")
	w.Repo.Write(gittest.Files{"src/shop.txt": "broken\n"})
	before := w.ownState()
	w.runPRD("--workspace", "checkout").Want(0, "so this one works there too", "1 delivered")
	wantStories(t, w.onCart("prd.json"), "US-1:done")
	Equal(t, "the developer's state", w.ownState(), before)
	Equal(t, "the paid implementations", len(w.Calls(work.PhaseImplement)), 1)
	Equal(t, "the saved work", w.Repo.Git("for-each-ref", "refs/ralph"), "")
}

func TestAPrivateRunSaysWhatItCannotSee(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Settings: privateSettings, Files: gittest.Files{"prd.json": cartPRD, "tests/env_test.sh": "test -e .env\n"}})
	w.Repo.Write(gittest.Files{".env": "local\n"})
	w.runPRD().Want(1, "the gate is red on develop", "ignores in your checkout: .env", "copy-ignored")

	w.Repo.Git("switch", "--create", "mine")
	w.Repo.Write(gittest.Files{"prd.json": strings.Replace(cartPRD, "16", "12", 1)})
	w.runPRD("--dry-run").Want(2, "prd.json has uncommitted changes")
	w.Repo.Commit("Amend the PRD", nil)
	w.runPRD("--dry-run").Want(2, "which the run would not start from")

	w.Repo.Write(gittest.Files{".ddev/config.yaml": "type: php\n"})
	w.runPRD().Want(2, "ralph worktree spawn")
	Equal(t, "the calls", len(w.Calls()), 0)
}

func TestAPrivateRunFollowsASubmoduleAndUpdatesALoosePRDInPlace(t *testing.T) {
	t.Parallel()
	w, lib := New(t, Options{Settings: privateSettings}), gittest.New(t, gittest.Files{"version": "1"})
	w.Repo.Git("-c", "protocol.file.allow=always", "submodule", "add", lib.Dir, "lib")
	w.Repo.Commit("Add lib", gittest.Files{"tests/lib_test.sh": "grep -q 2 lib/version\n"})
	w.Ralph("doctor", "--gate", "--no-pr").Want(1, "FAIL tests/lib_test.sh")

	lib.Commit("Release 2", gittest.Files{"version": "2"})
	w.Repo.Git("-C", "lib", "pull")
	w.Repo.Git("commit", "--all", "--amend", "--no-edit")
	w.Repo.Write(gittest.Files{"prd.json": cartPRD})
	key := strings.Fields(w.Ralph("prd", "status", "prd.json").Want(0).Stdout)[1]
	w.runPRD().Want(0, strings.Trim(key, "(,")+" delivered")
	wantStories(t, w.Repo.Read("prd.json"), "US-1:done")
	Equal(t, "the saved work", w.Repo.Git("for-each-ref", "refs/ralph"), "")
}
