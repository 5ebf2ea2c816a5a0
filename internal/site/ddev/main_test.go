package ddev

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/mwsim"
	"ralph/internal/work"
)

func TestMain(m *testing.M) {
	standin.Programs{"ddev": ddevsim.Main, "runner": runnerMain}.Dispatch()
	os.Exit(m.Run())
}

const production = "CREATE TABLE users; INSERT INTO users VALUES ('customer@example.com'); CREATE TABLE node; INSERT INTO node VALUES ('live');"

// laptop is a developer's machine with one DDEV project.
type laptop struct {
	*testing.T
	repo gittest.Repo
	bin  string
	opts Options
	log  []string
}

func newLaptop(t *testing.T, sim ddevsim.Config) *laptop {
	t.Helper()
	l := bareLaptop(t, ddevsim.Files("shop"))
	must(t, ddevsim.Install(l.bin, sim))
	return l
}

func bareLaptop(t *testing.T, files gittest.Files) *laptop {
	t.Helper()
	l := &laptop{T: t, repo: gittest.New(t, files), bin: t.TempDir()}
	settings := config.Defaults()
	l.opts = Options{
		Root: l.repo.Git("rev-parse", "--show-toplevel"), StateDir: t.TempDir(), LockDir: t.TempDir(), DDEV: settings.DDEV, DB: settings.DB,
		Environ: []string{"PATH=" + l.bin + ":" + os.Getenv("PATH")},
		Log:     func(line string) { l.log = append(l.log, line) },
	}
	return l
}

// withData gives the developer a database of their own, and the run a dump to import.
func withData(t *testing.T, source string) *laptop {
	t.Helper()
	l := newLaptop(t, ddevsim.Config{})
	l.sql("CREATE TABLE node; INSERT INTO node VALUES ('mine')")
	l.opts.DB.Source, l.opts.DB.File = source, filepath.Join(t.TempDir(), "dump")
	must(t, os.WriteFile(l.opts.DB.File, mwsim.Dump(production), 0o600))
	return l
}

func (l *laptop) open() *Site {
	l.Helper()
	site, err := Open(l.opts)
	must(l.T, err)
	l.Cleanup(func() { site.Close() })
	return site
}

func (l *laptop) begin() *Site {
	l.Helper()
	site := l.open()
	must(l.T, site.Arm())
	must(l.T, site.Begin(l.Context()))
	return site
}

func (l *laptop) configure(sim ddevsim.Config) { must(l.T, ddevsim.Configure(l.bin, sim)) }

func (l *laptop) ddev(args ...string) string {
	l.Helper()
	out, err := ddevsim.Run(l.bin, l.opts.Root, args...)
	must(l.T, err)
	return out
}

func (l *laptop) sql(statements string) string {
	l.Helper()
	rows, err := ddevsim.SQL(l.bin, l.opts.Root, statements)
	must(l.T, err)
	return rows
}

func (l *laptop) wantNodes(want string) {
	l.Helper()
	if got := strings.ReplaceAll(l.sql("SELECT * FROM node"), "\n", " "); got != want {
		l.Fatalf("the database holds %q, want %q", got, want)
	}
}

func (l *laptop) snapshots(prefix string) []string {
	return slices.DeleteFunc(strings.Fields(l.ddev("snapshot", "--list")), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (l *laptop) calls(prefix string) int {
	calls, err := ddevsim.Calls(l.bin)
	must(l.T, err)
	return len(slices.DeleteFunc(calls, func(call string) bool { return !strings.HasPrefix(call, prefix) }))
}

// forward returns a call's exit code and all that it printed.
func (l *laptop) forward(site *Site, args ...string) (int, string) {
	l.Helper()
	var out bytes.Buffer
	code, err := site.Forward(l.Context(), Request{Args: args, Stdout: &out, Stderr: &out})
	must(l.T, err)
	return code, out.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFault(t *testing.T, err error, kind work.FaultKind, text string) {
	t.Helper()
	if work.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the %q fault %v, want a %q fault that says %q", work.KindOf(err), err, kind, text)
	}
}
