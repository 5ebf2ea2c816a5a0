// Package prd owns prd.json, the backlog that needs no Jira: its format, which
// it shares with other tools, which stories are done, the amendments to their
// criteria, progress.txt, and what to do about a PRD that has gone stale.
package prd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/work"
)

const wordsField = "taskInWords"

// Document is a valid PRD.
type Document struct {
	Project, BranchName, Description string
	// Words are the task that it was drafted for, as the user gave it.
	Words string
	// Stories are in the file's order.
	Stories []*Story

	reconciliation reconciliation
	fields         object
	// storiesName is userStories or stories, as the file has it.
	storiesName string
	layout      layout
}

// Parse reads a PRD. Its error names the file, the story and the field.
func Parse(name string, data []byte) (*Document, error) {
	d, err := parse(data)
	if err != nil {
		return nil, work.Faultf(work.Usage, "%s: %w", name, err)
	}
	return d, nil
}

func parse(data []byte) (*Document, error) {
	body := bytes.TrimPrefix(data, []byte(byteOrderMark))
	if err := checkSyntax(body); err != nil {
		return nil, err
	}
	r := newReader(body)
	d := &Document{
		Project: r.text("project"), BranchName: strings.TrimSpace(r.text("branchName")), Description: r.text("description"),
		Words: r.text(wordsField), fields: r.object, storiesName: "userStories", layout: layoutOf(data),
	}
	if d.Project == "" {
		d.Project = r.text("name")
	}
	if r.get("stories") != nil {
		if r.get("userStories") != nil {
			r.failf("has both userStories and stories; keep one")
		}
		d.storiesName = "stories"
	}
	stories := r.list(d.storiesName)
	if len(stories) == 0 || len(stories) > maxStories {
		r.failf("%s must list 1 to %d stories, and lists %d", d.storiesName, maxStories, len(stories))
	}
	if r.err != nil {
		return nil, r.err
	}
	for i, raw := range stories {
		story, err := parseStory(raw)
		if err != nil {
			return nil, fmt.Errorf("story %s: %w", cmp.Or(story.ID, fmt.Sprint("number ", i+1)), err)
		}
		if d.Story(story.ID) != nil {
			return nil, fmt.Errorf("story %s: id is used twice", story.ID)
		}
		d.Stories = append(d.Stories, story)
	}
	if _, err := d.order(); err != nil {
		return nil, err
	}
	return d, d.parseReconciliation(r.get("reconciliation"))
}

// Bytes returns the file's text, with every field that ralph does not know as it was.
func (d *Document) Bytes() ([]byte, error) {
	fields := slices.Clone(d.fields)
	fields.set(d.storiesName, array(d.Stories, (*Story).json))
	return d.layout.format(fields.json())
}

// fullDescription ends in the user's own words, by which a phase can notice what the draft has dropped.
func (d *Document) fullDescription() string {
	if blank(d.Words) {
		return d.Description
	}
	words := "The user's own words: " + strings.TrimSpace(d.Words)
	if blank(d.Description) || d.Description == d.Words {
		return words
	}
	return d.Description + "\n\n" + words
}

// Story returns the user story with the id, or nil.
func (d *Document) Story(id string) *Story {
	if at := slices.IndexFunc(d.Stories, func(s *Story) bool { return s.ID == id }); at >= 0 {
		return d.Stories[at]
	}
	return nil
}

// Count returns how many stories are in the state.
func (d *Document) Count(state State) (n int) {
	for _, s := range d.Stories {
		if s.State == state {
			n++
		}
	}
	return n
}

// Ordered returns the stories in the order to build them: by priority, each after those that it depends on.
func (d *Document) Ordered() []*Story {
	ordered, _ := d.order() // Parse has refused what has no order
	return ordered
}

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
		if at < 0 {
			return nil, d.whyNoOrder(waiting)
		}
		for _, s := range dependents[waiting[at].ID] {
			unmet[s]--
		}
		ordered = append(ordered, waiting[at])
		waiting = slices.Delete(waiting, at, at+1)
	}
	return ordered, nil
}

// whyNoOrder explains why none of the waiting stories can come next.
func (d *Document) whyNoOrder(waiting []*Story) error {
	var trail []string
	for s := waiting[0]; ; {
		if at := slices.Index(trail, s.ID); at >= 0 {
			return fmt.Errorf("story %s: dependsOn makes a cycle: %s -> %[1]s", s.ID, strings.Join(trail[at:], " -> "))
		}
		trail = append(trail, s.ID)
		next := s
		for _, id := range s.DependsOn {
			if dependency := d.Story(id); dependency == nil {
				return fmt.Errorf("story %s: dependsOn names %q, which is no story", s.ID, id)
			} else if slices.Contains(waiting, dependency) {
				next = dependency
			}
		}
		s = next
	}
}

// add appends a proposed story, to be built after all others.
func (d *Document) add(task work.NewTask, more ...member) (*Story, error) {
	id, last := "", 0.0
	for n := len(d.Stories) + 1; id == "" || d.Story(id) != nil; n++ {
		id = fmt.Sprintf("US-%03d", n)
	}
	for _, s := range d.Stories {
		last = max(last, s.priority)
	}
	fields := newObject(append([]member{
		{"id", quote(id)}, {"title", quote(task.Title)}, {"description", quote(task.Description)},
		{"acceptanceCriteria", array(task.Criteria, quote)}, {"priority", literal(last + 1)}, {"passes", literal(false)},
	}, more...)...)
	if last == noPriority {
		fields.remove("priority")
	}
	story, err := parseStory(fields.json())
	if err != nil {
		return nil, err
	}
	if len(d.Stories) >= maxStories {
		return nil, errors.New("the PRD is full")
	}
	d.Stories = append(d.Stories, story)
	return story, nil
}
