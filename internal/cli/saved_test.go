package cli

import (
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

const (
	savedAttempt = "refs/ralph/attempts/SHOP-1/72bec80e7de6"
	savedBranch  = "saved/attempts/SHOP-1/72bec80e7de6"
)

// withSavedWork has one commit under each of the refs, and returns that commit.
func withSavedWork(t *testing.T, refs ...string) (user, string) {
	u := newUser(t, gittest.Files{"cart.php": "old"})
	commit := u.Commit("Saved by ralph: the last attempt", gittest.Files{"cart.php": "saved", "local.ini": "theirs"})
	for _, ref := range refs {
		u.Git("update-ref", ref, commit)
	}
	u.Git("reset", "--hard", "HEAD~")
	return u, commit
}

func TestSavedListsEveryKindOfRefWithNoJournal(t *testing.T) {
	t.Parallel()
	refs := []string{savedAttempt, "refs/ralph/rescue/0161ebae861b", "refs/ralph/rescue/worktree-SHOP-2/20260301-090000.000", "refs/ralph/work/SHOP-3"}
	u, commit := withSavedWork(t, refs...)
	u.ralph("saved", 0, append(refs, commit[:8], "  the last attempt\n", "SHOP-3: the attempt in progress")...)
	u.ralph("saved list --json", 0, `"commit": "`+commit)
	u.ralph("saved restore "+commit[:8], 2, "give the whole ref")
	u.ralph("saved restore SHOP-1", 0, savedBranch)
	u.ralph("saved restore nothing", 2, "no saved work is called")
}

func TestRestoreWorksAgainAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	u, commit := withSavedWork(t, savedAttempt)
	base := u.Git("branch", "--show-current")
	want := func(branch, name, text string) {
		t.Helper()
		if on, got := u.Git("branch", "--show-current"), u.Read(name); on != branch || got != text {
			t.Fatalf("on %s %s is %q; want %q on %s", on, name, got, text, branch)
		}
	}
	u.Write(gittest.Files{"cart.php": "my edit"})
	u.ralph("saved restore 72bec80e7de6", 0, "uncommitted changes", "git switch "+savedBranch)
	want(base, "cart.php", "my edit")

	u.Write(gittest.Files{"cart.php": "old", "local.ini": "mine", ".git/info/exclude": "local.ini\n"})
	u.ralph("saved restore 72bec80e7de6", 0, "git refused")
	want(base, "local.ini", "mine")

	u.Git("clean", "-fX")
	u.ralph("saved restore "+savedAttempt, 0, "To go back: git switch "+base)
	u.ralph("saved restore "+savedAttempt, 0, "already")
	want(savedBranch, "cart.php", "saved")

	u.Commit("More", gittest.Files{"cart.php": "carried on"})
	u.Git("switch", base)
	u.ralph("saved restore "+commit[:7], 0)
	want(savedBranch, "cart.php", "carried on")

	u.Git("reset", "--hard", base)
	u.ralph("saved restore "+savedAttempt, 0)
	want(savedBranch+"-2", "cart.php", "saved")
}

func TestTheAdviceCopiesAllOfEachKindOfSavedWork(t *testing.T) {
	t.Parallel()
	u := newUser(t, gittest.Files{"a": "old", "b": "old"})
	base, edits := u.Git("branch", "--show-current"), gittest.Files{"a": "new", "b": "new"}
	u.Write(edits)
	stash := u.Git("stash", "create")
	u.Git("switch", "--detach")
	snapshot := u.Commit("Saved by ralph: edits", nil)
	u.Git("switch", "--detach", base)
	u.Commit("One", gittest.Files{"a": "new"})
	commits := u.Commit("Two", edits)
	u.Git("switch", base)
	u.Commit("The base moves on", gittest.Files{"c": "new"})
	for name, commit := range map[string]string{"stash": stash, "snapshot": snapshot, "commits": commits} {
		u.Git("update-ref", "refs/ralph/rescue/"+name, commit)
		text := u.ralph("saved restore "+name, 0)
		u.follow(text, "To go back:")
		u.follow(text, "run there:")
		if got := u.Read("a") + u.Read("b") + u.Read("c"); got != "newnewnew" {
			t.Errorf("%s: the files are %q", name, got)
		}
		u.Git("reset", "--hard")
	}
}

func TestRestoreGetsPastABranchCalledSaved(t *testing.T) {
	t.Parallel()
	u, _ := withSavedWork(t, savedAttempt)
	u.Git("branch", "saved")
	u.ralph("saved restore "+savedAttempt, 0, "saved-attempts-SHOP-1-72bec80e7de6", "on that branch now")
}

func TestDropCanBeUndoneAndSparesWhatARunNeeds(t *testing.T) {
	t.Parallel()
	const pin, rescue, other = "refs/ralph/work/SHOP-1", "refs/ralph/rescue/SHOP-1/0161ebae861b", "refs/ralph/work/SHOP-12"
	u, commit := withSavedWork(t, savedAttempt, pin, rescue, other)
	before, log := u.Git("for-each-ref", "refs/ralph"), u.startRun("SHOP-1")
	u.ralph("saved drop "+rescue, 1, "is working on SHOP-1")
	u.ralph("saved restore "+pin, 0, "a run is in progress")
	log.Close()
	u.ralph("saved restore "+pin, 0, "is not finished")
	u.ralph("saved drop "+other+" "+savedAttempt, 1, "the interrupted run on SHOP-1")

	beside := u
	beside.Repo = gittest.Repo{Repo: u.WithEnv()}
	beside.Dir = t.TempDir()
	u.Git("worktree", "add", "--detach", beside.Dir)
	beside.ralph("saved drop "+pin, 1, "the interrupted run on SHOP-1")

	text := u.ralph("saved drop "+rescue+" "+other, 0, commit)
	if left := u.Git("for-each-ref", "--format=%(refname)", "refs/ralph"); left != savedAttempt+"\n"+pin {
		t.Errorf("left: %s", left)
	}
	for line := range strings.Lines(text) {
		if undo, ok := strings.CutPrefix(line, "  git "); ok {
			u.Git(strings.Fields(undo)...)
		}
	}
	if after := u.Git("for-each-ref", "refs/ralph"); after != before {
		t.Errorf("after the undo:\n%s", after)
	}
}
