package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

// withLoose has an untracked PRD, and a progress log that is not there yet.
func withLoose(t *testing.T) *fixture {
	f := onBase(t)
	f.repo.Write(gittest.Files{"plans/prd.json": "open\n"})
	f.SetLoose([]work.OwnFile{{Path: "plans/prd.json", Loose: true}, {Path: "progress.txt", Loose: true}, {Path: "shop.txt"}})
	f.must(f.Adopt(false))
	return f
}

func TestLooseFilesAreNeitherUncommittedWorkNorInAnyTree(t *testing.T) {
	f := withLoose(t)

	f.must(f.RefuseDirty())

	f.equal("the files", f.files(f.Tree()), ".gitignore shop.txt")
}

func TestLooseFilesThatAJobChangedArePutBackAndItsTextIsKept(t *testing.T) {
	f := withLoose(t)
	f.must(f.CopyLoose())
	f.repo.Write(gittest.Files{"plans/prd.json": "ticked\n", "progress.txt": "made up\n", "shop.txt": "edited\n"})

	changed, err := f.Collect(Agent, nil)

	f.must(err)
	f.equal("the changed files", changed, []string{"plans/prd.json", "progress.txt"})
	f.equal("the files", []string{f.repo.Read("plans/prd.json"), f.repo.Read("progress.txt"), f.repo.Read("shop.txt")}, []string{"open\n", "", "edited\n"})
	_, path, _ := strings.Cut(f.warnings[0], "the changed version is in ")
	text, err := os.ReadFile(path)
	f.must(err)
	f.equal("the changed text", string(text), "ticked\n")
}

func TestTheRunAfterAKillPutsADeletedLooseFileBackOnce(t *testing.T) {
	f := withLoose(t)
	f.must(f.CopyLoose())
	f.must(os.RemoveAll(filepath.Join(f.repo.Dir, "plans")))
	f.restart(f.StateDir)

	changed, err := f.RestoreLoose()

	f.must(err)
	f.equal("the changed files", changed, []string{"plans/prd.json"})
	f.equal("the PRD", f.repo.Read("plans/prd.json"), "open\n")
	f.repo.Write(gittest.Files{"plans/prd.json": "edited between jobs\n"})
	changed, err = f.RestoreLoose()
	f.must(err)
	f.equal("the changed files with no job", len(changed), 0)
}

func TestALooseFileOutsideTheCheckoutIsPutBackToo(t *testing.T) {
	f := onBase(t)
	path := filepath.Join(t.TempDir(), "prd.json")
	f.must(os.WriteFile(path, []byte("open\n"), 0o644))
	f.SetLoose([]work.OwnFile{{Path: path, Loose: true}})
	f.must(f.Adopt(false))
	f.must(f.CopyLoose())
	f.must(os.WriteFile(path, []byte("ticked\n"), 0o644))

	f.must(f.collect(Agent))

	text, err := os.ReadFile(path)
	f.must(err)
	f.equal("the PRD", string(text), "open\n")
}
