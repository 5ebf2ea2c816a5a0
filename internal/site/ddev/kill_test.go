package ddev

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/testkit/sample"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/ddevsim"
)

// runnerMain is a process that uses the database as the loop does for one story.
func runnerMain() int {
	settings := config.Defaults()
	settings.DB.Source, settings.DB.File = os.Args[4], os.Args[5]
	site, err := Open(Options{
		Root: os.Args[1], StateDir: os.Args[2], LockDir: os.Args[3], DDEV: settings.DDEV, DB: settings.DB,
		Environ: append(os.Environ(), fmt.Sprint("RUNNER=", os.Getpid())),
	})
	if err == nil {
		err = oneStory(context.Background(), site)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func oneStory(ctx context.Context, site *Site) error {
	if err := errors.Join(site.Arm(), site.Begin(ctx)); err != nil {
		return err
	}
	_, resetErr := site.Reset(ctx, false)
	prepareErr := site.Prepared(ctx, nil)
	var rows strings.Builder
	_, err := site.Forward(ctx, Request{Args: []string{"drush", "sqlq", "SELECT * FROM node; INSERT INTO node VALUES ('story')"}, Stdout: &rows})
	if want := map[string]string{config.SourceFile: "live\n", config.SourceCurrent: "mine\n"}[site.opts.DB.Source]; rows.String() != want {
		err = fmt.Errorf("the story started from %q, want %q", &rows, want)
	}
	return errors.Join(resetErr, prepareErr, err, site.End(ctx))
}

// killAt kills the runner at the nth of its calls that match a shell pattern, and lets that call go on as an orphan or not.
func killAt(l *laptop, pattern string, n int, orphan bool) (killed bool) {
	l.Helper()
	return runUntilKilled(l, ddevsim.Config{OnCall: fmt.Sprintf(
		`case "$*" in %s) ;; *) exit 0;; esac; echo >>%[2]q; [ "$(wc -l <%[2]q)" -eq %d ] || exit 0; kill -9 "$RUNNER"; %t`,
		pattern, filepath.Join(l.TempDir(), "count"), n, orphan)})
}

func runUntilKilled(l *laptop, sim ddevsim.Config) (killed bool) {
	l.Helper()
	l.configure(sim)
	must(l.T, standin.Install(l.bin, "runner"))
	cmd := exec.Command(filepath.Join(l.bin, "runner"), l.opts.Root, l.opts.StateDir, l.opts.LockDir, l.opts.DB.Source, l.opts.DB.File)
	cmd.Env = l.opts.Environ
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() > 0 {
		l.Fatalf("the runner failed: %s", out)
	}
	l.configure(ddevsim.Config{})
	return !cmd.ProcessState.Success()
}

func wantRecovery(l *laptop) {
	l.Helper()
	must(l.T, oneStory(l.Context(), l.open()))
	l.wantNodes("mine")
	if left, _ := filepath.Glob(filepath.Join(l.opts.StateDir, "[do]*", "*")); left != nil {
		l.Errorf("a dump or a copy of the developer's database was left behind: %v", left)
	}
	wantNoRawData(l)
}

func TestKillAtTheStepsThatReplaceData(t *testing.T) {
	t.Parallel()
	patterns := []string{"import-db*", "snapshot?restore*", "snapshot*own*", "snapshot*base*"}
	for _, pattern := range patterns[:sample.Size(2, len(patterns))] {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			l := withData(t, config.SourceFile)
			if !killAt(l, pattern, 1, true) {
				t.Fatal("the runner never made that call")
			}
			wantRecovery(l)
		})
	}
}

func TestWorkAfterAKilledRunIsKept(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceCurrent)
	killAt(l, "*sqlq*", 1, false)
	l.sql("INSERT INTO node VALUES ('a week of work')")

	site := l.begin()
	must(t, site.End(t.Context()))
	l.wantNodes("mine")
	kept := l.snapshots(keptPrefix)
	if len(kept) != 1 || !strings.Contains(l.log[len(l.log)-1], "ddev snapshot restore "+kept[0]) {
		t.Fatalf("kept %v and said %q", kept, l.log)
	}
	l.ddev("snapshot", "restore", kept[0])
	l.wantNodes("mine a week of work")
}
