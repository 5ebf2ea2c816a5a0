//go:build tools

package results

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const pytestShop = `
-- api/pytest.ini --
-- api/src/shop.py --
def total(): return 1
-- api/tests/test_cart.py --
import os, subprocess, sys, pytest, shop
@pytest.mark.parametrize("n", [1, 2])
def test_total(n): assert shop.total() == n
class TestErrors:
    def test_crash(self): None.total
    def test_name(self): shop.discount()
    def test_fixture(self, basket): pass
    def test_raises(self):
        with pytest.raises(KeyError): pass
@pytest.mark.xfail
def test_known(): assert False
def test_later(): pytest.skip()
def test_nested():
    assert "ralph-job" not in os.environ["PATH"] + os.environ["PYTHONPATH"]
    assert subprocess.run([sys.executable, "-m", "pytest", "-q", "swallow"]).returncode == 0
-- api/tests/test_ends.py --
import os, pytest
def test_first(): pass
def test_ends(): eval(os.environ.get("END", "0"))
def test_last(): pass
-- api/broken/test_broken.py --
import absent
-- api/unset/conftest.py --
import absent
-- api/swallow/conftest.py --
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
-- api/swallow/test_fails.py --
def test_fails(): assert False
`

// pytestsPython returns the interpreter that has pytest.
func pytestsPython(t *testing.T) string {
	t.Helper()
	program, err := exec.LookPath("pytest")
	if err != nil {
		t.Fatal(err)
	}
	script, _ := os.ReadFile(program)
	first, _, _ := strings.Cut(string(script), "\n")
	return strings.TrimPrefix(first, "#!")
}

func TestToolsPytest(t *testing.T) {
	t.Parallel()
	p := newProject(t, pytestShop)
	p.readsAsBefore("cd api && PYTHONPATH=src pytest --tb=line --junitxml=own.xml tests/test_cart.py").is(1, `runners pytest
		crashed api/tests/test_cart.py::TestErrors::test_crash
		missing api/tests/test_cart.py::TestErrors::test_fixture
		missing api/tests/test_cart.py::TestErrors::test_name
		failed api/tests/test_cart.py::TestErrors::test_raises
		skipped api/tests/test_cart.py::test_known
		skipped api/tests/test_cart.py::test_later
		passed api/tests/test_cart.py::test_nested
		passed api/tests/test_cart.py::test_total[1]
		failed api/tests/test_cart.py::test_total[2]`).
		has(Test{
			ID: "api/tests/test_cart.py::test_total[2]", Name: "test_total[2]", Group: "api/tests/test_cart.py::test_total",
			File: "api/tests/test_cart.py", Message: "assert 1 == 2",
		})
	const swallowed = "runners pytest\nfailed api/swallow/test_fails.py::test_fails"
	p.watch("PYTHONPATH='my src' "+pytestsPython(t)+" -m pytest -q api/swallow api/tests/test_ends.py", "api/swallow/test_fails.py").is(0, swallowed)
	p.watch("pytest api/swallow", "other_test.go").is(0, swallowed)
	p.watch("pytest api/broken").is(2, "runners pytest\nunloaded api/broken/test_broken.py")
	p.watch("pytest api/unset").is(4, "runners pytest\nunloaded api/unset/conftest.py")
	for _, end := range []string{"os._exit(0)", "pytest.exit(__name__, 0)"} {
		p.watch("END='"+end+"' pytest api/tests/test_ends.py").is(0, `runners pytest
			crashed api/tests/test_ends.py::test_ends
			passed api/tests/test_ends.py::test_first`)
	}
	p.write("api/unset/conftest.py", "raise SystemExit(0)")
	p.watch("pytest api/unset").is(0, "runners pytest\nproblem")
}

const unittestShop = `
-- tests/__init__.py --
-- tests/test_broken.py --
import absent
-- tests/test_cart.py --
import os, unittest
class Cart(unittest.TestCase):
    def test_ends(self): eval(os.environ.get("END", "0"))
    def test_total(self):
        for n in 2, 1:
            with self.subTest(n): self.assertEqual(1, n)
    def test_name(self): os.discount()
    @unittest.expectedFailure
    def test_known(self): self.fail()
-- tests/test_other.py --
import unittest
class Other(unittest.TestCase):
    def test_nested(self): unittest.TestSuite([unittest.FunctionTestCase(int)]).run(unittest.TestResult())
`

func TestToolsUnittest(t *testing.T) {
	t.Parallel()
	p := newProject(t, unittestShop)
	p.readsAsBefore("python3 -m unittest").is(1, `runners unittest
		passed tests/test_cart.py::Cart::test_ends
		skipped tests/test_cart.py::Cart::test_known
		missing tests/test_cart.py::Cart::test_name
		failed tests/test_cart.py::Cart::test_total
		passed tests/test_other.py::Other::test_nested
		unloaded tests/test_broken.py`)
	p.watch("python3 -m unittest discover -s tests", "tests/test_other.py").is(0, "runners unittest\npassed tests/test_other.py::Other::test_nested")
	p.watch("END='os._exit(0)' python3 -m unittest tests.test_cart").is(0, "runners unittest\ncrashed tests/test_cart.py::Cart::test_ends")
}
