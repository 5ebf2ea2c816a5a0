// Package git owns every call of the git program. None of them runs a hook,
// asks a question or forces a push. Local calls take no context: they are
// short, and one that is cut off half way is worse than one that finishes.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"ralph/internal/work"
)

// Repo is a repository with a working tree.
type Repo struct {
	// Dir is the working tree's root. GitDir is its own git folder, and
	// CommonDir the one that it shares with linked worktrees.
	Dir, GitDir, CommonDir string
	// Private is nil in a checkout that a person works in.
	Private *Private

	program string
	env     []string
	before  func()
	answers *answers
}

// Open finds the repository that holds dir. Git runs with environ.
func Open(dir string, environ []string) (*Repo, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("ralph needs git: %w", err)
	}
	env := slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	env = append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1")
	r := &Repo{Dir: dir, program: program, env: env, answers: &answers{}}
	out, err := r.Run("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	paths := strings.Split(out, "\n")
	if err != nil && strings.Contains(err.Error(), "not a git repository (or any") {
		return nil, work.Faultf(work.Usage, "%s is not in a git checkout; start ralph in your project's folder", dir)
	}
	if err != nil || len(paths) != 3 {
		return nil, work.Faultf(work.Usage, "git cannot work in %s: %v", dir, err)
	}
	r.Dir, r.GitDir, r.CommonDir = paths[0], paths[1], paths[2]
	return r, nil
}

// WithEnv returns the same repository with further NAME=value pairs for git.
func (r *Repo) WithEnv(pairs ...string) *Repo {
	other := *r
	other.env = slices.Concat(r.env, pairs)
	return &other
}

// BeforeEachCall returns the same repository with a function that runs before each call of git. Tests edit files in it.
func (r *Repo) BeforeEachCall(before func()) *Repo {
	other := *r
	other.before = before
	return &other
}

// Command prepares a call whose streams the caller connects.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	if r.before != nil {
		r.before()
	}
	quiet := []string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "maintenance.auto=false"}
	// Git streams a file above this size, and shows no diff of it. Any other it holds in memory, several times over.
	quiet = append(quiet, "-c", "core.bigFileThreshold=16m")
	cmd := exec.CommandContext(ctx, r.program, append(quiet, args...)...)
	cmd.Dir, cmd.Env = r.Dir, r.env
	// In a session of its own git cannot prompt on the terminal, and Ctrl-C leaves no lock file behind.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Run returns git's output without its last line break.
func (r *Repo) Run(args ...string) (string, error) { return r.Pipe(nil, args...) }

// Pipe is Run with standard input.
func (r *Repo) Pipe(stdin io.Reader, args ...string) (string, error) {
	out, err := r.output(context.Background(), stdin, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// List is Run for output whose items each end in a NUL.
func (r *Repo) List(args ...string) ([]string, error) {
	out, err := r.Run(args...)
	return fields(out), err
}

func (r *Repo) output(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	var stdout bytes.Buffer
	err := r.Copy(ctx, &stdout, stdin, args...)
	if errors.Is(err, exec.ErrWaitDelay) { // a helper that outlives a successful git, such as ssh's control master, is no failure
		err = nil
	}
	return stdout.Bytes(), err
}

// Copy writes git's output as it comes. The error holds what git has said.
func (r *Repo) Copy(ctx context.Context, stdout io.Writer, stdin io.Reader, args ...string) error {
	var stderr strings.Builder
	cmd := r.Command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	err := cmd.Run()
	if err == nil {
		return nil
	} else if ctx.Err() != nil && !errors.Is(err, exec.ErrWaitDelay) {
		err = ctx.Err()
	}
	return fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
}

// ask runs a command that answers "no" with exit code 1.
func (r *Repo) ask(args ...string) (out string, yes bool, err error) {
	out, err = r.Run(args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return out, false, nil
	}
	return out, err == nil, err
}

// Config returns a setting's value, or "".
func (r *Repo) Config(args ...string) (string, error) {
	out, _, err := r.ask(append([]string{"config"}, args...)...)
	return out, err
}

// fields splits output whose items each end in a NUL.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

func nulTerminated(items []string) io.Reader {
	return strings.NewReader(strings.Join(items, "\x00") + "\x00")
}
