package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience is far more than any step needs, also on a crowded machine.
const patience = 3 * time.Minute

// Result is how a command ended. Code is -1 when a signal ended it.
type Result struct {
	Code           int
	Stdout, Stderr string

	t testing.TB
}

// Output is both streams.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Want ends the test unless the command exited with the code and printed each of the texts.
func (r Result) Want(code int, texts ...string) Result {
	r.t.Helper()
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(r.Output(), text) })
	if r.Code != code || len(missing) > 0 {
		r.t.Fatalf("got exit code %d, want %d; missing from the output: %q\n%s", r.Code, code, missing, r.Output())
	}
	return r
}

// Process is a command that is running.
type Process struct {
	*os.Process
	w     *World
	cmd   *exec.Cmd
	dir   string
	ended chan struct{}
}

// Ralph runs a command to its end.
func (w *World) Ralph(args ...string) Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// Start starts a command. The end of the test kills it.
func (w *World) Start(args ...string) *Process {
	w.t.Helper()
	cmd := exec.Command(cmp.Or(w.options.Binary, filepath.Join(w.Bin, "ralph")), args...)
	if w.options.Bridge && slices.Contains([]string{"run", "story", "revise", "phase", "doctor", "prove"}, args[0]) {
		cmd = exec.Command(filepath.Join(w.Bin, bridgedProgram), append([]string{w.volumes}, args...)...)
	}
	p := &Process{w: w, cmd: cmd, dir: w.t.TempDir(), ended: make(chan struct{})}
	// With files for streams, a process that outlives ralph cannot keep Wait waiting.
	stream := func(name string) *os.File {
		file, err := os.Create(filepath.Join(p.dir, name))
		w.must(err)
		w.t.Cleanup(func() { file.Close() })
		return file
	}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.Repo.Dir, w.Env, stream("stdout"), stream("stderr")
	w.must(cmd.Start())
	p.Process = cmd.Process
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	w.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.ended
	})
	return p
}

// Wait returns when the command has ended.
func (p *Process) Wait() Result {
	p.w.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.w.t.Fatalf("%q did not end:\n%s", p.cmd.Args, p.Output())
	}
	return Result{Code: p.cmd.ProcessState.ExitCode(), Stdout: p.read("stdout"), Stderr: p.read("stderr"), t: p.w.t}
}

// End sends a signal, and waits.
func (p *Process) End(signal os.Signal) Result {
	p.w.t.Helper()
	p.w.must(p.Signal(signal))
	return p.Wait()
}

// Output is what the command has printed so far.
func (p *Process) Output() string { return p.read("stdout") + p.read("stderr") }

func (p *Process) read(stream string) string {
	data, err := os.ReadFile(filepath.Join(p.dir, stream))
	p.w.must(err)
	return string(data)
}

// Await returns once the condition holds.
func (w *World) Await(what string, holds func() bool) {
	w.t.Helper()
	// Looking takes time from the run that is awaited, so a long wait looks less often.
	for start := time.Now(); !holds(); time.Sleep(min(10*time.Millisecond+time.Since(start)/10, 250*time.Millisecond)) {
		if time.Since(start) > patience {
			log := w.Journal()
			w.t.Fatalf("waited in vain for %s; the journal ends:\n%s", what, log[max(0, len(log)-2000):])
		}
	}
}
