//go:build tools || engine

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

// copyOfSource makes a repository of the working tree's files, outside the checkout.
func copyOfSource(t *testing.T) string {
	t.Helper()
	copied := gittest.New(t, gittest.Files{"README.md": ""})
	inShell(t, "../../..", `git ls-files -co --exclude-standard | while read -r file; do [ ! -e "$file" ] || echo "$file"; done | tar -cf - -T - | tar -xf - -C "$1"`, copied.Dir)
	copied.Commit("Add ralph", nil)
	return copied.Dir
}

func inShell(t *testing.T, dir, script string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// installFromArchive returns the ralph out of this system's archive, whose source is gone.
func installFromArchive(t *testing.T) string {
	t.Helper()
	source, dist, bin := copyOfSource(t), t.TempDir(), t.TempDir()
	inShell(t, source, `VERSION=v1.2.3 DIST="$1" .ci/dist "$2"; rm -rf "$PWD"`, dist, runtime.GOOS+"/"+runtime.GOARCH)
	name := fmt.Sprintf("ralph_v1.2.3_%s_%s", runtime.GOOS, runtime.GOARCH)
	archive, _ := os.ReadFile(filepath.Join(dist, name+".tar.gz"))
	sums, _ := os.ReadFile(filepath.Join(dist, "checksums.txt"))
	Equal(t, "the checksums", string(sums), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name))
	inShell(t, dist, `tar -xzf "$1.tar.gz"; mv "$1/ralph" "$2"; "$2/ralph" version | grep -F v1.2.3`, name, bin)
	return filepath.Join(bin, "ralph")
}

// installFromGit returns the ralph that the site's workflow builds from a git URL, whose source is gone.
func installFromGit(t *testing.T) string {
	t.Helper()
	source, temp := copyOfSource(t), t.TempDir()
	job := &actionsJob{t: t, temp: temp, workspace: temp, context: map[string]string{
		"vars.RALPH_SOURCE": "file://" + source, "vars.RALPH_REF": "develop", "github.token": "",
	}}
	// With the archive's flags, the two builds share their cache.
	job.environ = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-trimpath")
	_, steps := siteJob(t)
	for _, step := range steps {
		if step.Name == "Build ralph" {
			job.shell(step, step.Env)
		}
	}
	if job.failed {
		t.Fatal(job.log)
	}
	inShell(t, temp, `rm -rf ralph-source "$1"`, source)
	return filepath.Join(strings.TrimSpace(job.read("path")), "ralph")
}

var installers = map[string]func(*testing.T) string{"archive": installFromArchive, "git": installFromGit}

// initAfresh takes the world's settings away, and has init write them as a new user would.
func (w *World) initAfresh(flags ...string) {
	w.t.Helper()
	w.Repo.Git("rm", "--quiet", "ralph.toml")
	w.Story("SHOP-1", "SHOP-2")
	w.Ralph(append([]string{
		"init", "--gate=sh tests/run.sh", "--jira-url=" + w.serve(w.Jira), "--jira-project=SHOP", "--github-repo=" + repoName,
		"--workflow", "--skills", "--hub-template",
	}, flags...)...).Want(0, "wrote  ralph.toml")
	w.Push(nil)
}
