package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/ddevsim"
)

// withWorktrees is a site that takes its name from its folder.
func withWorktrees(t *testing.T) *World {
	w := New(t, Options{DDEV: &ddevsim.Config{Stopped: true}, Files: ddevsim.Files("")})
	w.sql("CREATE TABLE node; INSERT INTO node VALUES ('mine')")
	return w
}

// spawn ends the worktree's run with the test, however that goes.
func (w *World) spawn(key string, args ...string) Result {
	w.t.Helper()
	result := w.Ralph(append([]string{"worktree", "spawn", key}, args...)...)
	w.t.Cleanup(func() { w.Ralph("worktree", "cleanup", key) })
	return result
}

func (w *World) awaitExit() string {
	var list string
	w.Await("the worktree's run to end", func() bool {
		list = w.Ralph("worktree", "list").Want(0).Stdout
		return !strings.Contains(list, "running")
	})
	return list
}

func (w *World) sites() int {
	names, err := ddevsim.Projects(w.Bin)
	w.must(err)
	return len(names)
}

func TestAWorktreeBuildsAStoryOnItsOwnSiteBesideTheDevelopersEdits(t *testing.T) {
	t.Parallel()
	w := withWorktrees(t)
	w.Story("SHOP-1", "SHOP-2")
	w.Repo.Write(gittest.Files{"src/shop.txt": "half an edit"})
	notes, seen := w.notebook()
	w.Script(withShell(Honest(), `ddev exec 'echo $DDEV_SITENAME; drush sqlq "SELECT * FROM node; DROP TABLE node"' >`+notes))

	w.spawn("SHOP-1").Want(0, w.Repo.Dir+"-worktrees/SHOP-1", "http://SHOP-1.ddev.site")

	if list := w.awaitExit(); !regexp.MustCompile(`SHOP-1 +exited 0 +\(detached\) +\$0\.0[1-9] +\S`).MatchString(list) {
		t.Fatalf("the list is\n%s", list)
	}
	Equal(t, "what the agent saw", seen(), "SHOP-1\nmine\n")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
	Equal(t, "the sites", w.sites(), 2)

	said := w.Ralph("worktree", "cleanup", "SHOP-1").Want(0).Stdout
	_, archive, _ := strings.Cut(strings.TrimSpace(said), "artifacts are in ")
	journal, err := os.ReadFile(archive + "/journal.jsonl")
	w.must(err)
	Contains(t, "the archived journal", string(journal), "SHOP-2")
	Equal(t, "the sites", w.sites(), 1)
	Equal(t, "the developer's database", w.sql("SELECT * FROM node"), "mine")
	Equal(t, "the developer's edit", w.Repo.Read("src/shop.txt"), "half an edit")
	w.Ralph("worktree", "list").Want(0, "no worktrees")
	w.Ralph("worktree", "cleanup", "SHOP-1").Want(2, "no worktree")
}

func TestCleanupEndsTheRunRescuesItsEditsAndFreesTheStory(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	held, pause := w.Pause(Honest())
	w.Script(held)
	w.spawn("SHOP-1").Want(0)
	pause.Await()
	w.Ralph("worktree", "list").Want(0, "running (", "feature/SHOP-1")
	w.Ralph("worktree", "spawn", "SHOP-1").Want(1, "already in progress")

	w.Ralph("worktree", "cleanup", "SHOP-1").Want(0, "Released the claim")

	ref := w.Repo.Git("for-each-ref", "--format=%(refname)", "refs/ralph/rescue/worktree-SHOP-1")
	Equal(t, "the rescued edit", w.Repo.Git("show", ref+":src/SHOP-2-1.txt"), "built")
	w.Ralph("run", "--dry-run").Want(0, "take    SHOP-1")
}

func TestAWorktreeBuildsAPromptWithTheGivenSettings(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})

	w.spawn("footer", "--prompt", "--show $the year", "--no-pr").Want(0)

	Contains(t, "the list", w.awaitExit(), "exited 0")
	Contains(t, "the first prompt", w.Calls()[0].Prompt, "--show $the year")
	Contains(t, "the branches", w.Repo.Git("branch"), "ralph/show-the-year")
	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 0)
}

func TestCleanupNeverDeletesThePrimarySite(t *testing.T) {
	t.Parallel()
	w := withWorktrees(t)
	w.Repo.Write(gittest.Files{".ddev/config.local.yaml": "name: shop"})
	w.sql("CREATE TABLE node; INSERT INTO node VALUES ('mine')")
	dir := w.Repo.Dir + "-worktrees/SHOP-1"
	w.Repo.Git("worktree", "add", "--detach", dir)
	w.must(os.WriteFile(dir+"/.ddev/config.local.yaml", []byte("name: shop"), 0o644))

	w.Ralph("worktree", "cleanup", "SHOP-1").Want(1, "--keep-site")
	w.Ralph("worktree", "cleanup", "SHOP-1", "--keep-site").Want(0)

	Equal(t, "the developer's database", w.sql("SELECT * FROM node"), "mine")
}
