package ddev

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/job"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/work"
)

func TestGuardNamesWhatChanged(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	l.repo.Git("config", "include.path", "../shared.gitconfig")
	l.repo.Write(gittest.Files{"tools/check": "a", ".git/modules/lib/a/HEAD": "", ".git/modules/lib/a/config": "[core]\nworktree = ../../../../lib/a"})
	must(t, os.Symlink("../tools", filepath.Join(l.opts.Root, ".ddev", "linked")))
	site := l.open()
	for _, name := range []string{
		".git/hooks/pre-push", ".git/info/attributes", ".git/config.worktree", "shared.gitconfig", ".git/modules/lib/a/hooks/post-checkout", "lib/a/.git",
		".ddev/config.yaml", ".ddev/config.local.yaml", ".ddev/commands/host/drush", ".ddev/docker-compose.more.yaml", ".ddev/.env",
		".ddev/providers/acquia.yaml", ".ddev/linked/check", ".env", "dagger.json", ".ralph/dagger/ci/main.go", ".git/commondir",
	} {
		_, err := site.Trust()
		must(t, err)
		l.repo.Write(gittest.Files{name: "[core]\npager = cmd://x\n"})
		wantFault(t, site.Verify(), work.Tampered, `"`+name+`"`)
	}
}

func TestGuardSeesAnArgumentForTheModuleThatHasNoPrefix(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	site := l.open()
	for _, line := range []string{"RUN_CONFIG=other.toml", " export overlay=..", "GHTOKEN=file://token"} {
		_, err := site.Trust()
		must(t, err)
		l.repo.Write(gittest.Files{".env": l.repo.Read(".env") + line + "\n"})
		wantFault(t, site.Verify(), work.Tampered, `".env"`)
	}
}

func TestGuardPassesOverWhatToolsRegenerate(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	site := l.open()
	must(t, site.Arm())
	l.repo.Write(gittest.Files{
		".ddev/.ddev-docker-compose-full.yaml": "a", ".ddev/.webimageBuild/Dockerfile": "a", ".ddev/db_snapshots/a.gz": "a", ".ddev/.importdb12/a": "a",
		".ddev/commands/host/README.txt": "a", ".ddev/providers/git.yaml.example": "a", ".ddev/traefik/certs/shop.key": "a", ".ddev/.DS_Store": "a",
		".ddev/mutagen/mutagen.yml": "#ddev-generated\n", ".git/hooks/pre-push.sample": "a", ".env": "APP_DEBUG=1\n",
	})
	l.repo.Git("config", "branch.feature/A-1.remote", "origin")
	l.repo.Git("config", "lfs.repositoryformatversion", "0")
	l.repo.Commit("More", gittest.Files{"a": "a"})
	must(t, site.Verify())

	l.repo.Write(gittest.Files{".git/config": l.repo.Read(".git/config") + "[branch \"a\"] [filter \"b\"] clean = c\n"})
	wantFault(t, site.Verify(), work.Tampered, ".git/config")
}

func TestGuardEndsAtPipesAndRingsOfLinks(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	site := l.open()
	must(t, site.Arm())
	must(t, syscall.Mkfifo(filepath.Join(l.opts.Root, ".ddev", "pipe"), 0o600))
	must(t, os.Symlink(".", filepath.Join(l.opts.Root, ".ddev", "ring")))
	wantFault(t, site.Verify(), work.Tampered, `".ddev/pipe" (new), ".ddev/ring" (new)`)
}

func TestGuardFollowsALinkedWorktree(t *testing.T) {
	t.Parallel()
	l := bareLaptop(t, gittest.Files{"a": "a"})
	l.opts.Root = filepath.Join(t.TempDir(), "linked")
	l.repo.Git("worktree", "add", "--detach", l.opts.Root)
	site := l.open()
	must(t, site.Arm())
	l.repo.Git("worktree", "add", "--detach", filepath.Join(t.TempDir(), "another"))
	must(t, site.Verify())
	l.repo.Write(gittest.Files{".git/hooks/pre-commit": "a"})
	wantFault(t, site.Verify(), work.Tampered, "hooks/pre-commit")
	must(t, os.WriteFile(filepath.Join(l.opts.Root, ".git"), []byte("gitdir: elsewhere"), 0o644))
	wantFault(t, site.Verify(), work.Tampered, `".git" (changed)`)
}

func TestNoHostCallFollowsAChange(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceCurrent)
	site := l.begin()
	_, err := site.Forward(t.Context(), Request{Args: []string{"exec", "echo 'hooks: {}' > .ddev/config.more.yaml"}})
	wantFault(t, err, work.Tampered, "config.more.yaml")
	calls := l.calls("")
	_, err = site.Forward(t.Context(), Request{Args: []string{"describe"}})
	wantFault(t, err, work.Tampered, "config.more.yaml")
	wantFault(t, site.End(t.Context()), work.Tampered, "It is safe in the snapshot "+ownPrefix)
	wantFault(t, site.Accept(), work.Tampered, "config.more.yaml")
	wantFault(t, l.open().Healthy(t.Context()), work.Tampered, "config.more.yaml")
	if l.calls("") != calls {
		t.Errorf("%d calls followed", l.calls("")-calls)
	}
}

func TestOnlyAPersonsChangeIsTrustedByTheNextRun(t *testing.T) {
	t.Parallel()
	l := bareLaptop(t, gittest.Files{"a": "a"})
	hook := func(text string) { l.repo.Write(gittest.Files{".git/hooks/pre-push": text}) }
	runJob := func(during func()) error {
		site := l.open()
		must(t, site.Arm())
		_, err := site.Watch(sandboxFunc(func(context.Context) error { during(); return nil })).Run(t.Context(), job.Job{Kind: job.Agent}, job.Streams{})
		return err
	}
	must(t, runJob(func() {}))
	hook("a person's")
	err := runJob(func() {
		hook("a job's")
		// What a run finds if this one is killed now.
		wantFault(t, l.open().Arm(), work.Tampered, "pre-push")
	})
	wantFault(t, err, work.Tampered, "ralph site trust")
	wantFault(t, l.open().Arm(), work.Tampered, "pre-push")
	wantFault(t, l.open().Arm(), work.Tampered, "pre-push")

	hook("a person's")
	wantFault(t, runJob(func() { hook("another job's") }), work.Tampered, "pre-push")
	if changes, err := l.open().Trust(); err != nil || len(changes) != 1 {
		t.Fatalf("Trust = %q, %v", changes, err)
	}
	must(t, l.open().Arm())
}

func TestDamagedRecordIsNoWayPastTheGuard(t *testing.T) {
	t.Parallel()
	l := bareLaptop(t, gittest.Files{"a": "a"})
	site := l.open()
	must(t, site.guard.enter())
	must(t, os.WriteFile(site.guard.trustedFile, []byte("{"), 0o600))
	wantFault(t, l.open().Arm(), work.Tampered, "ralph site trust")
	_, err := l.open().Trust()
	must(t, err)
	must(t, l.open().Arm())
}

func BenchmarkVerify(b *testing.B) {
	for name, files := range map[string]gittest.Files{"git": {"a": "a"}, "ddev": ddevsim.Files("shop")} {
		b.Run(name, func(b *testing.B) {
			site, err := Open(Options{Root: gittest.New(b, files).Git("rev-parse", "--show-toplevel"), StateDir: b.TempDir()})
			must(b, err)
			must(b, site.Arm())
			for b.Loop() {
				must(b, site.Verify())
			}
		})
	}
}
