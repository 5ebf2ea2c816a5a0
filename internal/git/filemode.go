package git

import (
	"os"
	"slices"
)

const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSubmodule  = "160000"
)

// noteModes is for core.fileMode=false, with which git would commit a new script as not executable. The bits that
// differ from the index now are the developer's, and later changes count, if the file system holds such bits at all.
func (c *Checkout) noteModes() error {
	probe, err := os.CreateTemp(c.GitDir, "ralph-mode-")
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	defer probe.Close()
	for _, mode := range []os.FileMode{0o700, 0o600} {
		refused := probe.Chmod(mode)
		if info, err := os.Stat(probe.Name()); refused != nil || err != nil || info.Mode()&0o100 != mode&0o100 {
			return err
		}
	}
	changes, err := c.modeChanges(nil)
	c.mismoded = map[string]bool{}
	for _, change := range changes {
		c.mismoded[change.Path] = true
	}
	return err
}

func (c *Checkout) modeChanges(scope []string) ([]Change, error) {
	changes, err := c.own.withConfig("core.fileMode=true").rawDiff("diff-files", append([]string{"--ignore-submodules", "--"}, scope...)...)
	return slices.DeleteFunc(changes, func(change Change) bool { return change.Status != 'M' || change.Mode == change.OldMode }), err
}

func (c *Checkout) stageModes(scope []string) error {
	if c.mismoded == nil {
		return nil
	}
	changes, err := c.modeChanges(scope)
	if err != nil {
		return err
	}
	paths := map[string][]string{}
	for _, change := range changes {
		if !c.mismoded[change.Path] {
			c.tree = ""
			paths[change.Mode] = append(paths[change.Mode], change.Path)
		}
	}
	if err := c.own.updateIndex(paths[modeExecutable], "--chmod=+x"); err != nil {
		return err
	}
	return c.own.updateIndex(paths[modeFile], "--chmod=-x")
}
