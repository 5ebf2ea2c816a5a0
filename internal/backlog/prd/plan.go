package prd

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/backlog/prd/markdown"
)

const maxMarkdown = 1 << 20

var (
	// genericTitle is what the tools put before a plan's subject.
	genericTitle = regexp.MustCompile(`(?i)^(implementation )?(tasks|plan)\s*([:–—-]\s*|$)`)
	// emptyStart would be the summary of the pull request: a heading such as "Overview", or nothing but the tasks' headings.
	emptyStart = regexp.MustCompile(`\A(#+ (?i:overview|summary|goal)\n+|(#+ .*\n*)+\z)`)
)

// readPlan reads a plan in Markdown.
func (d *Document) readPlan(name string) error {
	if len(d.source) > maxMarkdown {
		return fmt.Errorf("is larger than %d MiB; move what is finished out of it", maxMarkdown>>20)
	}
	plan, err := markdown.Read(d.source[d.start:])
	if err != nil {
		return err
	}
	d.Format, d.subject, d.Description = string(plan.Kind), subjectOf(name), emptyStart.ReplaceAllString(plan.Context, "")
	d.Project = cmp.Or(genericTitle.ReplaceAllString(plan.Title, ""), d.subject)
	d.inSequence, d.documents = plan.Kind != markdown.Checklist, "."
	if plan.FrontMatter != "" {
		d.Others = []Field{{"front matter", plan.FrontMatter}}
	}
	if plan.Kind == markdown.SpecKit {
		d.advice = "The gate must pass after each task. So a task that asks for a test that fails at first includes the least code that makes it pass."
	}
	d.Remarks = plan.Remarks
	markOf := func(box markdown.Box) mark {
		m := mark{span: span{d.start + box.Start, d.start + box.End}, says: Open, on: plan.Tick, off: " "}
		if box.Ticked {
			m.says = Done
		}
		return m
	}
	stories := map[*markdown.Task]*Story{}
	for _, t := range plan.Tasks {
		s := storyOf(t)
		for _, box := range t.Boxes {
			s.marks = append(s.marks, markOf(box))
		}
		if err := d.enter(s, true); err != nil {
			return err
		}
		stories[t] = s
	}
	for _, s := range d.Stories {
		s.DependsOn = slices.DeleteFunc(s.DependsOn, func(id string) bool {
			if d.Story(id) == nil && s.State == Open {
				d.remark(s.Line, "%s depends on %s, which is not a task of this file, so ralph ignores that dependency", s.ID, id)
			}
			return id == s.ID || d.Story(id) == nil
		})
	}
	for _, g := range plan.Groups {
		sum := group{marks: []mark{markOf(g.Box)}}
		for _, t := range g.Tasks {
			sum.stories = append(sum.stories, stories[t])
		}
		d.groups = append(d.groups, sum)
	}
	return nil
}

func storyOf(t *markdown.Task) *Story {
	s := &Story{ID: t.ID, Title: t.Title, Description: t.Text, Line: t.Line, Criteria: t.Criteria, DependsOn: t.After, State: Open}
	if !validID(s.ID) {
		s.ID = ""
	}
	if t.Done {
		s.State = Done
	} else if t.LeftOut != "" {
		s.State, s.Why = Skipped, t.LeftOut
	}
	return s
}

// subjectOf names a plan by its file, or by its folder where the tools give every file one name.
func subjectOf(name string) string {
	name = filepath.ToSlash(name)
	stem, folder := strings.TrimSuffix(path.Base(name), path.Ext(name)), path.Base(path.Dir(name))
	if slices.Contains([]string{"tasks", "plan"}, strings.ToLower(stem)) && folder != "." && folder != "/" {
		return folder
	}
	return stem
}
