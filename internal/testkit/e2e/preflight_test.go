package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"ralph/internal/work"
)

func TestNoDraftIsPaidForWorkThatCannotBeDeliveredAndDoctorSaysWhy(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	refused := func(code int, words string) {
		w.Ralph("run", "--task", "Add a list").Want(code, words)
		w.Ralph("doctor").Want(1, words)
		Equal(t, "the calls", len(w.Calls(work.PhaseDraft)), 0)
	}
	w.must(os.MkdirAll(filepath.Join(w.Origin, "hooks"), 0o755))
	w.must(os.WriteFile(filepath.Join(w.Origin, "hooks", "pre-receive"), []byte("#!/bin/sh\necho closed for the release\nexit 1\n"), 0o755))
	refused(1, "closed for the release")
	w.Repo.Git("config", "commit.gpgsign", "true")
	w.Repo.Git("config", "gpg.program", "false")
	refused(2, "cannot sign")
}
