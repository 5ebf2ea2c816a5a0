package ddev

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
)

// inComposerRoot goes before a shell line that must run beside composer.json.
const inComposerRoot = `cd "${DDEV_COMPOSER_ROOT:-.}" && `

// composerList is composer.lock, or Composer's list of what it has installed.
type composerList struct {
	Packages    []composerPackage `json:"packages"`
	DevPackages []composerPackage `json:"packages-dev"`
	// Dev is false after `composer install --no-dev`.
	Dev bool `json:"dev"`
}

type composerPackage struct {
	Name, Version string
	Dist, Source  struct{ Reference string }
}

// installDependencies runs `composer install` when vendor/ does not hold what composer.lock lists.
func (s *Site) installDependencies(ctx context.Context) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	layout, _ := readLayout(s.opts.Root)
	command := composerInstall(filepath.Join(s.opts.Root, layout.ComposerRoot))
	if command == "" {
		return nil
	}
	s.logf("running `%s`, since vendor/ does not match composer.lock", command)
	_, err := s.runSiteCode(ctx, inComposerRoot+command)
	return err
}

// composerInstall returns the command that brings dir's vendor/ in line with its composer.lock, or "" if none is needed.
func composerInstall(dir string) string {
	lock, ok := readComposerList(filepath.Join(dir, "composer.lock"))
	if !ok {
		return ""
	}
	installed, ok := readComposerList(filepath.Join(dir, "vendor", "composer", "installed.json"))
	command := "composer install --no-interaction"
	if ok && !installed.Dev {
		command, lock.DevPackages = command+" --no-dev", nil
	}
	if maps.Equal(lock.set(), installed.set()) {
		return ""
	}
	return command
}

func readComposerList(path string) (composerList, bool) {
	var list composerList
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	return list, err == nil
}

func (l composerList) set() map[composerPackage]bool {
	set := map[composerPackage]bool{}
	for _, p := range append(l.Packages, l.DevPackages...) {
		set[p] = true
	}
	return set
}
