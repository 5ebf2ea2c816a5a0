package prd

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// linker turns what entries say they depend on into the ids of stories.
type linker struct {
	*Document
	entries map[string]*entry
	// shapes are the ids without their digits, by which a mistyped id is told from the name of a library.
	shapes map[string]bool
}

func (d *Document) link(entries []*entry) error {
	l := linker{d, map[string]*entry{}, map[string]bool{}}
	l.index(entries)
	return l.link(entries, nil)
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
	for _, field := range dependencyNames {
		value := e.values[field]
		items := itemsOf(value)
		if !value.IsArray() && value.String() != "" && (field == "dependsOn" || l.find(e, value.String()) != nil) {
			items = []gjson.Result{value}
		}
		for _, item := range items {
			target := l.find(e, idText([]byte(item.Raw)))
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

// within reports whether the entry is a part of another, which it then cannot wait for.
func (e *entry) within(whole *entry) bool {
	return e.parent != nil && (e.parent == whole || e.parent.within(whole))
}

// find takes a part's short id for that of its sibling, as Task Master does.
func (l linker) find(from *entry, id string) *entry {
	if from.parent != nil {
		if sibling := l.entries[from.parent.story.ID+"."+id]; sibling != nil && sibling != from {
			return sibling
		}
	}
	return l.entries[id]
}

// unknown refuses what is meant as an id, if that could get the order wrong. Anything else is for the agent.
func (l linker) unknown(e *entry, field string, item gjson.Result) error {
	id, line := idText([]byte(item.Raw)), l.lineAt(item.Index)
	open := slices.ContainsFunc(e.stories, func(s *Story) bool { return s.State == Open })
	if l.shared && field == "dependsOn" || open && (field == "dependsOn" || l.taskMaster || l.shapes[shapeOf(id)]) {
		return fmt.Errorf("line %d: story %s: %s names %.80q, which is no story", line, e.story.ID, field, id)
	}
	if open {
		l.remark(line, "story %s: %s names %.80q, which is no story; the agent reads it, and it does not change the order", e.story.ID, field, id)
	}
	e.story.Others = append(e.story.Others, Field{field, id})
	return nil
}
