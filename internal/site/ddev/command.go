package ddev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

const (
	// skipHooks goes with every call, since an exec-host hook may run a script that a job has edited.
	skipHooks = "--skip-hooks"
	// A call whose time depends on the size of the database gets db.timeout instead.
	quickCallLimit = 10 * time.Minute
	stopGrace      = 3 * time.Second
	maxOutput      = 16 << 20
	maxQuoted      = 2000
)

// call is one run of the real ddev.
type call struct {
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	// hold is a locked file that stays open for as long as the call runs, even if ralph is killed.
	hold *os.File
	// limit replaces quickCallLimit.
	limit time.Duration
	// tagged is for a command that may go on in its container after the call was ended.
	tagged bool
}

// run returns ddev's exit code. It always starts in the checkout's root: DDEV takes the
// nearest .ddev/ for the project, and a job can create one in any other folder.
func (s *Site) run(ctx context.Context, c call) (int, error) {
	if err := s.Verify(); err != nil {
		return 0, err
	}
	program, err := host.LookPath(s.opts.Environ, "ddev")
	if err != nil {
		return 0, work.Faultf(work.SiteDown, "%s is a DDEV project, but ddev is not on PATH; install DDEV", s.opts.Root)
	}
	cmd := exec.CommandContext(ctx, program, c.args...)
	if c.hold != nil {
		// The shell holds the file and ddev does not, or Mutagen's daemon would inherit it for good.
		cmd = exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `"$@" 3>&-; exit $?`, "sh", program}, c.args...)...)
		cmd.ExtraFiles = []*os.File{c.hold}
	}
	cmd.Dir = s.opts.Root
	cmd.Env = append(slices.Clone(s.opts.Environ), "PWD="+s.opts.Root, "DDEV_NONINTERACTIVE=true", "DDEV_NO_INSTRUMENTATION=true", "NO_COLOR=1")
	cmd.Stdout, cmd.Stderr = c.stdout, c.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	if err := feed(cmd, c.stdin); err != nil {
		return 0, err
	}
	err = cmd.Run()
	if ctx.Err() != nil {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails when the group has ended by itself
		}
		return 0, context.Cause(ctx)
	}
	if cmd.ProcessState == nil {
		return 0, work.Faultf(work.SiteDown, "starting %s: %w", program, err)
	}
	return host.ExitCode(cmd.ProcessState), nil
}

// feed connects stdin so that a command can end while its input is still open.
func feed(cmd *exec.Cmd, stdin io.Reader) error {
	if stdin == nil {
		return nil
	}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(pipe, stdin) // a command need not read all of its input
		pipe.Close()
	}()
	return nil
}

// exitError is a call that ran and failed.
type exitError struct {
	args []string
	said string
}

func (e *exitError) Error() string {
	args := slices.DeleteFunc(slices.Clone(e.args), func(arg string) bool { return arg == skipHooks })
	return "`ddev " + strings.Join(args, " ") + "` failed: " + e.said
}

// reply is what a call printed.
type reply struct{ stdout, stderr string }

// said returns the end of the output, for an error message.
func (r reply) said() string {
	end := clip.Tail{Limit: maxQuoted}
	fmt.Fprint(&end, r.stdout, "\n", r.stderr)
	return end.Words()
}

// ask runs one of ralph's own calls. Any exit code but 0 is an exitError.
func (s *Site) ask(ctx context.Context, c call) (reply, error) {
	limit, advice := cmp.Or(c.limit, quickCallLimit), "try `ddev restart`"
	if c.limit == s.opts.DB.Timeout {
		advice += ", or raise db.timeout"
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, work.Faultf(work.SiteDown, "`ddev %s` did not end within %s; %s", c.args[0], limit, advice))
	defer cancel()
	stdout, stderr := clip.Head{Limit: maxOutput}, clip.Head{Limit: maxOutput}
	c.stdout, c.stderr = &stdout, &stderr
	run := s.run
	if c.tagged {
		run = s.runTagged
	}
	code, err := run(ctx, c)
	out := reply{string(stdout.Bytes()), string(stderr.Bytes())}
	if err == nil && stdout.Cut() {
		err = &exitError{c.args, "it printed more than 16 MiB"}
	}
	if err == nil && code != 0 {
		err = &exitError{c.args, out.said()}
	}
	return out, err
}

// failed reports whether err is a call's exit code rather than a fault that kept it from running.
func failed(err error) bool {
	_, ok := errors.AsType[*exitError](err)
	return ok
}

// withoutCredentials matters because web_environment and compose files can pass any variable into the site.
func withoutCredentials(environ []string) []string {
	return config.Without(config.Credentials{}.Withhold(environ), "GITHUB_TOKEN GITHUB_ENTERPRISE_TOKEN OPENAI_API_KEY RALPH_*")
}
