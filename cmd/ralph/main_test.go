package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// asRalph makes the test binary run the program's own main.
const asRalph = "TEST_BINARY_IS_RALPH"

func TestMain(m *testing.M) {
	if os.Getenv(asRalph) != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestTheProgramIsRalphUnderAnyName(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"gh", "claude", "codex", "ddev", "acli", "mw"} {
		link := filepath.Join(t.TempDir(), name)
		if err := os.Symlink(self, link); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(link, "--version")
		cmd.Env = []string{asRalph + "=1"}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "ralph ") {
			t.Errorf("started as %s it printed %q (%v), want ralph's version", name, out, err)
		}
	}
}
