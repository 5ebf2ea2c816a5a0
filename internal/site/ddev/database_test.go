package ddev

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/mwsim"
	"ralph/internal/work"
)

func TestDatabaseIsLentAndGivenBack(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	site := l.begin()
	l.wantNodes("live")
	reset := func(force, want bool) {
		t.Helper()
		if restored, err := site.Reset(t.Context(), force); restored != want || err != nil {
			t.Fatalf("Reset(%t) = %t, %v", force, restored, err)
		}
	}
	reset(false, false)
	l.sql("CREATE TABLE prepared")
	must(t, site.Prepared(t.Context(), nil))
	l.ddev("drush", "cr")
	reset(false, false)
	l.sql("INSERT INTO node VALUES ('not through ralph')")
	reset(false, true)
	l.wantNodes("live")
	reset(true, true)
	if mail := l.sql("SELECT * FROM users"); strings.Contains(mail, "customer") {
		t.Errorf("the baseline holds %q", mail)
	}
	if _, err := os.Stat(site.dumpDir()); err == nil {
		t.Error("the dump was left behind")
	}
	must(t, site.End(t.Context()))
	must(t, site.End(t.Context()))
	l.wantNodes("mine")
	if made := l.calls("snapshot restore"); made != 3 {
		t.Errorf("restored %d times, want 3", made)
	}
}

func TestUntouchedDatabaseIsNeverRestored(t *testing.T) {
	t.Parallel()
	l := withData(t, "")
	site := l.begin()
	_, err := site.Reset(t.Context(), false)
	must(t, err)
	must(t, site.End(t.Context()))
	if made := l.calls("snapshot restore"); made != 0 {
		t.Errorf("restored %d times", made)
	}
}

func TestDatabaseThatCannotBeComparedIsAlwaysRestored(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceCurrent)
	l.configure(ddevsim.Config{OnCall: `case "$*" in *--batch*) exit 1; esac`})
	if restored, err := l.begin().Reset(t.Context(), false); !restored || err != nil {
		t.Errorf("Reset = %t, %v", restored, err)
	}
}

func TestQueryThatNeverArrivesIsNoEmptyDatabase(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceCurrent)
	l.configure(ddevsim.Config{LosesStdin: true})
	if restored, err := l.begin().Reset(t.Context(), false); !restored || err != nil {
		t.Errorf("Reset = %t, %v", restored, err)
	}
}

func TestSnapshotThatOnlyWarnsStopsTheRun(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	l.configure(ddevsim.Config{SnapshotFails: true})
	wantFault(t, l.open().Begin(t.Context()), work.Broken, "no space left")
	if l.calls("import-db") != 0 {
		t.Error("imported over a database that was not saved")
	}
}

func TestFailedSanitisingLeavesNoBaseline(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	l.opts.DB.Sanitize = []string{"drush no-such-command"}
	wantFault(t, l.open().Begin(t.Context()), work.Broken, "not sanitised")
	l.wantNodes("mine")
	if baselines := l.snapshots(basePrefix); len(baselines) != 0 {
		t.Errorf("took %v", baselines)
	}
}

func TestDatabaseSurvivesTheLossOfAllSnapshots(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	site := l.begin()
	l.repo.Git("clean", "-fdx")
	must(t, site.End(t.Context()))
	l.wantNodes("mine")
}

func TestKeepLeavesThePresentDatabase(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	must(t, l.begin().Close())
	site := l.open()
	if saved, err := site.Keep(t.Context()); err != nil || !slices.Contains(l.snapshots(ownPrefix), saved) {
		t.Fatalf("Keep = %q, %v", saved, err)
	}
	must(t, site.End(t.Context()))
	l.wantNodes("live")
}

type countingDumper struct {
	dump  []byte
	dumps int
}

func (d *countingDumper) Origin() string { return "production" }

func (d *countingDumper) Dump(_ context.Context, dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		return "", fmt.Errorf("%s is not private", dir)
	}
	d.dumps++
	return filepath.Join(dir, "dump"), os.WriteFile(filepath.Join(dir, "dump"), d.dump, 0o600)
}

func TestFreshBaselineIsReusedAndOldOnesArePruned(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceMittwald)
	l.ddev("snapshot", "--name", "ralph-base-of-a-person")
	dumper := &countingDumper{dump: mwsim.Dump(production)}
	l.opts.Dumper = dumper
	for _, maxAge := range []time.Duration{0, time.Hour, 0} {
		l.opts.DB.MaxAge = maxAge
		site := l.begin()
		_, err := site.Reset(t.Context(), false)
		must(t, err)
		l.wantNodes("live")
		must(t, site.End(t.Context()))
		must(t, site.Close())
	}
	if baselines := l.snapshots(basePrefix); dumper.dumps != 2 || len(baselines) != 2 {
		t.Errorf("dumped %d times and left %v", dumper.dumps, baselines)
	}
}

func TestBadDumpImportsNothing(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceMittwald)
	l.opts.Dumper = &countingDumper{dump: mwsim.Dump(production)[:60]}
	site := l.open()
	wantFault(t, site.Begin(t.Context()), work.Broken, "nothing was imported from production")
	if _, err := os.Stat(site.dumpDir()); err == nil || l.calls("import-db") != 0 {
		t.Error("the dump was kept or imported")
	}
}

func TestVerifyDump(t *testing.T) {
	t.Parallel()
	long := production + strings.Repeat("\nINSERT INTO node VALUES ('more');", 10_000)
	for name, c := range map[string]struct {
		dump []byte
		want string
	}{
		"whole":                {mwsim.Dump(long), ""},
		"CRLF":                 {mwsim.Gzip("-- MySQL dump 10.13\r\ncreate table t (n int);\r\n-- Dump completed on 2026-01-01\r\n"), ""},
		"no comments":          {mwsim.Gzip(production + "\n--\n-- the end\n"), ""},
		"two gzip members":     {append(mwsim.Gzip(production), mwsim.Gzip(production)...), ""},
		"no bytes":             {nil, "empty"},
		"gzip of nothing":      {mwsim.Gzip("\n"), "empty"},
		"plain SQL":            {[]byte(production), "not gzip"},
		"a status line first":  {append([]byte("executing command\n"), mwsim.Dump(production)...), "not gzip"},
		"an error message":     {mwsim.Gzip("Access denied;"), "no table"},
		"mysqldump died":       {mwsim.Gzip("-- MariaDB dump 10.19\n" + long), "cut off"},
		"half of a statement":  {mwsim.Gzip(long + "\nINSERT INTO no"), "cut off"},
		"rubbish after it all": {append(mwsim.Dump(production), "Connection closed by the server"...), "damaged"},
	} {
		err := verifyDump(t.Context(), bytes.NewReader(c.dump))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	whole := mwsim.Dump(production)
	for n := range whole {
		if verifyDump(t.Context(), bytes.NewReader(whole[:n])) == nil {
			t.Errorf("the first %d of %d bytes passed", n, len(whole))
		}
	}
}

func TestReusable(t *testing.T) {
	t.Parallel()
	now := time.Now()
	base := snapshot{Name: "base", Taken: now.Add(-2 * time.Hour)}
	for name, c := range map[string]struct {
		record record
		maxAge time.Duration
		want   bool
	}{
		"young":                  {record{Baseline: base, Recipe: "r"}, 3 * time.Hour, true},
		"old":                    {record{Baseline: base, Recipe: "r"}, time.Hour, false},
		"made in another way":    {record{Baseline: base, Recipe: "unsanitised"}, 3 * time.Hour, false},
		"deleted":                {record{Baseline: snapshot{Name: "gone", Taken: now}, Recipe: "r"}, time.Hour, false},
		"an interrupted run's":   {record{Baseline: base, Recipe: "r", Own: snapshot{Name: "own", Taken: now.Add(-3 * time.Hour)}}, 0, true},
		"from before that run":   {record{Baseline: base, Recipe: "r", Own: snapshot{Name: "own", Taken: now}}, 0, false},
		"the clock was set back": {record{Baseline: snapshot{Name: "base", Taken: now.Add(time.Hour)}, Recipe: "r"}, time.Hour, false},
	} {
		if got := reusable(c.record, "r", []string{"base"}, c.maxAge, now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestOnlyRalphsOldSnapshotsAreStale(t *testing.T) {
	t.Parallel()
	name := func(prefix string, day int) string { return fmt.Sprintf("%s2026010%d-120000.000-abcd", prefix, day) }
	names := []string{"before-update", "ralph-own-mine", name(keptPrefix, 1), name(basePrefix, 1), name(basePrefix, 2)}
	for day := 1; day <= 4; day++ {
		names = append(names, name(ownPrefix, day))
	}
	if got, want := stale(names, name(basePrefix, 1)), []string{name(ownPrefix, 1), name(basePrefix, 2)}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSecondRunOnTheProjectIsRefused(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceNone)
	first := l.begin()
	l.opts.StateDir = t.TempDir()
	wantFault(t, l.open().Begin(t.Context()), work.Broken, fmt.Sprintf("process %d in %s", os.Getpid(), l.opts.Root))
	must(t, first.Close())
	l.begin()
}

func TestSourceIsChecked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		db     config.DB
		exists bool
		want   string
	}{
		{config.DB{}, true, "current"}, {config.DB{}, false, "none"}, {config.DB{Source: "file", File: "f"}, true, "file"},
		{config.DB{Source: "file"}, true, ""}, {config.DB{Source: "current"}, false, ""}, {config.DB{Source: "prod"}, true, ""},
	} {
		if got, err := source(c.db, c.exists); got != c.want || (work.KindOf(err) == work.Usage) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestBootstrapActsOnceAndKeepsWhatItReplaces(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	site := l.begin()
	must(t, site.End(t.Context()))
	l.ddev("stop")
	if acted, err := site.Bootstrap(t.Context(), Setup{}); !acted || err != nil {
		t.Fatalf("Bootstrap = %t, %v", acted, err)
	}
	l.sql("SELECT * FROM cache_default; INSERT INTO node VALUES ('since')")
	if acted, err := site.Bootstrap(t.Context(), Setup{}); acted || err != nil {
		t.Fatalf("the second Bootstrap = %t, %v", acted, err)
	}
	l.wantNodes("live since")
	l.ddev("snapshot", "restore", l.snapshots(keptPrefix)[0])
	l.wantNodes("mine")
}
