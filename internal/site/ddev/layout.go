package ddev

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/config"
)

// siteLayout says where a DDEV project keeps its site. The paths are relative to the checkout, and "" is its root.
type siteLayout struct {
	Docroot      string `yaml:"docroot"`
	ComposerRoot string `yaml:"composer_root"`
}

// readLayout reads .ddev/config.yaml and the files that override it, without calling DDEV.
// It reports false for a checkout that is no DDEV project.
func readLayout(root string) (layout siteLayout, found bool) {
	dir := filepath.Join(root, ".ddev")
	names := []string{"config.yaml"}
	entries, _ := os.ReadDir(dir) // no folder, no overrides
	for _, entry := range entries {
		if override, _ := path.Match("config.*.y*ml", entry.Name()); override {
			names = append(names, entry.Name())
		}
	}
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil && !found {
			return siteLayout{}, false
		}
		found = true
		_ = yaml.Unmarshal(data, &layout) // DDEV's first call says what is wrong with a file
	}
	return layout, true
}

// Dependencies returns the folders that containers can read. The default ones move with docroot and composer_root.
func Dependencies(root string, settings config.DDEV) []string {
	layout, found := readLayout(root)
	folders := slices.Clone(settings.Dependencies)
	if !found || !slices.Equal(folders, config.Defaults().DDEV.Dependencies) {
		return folders
	}
	for i, folder := range folders {
		if rest, inDocroot := strings.CutPrefix(folder, "web/"); inDocroot {
			folders[i] = path.Join(layout.Docroot, rest)
		} else {
			folders[i] = path.Join(layout.ComposerRoot, folder)
		}
	}
	return folders
}
