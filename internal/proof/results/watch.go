package results

import (
	"bufio"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/sandbox/job"
)

// Options say what to watch for.
type Options struct {
	// Root is the checkout on the host.
	Root string
	// Report is the test-report setting: a path or glob of JUnit XML or TAP files, relative to Root.
	Report string
	// Only lists test files, relative to Root. If it is set, a runner that allows it runs only those,
	// or their packages. It is never an error when none matches.
	Only []string
}

// Watcher collects the results of one job.
type Watcher struct {
	options Options
	out     string
	// written and kept list the test-report files of the job, in the checkout and in its output.
	written, kept func() []string
}

//go:embed hooks
var hooks embed.FS

// wrapped are the programs that get a stand-in at the front of the job's PATH.
var wrapped = []string{"cargo", "ddev", "go", "node", "python", "python3", "pytest"}

var hookFiles = sync.OnceValue(func() (files []job.File) {
	names, _ := doublestar.Glob(hooks, "hooks/**", doublestar.WithFilesOnly()) // they are embedded
	for _, name := range names {
		data, _ := hooks.ReadFile(name)
		if name = strings.TrimPrefix(name, "hooks/"); name != "wrapper.sh" {
			files = append(files, job.File{Name: name, Data: data})
			continue
		}
		for _, name := range wrapped {
			files = append(files, job.File{Name: path.Join("bin-"+name, name), Data: data, Program: true})
		}
	}
	return files
})

// Watch changes a gate job, whose Argv is sh -c COMMAND, so that its runners report. It takes over s.OutDir.
func Watch(j *job.Job, s *job.Streams, o Options) (*Watcher, error) {
	if len(j.Argv) != 3 || j.Argv[1] != "-c" {
		return nil, fmt.Errorf("watch the tests of %q: the job is not a shell command", j.Label)
	}
	out, err := os.MkdirTemp("", "ralph-results-")
	if err != nil {
		return nil, fmt.Errorf("watch the tests of %q: %w", j.Label, err)
	}
	s.OutDir = out
	j.Files = slices.Concat(j.Files, hookFiles())
	if len(o.Only) > 0 {
		j.Files = append(j.Files, job.File{Name: "only", Data: []byte(strings.Join(o.Only, "\n") + "\n")})
	}
	// On the command's own line, so that the shell's messages keep their line numbers.
	j.Argv = []string{j.Argv[0], "-c", `. "$` + job.EnvIn + `/start.sh"; ` + keepPythonHook(j.Argv[2])}
	j.Keep = o.Report
	return &Watcher{o, out, job.Written(o.Root, o.Report), job.Written(filepath.Join(out, job.KeptFolder), o.Report)}, nil
}

// keepPythonHook puts the hook back where the command sets PYTHONPATH. No wrapper can do that for .venv/bin/python.
func keepPythonHook(command string) string {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return command // the shell will say what is wrong
	}
	var places []uint
	syntax.Walk(script, func(node syntax.Node) bool {
		if a, ok := node.(*syntax.Assign); ok && a.Name != nil && a.Name.Value == "PYTHONPATH" && a.Value != nil && !a.Append {
			places = append(places, a.Value.Pos().Offset())
		}
		return true
	})
	slices.Sort(places)
	for _, at := range slices.Backward(places) {
		command = command[:at] + `"$RALPH_RESULTS_HOOKS"/python:` + command[at:]
	}
	return command
}

// readers know the files that the hooks write, by the part of the name before its first dot.
var readers = map[string]func(*collector, io.Reader) error{
	"go":     readGo,
	"events": readEvents,
	"cargo":  readCargo,
}

// Report is called exactly once, after the job and before the checkout is swept. It cleans up.
func (w *Watcher) Report() Report {
	defer os.RemoveAll(w.out)
	c := newCollector(w.options.Root)
	entries, err := os.ReadDir(w.out)
	if err != nil {
		c.fail("read the tests' results: %v", err)
	}
	left := int64(maxBytes)
	for _, entry := range entries {
		kind, _, _ := strings.Cut(entry.Name(), ".")
		if read := readers[kind]; read != nil {
			if err := readFile(c, filepath.Join(w.out, entry.Name()), &left, read); err != nil {
				c.fail("read the tests' results: %v", err)
			}
		}
	}
	w.readReports(c, &left)
	return c.report()
}

func readFile(c *collector, name string, left *int64, read func(*collector, io.Reader) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var info fs.FileInfo
	if info, err = file.Stat(); err != nil {
		return err
	}
	if *left -= info.Size(); *left < 0 {
		return fmt.Errorf("the test results are larger than the limit of %d MiB; make the tests print less", maxBytes>>20)
	}
	return read(c, file)
}

// eachLine calls use with each line, without its ending. Of a line longer than maxToken it gives the start.
func eachLine(r io.Reader, use func(line []byte)) error {
	lines := bufio.NewReader(r)
	var line []byte
	for {
		part, more, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if line = append(line, part[:min(len(part), maxToken-len(line))]...); !more {
			use(line)
			line = line[:0]
		}
	}
}
