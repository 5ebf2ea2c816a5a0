package source

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

var pieces = strings.Split("a|f|if|return|not|fn|mod|def|true|1|0x|1.5|<|>|==|+|!|&&|/|,|;|:|(|)|[|]|{|}|\"|'|`|\"s\"|'''|\\|//|/*|*/|#|///|```|${|r#\"|"+
	"<?php|?>|<<<A|A|<p>|</p>|#[test]|#[cfg(test)]|#![cfg(test)]|é|\xff| | | | |\n|\n|\n  |\r\n|- |# noqa", "|")

func soup(random *rand.Rand) []byte {
	text := []byte{}
	for range random.IntN(40) {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return text
}

func TestAnyTextIsReadWhole(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		for _, path := range []string{"a.go", "a.py", "a.php", "a.rs", "a.jsx", "a.ts", "a.cpp", "a.rb", "a.sh", "ruff.toml"} {
			f := File{Path: path, Before: soup(random), After: soup(random)}
			if !SameCode(File{path, f.After, append([]byte(bom), f.After...)}) {
				t.Fatalf("%s differs from itself: %q", path, f.After)
			}
			if got := WithTestsOf(path, f.After, f.After); !bytes.Equal(got, f.After) {
				t.Fatalf("%q with its own tests is %q", f.After, got)
			}
			WithTestsOf(path, f.Before, f.After)
			lines := strings.Split(string(f.After), "\n")
			for _, s := range Switches(f) {
				if s.Text != strings.TrimSpace(lines[s.Line-1]) {
					t.Fatalf("%q has no %+v", f.After, s)
				}
			}
			for _, m := range Mutants([]File{f}, 4) {
				checkOneLineDiffers(t, lines, m)
			}
		}
	}
}

func checkOneLineDiffers(t *testing.T, lines []string, m Mutant) {
	t.Helper()
	mutated := strings.Split(string(m.Text), "\n")
	if len(mutated) != len(lines) || m.Was != strings.TrimSpace(lines[m.Line-1]) || m.Now != strings.TrimSpace(mutated[m.Line-1]) {
		t.Fatalf("%q became %+v", lines, m)
	}
	for i := range lines {
		if (lines[i] != mutated[i]) != (i+1 == m.Line) {
			t.Fatalf("%q became %q, in line %d", lines, mutated, m.Line)
		}
	}
}
