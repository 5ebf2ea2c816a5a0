package ddev

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ralph/internal/config"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/work"
)

// holding returns the gzipped files below dir that hold production's address.
func holding(t *testing.T, dir string) (files []string) {
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".gz") {
			return err
		}
		file, err := os.Open(path)
		must(t, err)
		defer file.Close()
		zip, err := gzip.NewReader(file)
		must(t, err)
		text, err := io.ReadAll(zip)
		if strings.Contains(string(text), "customer@") {
			files = append(files, path)
		}
		return err
	}))
	return files
}

func wantNoRawData(l *laptop) {
	l.Helper()
	if files := holding(l.T, l.opts.Root); files != nil {
		l.Errorf("unsanitised data is left in %v", files)
	}
}

func TestCtrlCDuringTheImportLeavesNoDump(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	pipe := filepath.Join(t.TempDir(), "importing")
	must(t, syscall.Mkfifo(pipe, 0o600))
	l.configure(ddevsim.Config{OnImport: fmt.Sprintf("echo >%s; sleep 3600", pipe)})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(pipe)
		cancel()
	}()
	site := l.open()
	if err := site.Begin(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	wantNoRawData(l)
	must(t, site.End(t.Context()))
	l.wantNodes("mine")
}

func TestKillDuringTheImportLeavesNothingInReach(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	runUntilKilled(l, ddevsim.Config{OnImport: `kill -9 "$RUNNER" "$PPID"`})
	if holding(t, l.opts.Root) == nil {
		t.Fatal("the kill left no dump")
	}
	l.sql("INSERT INTO node VALUES ('work since')")

	must(t, l.open().End(t.Context()))

	wantNoRawData(l)
	l.wantNodes("mine")
	if kept := holding(t, l.opts.StateDir); len(kept) != 1 || !strings.Contains(strings.Join(l.log, "\n"), kept[0]) {
		t.Errorf("kept %v, and said %q", kept, l.log)
	}
}

func TestSanitisingHasItsOwnTimeLimit(t *testing.T) {
	t.Parallel()
	site := withData(t, config.SourceFile).open()
	site.opts.DB.Timeout = 1
	_, err := site.runSiteCode(t.Context(), "sleep 3600")
	wantFault(t, err, work.SiteDown, "raise db.timeout")
}

func TestPersonalTables(t *testing.T) {
	t.Parallel()
	columns := []string{
		"key_value\tname", "users_field_data\tmail", "watchdog\thostname", "comment_field_data\tmail", "node_field_data\ttitle", "cache_page\tdata",
		"user__field_phone\tfield_phone_value", "user__field_home\tfield_home_address_line1", "user__field_birthday\tfield_birthday_value",
		"webform_submission_data\tvalue", "commerce_order\tmail", "commerce_order\tstate", "node__field_email\tfield_email_value",
		"old_users_field_data\tmail", "node__field_border\tzip", "newsletter\temail",
	}
	want := []string{"commerce_order", "node__field_email", "old_users_field_data", "user__field_birthday", "user__field_home", "webform_submission_data"}
	if got := personalTables(columns, true, []string{"drush sqlq 'TRUNCATE newsletter'"}); !slices.Equal(got, want) {
		t.Errorf("after sanitising: got %q, want %q", got, want)
	}
	if got := personalTables(columns, false, nil); !slices.Contains(got, "users_field_data") || !slices.Contains(got, "watchdog") {
		t.Errorf("with no sanitising: got %q", got)
	}
}
