package prd

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"ralph/internal/work"
)

// A reader that has the old file open would see a write in place, as a kill would leave it half done.
func TestAPRDIsReplacedInOneStep(t *testing.T) {
	t.Parallel()
	f := file{OwnFile: work.OwnFile{Path: "prd.json"}, root: t.TempDir(), name: "prd.json"}
	name := filepath.Join(f.root, f.name)
	if err := f.write([]byte("old")); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := f.write([]byte("new")); err != nil {
		t.Fatal(err)
	}
	before, _ := io.ReadAll(reader)
	after, _ := os.ReadFile(name)
	if string(before) != "old" || string(after) != "new" {
		t.Errorf("the open file holds %q and the PRD %q", before, after)
	}
}
