package report

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

func TestAPatchOfGitsIsShownWholeOrAsFarAsItGoes(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a b.sql": "-- old\nkept\n", "gone": "x\n", "moved": "the same\n", "run": "y\n"})
	repo.Git("rm", "--quiet", "gone")
	repo.Git("mv", "moved", "there")
	repo.Commit("Change", gittest.Files{"a b.sql": "++ new\nkept\n", "größe\".txt": "no line end", "logo.png": "\x00", "run": "y\nlast line\n", "zero": ""})
	var patch bytes.Buffer
	if err := repo.Patch(&patch, "HEAD~", "HEAD"); err != nil {
		t.Fatal(err)
	}
	d := parseDiff(patch.String())
	var names []string
	for _, line := range d.Lines {
		if line.Class == "file" {
			names = append(names, line.Text)
		}
	}
	if want := []string{"a b.sql", "gone", "größe\".txt", "logo.png", "run", "there", "zero"}; !slices.Equal(names, want) || d.Added != 3 || d.Removed != 2 {
		t.Errorf("got +%d -%d in %q", d.Added, d.Removed, names)
	}
	for end := range patch.Len() {
		cut := patch.String()[:end]
		if got := parseDiff(cut); strings.Contains(cut, "\n+last") && got.Added != 3 {
			t.Fatalf("cut after %q it has %d added lines", cut[end-20:], got.Added)
		}
	}
}
