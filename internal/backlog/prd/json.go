package prd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ralph/internal/work"
)

// readJSON finds the list of stories in a JSON file, and reads it.
func (d *Document) readJSON(tag string) error {
	if err := checkSyntax(d.source[d.start:]); err != nil {
		return err
	}
	body := strings.TrimRight(string(d.source[d.start:]), jsonSpace)
	root := gjson.Parse(body)
	root.Index = d.start + len(body) - len(root.Raw)
	if root.IsArray() {
		return d.readList("", root)
	}
	file := readerOf(root)
	d.BranchName, d.Words = strings.TrimSpace(file.text("branchName")), file.text(wordsField)
	d.Project, d.Description = file.words("project", "name"), file.words("description")
	holder := file
	name := listName(file)
	if name == "" && file.err == nil {
		holder, name = d.chooseTag(file, tag), "tasks"
	}
	for _, r := range []*reader{file, holder} {
		if r.err != nil {
			return fmt.Errorf("line %d: %w", d.lineAt(r.failedAt), r.err)
		}
	}
	if err := d.readList(name, holder.value(name)); err != nil {
		return err
	}
	if file.has("reconciliation") || !d.taskMaster {
		if err := d.parseReconciliation(file); err != nil {
			return err
		}
	}
	file.used["$schema"] = true
	d.Others = holder.others()
	return nil
}

// listName returns the member that lists the stories, or "".
func listName(file *reader) string {
	if file.has("userStories") && file.has("stories") {
		file.failIn("stories", "has both userStories and stories; keep one")
	}
	if name := file.first(listNames[:2]...); name != "" {
		return name
	}
	names := slices.DeleteFunc(slices.Clone(listNames), func(name string) bool { return !file.values[name].Get("0").IsObject() || !file.values[name].IsArray() })
	if len(names) > 1 {
		file.failIn(names[1], "has both %s and %s, and ralph cannot tell which to build; rename the list to build to userStories", names[0], names[1])
	}
	for _, name := range groupListNames {
		if slices.ContainsFunc(itemsOf(file.values[name]), func(item gjson.Result) bool { return readerOf(item).first(listNames...) != "" }) {
			names = append(names, name)
		}
	}
	return cmp.Or(append(names, file.first("tasks"))...)
}

// readList takes the name of the member that the list is, or "" when it is the whole file.
func (d *Document) readList(name string, list gjson.Result) error {
	items := itemsOf(list)
	if len(items) == 0 || len(items) > maxStories {
		return fmt.Errorf("line %d: %s must list 1 to %d tasks, and lists %d", d.lineAt(list.Index), cmp.Or(name, "the file"), maxStories, len(items))
	}
	d.taskMaster = d.tag != "" || name == "tasks" && slices.ContainsFunc(items, isTaskMasters)
	var partNames []string
	if d.taskMaster {
		partNames = []string{"subtasks"}
	} else if slices.Contains(groupListNames, name) {
		partNames = listNames
	}
	entries := d.entriesOf(items, nil, partNames)
	d.strict, d.grows, d.listSpan = slices.Contains(listNames[:2], name), partNames == nil && d.hasIDs, spanOf(list)
	d.released = d.strict && !slices.ContainsFunc(entries, func(e *entry) bool { return !e.isReleased() })
	// Further fields, such as dependencies, make a dialect only of a file that does not go by passes.
	plain := d.hasIDs && d.hasTitles && len(d.spelled) == 0 || d.released && d.plainMark().field == passesField
	d.shared = d.strict && (plain || slices.ContainsFunc(entries, (*entry).hasRevision))
	d.describe(name)
	for _, e := range entries {
		if err := d.readEntry(e); err != nil {
			return err
		}
	}
	if len(d.Stories) == 0 {
		return fmt.Errorf("line %d: %s lists no tasks", d.lineAt(list.Index), name)
	}
	return d.link(entries)
}

func (d *Document) describe(list string) {
	if d.taskMaster {
		d.describeTaskMaster()
		return
	}
	d.Format = "prd.json"
	words := d.spelled
	if !d.strict {
		words = slices.Concat([]string{cmp.Or(list, "a bare array")}, words)
	}
	if d.shared && len(words) > 0 {
		d.Format += " (with " + strings.Join(words, ", ") + ")"
	} else if len(words) > 0 {
		d.Format = "a dialect of prd.json (" + strings.Join(words, ", ") + ")"
	}
}

// add appends a proposed story, to be built after all others.
func (d *Document) add(task work.NewTask, more ...member) (*Story, error) {
	switch {
	case !d.grows:
		return nil, errors.New("ralph adds no tasks to a file of this kind")
	case len(task.Criteria) == 0:
		return nil, errors.New(criteriaField + " is missing or empty")
	case blank(task.Title):
		return nil, errors.New("title is missing or empty")
	}
	id, last := "", 0.0
	for n := len(d.Stories) + 1; id == "" || d.Story(id) != nil; n++ {
		id = fmt.Sprintf("US-%03d", n)
	}
	for _, s := range d.Stories {
		last = max(last, s.priority)
	}
	open := d.plainMark()
	fields := newObject(append([]member{
		{"id", quote(id)}, {"title", quote(task.Title)}, {"description", quote(task.Description)},
		{cmp.Or(d.criteria, criteriaField), array(task.Criteria, quote)}, {"priority", literal(last + 1)}, {open.field, []byte(open.off)},
	}, more...)...)
	if last == noPriority {
		fields.remove("priority")
	}
	r := newReader(fields.json())
	s := d.parseStory(r, nil)
	if s.span = (span{}); r.err != nil {
		return nil, r.err
	}
	return s, d.enter(s, false)
}

// appended writes a new story at the end of the list, laid out like the one before it.
func (d *Document) appended(s *Story) edit {
	text := s.fields.json()
	if s.shared {
		text = s.json()
	}
	l := object(d.source[d.listSpan.start:d.listSpan.end]).layout()
	at := d.listSpan.start + l.end
	return edit{span{at, at}, l.comma + l.lead + string(l.format(text))}
}
