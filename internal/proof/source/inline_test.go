package source

import (
	"strings"
	"testing"
)

const crate = `#[cfg(test)]
use std::fmt::{Debug, Write};

/// Checks f.
#[should_panic]
#[test]
fn early() { f("}"); }

pub mod inner {
    pub fn f() {
        #[cfg(test)]
        count();
    }

    #[cfg(all(test, unix))]
    mod tests {
        #[test]
        fn a() { assert_eq!('{', '{'); }
    }
}

#[cfg(not(test))]
fn now() -> u8 { clock() }
#[cfg(test)]
fn now() -> u8 { 1 }

#[tokio::test(flavor = "a")]
async fn late() {}

// #[cfg(test)]
fn last() {}
`

func TestInlineTestsAreFoundWhereverTheyStand(t *testing.T) {
	t.Parallel()
	tests, code := string(InlineTests("a.rs", []byte(crate))), string(WithTestsOf("a.rs", []byte(crate), nil))
	for _, part := range []string{"Write};", "/// Checks f.", "should_panic", "fn early", "fn a()", "fn late"} {
		if !strings.Contains(tests, part) || strings.Contains(code, part) {
			t.Errorf("%q is not taken for a test", part)
		}
	}
	for _, part := range []string{"pub fn f", "count()", "clock()", "u8 { 1 }", "fn last"} {
		if strings.Contains(tests, part) || !strings.Contains(code, part) {
			t.Errorf("%q is not taken for code", part)
		}
	}
	if InlineTests("a.go", []byte(crate)) != nil || InlineTests("a.rs", []byte(code)) != nil {
		t.Error("tests where there are none")
	}
	if whole := "#![cfg(test)]\nfn a() {}\n"; string(InlineTests("a.rs", []byte(whole))) != whole {
		t.Error("a file of tests has none")
	}
}

func TestInlineTestsAreLaidOverOtherCode(t *testing.T) {
	t.Parallel()
	newCode := strings.Replace(crate, "clock()", "watch()", 1)
	newTests := strings.Replace(newCode, "assert_eq", "assert_ne", 1)
	if got := string(WithTestsOf("a.rs", []byte(newTests), []byte(crate))); got != newCode {
		t.Errorf("got\n%s", got)
	}
	for _, c := range [][3]string{
		{"mod a {\n}\nfn b() {} // c", "mod a {\n#[test]\nfn t() {}\n}\n#[test]\nfn u() {}\n", "mod a {\n\n#[test]\nfn t() {}\n}\nfn b() {} // c\n#[test]\nfn u() {}\n"},
		{"fn b() {}\n", "mod gone {\n#[test]\nfn t() {}\n}\n", "fn b() {}\n"},
		{bom + "#[test]\r\nfn t() {}\r\nfn b() {}\r\n", "", bom + "fn b() {}\r\n"},
	} {
		if got := string(WithTestsOf("a.rs", []byte(c[0]), []byte(c[1]))); got != c[2] {
			t.Errorf("got %q, want %q", got, c[2])
		}
	}
	if WithTestsOf("a.rs", nil, []byte("fn a() {}")) != nil || string(WithTestsOf("a.py", []byte("a"), []byte(crate))) != "a" {
		t.Error("code changed with no tests to lay over it")
	}
}
