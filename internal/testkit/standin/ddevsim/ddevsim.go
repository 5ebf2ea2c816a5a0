// Package ddevsim stands in for the ddev command, with the habits that break a naive caller: a failed
// snapshot exits 0, a positional argument is a project's name, drush turns every failure into 1, host
// commands and hooks run on the host, and under Mutagen the container sees files only after a sync.
//
// Its "container" is a local process. Its database is a file, or a real MariaDB.
package ddevsim

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/testkit/standin"
	"ralph/internal/text/jsonfile"
)

// Config sets the stand-in up. The zero value is a healthy DDEV that needs no other program than sh.
type Config struct {
	// Version replaces v1.25.3. After a change of it, a start without -y powers off all other projects.
	Version string
	// Mutagen gives the container a copy of the project, which follows only on a sync.
	Mutagen bool
	// Stopped has a new project wait for its first start.
	Stopped bool
	// DockerDown fails every call. SnapshotFails makes a snapshot warn and exit 0.
	DockerDown, SnapshotFails bool
	// LosesStdin has every exec lose what is piped in, as DDEV does only under --raw.
	LosesStdin bool
	// OnCall is a shell line that runs before each call, with the call's arguments. If it fails, so does the call.
	OnCall string
	// OnImport is a shell line that runs while a dump lies unpacked in .ddev/.
	OnImport string
	// MariaDB is the socket of a real server whose database "db" takes the place of the file.
	MariaDB string
	// Env is added to the container's environment.
	Env []string
	// Router is where the site is served, if it is.
	Router Endpoint
}

// Install puts ddev into binDir.
func Install(binDir string, config Config) error {
	if err := standin.Install(binDir, "ddev"); err != nil {
		return err
	}
	h := homeIn(binDir)
	if err := os.MkdirAll(h.path("bin"), 0o755); err != nil {
		return err
	}
	self := shellescape.Quote(filepath.Join(binDir, "ddev"))
	for _, name := range []string{"drush", "mysql", "ssh-add"} {
		script := fmt.Sprintf("#!/bin/sh\nexec %s %s %s \"$@\"\n", self, containerVerb, name)
		if err := os.WriteFile(h.path("bin", name), []byte(script), 0o755); err != nil {
			return err
		}
	}
	return Configure(binDir, config)
}

// Configure replaces the set-up. Projects and their databases stay.
func Configure(binDir string, config Config) error {
	return jsonfile.Write(homeIn(binDir).path("config.json"), config, 0o644)
}

// Files returns the files that make a folder a Drupal project. With no name it is named after the folder.
func Files(name string) map[string]string {
	config := "type: drupal11\ndocroot: web\n"
	if name != "" {
		config = "name: " + name + "\n" + config
	}
	return map[string]string{
		".ddev/config.yaml": config,
		".ddev/.gitignore":  "#ddev-generated\n/.ddev-docker-*.yaml\n/config.local.y*ml\n/config.*.local.y*ml\n/db_snapshots\n/.importdb*\n",
	}
}

// Project writes Files below root.
func Project(root, name string) error {
	err := os.MkdirAll(filepath.Join(root, ".ddev"), 0o755)
	for path, text := range Files(name) {
		err = errors.Join(err, os.WriteFile(filepath.Join(root, path), []byte(text), 0o644))
	}
	return err
}

// Run calls ddev in root, as the developer would, and returns its standard output.
func Run(binDir, root string, args ...string) (string, error) {
	cmd := exec.Command(filepath.Join(binDir, "ddev"), args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("ddev %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// SQL runs statements on the database of the project in root. The file database knows
// CREATE TABLE t, DROP TABLE t, INSERT INTO t VALUES (...), DELETE FROM t and SELECT * FROM t.
func SQL(binDir, root, statements string) (string, error) {
	return Run(binDir, root, "exec", "--skip-hooks", "-s", "db", "--raw", "--", "mysql", "-N", "-B", "-e", statements)
}

// Calls returns the arguments of every call so far, each joined by spaces.
func Calls(binDir string) ([]string, error) {
	data, err := os.ReadFile(homeIn(binDir).path("calls"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n"), err
}

// Projects returns the names of the projects that exist.
func Projects(binDir string) ([]string, error) {
	paths, err := filepath.Glob(homeIn(binDir).path("projects", "*"))
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths, err
}

// home is the folder of the stand-in's state.
type home string

func homeIn(binDir string) home { return home(filepath.Join(binDir, "ddevsim")) }

func (h home) path(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}
