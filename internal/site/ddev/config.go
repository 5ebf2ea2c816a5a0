package ddev

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/config"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

// Config is what ralph reads of a DDEV project's configuration. The paths are relative to the checkout.
type Config struct {
	Name, Type, Docroot string
	ComposerRoot        string `yaml:"composer_root"`
	Database            struct{ Type string }
	WorkingDir          struct{ Web string } `yaml:"working_dir"`
	// NamedIn is the first file that sets Name.
	NamedIn string `yaml:"-"`
}

// ReadConfig reads .ddev/config.yaml and the files that override it, without calling DDEV. With sharedOnly
// it leaves out a developer's local overrides. It returns nil for a checkout that is no DDEV project.
func ReadConfig(files fs.FS, sharedOnly bool) (*Config, error) {
	names, _ := fs.Glob(files, ".ddev/config.yaml") // the patterns are valid
	if len(names) == 0 {
		return nil, nil
	}
	overrides, _ := fs.Glob(files, ".ddev/config.*.y*ml")
	var c Config
	for _, name := range append(names, overrides...) {
		if sharedOnly && strings.Contains(name, ".local.") {
			continue
		}
		data, err := textfile.Bytes(files, name, 1)
		if err = cmp.Or(err, yaml.Unmarshal(data, &c)); err != nil {
			return nil, work.Faultf(work.Usage, "cannot read %s (%w); fix that file", name, err)
		}
		if c.Name != "" {
			c.NamedIn = cmp.Or(c.NamedIn, name)
		}
	}
	c.Docroot, c.ComposerRoot = path.Join(".", c.Docroot), path.Join(".", c.ComposerRoot)
	return &c, nil
}

// composerRoot returns the folder of composer.json, relative to the checkout.
func (s *Site) composerRoot() string {
	c, _ := ReadConfig(os.DirFS(s.opts.Root), false) // DDEV's first call says what is wrong with a file
	return cmp.Or(c, &Config{ComposerRoot: "."}).ComposerRoot
}

// Dependencies returns the folders that containers can read. The default ones move with docroot and composer_root.
func Dependencies(root string, settings config.DDEV) []string {
	layout, _ := ReadConfig(os.DirFS(root), false) // as in composerRoot
	folders := slices.Clone(settings.Dependencies)
	if layout == nil || !slices.Equal(folders, config.Defaults().DDEV.Dependencies) {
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
