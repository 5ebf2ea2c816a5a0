package ddev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/ddevsim"
)

// endless returns a command that runs until it is killed, and a function that reports whether it still runs.
// It starts a new process again and again, as a test runner does.
func endless(t *testing.T) (line string, running func() bool) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in's container has a /proc only on Linux")
	}
	file := filepath.Join(t.TempDir(), "pid")
	var pid int
	running = func() bool {
		text, _ := os.ReadFile(file)
		if _, err := fmt.Sscan(string(text), &pid); err != nil {
			t.Fatalf("the command never started: %v", err)
		}
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // empty once it has ended
		return len(command) > 0
	}
	t.Cleanup(func() {
		if running() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return fmt.Sprintf(`sh -c 'echo $PPID' >%s; echo started; exec >/dev/null 2>&1; while :; do sleep 0.05 || true; done`, file), running
}

// startJob returns when the command has printed something. The function that it returns stops the job.
func startJob(t *testing.T, site *Site, line string) (stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	output, stdout := io.Pipe()
	ended := make(chan error)
	go func() {
		_, err := site.Forward(ctx, Request{Args: []string{"exec", line}, Stdout: stdout})
		stdout.Close()
		ended <- err
	}()
	_, err := output.Read(make([]byte, 100))
	must(t, err)
	return func() error {
		cancel()
		return <-ended
	}
}

func TestStoppedCommandEndsInTheContainerAndOthersGoOn(t *testing.T) {
	t.Parallel()
	site := newLaptop(t, ddevsim.Config{}).open()
	first, firstRuns := endless(t)
	second, secondRuns := endless(t)
	stopFirst, stopSecond := startJob(t, site, first), startJob(t, site, second)

	if err := stopFirst(); !errors.Is(err, context.Canceled) || firstRuns() || !secondRuns() {
		t.Errorf("got %v; the stopped command runs: %t, the other: %t", err, firstRuns(), secondRuns())
	}
	_ = stopSecond()
}

func TestCommandsOfAKilledRunEndButNotTheDevelopers(t *testing.T) {
	t.Parallel()
	for _, source := range []string{config.SourceCurrent, config.SourceNone} {
		l := withData(t, source)
		jobs, jobRuns := endless(t)
		own, ownRuns := endless(t)
		detached := func(line string) string { return "{ " + line + "; } 2>/dev/null | head -1 & sleep 0.01" }
		killed := l.begin()
		l.forward(killed, "exec", detached(jobs))
		l.ddev("exec", detached(own))
		must(t, killed.Close())
		if !jobRuns() {
			t.Fatal("the command ended by itself")
		}

		must(t, l.open().End(t.Context()))

		if jobRuns() || !ownRuns() {
			t.Errorf("with the source %s the job's command runs: %t, the developer's: %t", source, jobRuns(), ownRuns())
		}
	}
}

func TestEndInstallsPackagesBeforeTheRestoreAndRebuildsCachesAfterIt(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceCurrent)
	l.repo.Write(gittest.Files{
		".ddev/config.app.yaml":              "composer_root: app",
		"app/composer.lock":                  `{"packages": [{"name": "drupal/token", "version": "1.0.0"}]}`,
		"app/vendor/composer/installed.json": `{"packages": [], "dev": true}`,
		"app/vendor/bin/composer":            "#!/bin/sh\necho \"$@\" >ran; drush sqlq \"INSERT INTO node VALUES ('a script')\"",
	})
	must(t, os.Chmod(filepath.Join(l.opts.Root, "app/vendor/bin/composer"), 0o755))
	must(t, l.begin().End(t.Context()))

	l.wantNodes("mine")
	if ran, tables := l.repo.Read("app/ran"), l.sql("SHOW TABLES"); !strings.HasPrefix(ran, "install") || !strings.Contains(tables, "cache_default") {
		t.Errorf("composer ran %q, and the tables are %q", ran, tables)
	}
}

func TestDatabaseComesBackWhenTheCachesCannotBeRebuilt(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	l.opts.DDEV.Rebuild = "false"
	must(t, l.begin().End(t.Context()))
	l.wantNodes("mine")
	if last := l.log[len(l.log)-1]; !strings.Contains(last, "the site may not load") {
		t.Errorf("the last word is %q", last)
	}
}

func TestComposerRunsOnlyWhenVendorDiffersFromTheLock(t *testing.T) {
	t.Parallel()
	const (
		core    = `{"name": "drupal/core", "version": "dev-main", "dist": {"reference": "a"}}`
		unit    = `{"name": "phpunit/phpunit", "version": "9.6.0"}`
		lock    = `{"packages": [` + core + `], "packages-dev": [` + unit + `]}`
		install = "composer install --no-interaction"
	)
	for name, c := range map[string]struct{ lock, installed, want string }{
		"the same":         {lock, `{"dev": true, "packages": [` + unit + `,` + core + `]}`, ""},
		"without dev":      {lock, `{"dev": false, "packages": [` + core + `]}`, ""},
		"one removed":      {lock, `{"dev": true, "packages": [` + unit + `]}`, install},
		"another commit":   {lock, `{"dev": false, "packages": [` + strings.Replace(core, `"a"`, `"b"`, 1) + `]}`, install + " --no-dev"},
		"nothing there":    {lock, "", install},
		"no lock to go by": {"", `{"dev": true, "packages": [` + unit + `]}`, ""},
	} {
		dir := t.TempDir()
		must(t, os.MkdirAll(filepath.Join(dir, "vendor/composer"), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, "composer.lock"), []byte(c.lock), 0o644))
		must(t, os.WriteFile(filepath.Join(dir, "vendor/composer/installed.json"), []byte(c.installed), 0o644))
		if got := composerInstall(dir); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
