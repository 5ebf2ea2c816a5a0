package cli

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
)

// user runs commands in one repository, with one state folder.
type user struct {
	gittest.Repo
	t     *testing.T
	state string
}

func newUser(t *testing.T, files gittest.Files) user {
	return user{Repo: gittest.New(t, files), t: t, state: t.TempDir()}
}

func (u user) ralph(line string, code int, want ...string) string {
	u.t.Helper()
	got := invoke(u.t, u.Dir, []string{"XDG_STATE_HOME=" + u.state, "XDG_CACHE_HOME=" + u.state + "/cache"}, strings.Fields(line)...)
	text := got.stdout + got.stderr
	if got.code != code || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(text, part) }) {
		u.t.Fatalf("ralph %s: want exit code %d and %q, got %d:\n%s", line, code, want, got.code, text)
	}
	return text
}

func (u user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u user) home() journal.Home {
	home, err := journal.HomeOf(func(string) string { return u.state }, u.Dir)
	u.must(err)
	return home
}

// startRun leaves a run at work on a story from Jira. Closing the journal makes it an interrupted one.
func (u user) startRun(key string) *journal.Journal {
	log, err := journal.Open(u.home(), "ralph run", func(text string) string { return text })
	u.must(err)
	u.t.Cleanup(func() { log.Close() })
	u.must(log.Add("", &journal.RunStarted{Command: "ralph run"}))
	u.must(log.Add(key, &journal.Claiming{Branch: "feature/" + key, Claim: &journal.Claim{Backlog: "jira"}}))
	return log
}

// files returns the mode and the bytes of everything in the repository, its git folder included.
func (u user) files() map[string]string {
	files := map[string]string{}
	u.must(fs.WalkDir(os.DirFS(u.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			info, _ := entry.Info()
			data, _ := os.ReadFile(filepath.Join(u.Dir, name))
			files[name] = info.Mode().String() + string(data)
		}
		return err
	}))
	return files
}

func (u user) wantFiles(when string, want map[string]string) {
	u.t.Helper()
	got := u.files()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for name := range all {
		if got[name] != want[name] {
			u.t.Errorf("%s, %s is %.200q, want %.200q", when, name, got[name], want[name])
		}
	}
}

const initAll = "init --runtime dagger --workflow --prove-workflow --skills --hub-template"

func TestInitThenUninitLeavesEveryByte(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ committed, loose gittest.Files }{
		"a bare project":  {},
		"saved elsewhere": {loose: gittest.Files{".env": "\ufeffA=1\r\nB=2", ".git/info/exclude": "*.log\r\n/.env"}},
		"empty files":     {loose: gittest.Files{".env": "", ".git/info/exclude": ""}},
		"its own files": {committed: gittest.Files{
			".env": "A=1\n", "dagger.json": `{"name": "shop"}`, ".github/workflows/ralph.yml": "mine", "ralph.toml": "max = 2",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, gittest.Files{"go.mod": "module shop\n"})
			if c.committed != nil {
				u.Commit("Own files", c.committed)
			}
			u.Write(c.loose)
			u.must(os.Mkdir(filepath.Join(u.Dir, "docs"), 0o755))
			before := u.files()
			u.ralph(initAll, 0)
			u.ralph("bridge install", 0)
			wired := u.files()
			u.ralph("uninit --dry-run", 0, "Would remove:", ".ralph/dagger")
			u.wantFiles("after the dry run", wired)
			u.ralph("uninit", 0, "Removed:", ".ralph/dagger")
			if text := u.ralph("uninit", 0); strings.Contains(text, "Removed:") {
				t.Errorf("the second time:\n%s", text)
			}
			u.wantFiles("in the end", before)
		})
	}
}

func TestUninitKeepsEditsAndCommitsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t, gittest.Files{"go.mod": "module shop\n"})
	u.ralph(initAll, 0)
	head := u.Commit("Set up ralph", nil)
	edits := gittest.Files{"ralph.toml": "max = [broken", ".ralph/dagger/notes.txt": "mine", "dagger.json": u.Read("dagger.json") + "\n"}
	u.Write(edits)
	u.Write(gittest.Files{".env": "\ufeff" + u.Read(".env") + "PASSWORD=hush\n", ".git/info/exclude": u.Read(".git/info/exclude") + "*.bak\n"})

	u.ralph("uninit", 0, "ralph.toml: it was edited", "git rm -f ralph.toml", "rm .ralph/dagger/notes.txt", "dagger.json: it was edited",
		"git rm --cached --ignore-unmatch .claude/skills/ralph-loop/SKILL.md", "git no longer ignores .env")

	edits[".env"] = "\ufeffPASSWORD=hush\n"
	for name, want := range edits {
		if got := u.Read(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if rules := u.Read(".git/info/exclude"); !strings.HasSuffix(rules, "*.bak\n") || strings.Contains(rules, "ralph") {
		t.Errorf("the rules are %q", rules)
	}
	if u.Git("rev-parse", "HEAD") != head || u.Git("diff", "--cached") != "" {
		t.Error("something was committed or staged")
	}
}

// follow runs the git command that the text gives after a label.
func (u user) follow(text, label string) {
	u.t.Helper()
	_, rest, found := strings.Cut(text, label+" git ")
	if !found {
		u.t.Fatalf("no git command after %q in:\n%s", label, text)
	}
	command, _, _ := strings.Cut(rest, "\n")
	u.Git(strings.Fields(command)...)
}

func TestOneCommandRemovesASetUpThatCameThroughGit(t *testing.T) {
	t.Parallel()
	u := newUser(t, gittest.Files{"go.mod": "module shop\n", "cart/cart.go": "package cart\n"})
	u.ralph("init --runtime host --workflow --skills", 0)
	u.Commit("Set up ralph", nil)
	u.must(os.Remove(filepath.Join(u.Dir, ".git/ralph-init.json"))) // a clone has none

	below := u
	below.Repo = gittest.Repo{Repo: u.WithEnv()}
	below.Dir = filepath.Join(u.Dir, "cart")
	text := below.ralph("uninit", 0, "  cd "+u.Dir+"\n", "Nothing was removed.")
	u.follow(text, "to remove:")
	u.follow(text, "to remove:")
	if text := u.ralph("uninit", 0); strings.TrimSpace(text) != "There is nothing to remove." {
		t.Errorf("afterwards:\n%s", text)
	}
}

func TestInitLeavesAnEnvAloneThatIsNotTheCheckoutsToChange(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]func(env, shared string) error{
		"a link":    func(env, shared string) error { return os.Symlink(shared, env) },
		"a folder":  func(env, _ string) error { return os.Mkdir(env, 0o755) },
		"read-only": func(env, _ string) error { return os.WriteFile(env, []byte("A=1\n"), 0o444) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, shared := newUser(t, gittest.Files{"go.mod": "module shop\n"}), filepath.Join(t.TempDir(), "env")
			u.must(os.WriteFile(shared, []byte("A=1\n"), 0o600))
			u.must(create(filepath.Join(u.Dir, ".env"), shared))
			before := u.files()
			u.ralph("init --runtime dagger", 0, ".ralph/dagger/.env")
			if got := u.files()[".env"]; got != before[".env"] {
				t.Errorf(".env is now %q", got)
			}
			if text := u.ralph("uninit", 0); strings.Contains(text, "Kept:") || strings.Contains(text, "warning") {
				t.Errorf("something stays:\n%s", text)
			}
			u.wantFiles("in the end", before)
		})
	}
}

func TestUninitKeepsAnEditedModuleHidden(t *testing.T) {
	t.Parallel()
	u := newUser(t, gittest.Files{"go.mod": "module shop\n"})
	u.ralph("init --runtime dagger", 0)
	u.Write(gittest.Files{".ralph/dagger/ci/main.go": "package mine"})
	u.ralph("uninit", 0, "rm -r .ralph/dagger", "ralph's lines in .git/info/exclude: they hide")
	if u.Read(".ralph/dagger/ci/main.go") != "package mine" || u.Git("status", "--short") != "" {
		t.Error("the edit is gone, or git sees the module")
	}
}

func TestUninitFollowsNoLinkOutOfTheRepository(t *testing.T) {
	t.Parallel()
	u, outside := newUser(t, gittest.Files{"go.mod": "module shop\n"}), user{Repo: gittest.New(t, gittest.Files{"README": ""}), t: t}
	u.ralph(initAll, 0)
	for _, name := range []string{".env", ".ralph", ".claude", "ralph.toml", ".git/info"} {
		target := filepath.Join(outside.Dir, filepath.Base(name))
		u.must(os.Rename(filepath.Join(u.Dir, name), target))
		u.must(os.Symlink(target, filepath.Join(u.Dir, name)))
	}
	before := outside.files()
	text := u.ralph("uninit", 0, "ralph.toml: it is a symbolic link", "SKILL.md: it lies outside", ".ralph/dagger: it lies outside", "in "+filepath.Join(outside.Dir, ".env")+", delete")
	outside.wantFiles("outside", before)
	if strings.Contains(text, "rm -r .ralph") {
		t.Errorf("it suggests deleting through a link:\n%s", text)
	}
}

func TestUninitRefusesDuringARunAndNamesWhatAnInterruptedOneLeft(t *testing.T) {
	t.Parallel()
	u := newUser(t, gittest.Files{"go.mod": "module shop\n"})
	u.ralph("init --runtime host", 0)
	log := u.startRun("SHOP-1")
	u.Git("branch", "feature/SHOP-1")
	u.Git("branch", "saved/my-own")
	u.Git("branch", "saved-work-SHOP-1-72bec80e")
	u.Git("update-ref", "refs/ralph/work/SHOP-1", "HEAD")
	private := u.home().Path("private", "shop")
	u.Git("worktree", "add", "--detach", private)
	u.Write(gittest.Files{".ddev/db_snapshots/ralph-own-1.gz": "data"})
	u.must(os.MkdirAll(u.home().Path("site"), 0o700))
	u.must(os.WriteFile(u.home().Path("site", "database.json"), []byte(`{"own": {"name": "ralph-own-1"}}`), 0o600))
	before := u.files()

	u.ralph("uninit", 1, "removes nothing while")
	u.ralph("uninit --dry-run", 0, "removes nothing while", "Would remove:")
	u.wantFiles("after the refusal", before)

	log.Close()
	u.ralph("uninit", 0, "still claimed in Jira", "snapshot ralph-own-1", "rm -r .ddev/db_snapshots/ralph-own-1.gz",
		"git branch -d feature/SHOP-1 saved-work-SHOP-1-72bec80e\n", "saved work (1)", "git worktree remove ", string(u.home())+": ")
	delete(before, "ralph.toml")
	delete(before, ".git/ralph-init.json")
	u.wantFiles("in the end", before)
}
