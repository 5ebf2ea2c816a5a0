//go:build drupal

package e2e

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/drupalsite"
)

// becomeDrupal replaces the world's project with an installed Drupal that has a module of its own and no
// ralph.toml, and pushes it. With RALPH_TEST_DDEV=real the site runs under the ddev on the PATH.
func (w *World) becomeDrupal() {
	w.t.Helper()
	w.Repo.Git("rm", "--quiet", "-r", "ralph.toml", "src", "tests")
	options := drupalsite.Options{Profile: "standard"}
	if os.Getenv("RALPH_TEST_DDEV") == "real" {
		drupalsite.Lay(w.t, w.Repo.Dir, options)
		w.startRealDDEV()
		w.ddev("drush", "site:install", options.Profile, "-y", "install_configure_form.enable_update_status_module=NULL")
	} else {
		drupalsite.Start(w.t, w.Bin, w.Repo.Dir, options)
	}
	w.Repo.Write(drupalFiles(w.t, "site"))
	w.ddev("drush", "pm:install", "shop", "-y")
	w.ddev("drush", "config:export", "-y")
	w.Push(nil)
}

// startRealDDEV makes the checkout a DDEV project, under a name that none of the user's own has.
func (w *World) startRealDDEV() {
	w.t.Helper()
	ddev, err := exec.LookPath("ddev")
	w.must(err)
	// DDEV alone gets the user's home folder, where its settings, Docker's and the CA are.
	script := fmt.Sprintf("#!/bin/sh\nHOME=%s DDEV_NONINTERACTIVE=true DDEV_NO_INSTRUMENTATION=true exec %s \"$@\"\n",
		shellescape.Quote(os.Getenv("HOME")), shellescape.Quote(ddev))
	w.must(os.WriteFile(filepath.Join(w.Bin, "ddev"), []byte(script), 0o755))
	w.Env = append(w.Env, EngineEnviron()...)
	w.must(os.RemoveAll(filepath.Join(w.Repo.Dir, ".ddev")))
	name := "ralph-test-" + strings.ToLower(rand.Text()[:8])
	w.ddev("config", "--project-name="+name, "--project-type=drupal10", "--docroot=web")
	w.t.Cleanup(func() { w.ddev("delete", "--omit-snapshot", "--yes", name) })
	w.ddev("start")
}

// ddev calls it as the developer would, and returns its standard output.
func (w *World) ddev(args ...string) string {
	w.t.Helper()
	cmd := exec.Command(filepath.Join(w.Bin, "ddev"), args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = w.Repo.Dir, w.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("ddev %q: %v\n%s%s", args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// load is a command line for the web container that prints a page of the site, and then its status.
func load(page string) string {
	return `curl -sS -w '\nstatus %{http_code}\n' "$DDEV_PRIMARY_URL` + page + `"`
}

// drupalFiles reads a folder of testdata/drupal.
func drupalFiles(t testing.TB, folder string) gittest.Files {
	t.Helper()
	files, dir := gittest.Files{}, os.DirFS(filepath.Join("testdata", "drupal", folder))
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
