package prd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Ordered returns the stories in the order to build them: by priority, each after those that it depends on.
func (d *Document) Ordered() []*Story {
	ordered, _ := d.order() // Parse has refused what has no order
	return ordered
}

// order takes dependencies that all name a story.
func (d *Document) order() ([]*Story, error) {
	waiting := slices.Clone(d.Stories)
	slices.SortStableFunc(waiting, func(a, b *Story) int { return cmp.Compare(a.priority, b.priority) })
	unmet, dependents := map[*Story]int{}, map[string][]*Story{}
	for _, s := range waiting {
		for _, id := range s.DependsOn {
			unmet[s]++
			dependents[id] = append(dependents[id], s)
		}
	}
	var ordered []*Story
	for len(waiting) > 0 {
		at := slices.IndexFunc(waiting, func(s *Story) bool { return unmet[s] == 0 })
		if at < 0 { // a cycle through a story that nobody is to build holds nothing up
			at = slices.IndexFunc(waiting, func(s *Story) bool { return s.State != Open })
		}
		if at < 0 {
			return nil, d.cycle(waiting)
		}
		for _, s := range dependents[waiting[at].ID] {
			unmet[s]--
		}
		ordered = append(ordered, waiting[at])
		waiting = slices.Delete(waiting, at, at+1)
	}
	return ordered, nil
}

// cycle explains why none of the waiting stories can come next.
func (d *Document) cycle(waiting []*Story) error {
	var trail []string
	for s := waiting[0]; ; {
		if at := slices.Index(trail, s.ID); at >= 0 {
			return fmt.Errorf("line %d: task %s: its dependencies make a cycle: %s -> %[2]s", s.Line, s.ID, strings.Join(trail[at:], " -> "))
		}
		trail = append(trail, s.ID)
		for _, id := range s.DependsOn {
			if dependency := d.Story(id); slices.Contains(waiting, dependency) {
				s = dependency
			}
		}
	}
}
