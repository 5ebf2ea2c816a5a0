package treesync

import (
	"os"
	"path"
	"path/filepath"

	"ralph/internal/sandbox/job"
	"ralph/internal/workspace/ignored"
)

// authorOf says whose the ignored files are that a job leaves in the copy.
func authorOf(j job.Job) ignored.Author {
	switch {
	case j.Kind == job.Agent:
		return ignored.Agent
	case j.Prepares:
		return ignored.Prepare
	}
	return ignored.Gate
}

// openIgnored takes in the ignored files that the last job left in the copy, which never reach the host.
// Before prepare, and before the first job of a proof, it sets aside those that a fresh clone would not have.
func (c *Copy) openIgnored(next job.Job) error {
	c.ignored = &ignored.Files{
		Root: c.clone.dir, Dir: filepath.Join(c.volume, "ignored"), AsideDir: filepath.Join(c.volume, "aside"),
		Passed: func(name string) bool { return c.tree.kept(name) || c.tree.files[name].Entry.Type != absent },
	}
	if err := c.ignored.Load(); err != nil {
		return err
	}
	listed, err := c.clone.lister.List("ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard")
	if err != nil {
		return err
	}
	_, err = c.ignored.Look(c.withoutSynced(listed), c.lastJob.Author, c.lastJob.Author == ignored.Agent)
	switch {
	case err != nil || !next.Fresh:
		return err
	case next.Prepares:
		return c.ignored.SetAsideForPrepare()
	}
	return c.ignored.SetAside()
}

// withoutSynced replaces each folder that leads to files of the checkout, or to its dependencies, by its entries.
func (c *Copy) withoutSynced(paths []string) (listed []string) {
	if len(paths) == 0 {
		return nil
	}
	leads := map[string]bool{}
	lead := func(name string) {
		for dir := path.Dir(name); dir != "." && !leads[dir]; dir = path.Dir(dir) {
			leads[dir] = true
		}
	}
	for name := range c.tree.files {
		lead(name)
	}
	for _, folder := range c.lastJob.Folders {
		lead(folder)
	}
	for i := 0; i < len(paths); i++ {
		name := path.Clean(paths[i])
		if !leads[name] {
			listed = append(listed, name)
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(c.clone.dir, name)) // what cannot be read stays
		for _, entry := range entries {
			paths = append(paths, path.Join(name, entry.Name()))
		}
	}
	return listed
}

// readyIgnored gives an agent back what was set aside for the proofs.
func (c *Copy) readyIgnored(j job.Job) error {
	if c.lastJob.Author = authorOf(j); j.Kind != job.Agent {
		return nil
	}
	if _, err := c.ignored.BringBack(); err != nil {
		return err
	}
	return c.ignored.Before(ignored.Agent)
}

// AgentsIgnored returns the ignored files that only an agent has made.
func (c *Copy) AgentsIgnored() []string { return c.ignored.Agents() }
