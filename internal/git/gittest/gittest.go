// Package gittest makes real repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ralph/internal/git"
)

// Files maps paths to their text.
type Files map[string]string

// Repo is a repository whose methods fail the test on an error.
type Repo struct {
	*git.Repo
	t testing.TB
}

// Environ is an environment in which git has a user and reads none of the machine's settings.
func Environ() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=developer", "GIT_AUTHOR_EMAIL=developer@example.com",
		"GIT_COMMITTER_NAME=developer", "GIT_COMMITTER_EMAIL=developer@example.com",
	}
}

// New makes a repository whose branch develop has one commit with the files.
func New(t testing.TB, files Files) Repo {
	t.Helper()
	r := create(t, "init", "--quiet", "--template=", "--initial-branch=develop")
	r.Commit("Start", files)
	return r
}

// Clone makes a checkout of the repository at path.
func Clone(t testing.TB, path string) Repo {
	t.Helper()
	return create(t, "clone", "--quiet", "--template=", path)
}

func create(t testing.TB, args ...string) Repo {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command("git", append(args, dir)...)
	cmd.Env = Environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v\n%s", args[0], err, out)
	}
	repo, err := git.Open(dir, Environ())
	if err != nil {
		t.Fatal(err)
	}
	return Repo{Repo: repo, t: t}
}

// AddOrigin gives the repository a bare remote that has its branch, and returns the remote's path.
func (r Repo) AddOrigin() string {
	r.t.Helper()
	origin := r.t.TempDir()
	r.Git("clone", "--quiet", "--bare", "--template=", "--config=receive.autogc=false", ".", origin)
	r.Git("remote", "add", "--fetch", "origin", origin)
	return origin
}

// Git runs git and returns its output.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Run(args...)
	if err != nil {
		r.t.Fatal(err)
	}
	return out
}

// Write puts files into the working tree.
func (r Repo) Write(files Files) {
	r.t.Helper()
	for name, text := range files {
		path := filepath.Join(r.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			r.t.Fatal(err)
		}
	}
}

// Read returns a file of the working tree, or "" when it is not there.
func (r Repo) Read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.Dir, name))
	return string(data)
}

// Commit writes the files, commits everything and returns the commit.
func (r Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// Checkout opens the repository for snapshots.
func (r Repo) Checkout() *git.Checkout {
	r.t.Helper()
	checkout, err := r.Repo.Checkout(r.t.TempDir())
	if err != nil {
		r.t.Fatal(err)
	}
	return checkout
}
