package ddev

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/work"
)

func TestOldDDEVIsRefused(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	for version, passes := range map[string]bool{
		"v1.24.6": false, "v1.9.9": false, "v1.24.7": true, "v1.24.10": true, "v1.25.3-45-ga278400d9": true, "v2.0.0": true, "HEAD-a278400": true,
	} {
		l.configure(ddevsim.Config{Version: version})
		if err := l.open().Healthy(t.Context()); passes {
			must(t, err)
		} else {
			wantFault(t, err, work.SiteDown, "install 1.24.7")
		}
	}
}

func TestRestoreAfterAnUpgradeOfDDEVLeavesOtherProjectsRunning(t *testing.T) {
	t.Parallel()
	l := withData(t, config.SourceFile)
	other := filepath.Join(t.TempDir(), "blog")
	must(t, ddevsim.Project(other, "blog"))
	for _, version := range []string{"v1.25.4", "v1.25.4", "v1.26.0"} {
		l.configure(ddevsim.Config{Version: version, OnCall: `[ "$DDEV_NONINTERACTIVE" = "$DDEV_NO_INSTRUMENTATION" ]`})
		_, err := ddevsim.Run(l.bin, other, "describe")
		must(t, err)
		site := l.begin()
		must(t, site.End(t.Context()))
		must(t, site.Close())
		if status, err := ddevsim.Run(l.bin, other, "describe"); !strings.Contains(status, "running") {
			t.Fatalf("with %s: %s, %v", version, status, err)
		}
	}
	if starts := l.calls("start"); starts != 2 {
		t.Errorf("started %d times for two versions", starts)
	}
}

func TestDefaultDependenciesFollowTheLayout(t *testing.T) {
	t.Parallel()
	defaults := config.Defaults().DDEV
	for want, files := range map[string]gittest.Files{
		"vendor web/core":         {"README.md": ""},
		"vendor core":             {".ddev/config.yaml": "type: drupal10\ndocroot: \"\"\n"},
		"vendor docroot/core":     {".ddev/config.yaml": "\ufeffdocroot: ./docroot/\r\n"},
		"app/vendor app/web/core": {".ddev/config.yaml": "docroot: web", ".ddev/config.local.yml": "docroot: app/web\ncomposer_root: app"},
	} {
		root := gittest.New(t, files).Dir
		if got := strings.Join(Dependencies(root, defaults)[:2], " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if own := []string{"web/libraries"}; !slices.Equal(Dependencies(root, config.DDEV{Dependencies: own}), own) {
			t.Errorf("%s: a project's own list was changed", want)
		}
	}
}
