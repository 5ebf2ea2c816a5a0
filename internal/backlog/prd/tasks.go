package prd

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

const (
	// maxFieldsComment keeps a comment below the length at which a prompt shortens it.
	maxFieldsComment = 7000
	maxDocuments     = 30
)

// Story returns the PRD with the user stories that are open or await review as its tasks.
func (b *Backlog) Story(_ context.Context, key string) (work.Story, error) {
	d, err := b.Document()
	if err != nil {
		return work.Story{}, err
	}
	if key != b.Key && d.Story(key) == nil {
		return work.Story{}, work.Faultf(work.Usage, "%s has the key %s and no task %q; `ralph prd status` lists its tasks", b.prd.Path, b.Key, key)
	}
	story := work.Story{
		Key: b.Key, Branch: b.Branch, Title: clip.Chars(clip.Line(d.title()), 100), Description: d.fullDescription(),
		Comments: append(fieldComments(d.Others), b.guide(d)...),
	}
	var lastOpen []string
	for _, s := range d.Ordered() {
		if s.State == Done || s.State == Skipped {
			continue
		}
		task := work.Task{
			Key: s.ID, Title: s.Title, Description: s.Description, Comments: fieldComments(s.Others),
			Criteria: s.Criteria, Amendments: s.Amendments, Built: s.State == Built, After: s.DependsOn,
		}
		if d.inSequence && s.State == Open {
			task.After, lastOpen = slices.Concat(lastOpen, task.After), []string{s.ID}
		}
		if !blank(s.Notes) {
			task.Comments = append(task.Comments, work.Comment{Author: "notes in the PRD", Text: s.Notes})
		}
		story.Tasks = append(story.Tasks, task)
	}
	return story, nil
}

func (d *Document) title() string {
	if d.subject != "" {
		return d.Project
	}
	title, _, _ := strings.Cut(strings.TrimSpace(d.Description), "\n")
	return cmp.Or(title, d.Project, d.Stories[0].Title)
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

// fieldComments passes fields on as comments. In the description they would change the digest by which stored plans know a task.
func fieldComments(fields []Field) (comments []work.Comment) {
	for _, field := range fields {
		text := field.Name + ": " + field.Value
		if last := len(comments) - 1; last >= 0 && len(comments[last].Text)+len(text) < maxFieldsComment {
			comments[last].Text += "\n" + text
		} else {
			comments = append(comments, work.Comment{Author: "other fields in the PRD", Text: text})
		}
	}
	return comments
}

// guide tells the agent of a plan's file, and of the documents that belong to it.
func (b *Backlog) guide(d *Document) []work.Comment {
	if d.documents == "" {
		return nil
	}
	text := "The tasks come from " + b.prd.Path + ". The runner ticks them there, so leave that file as it is, whatever it says. " + d.advice
	if documents := b.Documents(d); len(documents) > 0 {
		text += "\nThese documents lie beside it. Read those that bear on the task:\n- " + strings.Join(documents, "\n- ")
	}
	return []work.Comment{{Author: "ralph", Text: strings.TrimSpace(text)}}
}

// specNames are the documents that spec-kit, Kiro and others write for a plan. They come first.
var specNames = []string{"spec.md", "requirements.md", "design.md", "plan.md", "data-model.md", "research.md", "quickstart.md", "contracts", "specs"}

// Documents names the documents that lie beside a plan, as Path names the plan.
func (b *Backlog) Documents(d *Document) []string {
	if d.documents == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(filepath.Dir(b.prd.absolute()), d.documents)) // with no such folder there are none
	var first, rest []string
	for _, entry := range entries {
		name := path.Join(path.Dir(b.prd.Path), d.documents, entry.Name())
		switch {
		case name == b.prd.Path || name == b.progress.Path:
		case slices.Contains(specNames, entry.Name()):
			first = append(first, name)
		case !entry.IsDir() && (isMarkdown(name) || d.documents != "." && path.Ext(name) == ".txt"):
			rest = append(rest, name)
		}
	}
	all := slices.Concat(first, rest)
	return all[:min(len(all), maxDocuments)]
}
