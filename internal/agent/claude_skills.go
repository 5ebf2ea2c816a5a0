package agent

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// loadedFromPlugins are the entries of a plugin's folder that Claude Code would load beside the one skill that is wanted.
var loadedFromPlugins = []string{
	".claude-plugin", ".mcp.json", ".lsp.json", "settings.json", "SKILL.md", "hooks", "agents", "commands", "skills", "monitors", "output-styles", "workflows",
}

// personalSkill is a skill in a person's own folder, or in a plugin that they have installed.
type personalSkill struct {
	name, dir string
	// plugin and pluginDir are empty for a skill that belongs to none.
	plugin, pluginDir string
}

func (c claude) hasSkill(name string) bool {
	_, personal := c.found.findSkill(name)
	return personal || skillIn(c.base, name, claudeSkills) != ""
}

// findSkill looks among the person's skills, if jobs can see those.
func (l claudeLogin) findSkill(skill string) (personalSkill, bool) {
	if l.isolated || l.configDir == "" {
		return personalSkill{}, false
	}
	plugin, name, ofPlugin := strings.Cut(strings.TrimPrefix(skill, "/"), ":")
	if !ofPlugin {
		own := personalSkill{name: plugin, dir: filepath.Join(l.configDir, "skills", plugin)}
		_, err := os.Stat(filepath.Join(own.dir, "SKILL.md"))
		return own, err == nil
	}
	var installed struct {
		Plugins map[string][]struct{ InstallPath string }
	}
	_ = readOver(&installed, fileIn(l.configDir, "plugins/installed_plugins.json")) // the skill then counts as missing
	for _, id := range slices.Sorted(maps.Keys(installed.Plugins)) {
		if !strings.HasPrefix(id, plugin+"@") {
			continue
		}
		for _, at := range installed.Plugins[id] {
			// A plugin's manifest may put its skills in any folder.
			for _, pattern := range []string{"skills/", "**/"} {
				if found, _ := doublestar.Glob(os.DirFS(at.InstallPath), pattern+name+"/SKILL.md"); len(found) > 0 {
					return personalSkill{name, filepath.Join(at.InstallPath, path.Dir(found[0])), plugin, at.InstallPath}, true
				}
			}
		}
	}
	return personalSkill{}, false
}

// projectEnables reports whether the project's settings load the plugin, whole.
func projectEnables(files fs.FS, plugin string) bool {
	var settings struct{ EnabledPlugins map[string]bool }
	_ = readOver(&settings, settingsFile{files: files, name: projectSettings}) // readClaudeLogin reports a broken file
	for id, enabled := range settings.EnabledPlugins {
		if enabled && strings.HasPrefix(id, plugin+"@") {
			return true
		}
	}
	return false
}

// linkSkills makes the personal skills among those named, and nothing else of the person's, visible
// to Claude Code through links in dir. It returns the options that load them.
func (c claude) linkSkills(dir string, named []string) ([]string, error) {
	if !slices.ContainsFunc(named, func(name string) bool { _, personal := c.found.findSkill(name); return personal }) {
		return nil, nil
	}
	var options []string
	errs := []error{os.RemoveAll(dir)}
	link := func(target string, at ...string) {
		name := filepath.Join(dir, filepath.Join(at...))
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.Symlink(target, name)); !errors.Is(err, fs.ErrExist) {
			errs = append(errs, err)
		}
	}
	option := func(name, value string) {
		if !slices.Contains(options, value) {
			options = append(options, name, value)
		}
	}
	// The files beside a skill can be read when rules name both the link and where it leads.
	readable := func(dir string) {
		resolved, _ := filepath.EvalSymlinks(dir)
		option("--allowedTools", "Read(/"+dir+"/**)")
		if resolved != "" {
			option("--allowedTools", "Read(/"+resolved+"/**)")
		}
	}
	for _, name := range named {
		skill, found := c.found.findSkill(name)
		switch {
		case !found || skillIn(c.base, name, claudeSkills) != "" || projectEnables(c.base, skill.plugin):
			continue
		case skill.plugin == "":
			link(skill.dir, "own", ".claude", "skills", skill.name)
			option("--add-dir", filepath.Join(dir, "own"))
		default:
			link(skill.dir, "plugins", skill.plugin, "skills", skill.name)
			entries, err := os.ReadDir(skill.pluginDir)
			errs = append(errs, err)
			for _, entry := range entries { // such as the scripts that the skill runs
				if !slices.Contains(loadedFromPlugins, entry.Name()) {
					link(filepath.Join(skill.pluginDir, entry.Name()), "plugins", skill.plugin, entry.Name())
				}
			}
			option("--plugin-dir", filepath.Join(dir, "plugins", skill.plugin))
			readable(skill.pluginDir)
		}
		readable(dir)
		readable(skill.dir)
	}
	return options, errors.Join(errs...)
}
