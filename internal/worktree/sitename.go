package worktree

import (
	"errors"
	"io"
	"io/fs"

	"go.yaml.in/yaml/v3"

	"ralph/internal/work"
)

const maxSiteConfig = 1 << 20

// checkSiteName refuses files that fix the DDEV project's name. Every checkout would then
// be the same project; without one, DDEV names each after its folder.
func checkSiteName(files fs.FS) error {
	overrides, err := fs.Glob(files, ".ddev/config.*.y*ml")
	if err != nil {
		return err
	}
	for _, path := range append([]string{".ddev/config.yaml"}, overrides...) {
		data, err := readSiteConfig(files, path)
		if err != nil {
			return work.Faultf(work.Usage, "%s: %w", path, err)
		}
		var settings struct {
			Name string `yaml:"name"`
		}
		if err := yaml.Unmarshal(data, &settings); err != nil {
			return work.Faultf(work.Usage, "%s: %w", path, err)
		}
		if settings.Name != "" {
			return work.Faultf(work.Usage, "%s fixes the project's name as %q, so a worktree cannot have a site of its own; "+
				"move that line to .ddev/config.local.yaml, which git ignores, and commit the change on the base branch", path, settings.Name)
		}
	}
	return nil
}

// readSiteConfig returns nothing for a file that is not there.
func readSiteConfig(files fs.FS, path string) ([]byte, error) {
	file, err := files.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSiteConfig+1))
	if len(data) > maxSiteConfig {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return data, err
}
