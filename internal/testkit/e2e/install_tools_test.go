//go:build tools

package e2e

import "testing"

func TestToolsAnInstalledRalphNeedsNoSource(t *testing.T) {
	for name, install := range installers {
		t.Run(name, func(t *testing.T) {
			w := New(t, Options{Binary: install(t)})
			w.Ralph("demo").Want(0, "<promise>SUBTASK_DONE:")
			w.initAfresh("--runtime=host")
			w.Ralph("doctor").Want(0, "Ready to run")
			w.Ralph("run").Want(0, "1 delivered")
			Equal(t, "the pull requests", len(w.GitHub.Pulls()), 1)
			Contains(t, "the report", w.reportPage(), "Story SHOP-1")
		})
	}
}
