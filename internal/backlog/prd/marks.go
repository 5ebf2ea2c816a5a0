package prd

import (
	"cmp"
	"slices"
)

// span is a range of bytes in a file.
type span struct{ start, end int }

// edit replaces a span.
type edit struct {
	span
	text string
}

// edited leaves every byte outside the edits as it is.
func edited(source []byte, edits []edit) (out []byte) {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	at := 0
	for _, e := range edits {
		out, at = append(append(out, source[at:e.start]...), e.text...), e.end
	}
	return append(out, source[at:]...)
}

// mark is a place where a file says, in its own way, whether something is finished: a checkbox, or a field's value.
type mark struct {
	span
	// field is the name of the JSON member, if it is one.
	field string
	says  State
	// on and off are the texts for finished and for open.
	on, off string
}

// set returns the mark's new text, unless it says that already.
func (m mark) set(finished bool) (text string, changes bool) {
	if finished {
		return m.on, m.says != Done
	}
	return m.off, m.says == Done || m.says == Built
}

func setMarks(marks []mark, finished bool) (edits []edit) {
	for _, m := range marks {
		if text, changes := m.set(finished); changes {
			edits = append(edits, edit{m.span, text})
		}
	}
	return edits
}

// group is an entry that sums up several stories, such as a task with sub-tasks. It is ticked with the last of them.
type group struct {
	marks   []mark
	stories []*Story
}

func (g group) edits() []edit {
	if !slices.ContainsFunc(g.stories, (*Story).moved) {
		return nil
	}
	return setMarks(g.marks, !slices.ContainsFunc(g.stories, func(s *Story) bool { return s.State == Open || s.putOff }))
}
