package cli

import (
	"go/parser"
	"go/token"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

// layers lists the folders from the bottom up. A package belongs to the longest of them that its path starts with.
var layers = [][]string{
	{"internal", "prompts", "work", "text", "workspace/ignored"},
	{"sandbox/job", "config", "git"},
	{"sandbox/dagger/protocol", "proof/results", "proof/source", "forge/gh", "backlog/tracker"},
	{
		"journal", "proof", "workspace", "agent", "backlog/github", "backlog/hub", "backlog/jira", "backlog/prd", "forge/github", "site/mittwald",
		"sandbox/host", "sandbox/dagger/container", "sandbox/dagger/treesync", "report/notify",
	},
	{"loop", "site/ddev", "report", "sandbox/dagger/guest", "sandbox/dagger/install"},
	{"sandbox/dagger/bridge", "sandbox/dagger/worker", "cli/demo", "cli/setup", "cli/worktree"},
	{"cli"},
	{"cmd", "ci"},
}

// adapters are what the loop reaches only through its own interfaces.
var adapters = []string{"agent", "backlog", "forge", "report", "sandbox/dagger", "sandbox/host", "site"}

func within(dir, folder string) bool { return strings.HasPrefix(dir+"/", folder+"/") }

// placeOf returns the listed folder that a package belongs to, and its layer. With none that is -1.
func placeOf(dir string) (folder string, layer int) {
	layer = -1
	for i, folders := range layers {
		for _, listed := range folders {
			if within(strings.TrimPrefix(dir, "internal/"), listed) && len(listed) > len(folder) {
				folder, layer = listed, i
			}
		}
	}
	return folder, layer
}

// forbidden says why one package may not import a path, or returns "".
func forbidden(dir, imported string) string {
	target, ours := strings.CutPrefix(imported, "ralph/")
	from, fromLayer := placeOf(dir)
	to, toLayer := placeOf(target)
	switch {
	case strings.HasPrefix(imported, "dagger.io/") && from != "sandbox/dagger/container" && from != "ci":
		return "only container drives Dagger"
	case !ours || to == from:
		return ""
	case within(target, "internal/testkit") && from != "cli/demo":
		return "only the demo uses stand-ins"
	case from == "loop" && slices.ContainsFunc(adapters, func(folder string) bool { return within(to, folder) }):
		return "the loop knows no adapter"
	case toLayer >= fromLayer:
		return "it is not in a lower layer"
	}
	return ""
}

func TestPackagesImportOnlyLowerLayers(t *testing.T) {
	t.Parallel()
	root := os.DirFS("../..")
	for _, pattern := range []string{"prompts/*.go", "ci/*.go", "cmd/*/*.go", "internal/**/*.go"} {
		files, err := doublestar.Glob(root, pattern)
		if err != nil || len(files) == 0 {
			t.Fatal(pattern, err)
		}
		for _, file := range files {
			dir := path.Dir(file)
			if strings.HasSuffix(file, "_test.go") || strings.HasSuffix(file, ".gen.go") || strings.HasSuffix(dir, "test") || within(dir, "internal/testkit") {
				continue
			}
			if _, layer := placeOf(dir); layer < 0 {
				t.Errorf("%s is in no layer", file)
				continue
			}
			parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
			if err != nil {
				t.Fatal(err)
			}
			for _, spec := range parsed.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if why := forbidden(dir, imported); why != "" {
					t.Errorf("%s imports %s: %s", file, imported, why)
				}
			}
		}
	}
}

func TestTheLayerRulesRefuseWhatTheyShould(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]string{
		{"git", "ralph/internal/loop"}, {"backlog/jira", "ralph/internal/forge/github"}, {"loop", "ralph/internal/backlog/jira/adf"},
		{"sandbox/dagger/worker", "dagger.io/dagger"}, {"cli", "ralph/internal/testkit/standin/ghsim"},
	} {
		if forbidden(pair[0], pair[1]) == "" {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}
