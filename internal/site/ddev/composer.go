package ddev

import (
	"context"
	"maps"
	"path/filepath"

	"ralph/internal/text/jsonfile"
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

	command := composerInstall(filepath.Join(s.opts.Root, s.composerRoot()))
	if command == "" {
		return nil
	}
	s.logf("running `%s`, since vendor/ does not match composer.lock", command)
	_, err := s.runSiteCode(ctx, inComposerRoot+command)
	return err
}

// composerInstall returns the command that brings dir's vendor/ in line with its composer.lock, or "" if none is needed.
func composerInstall(dir string) string {
	var lock, installed composerList
	if jsonfile.Read(filepath.Join(dir, "composer.lock"), &lock) != nil {
		return ""
	}

	command := "composer install --no-interaction"
	if jsonfile.Read(filepath.Join(dir, "vendor", "composer", "installed.json"), &installed) == nil && !installed.Dev {
		command, lock.DevPackages = command+" --no-dev", nil
	}
	if maps.Equal(lock.set(), installed.set()) {
		return ""
	}
	return command
}

func (l composerList) set() map[composerPackage]bool {
	set := map[composerPackage]bool{}
	for _, p := range append(l.Packages, l.DevPackages...) {
		set[p] = true
	}
	return set
}
