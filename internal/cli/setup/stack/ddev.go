package stack

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"go.yaml.in/yaml/v3"
)

// containerRoot is where DDEV's web container finds the checkout.
const containerRoot = "/var/www/html"

// site holds what matters here of a DDEV project's configuration.
type site struct {
	Type         string
	Docroot      string
	ComposerRoot string `yaml:"composer_root"`
	Database     struct{ Type string }
	WorkingDir   struct{ Web string } `yaml:"working_dir"`
}

// readSite returns nil without DDEV. It reads the files whether or not git ignores them, as DDEV does,
// but not a developer's local overrides.
func readSite(files fs.FS) (*site, error) {
	names, _ := fs.Glob(files, ".ddev/config.yaml") // the patterns are valid
	if len(names) == 0 {
		return nil, nil
	}
	overrides, _ := fs.Glob(files, ".ddev/config.*.y*ml")
	names = append(names, slices.DeleteFunc(overrides, func(name string) bool { return strings.Contains(name, ".local.") })...)
	var s site
	for _, name := range names {
		if err := decode(folder{files: files, paths: names, dir: "."}, name, yaml.Unmarshal, &s); err != nil {
			return nil, err
		}
	}
	s.Docroot, s.ComposerRoot = path.Join(".", s.Docroot), path.Join(".", s.ComposerRoot)
	return &s, nil
}

// startsInRoot reports whether `ddev exec` starts in the checkout's root. For a few types it starts in the docroot.
func (s *site) startsInRoot() bool {
	return s.WorkingDir.Web == "" && !slices.Contains([]string{"backdrop", "drupal6", "drupal7", "modx"}, s.Type)
}

// run returns a line that runs a command in this folder: with DDEV in the web container, else where the job runs.
func (f folder) run(command string) string {
	if f.site == nil {
		return f.local(command)
	}
	exec := "ddev exec "
	if f.dir != "." || !f.site.startsInRoot() {
		exec += "--dir " + shellescape.Quote(path.Join(containerRoot, f.dir)) + " "
	}
	// DDEV gives a single argument to bash as it is. Plain words arrive unchanged without quotes.
	if shellescape.QuoteCommand(strings.Split(command, " ")) != command {
		command = shellescape.Quote(command)
	}
	return exec + command
}
