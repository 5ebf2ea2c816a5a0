package worktree

import (
	"errors"
	"io/fs"

	"go.yaml.in/yaml/v3"

	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

const maxSiteConfigMiB = 1

// checkSiteName refuses files that fix the DDEV project's name. Every checkout would then
// be the same project; without one, DDEV names each after its folder.
func checkSiteName(files fs.FS) error {
	overrides, err := fs.Glob(files, ".ddev/config.*.y*ml")
	if err != nil {
		return err
	}
	for _, path := range append([]string{".ddev/config.yaml"}, overrides...) {
		text, err := textfile.Read(files, path, maxSiteConfigMiB)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return work.Faultf(work.Usage, "%s: %w", path, err)
		}
		var settings struct {
			Name string `yaml:"name"`
		}
		if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
			return work.Faultf(work.Usage, "%s: %w", path, err)
		}
		if settings.Name != "" {
			return work.Faultf(work.Usage, "%s fixes the project's name as %q, so a worktree cannot have a site of its own; "+
				"move that line to .ddev/config.local.yaml, which git ignores, and commit the change on the base branch", path, settings.Name)
		}
	}
	return nil
}
