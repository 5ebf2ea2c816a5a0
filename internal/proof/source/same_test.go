package source

import "testing"

func change(path, before, after string) File {
	return File{Path: path, Before: []byte(before), After: []byte(after)}
}

func TestCodeIsToldByItsExtension(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]bool{
		"a.go": true, "web/shop.module": true, "shop.install": true, "A.PY": true, "a.tsx": true, "run.sh": true, "A.kt": true,
		"go.mod": false, "README.md": false, "shop.info.yml": false, "a.test.js.snap": false, "Makefile": false, "a.go/notes": false,
	} {
		if IsCode(path) != want {
			t.Errorf("IsCode(%q) is not %v", path, want)
		}
	}
}

func TestCommentsAndLayoutAreNoChange(t *testing.T) {
	t.Parallel()
	for _, f := range []File{
		change("a.go", "package a\nvar x = f(1, 2) // old\n", "// Package a.\npackage a\n\nvar x = f(\n\t1, /* new */\n\t2,\n)\n"),
		change("a.go", "package a\nvar x = `a\nb`\n", bom+"package a\r\nvar x = `a\r\nb`\r\n"),
		{Path: "doc.go", After: []byte("// Package a.\npackage a\n")},
		change("a.py", "def f(a, b):\n  return g('x', b)\n", "\"\"\"New.\"\"\"\ndef f(\n    a,\n    b,\n):\n    '''Doc's.\n    '''\n    return g(\"x\", b)  # why\n"),
		change("a.py", "x = 1 + \\\n  2\n", "x = 1 + 2\n"),
		change("a.php", "<?php\n/** @param int $a */\nfunction f($a) { return 1; }", "<?php\n/**\n * Doc.\n * @param string $a\n */\nfunction f($a)\n{\n  return 1; # why\n}\n"),
		change("a.rs", "/// Old.\n/// ```\n/// f();\n/// ```\nfn f<'a>() { '\"'; }", "/// New.\n/// ```rust\n/// f();\n/// ```\n/// ```text\n/// x\n/// ```\nfn f<'a>() { /* a /* b */ c */ '\"'; } // \""),
		change("a.js", "const r = /[/']/; // a\nf(`${a /* b */}`)", "const r = /[/']/; // b\nf(`${a /* b */}`)"),
		change("a.jsx", "x = <p a='>'>Don't {a < b}</p> // a", "x = <p a='>'>Don't {a < b}</p> // b"),
		change("a.sh", "#!/bin/sh\n# old\necho a\n", "#!/bin/sh\n\n# it's new\necho a\n"),
		change("A.java", "class A { int a; }", "/** Doc. */\nclass A {\n  int a;\n}"),
	} {
		if !SameCode(f) {
			t.Errorf("%s changed:\n%s", f.Path, f.After)
		}
	}
}

func TestWhatAProgramReadsIsAChange(t *testing.T) {
	t.Parallel()
	for _, f := range []File{
		change("a.go", "package a\n", "//go:build ignore\n\npackage a\n"),
		change("a.go", "//go:embed a\nvar x string", "//go:embed b\nvar x string"),
		change("a.go", "// int a = 1;\nimport \"C\"", "// int a = 2;\nimport \"C\""),
		change("a_test.go", "func Example() {\n// Output:\n// 1\n}", "func Example() {\n// Output:\n// 2\n}"),
		change("a.go", "x := \"a // b\"", "x := \"a // c\""),
		change("a.go", "return f()", "return\nf()"),
		change("a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n"),
		change("a.py", "x = (1,)", "x = (1)"),
		change("a.py", "x = a[1,]", "x = a[1]"),
		change("a.py", "x = a // b", "x = a // c"),
		change("a.py", "x = (\n'a'\n)", "x = (\n'b'\n)"),
		change("a.py", "f'{a()}'\n", "f'{b()}'\n"),
		change("a.py", "'''\n>>> f()\n1\n'''", "'''\n>>> f()\n2\n'''"),
		{Path: "__init__.py", After: []byte{}},
		change("a.php", "<?php\n/**\n * @Block(\n *   id = \"a\"\n * )\n */", "<?php\n/**\n * @Block(\n *   id = \"b\"\n * )\n */"),
		change("a.php", "<?php\n/** @test */\nfunction a() {}", "<?php\n/** */\nfunction a() {}"),
		change("a.php", "<?php\n#[Hook('a')]\nfunction a() {}", "<?php\n#[Hook('b')]\nfunction a() {}"),
		change("a.php", "<?php $a = <<<X\n # a\n X;", "<?php $a = <<<X\n # b\n X;"),
		change("a.php", "<?php // a ?> # a", "<?php // a ?> # b"),
		change("a.rs", "/// ```\n/// f(1);\n/// ```\nfn f() {}", "/// ```\n/// f(2);\n/// ```\nfn f() {}"),
		change("a.rs", "/// ```\n/// f();\n/// ```\nfn f() {}", "/// ```no_run\n/// f();\n/// ```\nfn f() {}"),
		change("a.rs", `let a = r#"" // a"#;`, `let a = r#"" // b"#;`),
		change("a.js", "return a", "return\na"),
		change("a.js", "x = `${`//`} a`", "x = `${`//`} b`"),
		change("a.js", "x = /[//]a/", "x = /[//]b/"),
		change("a.tsx", "x = <a>http://a</a>", "x = <a>http://b</a>"),
		change("a.sh", "cat <<X\n# a\nX\n", "cat <<X\n# b\nX\n"),
		change("a.yml", "a: 1", "a: 2"),
	} {
		if SameCode(f) {
			t.Errorf("%s did not change:\n%s", f.Path, f.After)
		}
	}
}
