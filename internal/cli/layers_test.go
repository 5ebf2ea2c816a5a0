package cli

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists the packages from the bottom up. A package's folders belong to it.
var layers = [][]string{
	{"internal", "prompts", "work", "clip", "textfile"},
	{"job", "config", "redact", "git"},
	{"wire"},
	{"journal", "hub", "treesync", "jira", "prd", "github", "mittwald", "agent", "proof", "box", "host", "notify", "workspace"},
	{"loop", "ddev", "guest", "report", "wiring"},
	{"worktree", "bridge", "worker", "setup", "demo"},
	{"cli"},
	{"cmd", "ci"},
}

// adapters are what the loop reaches only through its own interfaces.
var adapters = []string{"hub", "jira", "prd", "github", "mittwald", "agent", "box", "host", "notify", "treesync"}

func unitOf(dir string) string {
	unit, _, _ := strings.Cut(strings.TrimPrefix(dir, "internal/"), "/")
	return unit
}

func layerOf(unit string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, unit) })
}

// forbidden says why one package may not import a path, or returns "".
func forbidden(from, imported string) string {
	dir, ours := strings.CutPrefix(imported, "ralph/")
	to := unitOf(dir)
	switch {
	case strings.HasPrefix(imported, "dagger.io/") && from != "box" && from != "ci":
		return "only box drives Dagger"
	case !ours || to == from:
		return ""
	case to == "standin" && from != "demo":
		return "only the demo uses stand-ins"
	case from == "loop" && slices.Contains(adapters, to):
		return "the loop knows no adapter"
	case layerOf(to) >= layerOf(from):
		return "it is not in a lower layer"
	}
	return ""
}

func TestPackagesImportOnlyLowerLayers(t *testing.T) {
	t.Parallel()
	root := os.DirFS("../..")
	for _, pattern := range []string{"prompts/*.go", "ci/*.go", "cmd/*/*.go", "internal/*.go", "internal/*/*.go", "internal/*/*/*.go"} {
		files, err := fs.Glob(root, pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			dir := path.Dir(file)
			unit := unitOf(dir)
			if strings.HasSuffix(file, "_test.go") || strings.HasSuffix(file, ".gen.go") || strings.HasSuffix(dir, "test") ||
				path.Base(dir) == "testdata" || unit == "standin" || unit == "e2e" {
				continue
			}
			if layerOf(unit) < 0 {
				t.Errorf("%s is in no layer", file)
				continue
			}
			parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
			if err != nil {
				t.Fatal(err)
			}
			for _, spec := range parsed.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if why := forbidden(unit, imported); why != "" {
					t.Errorf("%s imports %s: %s", file, imported, why)
				}
			}
		}
	}
}

func TestTheLayerRulesRefuseWhatTheyShould(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]string{
		{"git", "ralph/internal/loop"}, {"jira", "ralph/internal/github"}, {"loop", "ralph/internal/jira/adf"},
		{"worker", "dagger.io/dagger"}, {"cli", "ralph/internal/standin/ghsim"},
	} {
		if forbidden(pair[0], pair[1]) == "" {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}
