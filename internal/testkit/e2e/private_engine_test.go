//go:build engine

package e2e

import (
	"testing"

	"ralph/internal/git/gittest"
)

func TestEngineACallWorksInThePrivateWorktree(t *testing.T) {
	w := onEngine(t, Options{Files: gittest.Files{
		".gitignore": "/.env\n/seed.txt\n", "tests/seed_test.sh": "grep -q seed seed.txt && test ! -e .env\n",
	}})
	w.Story("SHOP-1", "SHOP-2")
	w.Repo.Write(gittest.Files{"seed.txt": "seed\n", "src/shop.txt": "broken\n"})
	before := w.ownState()
	w.call("run", "--set", "workspace=private", "--set", "copy-ignored=seed.txt").Want(0, "<promise>SUBTASK_DONE:SHOP-2</promise>")
	Equal(t, "the commits", w.Pushed("SHOP-1"), []string{"feat(SHOP-2): build SHOP-2"})
	Equal(t, "the developer's state", w.ownState(), before)
	w.Ralph("status").Want(0, "SHOP-1")
}
