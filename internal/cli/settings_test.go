package cli

import (
	"bytes"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

func TestSettingsComeFromTheBaseBranch(t *testing.T) {
	t.Parallel()
	file := func(text string) gittest.Files { return gittest.Files{"ralph.toml": text} }
	for name, tc := range map[string]struct {
		arrange func(gittest.Repo)
		environ []string
		config  string
		max     int
		base    string
		says    string
	}{
		"no file": {arrange: func(gittest.Repo) {}, max: 5, base: "develop"},
		"no develop": {max: 1, base: "trunk", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("max = 1"))
			r.Git("branch", "-m", "trunk")
		}},
		"not committed": {max: 5, base: "develop", says: "not committed on develop", arrange: func(r gittest.Repo) {
			r.Write(file("max = 1"))
		}},
		"loosened on a branch": {max: 1, base: "develop", says: "differs from ralph.toml on develop", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("max = 1"))
			r.Git("switch", "-c", "feature/X-1")
			r.Commit("Loosen", file("max = 9\nbase = 'feature/X-1'"))
		}},
		"checked out with CRLF": {max: 1, base: "develop", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("max = 1\n"))
			r.Write(file("max = 1\r\n"))
		}},
		"local is newer": {max: 1, base: "develop", arrange: func(r gittest.Repo) {
			r.AddOrigin()
			r.Commit("Set", file("max = 1"))
		}},
		"remote is newer": {max: 2, base: "develop", says: "ralph.toml on origin/develop", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("max = 1"))
			r.Commit("Raise", file("max = 2"))
			r.AddOrigin()
			r.Git("reset", "--hard", "HEAD~")
		}},
		"the file names another base": {max: 2, base: "staging", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("base = 'staging'\nmax = 1"))
			r.Git("switch", "-c", "staging")
			r.Commit("Raise", file("base = 'staging'\nmax = 2"))
		}},
		"only the other base has a file": {max: 2, base: "staging", arrange: func(r gittest.Repo) {
			r.Git("switch", "-c", "staging")
			r.Commit("Set", file("base = 'staging'\nmax = 2"))
		}},
		"the bases disagree": {says: "make them agree", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("base = 'staging'"))
			r.Git("switch", "-c", "staging")
			r.Commit("Differ", file("base = 'develop'"))
		}},
		"a variable names the base": {environ: []string{"RALPH_BASE=staging"}, max: 2, base: "staging", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("max = 1"))
			r.Git("switch", "-c", "staging")
			r.Commit("Raise", file("base = 'develop'\nmax = 2"))
		}},
		"a file on disk": {config: "ralph.toml", max: 2, base: "develop", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("max = 1\nattempts = 0"))
			r.Write(file("max = 2"))
		}},
		"a missing file on disk": {config: "other.toml", says: "other.toml: no such file", arrange: func(gittest.Repo) {}},
		"a bad file": {says: "ralph.toml on develop: unknown setting mx; did you mean max?", arrange: func(r gittest.Repo) {
			r.Commit("Set", file("mx = 1"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, gittest.Files{"README.md": "A project."})
			tc.arrange(repo)
			var said bytes.Buffer
			environ := append(append(gittest.Environ(), "XDG_STATE_HOME="+t.TempDir()), tc.environ...)
			call := Invocation{Dir: repo.Dir, Environ: environ, Stdout: &said, Stderr: &said}
			a := &app{Invocation: call, caller: call, configFile: tc.config}
			p, err := a.project()
			switch {
			case (err != nil) != (tc.base == ""):
				t.Fatalf("got the error %v", err)
			case err != nil:
				said.WriteString(err.Error())
			case p.Settings.Loop.Max != tc.max || p.Settings.Loop.Base != tc.base:
				t.Errorf("got max %d on %s, want %d on %s", p.Settings.Loop.Max, p.Settings.Loop.Base, tc.max, tc.base)
			}
			if !strings.Contains(said.String(), tc.says) || (tc.says == "" && said.Len() > 0) {
				t.Errorf("said %q, want %q", said.String(), tc.says)
			}
		})
	}
}
