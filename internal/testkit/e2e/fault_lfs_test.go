//go:build tools

package e2e

import (
	"os/exec"
	"testing"

	"ralph/internal/git/gittest"
)

func TestToolsLFSFilesArriveUnchangedInBothDirections(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Fatal("this test needs git-lfs; run `make tools`")
	}
	oneStoryOnBoth(t, func(t *testing.T, w *World) {
		w.Repo.Git("lfs", "install", "--local", "--skip-repo")
		w.Push(gittest.Files{".gitattributes": "*.bin filter=lfs -text\n", "given.bin": "large\x00\n"})
		w.Repo.Git("lfs", "push", "origin", "develop")
		w.Script(inAttempt(0, "cat given.bin given.bin >made.bin"))

		w.Ralph("run").Want(0)

		Equal(t, "the delivered files", w.delivered(), []string{"made.bin", sliceFile, sliceTest})
		Contains(t, "what git stores", w.OriginGit("show", storyBranch+":made.bin"), "oid sha256:")
		colleague := gittest.Clone(t, w.Origin)
		colleague.Git("lfs", "install", "--local", "--skip-repo")
		colleague.Git("switch", "--quiet", storyBranch)
		Equal(t, "what a colleague gets", colleague.Read("made.bin"), "large\x00\nlarge\x00\n")
		Equal(t, "the base's file", w.Repo.Read("given.bin"), "large\x00\n")
	})
}
