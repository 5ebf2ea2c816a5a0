package ddev

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/jsonfile"
	"ralph/internal/work"
)

const (
	likeHusky     = `git config core.hooksPath .husky/_; mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; echo 'husky 9' >.husky/_/h; echo '. h' >.husky/_/pre-commit`
	likePreCommit = `cd .git/hooks; mv pre-commit pre-commit.legacy; echo '# by https://pre-commit.com' >pre-commit; rm pre-push`
)

// withHooks is a checkout whose developer has two hooks of their own.
func withHooks(t *testing.T) *laptop {
	t.Helper()
	l := bareLaptop(t, gittest.Files{"tools/check": "lefthook"})
	inCheckout(t, l, "mkdir -p .git/hooks; echo mine >.git/hooks/pre-commit; chmod 750 .git/hooks/pre-commit; ln -s ../../tools/check .git/hooks/pre-push")
	return l
}

func inCheckout(t *testing.T, l *laptop, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = l.opts.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func runScript(t *testing.T, l *laptop, kind job.Kind, script string) error {
	t.Helper()
	site := l.open()
	must(t, site.Arm())
	_, err := site.Watch(sandboxFunc(func(context.Context) error { inCheckout(t, l, script); return nil })).Run(t.Context(), job.Job{Kind: kind}, job.Streams{})
	return err
}

const showHooks = `cat .git/config; cd .git/hooks; for f in $(ls | grep -v sample); do echo $f $(ls -l $f | cut -c1-10) $(cat $f); done`

func TestHooksThatAJobInstallsAreUndone(t *testing.T) {
	t.Parallel()
	for script, kind := range map[string]job.Kind{
		likeHusky: job.Agent, likePreCommit: job.Agent, "echo ours >.git/hooks/post-merge; echo more >>.git/hooks/pre-commit": job.Gate,
	} {
		l := withHooks(t)
		before := inCheckout(t, l, showHooks)
		must(t, runScript(t, l, kind, script))
		if after := inCheckout(t, l, showHooks); after != before {
			t.Errorf("%s left\n%s\nin place of\n%s", script, after, before)
		}
	}
}

func TestHooksAreUndoneAfterAKill(t *testing.T) {
	t.Parallel()
	l := withHooks(t)
	before := inCheckout(t, l, showHooks)
	must(t, l.open().guard.enter())
	inCheckout(t, l, likeHusky+"; "+likePreCommit)
	must(t, l.open().Arm())
	kept, err := os.ReadFile(filepath.Join(l.opts.StateDir, "undone-hooks", "pre-commit"))
	if after := inCheckout(t, l, showHooks); after != before || err != nil || !strings.Contains(string(kept), "pre-commit.com") {
		t.Errorf("got\n%s\nand the copy %q, %v", after, kept, err)
	}
}

func TestTheHooksBehindADevelopersHooksPathAreGuarded(t *testing.T) {
	t.Parallel()
	l := withHooks(t)
	inCheckout(t, l, likeHusky)
	must(t, runScript(t, l, job.Gate, "git config core.hooksPath other; echo 'husky 10' >.husky/_/h; echo words >.husky/README"))
	if got := inCheckout(t, l, "git config core.hooksPath; cat .husky/_/h"); got != ".husky/_\nhusky 9\n" {
		t.Errorf("got %q", got)
	}
	// The hooks that husky calls may be tracked, so they are never undone.
	wantFault(t, runScript(t, l, job.Gate, "echo husky >.husky/post-checkout"), work.Tampered, ".husky/post-checkout")
}

func TestUndoingHooksExcusesNothingElse(t *testing.T) {
	t.Parallel()
	for script, name := range map[string]string{
		likeHusky + "; git config core.pager less":    ".git/config",
		"rm -r .git/hooks; ln -s ../tools .git/hooks": ".git/hooks",
	} {
		l := withHooks(t)
		wantFault(t, runScript(t, l, job.Gate, script), work.Tampered, name)
		if got := inCheckout(t, l, "ls tools"); got != "check\n" {
			t.Errorf("the project's own folder holds %q", got)
		}
	}
}

func TestARecordThatKnowsNoHooksPathStillServes(t *testing.T) {
	t.Parallel()
	l := withHooks(t)
	inCheckout(t, l, likeHusky)
	g := l.open().guard
	must(t, g.enter())
	for _, name := range g.scanner.viaHooksPath {
		delete(g.trusted, name)
	}
	must(t, jsonfile.Write(g.trustedFile, g.trusted, 0o600))
	must(t, os.Remove(g.hooksFile))
	must(t, l.open().Arm())
}
