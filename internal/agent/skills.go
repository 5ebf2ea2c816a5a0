package agent

import (
	"io/fs"
	"path"
	"strings"

	"ralph/internal/work"
)

// claudeSkills is the one folder of skills that serves every agent.
const claudeSkills = ".claude/skills"

// skillIn returns the path of a skill's text in one of the project's folders, or "".
func skillIn(files fs.FS, skill string, folders ...string) string {
	for _, folder := range folders {
		dir := path.Join(folder, strings.TrimPrefix(skill, "/"))
		// In git's tree a skill that is a link to a folder elsewhere is a file, and cannot be looked into.
		if isFile(files, dir+"/SKILL.md") || isFile(files, dir) {
			return dir + "/SKILL.md"
		}
	}
	return ""
}

func missingSkill(name string) error {
	return work.Faultf(work.Usage, "the skill %s was not found; commit %s/%[1]s/SKILL.md on the base branch, or remove the skill from ralph.toml", name, claudeSkills)
}

// skillFiles serves an agent that is told where the project's skills are, and reads them as files.
type skillFiles struct{ base fs.FS }

func (s skillFiles) find(name string) string {
	return skillIn(s.base, name, ".agents/skills", ".codex/skills", ".opencode/skills", claudeSkills)
}

func (s skillFiles) hasSkill(name string) bool { return s.find(name) != "" }

// require stops a call that would go without one of its skills.
func (s skillFiles) require(names []string) error {
	for _, name := range names {
		if !s.hasSkill(name) {
			return missingSkill(name)
		}
	}
	return nil
}

func (s skillFiles) head(names []string) string {
	if len(names) == 0 {
		return ""
	}
	var paths []string
	for _, name := range names {
		paths = append(paths, s.find(name))
	}
	return "First read these skills: " + strings.Join(paths, ", ") + ". Work by them, except where they differ from what follows.\n\n"
}
