package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const noCheckbox = "this task has no checkbox, so ralph cannot tell whether it is finished; add `- [ ] what to do` under its heading"

// taskHeading matches "Task 1:", "Iteration 2a:", "T001" and "US-001:", after any emphasis or emoji.
var taskHeading = regexp.MustCompile(`^[^\pL\pN]*(?:(?i:Task|Iteration)[ #]+([A-Za-z]{0,8}-?\d\w*(?:[.-]\w+)*|[A-Z]\b)|((?:T\d{2,}|(?:US|T|TASK|STORY)-\d+)[a-z]?(?:[.-]\d+[a-z]?)*)\b)[*\]]*[:.]?(.*)`)

var (
	// A number alone names a task only if it is like 1.2, or stands under a heading such as "Tasks" as in ralphex's older plans.
	numberedHeading = regexp.MustCompile(`^(?:Step )?(\d+(?:\.\d+)*)[.:]? (.*)`)
	tasksHeading    = regexp.MustCompile(`(?i)^(implementation )?(tasks|steps)$`)
)

// taskIn returns the id and the title of the task that a heading names, if it does.
func taskIn(h *entry) (id, title string, found bool) {
	if found := taskHeading.FindStringSubmatch(h.label); found != nil {
		return cmp.Or(found[1], found[2]), cmp.Or(titleOf(found[3]), h.label), true
	}
	if found := numberedHeading.FindStringSubmatch(h.label); found != nil && h.level == 3 {
		if strings.Contains(found[1], ".") || h.section != nil && tasksHeading.MatchString(h.section.label) {
			return found[1], titleOf(found[2]), true
		}
	}
	return "", titleOf(h.label), h.box != nil && h.label != ""
}

// section is a heading that names a task, with the checkboxes below it.
type section struct {
	*entry
	id, title string
	boxes     []*entry
}

func (r *reading) sections() (all []*section) {
	var open *section
	for _, h := range r.headings {
		id, title, isTask := taskIn(h)
		if open != nil && (isTask || open.endsAt(h)) {
			open.end, open = h.line, nil
		}
		if isTask {
			open, h.end = &section{entry: h, id: id, title: title}, len(r.lines)
			all = append(all, open)
		}
	}
	items := r.items
	for _, s := range all {
		if s.box != nil {
			s.boxes = []*entry{s.entry}
		}
		for ; len(items) > 0 && items[0].line < s.end; items = items[1:] {
			if items[0].line > s.line {
				s.boxes = append(s.boxes, items[0])
			}
		}
	}
	return all
}

// endsAt follows ralphex, in whose plans only a task or a heading of the first two levels ends a task.
func (s *section) endsAt(h *entry) bool {
	ralphex := s.level == 3 && (strings.HasPrefix(s.label, "Task ") || strings.HasPrefix(s.label, "Iteration "))
	return h.level < s.level || h.level == s.level && !ralphex
}

func (r *reading) readSections(sections []*section) {
	for i, s := range sections {
		if len(s.boxes) == 0 && i+1 < len(sections) && sections[i+1].level > s.level {
			continue // it only introduces the tasks below it
		}
		if len(s.boxes) == 0 && numberedHeading.MatchString(s.label) {
			continue // it may be any chapter
		}
		r.take(s.line, s.end)
		r.Tasks = append(r.Tasks, r.sectionTask(s))
	}
	r.passOver(slices.DeleteFunc(slices.Clone(r.items), func(e *entry) bool { return r.taken[e.line] }))
}

// filesAway matches the title of a task that is only ralphex's bookkeeping.
var filesAway = regexp.MustCompile(`(?i)^move (this |the )?plan (file )?to \S*completed\W*$`)

// aboutBoxes matches a checkbox whose words show one, which ralphex never waits for.
var aboutBoxes = regexp.MustCompile(`\[\s*[xX]?\s*\]`)

func (r *reading) sectionTask(s *section) *Task {
	t := &Task{ID: s.id, Title: s.title, Line: s.line + 1, Text: r.text(s.body, s.end, nil)}
	for _, e := range s.boxes {
		if e == s.entry {
			t.Boxes = append(t.Boxes, *e.box)
		} else {
			r.addCriterion(t, e)
		}
	}
	waits := func(e *entry) bool {
		return !e.box.Ticked && !e.unclear() && e.leftOut() == "" && !aboutBoxes.MatchString(e.label)
	}
	switch {
	case len(s.boxes) == 0:
		t.LeftOut = "it has no checkbox"
		r.remark(s.line, noCheckbox)
	case s.box != nil:
		r.readState(t, s.entry)
	case len(t.Boxes) == 0:
		t.LeftOut = "none of its checkboxes is an open [ ]"
	default:
		t.Done = !slices.ContainsFunc(s.boxes, waits) && slices.ContainsFunc(t.Boxes, func(b Box) bool { return b.Ticked })
	}
	if filesAway.MatchString(t.Title) {
		t.LeftOut = "it only archives the plan file, and ralph does not move that file"
	}
	return t
}
