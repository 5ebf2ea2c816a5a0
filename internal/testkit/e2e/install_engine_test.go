//go:build engine

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestEngineAnInstalledRalphNeedsNoSource(t *testing.T) {
	for name, install := range installers {
		t.Run(name, func(t *testing.T) {
			w := onEngine(t, Options{Binary: install(t)})
			w.must(errors.Join(os.RemoveAll(filepath.Join(w.Repo.Dir, ".ralph")), os.Remove(filepath.Join(w.Repo.Dir, "dagger.json"))))
			w.Repo.Write(map[string]string{".env": "RALPH_OVERLAY=" + w.overlay + "\n"})
			w.initAfresh()
			w.call("doctor").Want(0, "the engine runs jobs in containers", "Ready to run")
			w.call("run", "--max", "5").Want(0, "1 delivered")
			Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
		})
	}
}
