package git

import (
	"path"
	"slices"
	"strings"
)

type rename struct{ from, to string }

// caseRenames finds the files whose name on disk differs from the index in
// letter case alone, which git does not report on a file system that ignores case.
func (c *Checkout) caseRenames() ([]rename, error) {
	out, err := c.own.Run("-c", "core.ignorecase=false", "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	onDisk := map[string]string{}
	var renames []rename
	for _, entry := range fields(out) { // the untracked come first
		name := entry[len("? "):]
		if entry[0] == '?' {
			onDisk[strings.ToLower(name)] = name
		} else if to, ok := onDisk[strings.ToLower(name)]; ok && path.Base(to) != path.Base(name) {
			renames = append(renames, rename{from: name, to: to})
		}
	}
	return renames, err
}

func (c *Checkout) stageCaseRenames() error {
	renames, err := c.caseRenames()
	if err != nil {
		return err
	}
	for _, r := range renames {
		if slices.Contains(c.miscased, r) {
			continue
		}
		c.tree = ""
		if _, err := c.own.Run("update-index", "--force-remove", "--", r.from); err != nil {
			return err
		}
	}
	return nil
}
