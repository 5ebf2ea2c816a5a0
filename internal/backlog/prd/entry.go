package prd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// entry is an object in a JSON file's list: a story, or a task or phase that only has its parts built.
type entry struct {
	*reader
	number int
	parent *entry
	parts  []*entry
	// empty says that it is a phase with nothing in it.
	empty bool
	story *Story
	// stories are those that stand for it in the document: its own, or its parts'.
	stories []*Story
}

// entriesOf also learns the file's dialect. partNames are the members in which an entry may list its parts.
func (d *Document) entriesOf(items []gjson.Result, parent *entry, partNames []string) (entries []*entry) {
	for i, item := range items {
		e := &entry{reader: readerOf(item), number: i + 1, parent: parent}
		if name := e.first(partNames...); e.values[name].Get("0").IsObject() {
			e.parts = d.entriesOf(itemsOf(e.value(name)), e, partNames)
		}
		e.empty = len(partNames) > 0 && !d.taskMaster && parent == nil && len(e.parts) == 0 && len(itemsOf(e.values[e.first(partNames...)])) == 0
		if len(e.parts) == 0 && !e.empty || d.taskMaster {
			d.learn(e.reader)
		}
		entries = append(entries, e)
	}
	return entries
}

func (e *entry) hasRevision() bool {
	return e.first(governingField, completedField, amendmentsField) != ""
}

// isReleased reports whether the entry has the fields that the first release asked for.
func (e *entry) isReleased() bool {
	return e.has("id") && e.has("title") && (e.has(criteriaField) || e.has(amendmentsField))
}

func (d *Document) readEntry(e *entry) error {
	s := d.parseStory(e.reader, e)
	if e.err != nil {
		return fmt.Errorf("line %d: task %s: %w", d.lineAt(e.failedAt), cmp.Or(s.ID, fmt.Sprint("number ", e.number)), e.err)
	}
	if e.story = s; e.parent != nil {
		d.inherit(s, e.parent.story)
	}
	if e.empty {
		d.remark(s.Line, "%.60q lists no tasks, so nothing is built for it", s.Title)
		return nil
	}
	if len(e.parts) == 0 {
		e.stories = []*Story{s}
		return d.enter(s, e.parent != nil)
	}
	for _, part := range e.parts {
		if err := d.readEntry(part); err != nil {
			return err
		}
		e.stories = append(e.stories, part.stories...)
	}
	if s.State == Open && len(s.marks) > 0 && !slices.ContainsFunc(e.stories, func(part *Story) bool { return part.State == Open || part.State == Built || part.putOff }) {
		d.remark(s.Line, "%s is open and all its parts are done or dropped, so nothing is built for it; add a part for what is missing", cmp.Or(s.ID, s.Title))
	}
	d.groups = append(d.groups, group{s.marks, e.stories})
	return nil
}

// parseStory leaves its error in the reader. e is nil for a story that ralph has made.
func (d *Document) parseStory(r *reader, e *entry) *Story {
	s := &Story{span: r.span, fields: r.raw, Line: d.lineAt(r.start), shared: d.shared, priority: noPriority}
	isStory := e == nil || len(e.parts) == 0 && !e.empty
	name := r.first(idNames...)
	if s.ID = idText(r.get(name)); s.ID == "" && d.hasIDs && isStory {
		r.failf("id is missing or empty")
	} else if s.ID != "" && !validID(s.ID) {
		if isStory {
			r.failIn(name, "id %.80q must be up to %d letters and digits, optionally joined by single dots, dashes or underscores", s.ID, maxID)
		}
		s.ID = ""
	}
	s.Title, s.Description, s.Notes = r.words(titleNames...), r.words("description"), notesText(r.get("notes"))
	if !d.hasTitles && s.Title == "" {
		s.Title, s.Description = s.Description, ""
	}
	if blank(s.Title) && isStory {
		r.failf("title is missing or empty")
	}
	if e == nil || e.parent == nil {
		s.priority = readPriority(r)
	}
	if d.taskMaster {
		readTaskMasters(s, r)
	}
	if isStory {
		d.readCriteria(s, r)
	}
	if d.readState(s, r); len(s.marks) == 0 && isStory && r.err == nil && !d.shared {
		s.marks = []mark{d.missingMark(r)}
	}
	for _, name := range dependencyNames {
		r.used[name] = r.values[name].IsArray() || name == "dependsOn"
	}
	r.used[discoveredField] = true
	s.Others = r.others()
	if d.strict && len(s.Criteria)+len(s.Amendments) == 0 && s.State == Open && blank(s.Description) && d.hasTitles {
		r.failf("%s is missing or empty, and there is no description to draw criteria from", cmp.Or(d.criteria, criteriaField))
	}
	return s
}

func (d *Document) readCriteria(s *Story, r *reader) {
	names := slices.DeleteFunc(slices.Clone(criteriaNames), func(name string) bool { return !r.has(name) })
	if len(names) > 0 {
		s.Criteria = readCriteria(r, names[0])
	}
	if len(names) > 1 {
		d.remark(d.lineAt(r.values[names[1]].Index), "task %s has both %s and %s; ralph takes the criteria from the first, and gives the second to the agent as background", s.ID, names[0], names[1])
	}
	if d.shared {
		s.readAmendments(r)
	}
}

// readState leaves it to the review when a story's marks disagree.
func (d *Document) readState(s *Story, r *reader) {
	s.marks, s.State = d.marksOf(r), Open
	saying := func(state State) int { return slices.IndexFunc(s.marks, func(m mark) bool { return m.says == state }) }
	done, open := saying(Done), saying(Open)
	if d.shared {
		if s.readClaims(r); !s.unbound && (r.has(completedField) || r.flag(passesField)) {
			return
		}
	}
	switch {
	case done >= 0 && open >= 0:
		s.State, s.unbound = Built, true
		d.remark(s.Line, "task %s is finished according to its field %s but open according to %s, so ralph reviews it and does not build it again; make the two fields agree",
			cmp.Or(s.ID, s.Title), s.marks[done].field, s.marks[open].field)
	case saying(Built) >= 0, done >= 0 && d.shared:
		s.State, s.unbound = Built, true
	case done >= 0:
		s.State = Done
	case saying(Skipped) >= 0:
		s.State, s.Why, s.putOff = Skipped, "its status is "+statusWord(r), slices.Contains(putOffWords, statusWord(r))
	default:
		d.doubtState(s, r)
	}
}

var digits = regexp.MustCompile(`\d+`)

// plainID takes 3.0 for 3, as Task Master does.
func plainID(id string) string { return strings.TrimSuffix(id, ".0") }

func partID(whole, part string) string { return plainID(whole) + "." + part }

// inherit makes a story a part of a task or phase.
func (d *Document) inherit(s, whole *Story) {
	if id := partID(whole.ID, s.ID); whole.ID != "" && s.ID != "" && digits.FindString(s.ID) == s.ID && validID(id) {
		s.ID = id
	}
	name := strings.TrimSpace(whole.ID + " " + whole.Title)
	s.Description = strings.TrimSpace(s.Description + "\n\nIt is one part of a larger task, whose other parts are built on their own: " + name + "\n\n" + whole.Description + "\n\n" + whole.Notes)
	for _, field := range whole.Others {
		s.Others = append(s.Others, Field{field.Name + " of the larger task", field.Value})
	}
	switch s.priority = whole.priority; {
	case s.State != Open:
	case whole.State == Skipped:
		s.State, s.putOff, s.Why = Skipped, whole.putOff, "it is a part of "+cmp.Or(whole.ID, name)+", which is skipped"
	case whole.State == Done:
		s.State, s.Why = Skipped, "it is a part of "+cmp.Or(whole.ID, name)+", which is done"
		d.remark(s.Line, "%s is open, but %s; reopen the larger task to have this part built", cmp.Or(s.ID, s.Title), s.Why)
	}
}
