package git

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const ignoreFile = ".gitignore"

// changes narrows down where git has to look. It never decides what is found there.
// In its sets a folder stands for all that it holds, and "." for the whole working tree.
type changes struct {
	watcher   *watcher // with none, git looks everywhere each time
	ruleFiles []string // the ignore rules that lie outside the working tree
	rules     string   // their text
	noted     []string // paths that count as changed, whatever the watcher says

	unscanned map[string]bool // where the private index may be out of date
	unlisted  map[string]bool // where ignored may be
	scanned   map[string]bool // where files may have been touched since the last Normalize
	ignored   []string
}

// watch settles which file holds the user's own ignore rules, so that a change to those can be noticed.
func (c *Checkout) watch() error {
	file, err := c.Config("--type=path", "core.excludesFile")
	file = cmp.Or(file, filepath.Join(cmp.Or(c.getenv("XDG_CONFIG_HOME"), c.getenv("HOME")+"/.config"), "git/ignore"))
	if !filepath.IsAbs(file) {
		file = filepath.Join(c.Dir, file)
	}
	c.own = c.own.withConfig("core.excludesFile=" + file)
	c.changes = changes{
		ruleFiles: []string{file, filepath.Join(c.CommonDir, "info/exclude")}, noted: []string{"."},
		unscanned: map[string]bool{}, unlisted: map[string]bool{}, scanned: map[string]bool{},
	}
	if !c.foldCase { // an event may spell a name otherwise than the index does
		c.watcher = newWatcher(c.Dir)
	}
	return err
}

// catchUp takes in what has changed, and watches what is new. It comes before git looks, so nothing falls between the two.
func (c *Checkout) catchUp() error {
	if c.watcher == nil {
		c.noted, c.unscanned["."], c.unlisted["."] = nil, true, true
		return nil
	}
	c.noted = append(c.noted, c.watcher.changed()...)
	rules := ""
	for _, file := range c.ruleFiles {
		text, _ := os.ReadFile(file) // git, too, does without one that it cannot read
		rules += string(text) + "\x00"
	}
	if rules != c.rules {
		c.rules, c.noted = rules, append(c.noted, ".")
	}
	if len(c.noted) == 0 {
		return nil
	}
	paths := c.widen(c.noted)
	for _, path := range paths {
		c.unscanned[path], c.unlisted[path] = true, true
	}
	since := time.Now()
	if slices.ContainsFunc(paths, c.isFolder) { // it may be ignored, and huge
		if err := c.listIgnored(); err != nil {
			return err
		}
	}
	c.noted = nil
	ignored := setOf(slices.DeleteFunc(slices.Clone(c.ignored), func(path string) bool { return within(c.unlisted, path) }))
	skip := func(path string) bool { return ignored[path] || c.submodules[path] || filepath.Base(path) == ".git" }
	for _, path := range paths {
		if c.watcher.add(path, skip, since) != nil {
			c.watcher.close()
			c.watcher = nil
			return c.catchUp()
		}
	}
	return nil
}

func (c *Checkout) isFolder(path string) bool {
	info, err := c.lstat(path)
	return err == nil && info.IsDir()
}

// widen replaces each path with the outermost folder that git must judge as a whole because of it.
func (c *Checkout) widen(paths []string) []string {
	whole, wide, seen := setOf(c.ignored), map[string]bool{}, map[string]bool{".": true}
	for path := range setOf(paths) {
		if name := filepath.Base(path); name == ignoreFile || name == ".git" {
			path = filepath.Dir(path)
		}
		wide[path] = true
		for dir := filepath.Dir(path); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if _, err := c.lstat(dir + "/.git"); err == nil || whole[dir] {
				wide[dir] = true
			}
		}
	}
	return outermost(wide)
}

// outermost leaves out the paths that lie in another.
func outermost(set map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(path string) bool { return path != "." && within(set, filepath.Dir(path)) })
}

// Ignored lists what git ignores now. A wholly ignored folder stands once, with a trailing slash.
func (c *Checkout) Ignored() ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.catchUp(); err != nil {
		return nil, err
	}
	err := c.listIgnored()
	return slices.Clone(c.ignored), err
}

// LastIgnored is what the last Snapshot or Ignored found. It costs nothing, also where there is no watcher.
func (c *Checkout) LastIgnored() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.ignored)
}

func (c *Checkout) listIgnored() error {
	if len(c.unlisted) == 0 {
		return nil
	}
	scope := limited(outermost(c.unlisted))
	found, err := c.own.status(scope)
	if err != nil {
		return err
	}
	c.ignored = replaced(c.ignored, scope, found.ignored)
	clear(c.unlisted)
	return nil
}

// replaced returns a list of paths with what was found in place of those in scope.
func replaced(list, scope, found []string) []string {
	set := setOf(scope)
	list = append(slices.DeleteFunc(list, func(path string) bool { return scope == nil || within(set, path) }), found...)
	slices.Sort(list)
	return slices.Compact(list)
}

// limited returns the paths as a scope for git, or nil for everything when git would be slower with so many.
func limited(paths []string) []string {
	if len(paths) > 100 || slices.Contains(paths, ".") {
		return nil
	}
	return paths
}
