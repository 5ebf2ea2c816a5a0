package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"

	"ralph/internal/journal"
	"ralph/internal/work"
)

const detachHelp = "run in the background, and keep running when the terminal closes"

var detachFlag = regexp.MustCompile(`^--?detach(=.*)?$`)

// detach starts the same command in a session of its own. It stays until that run has
// passed its checks and has found work, so that bad input is still seen at once.
func (a *app) detach(ctx context.Context) error {
	if a.Sandbox != nil {
		return usagef("a run ends when its `dagger call` ends, so it cannot be detached; use `ralph run --detach`")
	}
	p, err := a.project()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// What the run says after its start is in its own log, so this file needs no name.
	output, err := os.CreateTemp("", "ralph-detached-")
	if err != nil {
		return err
	}
	defer output.Close()
	os.Remove(output.Name())

	child := &exec.Cmd{
		Path: self, Args: append([]string{"ralph"}, slices.DeleteFunc(slices.Clone(a.Args), detachFlag.MatchString)...),
		Dir: a.Dir, Env: a.Environ, Stdout: output, Stderr: output, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := child.Start(); err != nil {
		return fmt.Errorf("start the run: %w", err)
	}
	ended := make(chan int, 1)
	go func() {
		_ = child.Wait()
		ended <- child.ProcessState.ExitCode()
	}()

	err = poll(ctx, func() (bool, error) {
		if len(ended) > 0 {
			return true, nil
		}
		return hasFoundWork(p.Home, child.Process.Pid)
	})
	if len(ended) > 0 {
		_, _ = io.Copy(a.Stdout, io.NewSectionReader(output, 0, 1<<20))
		if code := <-ended; code >= 0 {
			return exitCode(code)
		}
		return work.Faultf(work.Broken, "the run was killed as it started")
	}
	a.println(fmt.Sprintf("The run goes on in the background, as process %d. Follow it with `ralph logs --follow`, and end it with `ralph stop`.", child.Process.Pid))
	return err
}

// hasFoundWork reports whether the process's run has said anything but warnings, which it does once it has work.
func hasFoundWork(home journal.Home, pid int) (bool, error) {
	holder, running, err := home.Running()
	if err != nil || !running || holder.PID != pid {
		return false, err
	}
	state, err := home.State()
	if err != nil || len(state.Runs) == 0 {
		return false, err
	}
	working, ended := false, false
	err = home.Events(state.Runs[len(state.Runs)-1].Offset, func(e journal.Event) error {
		if e.Run == holder.Run {
			switch e.Body.(type) {
			case *journal.Note, *journal.Claiming, *journal.CallStarted:
				working = true
			case *journal.RunEnded:
				ended = true
			}
		}
		return nil
	})
	return working && !ended, err
}
