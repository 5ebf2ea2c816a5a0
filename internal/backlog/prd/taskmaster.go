package prd

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ralph/internal/text/clip"
)

const (
	defaultTag     = "master"
	mediumPriority = 2
)

// currentTag returns the tag that Task Master is on, for a file in its usual place, or "".
func currentTag(name string) string {
	home := filepath.Dir(filepath.Dir(name))
	if filepath.Base(home) != ".taskmaster" {
		return ""
	}
	state, _ := readBounded(os.DirFS(home), "state.json") // Task Master too goes on without it
	return gjson.GetBytes(state, "currentTag").Str
}

// chooseTag returns the one of Task Master's lists that is to be built.
func (d *Document) chooseTag(file *reader, current string) *reader {
	tags := slices.DeleteFunc(slices.Clone(file.names), func(name string) bool { return !file.values[name].Get("tasks").IsArray() })
	switch {
	case len(tags) == 0:
		file.failf("has no list of tasks; ralph looks for %s, or a bare array", strings.Join(listNames, ", "))
		return file
	case slices.Contains(tags, current):
		d.tag = current
	case len(tags) == 1:
		d.tag = tags[0]
	case slices.Contains(tags, defaultTag):
		d.tag = defaultTag
	default:
		file.failf("has the tags %s, and .taskmaster/state.json names none of them; choose one with `task-master use-tag`", clip.List(tags, 10))
		return file
	}
	line, others := d.lineAt(file.values[d.tag].Index), slices.DeleteFunc(tags, func(tag string) bool { return tag == d.tag })
	if current != "" && current != d.tag {
		d.remark(line, ".taskmaster/state.json names the tag %.80q, which this file does not have, so %s is read", current, d.tag)
	}
	if len(others) > 0 {
		if !file.values[d.tag].Get("tasks.0").Exists() {
			file.failIn(d.tag, "the tag %s has no tasks; choose one of %s with `task-master use-tag`", d.tag, clip.List(others, 10))
		}
		d.remark(line, "ralph reads the tag %s, and ignores %s; choose another tag with `task-master use-tag`", d.tag, clip.List(others, 10))
	}
	return readerOf(file.values[d.tag])
}

// isTaskMasters tells a task of the files from before tags from a story in a dialect of prd.json.
func isTaskMasters(task gjson.Result) bool {
	return !task.Get(passesField).Exists() && (task.Get("testStrategy").Exists() || task.Get("subtasks.0.id").Exists())
}

func (d *Document) describeTaskMaster() {
	d.Format, d.subject, d.documents = "Task Master tasks", "tasks", "../docs"
	if d.tag != "" {
		d.Format += " (tag " + d.tag + ")"
	}
	if d.tag != "" && d.tag != defaultTag {
		d.subject = d.tag
	}
	d.Project = cmp.Or(d.Project, "Task Master: "+d.subject)
}

// readTaskMasters adds what only Task Master's tasks have.
func readTaskMasters(s *Story, r *reader) {
	for _, part := range []Field{{"details", "Details"}, {"testStrategy", "Test strategy"}} {
		if text := r.words(part.Name); !blank(text) {
			s.Description += "\n\n" + part.Value + ":\n" + text
		}
	}
	if s.priority == noPriority {
		s.priority = mediumPriority
	}
	for _, name := range []string{"parentId", "parentTaskId", "updatedAt", "previousStatus"} {
		r.used[name] = true
	}
}
