// Package host owns local processes. Supervise runs one within its limits and
// leaves nothing of it behind; Sandbox runs jobs that way in the checkout.
package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"ralph/internal/sandbox/job"
)

// interruptWait is how long a job has between SIGINT and SIGKILL. Claude Code
// needs up to two seconds to stop its tools and report its cost.
const interruptWait = 3 * time.Second

// Process is a command to supervise.
type Process struct {
	// Argv[0] is looked up on the PATH in Env.
	Argv []string
	Dir  string
	// Env is the whole environment. Of two values for one name the later counts.
	Env    []string
	Stdin  []byte
	Limits job.Limits
	// Active, if set, returns when something outside last worked for the
	// process: the present time while a ddev call runs. That is not idle time.
	Active func() time.Time

	// StateDir, if set, gets a record from which Reap can end the process.
	StateDir string
}

// Supervise runs p and returns when none of its processes is left. A non-zero
// exit is a Result. When ctx ends the job, the Result comes with ctx's error.
func Supervise(ctx context.Context, p Process, s job.Streams) (job.Result, error) {
	if err := ctx.Err(); err != nil {
		return job.Result{}, err
	}
	path, err := p.program()
	if err != nil {
		return job.Result{}, err
	}
	running := &jobProcesses{Mark: rand.Text()}
	// The mark is on record before any process carries it.
	if err := running.record(p.StateDir); err != nil {
		return job.Result{}, err
	}
	defer running.forget(p.StateDir)

	cmd := &exec.Cmd{
		Path: path, Args: p.Argv, Dir: p.Dir,
		Env: append(slices.Clone(p.Env), running.variable()),
		// A session of its own also keeps the terminal's Ctrl-C and password prompts away.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	began := time.Now()
	pipes, err := startPiped(cmd, p.Stdin, s)
	if err != nil {
		return job.Result{}, fmt.Errorf("start %s: %w", p.Argv[0], err)
	}
	running.started(cmd.Process.Pid, pipes.names())
	defer killOnOurDeath(cmd.Process.Pid)()
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		close(exited)
	}()

	var ended job.Ending
	if err = running.record(p.StateDir); err == nil {
		ended, err = p.watch(ctx, exited, s.Finished, pipes)
	}
	running.interrupt(exited)
	err = errors.Join(err, running.end())
	<-exited
	err = errors.Join(err, pipes.drain())
	return job.Result{ExitCode: ExitCode(cmd.ProcessState), Ended: ended, Duration: time.Since(began)}, err
}

// watch returns when the process has exited or is to be ended.
func (p Process) watch(ctx context.Context, exited, finished <-chan struct{}, pipes *pipes) (job.Ending, error) {
	timeout, idle := after(p.Limits.Timeout), after(p.Limits.Idle)
	var grace <-chan time.Time
	for {
		select {
		case <-exited:
			return "", nil
		case <-pipes.broken:
			return "", nil // drain has the error
		case <-ctx.Done():
			return "", ctx.Err()
		case <-timeout:
			return job.TimedOut, nil
		case <-finished:
			finished, grace = nil, after(p.Limits.Grace)
		case <-grace:
			return job.Lingered, nil
		case <-idle:
			silence := pipes.silence()
			if p.Active != nil {
				silence = min(silence, time.Since(p.Active()))
			}
			if silence >= p.Limits.Idle {
				return job.Idled, nil
			}
			idle = time.After(p.Limits.Idle - silence)
		}
	}
}

// after is time.After for a limit, of which zero means never.
func after(limit time.Duration) <-chan time.Time {
	if limit <= 0 {
		return nil
	}
	return time.After(limit)
}

// ExitCode returns how a process ended, as a shell would: 128 plus the signal, when one ended it.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// killOnOurDeath has a shell end the process group should this process be
// killed, which it notices by its input closing. SIGTERM comes first because
// Claude Code then ends its tools, which have groups of their own. Where there
// is no shell, the job is left to Reap.
func killOnOurDeath(group int) (cancel func()) {
	const script = `read -r _; kill -TERM "-$1" && sleep 2 && kill -KILL "-$1"`
	cmd := exec.Command("/bin/sh", "-c", script, "ralph-watchdog", fmt.Sprint(group))
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}
