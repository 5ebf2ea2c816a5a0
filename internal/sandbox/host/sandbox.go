package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
)

// Sandbox runs jobs as local processes. It limits their time and their
// environment, but does not isolate them: they can do all that the user can.
type Sandbox struct {
	// Root is the checkout.
	Root string
	// StateDir, if set, is where Reap finds what a killed runner left.
	StateDir string
	// Environ is the caller's environment, of which jobs get what LocalEnv allows.
	Environ     []string
	PassEnv     []string
	Credentials config.Credentials

	// PathDir, if set, goes to the front of the job's PATH, as the ddev shim's folder does.
	PathDir string
	// Active is the job's Process.Active.
	Active func() time.Time
}

// Run implements job.Sandbox.
func (s Sandbox) Run(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	// Under the state folder, Reap can remove the secret or the dump that a killed runner left.
	parent := os.TempDir()
	if s.StateDir != "" {
		parent = scratchDir(s.StateDir)
	}
	folders, err := NewFolders(parent, j)
	defer folders.Remove()
	if err != nil {
		return job.Result{}, err
	}
	dir := s.Root
	if j.Kind == job.Tool {
		dir = folders.Empty
	}

	env := slices.Concat(LocalEnv(s.Credentials.Withhold(s.Environ), j.Kind, s.PassEnv), j.Login, j.Env,
		folders.Environ(dir), s.Credentials.Environ(j.Secrets))
	if s.PathDir != "" {
		env = append(env, "PATH="+s.PathDir+string(filepath.ListSeparator)+config.Getenv(env, "PATH"))
	}

	result, err := Supervise(ctx, Process{
		Argv: j.Argv, Dir: dir, Env: env, Stdin: j.Stdin, Limits: j.Limits, Active: s.Active, StateDir: s.StateDir,
	}, streams)
	if streams.OutDir != "" {
		if failed := copyOutput(streams.OutDir, folders.Out); failed != nil {
			err = errors.Join(err, fmt.Errorf("save the output files of %q: %w", j.Label, failed))
		}
	}
	return result, err
}

// copyOutput brings over regular files only, so that a link cannot put another file among the artifacts.
func copyOutput(to, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case name == "." && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case !entry.Type().IsRegular():
			return nil
		case os.Chmod(source, 0o600) == nil && os.Rename(source, target) == nil:
			return nil
		}
		return copyFile(target, source) // another file system
	})
}

func copyFile(target, source string) error {
	r, err := os.Open(source)
	if err != nil {
		return err
	}
	defer r.Close()
	w, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return errors.Join(err, w.Close())
}
