package worktree

import (
	"io/fs"

	"ralph/internal/site/ddev"
	"ralph/internal/work"
)

// checkSiteName refuses files that fix the DDEV project's name. Every checkout would then
// be the same project; without one, DDEV names each after its folder.
func checkSiteName(files fs.FS) error {
	site, err := ddev.ReadConfig(files, false)
	if site == nil || site.Name == "" {
		return err
	}
	return work.Faultf(work.Usage, "%s sets the DDEV project's name to %q, so a worktree cannot have a site of its own; "+
		"move that line to .ddev/config.local.yaml, which git ignores, and commit the change on the base branch", site.NamedIn, site.Name)
}
