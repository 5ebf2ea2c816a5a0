package results

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
)

// A project is a folder in which commands run as a gate's do.
type project struct {
	t       *testing.T
	root    string
	sandbox job.Sandbox
}

// An outcome is what a command left: its report, output and exit code.
type outcome struct {
	Report
	t    *testing.T
	log  string
	code int
}

// newProject lays out a txtar archive. The folders' names hold a space, as a person's may.
func newProject(t *testing.T, archive string) project {
	t.Helper()
	p := project{t: t, root: filepath.Join(t.TempDir(), "my shop")}
	p.sandbox = host.Sandbox{Root: p.root, StateDir: filepath.Join(t.TempDir(), "my state"), Environ: os.Environ()}
	p.write("README", "")
	for _, file := range txtar.Parse([]byte(archive)).Files {
		p.write(file.Name, string(file.Data))
	}
	return p
}

func (p project) write(name, text string) {
	p.t.Helper()
	name = filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o755); err != nil {
		p.t.Fatal(err)
	}
}

func (p project) run(command string, options *Options) outcome {
	p.t.Helper()
	var log bytes.Buffer
	j, streams := job.Job{Kind: job.Gate, Argv: []string{"sh", "-c", command}}, job.Streams{Stdout: &log, Stderr: &log}
	report := func() Report { return Report{} }
	if options != nil {
		options.Root = p.root
		watcher, err := Watch(&j, &streams, *options)
		if err != nil {
			p.t.Fatal(err)
		}
		report = watcher.Report
	}
	result, err := p.sandbox.Run(p.t.Context(), j, streams)
	if err != nil {
		p.t.Fatal(err)
	}
	return outcome{report(), p.t, log.String(), result.ExitCode}
}

func (p project) plain(command string) outcome { return p.run(command, nil) }

func (p project) watch(command string, only ...string) outcome {
	return p.run(command, &Options{Only: only})
}

func summary(r Report) string {
	lines := []string{strings.TrimSpace("runners " + strings.Join(r.Runners, ", "))}
	for _, test := range r.Tests {
		lines = append(lines, fmt.Sprintf("%s %s", test.Status, test.ID))
	}
	for _, name := range r.Unloaded {
		lines = append(lines, "unloaded "+name)
	}
	if r.Problem != "" {
		lines = append(lines, "problem")
	}
	return strings.Join(lines, "\n")
}

// is compares the exit code, and the report's summary with lines that may be indented.
func (o outcome) is(code int, want string) outcome {
	o.t.Helper()
	want = strings.ReplaceAll(strings.TrimSpace(want), "\t", "")
	if got := strings.TrimSpace(summary(o.Report)); got != want || o.code != code {
		o.t.Errorf("exit code %d and\n%s\n%s\nwant %d and\n%s\nThe output:\n%s", o.code, got, o.Problem, code, want, o.log)
	}
	return o
}

// has wants a test with these fields, whose message holds the given one.
func (o outcome) has(want Test) {
	o.t.Helper()
	for _, got := range o.Tests {
		if got.ID == want.ID {
			if got.Name != want.Name || got.Group != want.Group || got.File != want.File || !strings.Contains(got.Message, want.Message) {
				o.t.Errorf("got %+v, want %+v", got, want)
			}
			return
		}
	}
	o.t.Errorf("no test is %s", want.ID)
}
