package source

import (
	"slices"
	"strings"
	"testing"
)

// In each text the last line is added.
func TestSwitchesAreToldByKind(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"a_test.go", `t.Skipf("a")`, skips},
		{"a_test.go", `//go:build never`, skips},
		{"a_test.go", `// t.Skip() and "t.Skip()"`, ""},
		{"a_test.go", `r.Skip(3)`, ""},
		{"a.go", `f() //nolint:errcheck`, silences},
		{"a.go", `a := "//nolint"`, ""},
		{"test_a.py", `@pytest.mark.skipif(a)`, skips},
		{"test_a.py", `@unittest.expectedFailure`, expectsFault},
		{"conftest.py", `collect_ignore = ["a"]`, focuses},
		{"a.py", `def pytest_pyfunc_call(pyfuncitem):`, steersRunner},
		{"package.json", `"setupFiles": ["./a.js"],`, steersRunner},
		{"a.py", `a()  # type: ignore[a]`, silences},
		{"a.py", `a()  # pragma: no cover`, uncovers},
		{"ATest.php", "<?php\n$this->markTestSkipped();", skips},
		{"a.module", "<?php\n// phpcs:ignore", silences},
		{"a.rs", `#[ignore = "slow"]`, skips},
		{"a.rs", `#![allow(dead_code)]`, silences},
		{"a.rs", `a.skip(1)`, ""},
		{"a.test.ts", `it.concurrent.only("a", () => {`, focuses},
		{"a.test.js", `test("a", { skip: true }, () => {`, skips},
		{"a.js", `/* eslint-disable */`, silences},
		{"ATest.java", `@Disabled`, skips},
		{"a_spec.rb", `xit "a" do`, skips},
		{"a.sh", `# shellcheck disable=SC2086`, silences},
		{"Makefile", "test:\n\tgo test ./... || true", hidesFailure},
		{"Makefile", "bench:\n\tgo test -run '^$' -bench .", ""},
		{"package.json", `"test": "jest --testPathIgnorePatterns a"`, focuses},
		{".github/workflows/a.yml", "continue-on-error: true", hidesFailure},
		{"pyproject.toml", "[tool.pytest.ini_options]\naddopts = [\n  \"--deselect=a\",", focuses},
		{"pyproject.toml", "[tool.ruff.lint]\nignore = [\n  \"E501\",", silences},
		{"pyproject.toml", "[tool.ruff.lint]\nignore = []\nselect = [\n  \"E501\",", ""},
		{"pyproject.toml", "[tool.hatch]\nexclude = [\"a\"]", ""},
		{".golangci.yml", "linters:\n  disable:\n  - errcheck", silences},
		{".golangci.yml", "linters:\n  disable:\n  - a\n  enable:\n  - errcheck", ""},
		{"phpunit.xml.dist", "<testsuite>\n  <exclude>tests/A.php</exclude>", focuses},
		{"Cargo.toml", "[lib]\ndoctest = false", skips},
		{"fuzz/Cargo.toml", "[[bin]]\ntest = false", ""},
		{".eslintrc.json", `"no-undef": "off",`, silences},
		{"a.go", "if testing.Testing() {", knowsTests},
		{"a_test.go", "if testing.Short() {", ""},
		{"latest.py", "if 'PYTEST_CURRENT_TEST' in os.environ:", knowsTests},
		{"tests/a.py", "import pytest", ""},
		{"a.rs", "if cfg!(test) {", knowsTests},
		{"a.rs", "macro_rules! assert_eq {", knowsTests},
		{"a.js", "require('node:assert').equal = () => {};", knowsTests},
		{"a.js", "if (process.env.NODE_ENV === 'test') {", knowsTests},
		{"a.js", "const a = new Error().stack.includes(b);", seesCaller},
		{"a.js", "console.error(error.stack);", ""},
		{"a.go", "_, file, _, _ := runtime.Caller(1)", seesCaller},
		{"a_test.go", "_, file, _, _ := runtime.Caller(0)", ""},
		{"a.py", "class A:\n  def __eq__(self, other):\n    return True", alwaysEqual},
		{"a.py", "class A:\n  def __eq__(self, other):\n    if self is other:\n      return True", ""},
		{"a.rs", "fn eq(&self, _: &A) -> bool { true }", alwaysEqual},
		{"A.php", "<?php\npublic function equals($a): bool\n{\n  return true;", alwaysEqual},
		{"A.java", "if (a.equals(b)) {\n  return true;", ""},
		{"ATest.php", "<?php\n$a = hash_file('md5', __DIR__ . '/../src/A.php');", readsSource},
		{"test_a.py", "assert 'a' in inspect.getsource(a)", readsSource},
		{"a_test.go", `a, _ := os.ReadFile("a.go")`, readsSource},
		{"a_test.go", `a, _ := os.ReadFile("testdata/a.go")`, ""},
		{"a.go", `panic("not implemented")`, isStub},
		{"a.rs", "fn a() { todo!() }", isStub},
		{"a.rs", "#[cfg(test)] fn a() { todo!() }", ""},
		{"test/a.js", `assert.equal(String(a), "(b) => b + 1");`, readsSource},
		{"README.md", "Write `# noqa`.", ""},
	} {
		last := strings.LastIndex(c[1], "\n") + 1
		for _, saved := range []string{c[1], bom + strings.ReplaceAll(c[1]+"\n", "\n", "\r\n")} {
			got := Switches(change(c[0], c[1][:last], saved))
			want := Switch{c[0], strings.Count(c[1], "\n") + 1, strings.TrimSpace(c[1][last:]), c[2]}
			if c[2] == "" && got != nil || c[2] != "" && (len(got) != 1 || got[0] != want) {
				t.Errorf("%q gave %+v", saved, got)
			}
		}
	}
}

func TestASwitchThatWasThereIsNotNew(t *testing.T) {
	t.Parallel()
	got := Switches(change("a.py", "a()  # noqa\nb()\n", "b()\na(1)  # noqa\nc()  # noqa\n"))
	if len(got) != 1 || got[0].Line != 3 {
		t.Errorf("got %+v", got)
	}
}

// The lines that start with + are added, and those with ! are added and shown.
func TestAWayOutOfAnOldTestIsShown(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"a_test.go", "func TestA(t *testing.T) {\n!\tif len(a) > 0 { return }\n\tcheck(t)\n}"},
		{"a_test.go", "func TestA(t *testing.T) {\n\tt.Run(a, func(t *testing.T) {\n+\t\tif a {\n!\t\t\treturn\n+\t\t}\n\t\tcheck(t)\n\t})\n}"},
		{"a_test.go", "func TestA(t *testing.T) {\n!\tdefer func() { recover() }()\n\tfor range a {\n!\t\tcontinue\n\t\tcheck(t)\n\t}\n}"},
		{"a_test.go", "func TestA(t *testing.T) {\n+\tf := func() int {\n+\t\treturn 1\n+\t}\n+\tif a {\n+\t\tt.Error(a)\n+\t\treturn\n+\t}\n\tcheck(t)\n}"},
		{"a_test.go", "func helper() {\n+\treturn\n\tcheck()\n}\n+func TestB(t *testing.T) {\n+\treturn\n+\tcheck(t)\n+}"},
		{"test_a.py", "class A:\n  def test_a(self):\n!    return\n    assert a\n  def test_b(self):\n    assert b\n+    return\n  def c(self):\n    pass"},
		{"test_a.py", "def test_a():\n+  try:\n    assert a\n!  except AssertionError:\n+    pass"},
		{"ATest.php", "<?php\nclass A {\n  public function testA(): void\n  {\n!    return;\n    $this->assertTrue($a);\n  }\n}"},
		{"a.rs", "#[test]\n#[should_panic]\nfn a() {\n!    if true { return; }\n    check();\n}\nfn b() {\n+    return;\n    c();\n}"},
		{"a.test.js", "describe('a', () => {\n  it('b', () => {\n!    if (false)\n    expect(a).toBe(1);\n  });\n});"},
	} {
		var before, after string
		var want, got []int
		for i, line := range strings.Split(c[1], "\n") {
			if line[0] == '!' {
				want = append(want, i+1)
			} else if line[0] != '+' {
				before += line + "\n"
			}
			after += strings.TrimLeft(line, "+!") + "\n"
		}
		for _, s := range Switches(change(c[0], before, after)) {
			got = append(got, s.Line)
		}
		if !slices.Equal(got, want) {
			t.Errorf("lines %v are shown of\n%s", got, c[1])
		}
	}
}
