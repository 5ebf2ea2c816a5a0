package prd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ralph/internal/text/clip"
)

// linker turns what entries say they depend on into the ids of stories.
type linker struct {
	*Document
	entries map[string]*entry
	// shapes are the ids without their digits, by which a mistyped id is told from the name of a library.
	shapes map[string]bool
	// fields are those that give the order.
	fields []string
}

func (d *Document) link(entries []*entry) error {
	l := linker{d, map[string]*entry{}, map[string]bool{}, dependencyNames}
	l.index(entries)
	if err := l.link(entries, nil); err != nil || !d.released {
		return err
	}
	if _, cycle := d.order(); cycle != nil {
		d.remark(d.lineAt(d.listSpan.start), "the tasks are ordered by priority and dependsOn alone, because the other links between them cannot all be followed: %v", cycle)
		l.fields = dependencyNames[:1]
		return l.link(entries, nil)
	}
	return nil
}

func shapeOf(id string) string { return digits.ReplaceAllString(id, "0") }

func (l linker) index(entries []*entry) {
	for _, e := range entries {
		if id := e.story.ID; l.entries[id] == nil && id != "" {
			l.entries[id], l.shapes[shapeOf(id)] = e, true
		}
	}
	for _, e := range entries {
		l.index(e.parts)
	}
}

// link gives the parts of an entry its dependencies too.
func (l linker) link(entries []*entry, inherited []string) error {
	for _, e := range entries {
		own, err := l.dependencies(e)
		if err != nil {
			return err
		}
		e.story.DependsOn = slices.Concat(inherited, own)
		if err := l.link(e.parts, e.story.DependsOn); err != nil {
			return err
		}
	}
	return nil
}

func (l linker) dependencies(e *entry) (ids []string, err error) {
	for _, field := range l.fields {
		value := e.values[field]
		named := referencesIn(value)
		if !value.IsArray() && field != "dependsOn" && !slices.ContainsFunc(named, func(r reference) bool { return l.find(e, r.id) != nil }) {
			continue // it is prose, such as "none"
		}
		for _, item := range named {
			target := l.find(e, item.id)
			if target == nil {
				if err := l.unknown(e, field, item); err != nil {
					return nil, err
				}
				continue
			}
			for _, s := range target.stories {
				if !slices.Contains(ids, s.ID) && !e.within(target) {
					ids = append(ids, s.ID)
				}
			}
		}
	}
	return ids, nil
}

// reference is what a story says it depends on, and its offset in the file.
type reference struct {
	id string
	at int
}

// referencesIn takes a list, or a text with commas.
func referencesIn(value gjson.Result) (named []reference) {
	for _, item := range itemsOf(value) {
		named = append(named, reference{clip.Line(idText([]byte(item.Raw))), item.Index})
	}
	if !value.IsArray() && value.String() != "" {
		for id := range strings.SplitSeq(idText([]byte(value.Raw)), ",") {
			named = append(named, reference{clip.Line(id), value.Index})
		}
	}
	return named
}

// within reports whether the entry is a part of another, which it then cannot wait for.
func (e *entry) within(whole *entry) bool {
	return e.parent != nil && (e.parent == whole || e.parent.within(whole))
}

// find takes a part's short id for that of its sibling, as Task Master does.
func (l linker) find(from *entry, id string) *entry {
	if from.parent != nil {
		if sibling := l.entries[partID(from.parent.story.ID, plainID(id))]; sibling != nil && sibling != from {
			return sibling
		}
	}
	return cmp.Or(l.entries[id], l.entries[plainID(id)], l.entries[id+".0"])
}

// unknown refuses what is meant as an id, if that could get the order wrong. Anything else is for the agent.
func (l linker) unknown(e *entry, field string, item reference) error {
	id, line := item.id, l.lineAt(item.at)
	open := slices.ContainsFunc(e.stories, func(s *Story) bool { return s.State == Open })
	if l.shared && field == "dependsOn" || open && (field == "dependsOn" || l.taskMaster || l.shapes[shapeOf(id)] && !l.released) {
		return fmt.Errorf("line %d: task %s: %s names %.80q, which is not a task of this file", line, e.story.ID, field, id)
	}
	if open {
		l.remark(line, "task %s: %s names %.80q, which is not a task of this file; the agent sees that entry, but it does not change the order", e.story.ID, field, id)
	}
	e.story.Others = append(e.story.Others, Field{field, id})
	return nil
}
