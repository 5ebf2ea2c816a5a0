package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
)

func makePrivate(t *testing.T, p Private, warn func(string)) *git.Repo {
	t.Helper()
	as, err := p.Describe()
	if err != nil {
		t.Fatal(err)
	}
	repo, err := p.Make(as, warn)
	if err == nil {
		err = Fill(repo)
	}
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func privateOf(t *testing.T, owner gittest.Repo) Private {
	return Private{Owner: owner.Repo, Home: journal.Home(t.TempDir()), Loop: config.Loop{Base: "develop", Remote: "origin"}, Environ: gittest.Environ()}
}

func TestThePrivateWorktreeIsReusedOrMadeAgain(t *testing.T) {
	t.Parallel()
	owner := gittest.New(t, gittest.Files{"a.txt": "a"})
	p := privateOf(t, owner)
	installed := filepath.Join(p.Dir(), "installed")
	for _, c := range []struct {
		name, deleted string
		reused, warns bool
	}{
		{name: "untouched", reused: true},
		{name: "its folder deleted", deleted: p.Dir()},
		{name: "git's record deleted", deleted: filepath.Join(owner.GitDir, "worktrees"), warns: true},
	} {
		makePrivate(t, p, func(text string) { t.Error(text) })
		if err := os.WriteFile(installed, nil, 0o644); err != nil || os.RemoveAll(c.deleted) != nil {
			t.Fatal(c.name, err)
		}
		warned := false
		repo := makePrivate(t, p, func(string) { warned = true })
		_, gone := os.Stat(installed)
		if text, _ := os.ReadFile(filepath.Join(repo.Dir, "a.txt")); string(text) != "a" || (gone == nil) != c.reused || warned != c.warns {
			t.Errorf("%s: a.txt holds %q, the installed file gives %v, warned %v", c.name, text, gone, warned)
		}
		if list := owner.Git("worktree", "list"); strings.Count(list, "\n") != 1 || !strings.Contains(list, "detached") {
			t.Errorf("%s: the worktrees are\n%s", c.name, list)
		}
	}
}

func TestOnlyFilesThatBothSidesIgnoreAreCopied(t *testing.T) {
	t.Parallel()
	owner := gittest.New(t, gittest.Files{".gitignore": ".env\ndeps/\n*.local\ndata/\n", "config/app.yml": "committed"})
	repo := makePrivate(t, privateOf(t, owner), nil)
	owner.Write(gittest.Files{
		".gitignore": ".env\ndeps/\n*.local\ndata/\nsecret\n", "secret": "x", ".env": "old", "api/.env": "x", "deps/lib/.env": "x",
		"config/app.yml": "edited", "config/ä b.local": "x", "data/seed.sql": "x", "data/huge.bin": "x",
	})
	if err := os.Symlink("lib", filepath.Join(owner.Dir, "deps", "link")); err != nil {
		t.Fatal(err)
	}
	check := func(patterns, want []string, warnings int) {
		t.Helper()
		got, err := CopyIgnored(owner.Repo, repo, patterns, func(string) { warnings-- })
		if err != nil || !slices.Equal(got, want) || warnings != 0 {
			t.Errorf("%q: copied %q, %v; %d warnings are missing", patterns, got, err, warnings)
		}
	}
	check([]string{"**/.env", "config", "data/*.sql", "secret", "absent"}, []string{".env", "api/.env", "config/ä b.local", "data/seed.sql"}, 2)
	owner.Write(gittest.Files{".env": "newer"})
	check([]string{".env", "deps", "deps/**"}, []string{".env", "deps"}, 0)
	for name, want := range map[string]string{".env": "newer", "deps/link/.env": "x", "config/app.yml": "committed", "secret": "", "data/huge.bin": ""} {
		if got, _ := os.ReadFile(filepath.Join(repo.Dir, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}
