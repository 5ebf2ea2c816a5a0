//go:build tools

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ralph/internal/git/gittest"
)

// If the test imported the checkout's code, it would pass without the change.
func TestToolsAnEditableInstallOutsideTheCheckoutLeadsToTheTreeUnderProof(t *testing.T) {
	t.Parallel()
	const test = "import unittest, shop\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(shop.total(), 7)\n"
	repo, venv := gittest.New(t, gittest.Files{".gitignore": "__pycache__\n", "src/shop.py": "def total():\n    return 1\n"}), t.TempDir()
	repo.Git("switch", "--quiet", "--create", "mine")
	repo.Commit("Charge more", gittest.Files{"src/shop.py": "def total():\n    return 7\n", "tests/test_shop.py": test})
	if out, err := exec.Command("python3", "-m", "venv", "--without-pip", venv).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	packages, _ := filepath.Glob(filepath.Join(venv, "lib/*/site-packages"))
	if err := os.WriteFile(filepath.Join(packages[0], "shop.pth"), []byte(filepath.Join(repo.Dir, "src")), 0o644); err != nil {
		t.Fatal(err)
	}
	wantProve(t, repo.Dir, "--type fix --gate '"+venv+"/bin/python -m unittest discover -s tests'", 0, "failed twice without the change")
}
