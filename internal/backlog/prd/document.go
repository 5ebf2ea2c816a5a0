// Package prd owns the backlogs that are files: prd.json, which it shares with other tools, its dialects,
// Task Master's tasks.json and plans in Markdown. It knows which stories are done, the amendments
// to their criteria, progress.txt, and what to do about a PRD that has gone stale.
//
// A reader fills a Document with stories, and gives each the marks at which its file says that it is
// finished. Nothing else knows a format.
package prd

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"ralph/internal/backlog/prd/markdown"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

const (
	wordsField = "taskInWords"
	maxTitle   = 200
)

// Document is a valid PRD, in any format.
type Document struct {
	// Format says in words what the file was read as.
	Format                           string
	Project, BranchName, Description string
	// Words are the task that it was drafted for, as the user gave it.
	Words string
	// Stories are in the file's order.
	Stories []*Story
	// Others are the fields that ralph does not know.
	Others []Field
	// Remarks tell of what can be read in more than one way, and how it was read.
	Remarks []Remark

	// source is the file's text. Its content begins at start, and breaks are the offsets of its line ends.
	source []byte
	start  int
	breaks []int

	dialect
	byID           map[string]*Story
	groups         []group
	reconciliation reconciliation
	// subject names the branch of a format that has no field for it, and tag is the list that was read of several.
	subject, tag string
	// inSequence says that each story builds on those before it.
	inSequence bool
	// documents is the folder, from the file's, whose documents belong to it. advice is for the agent.
	documents, advice string
}

// Field is a part of a file that ralph only passes on to the agent.
type Field struct{ Name, Value string }

// Remark is a doubt about one line of a file.
type Remark = markdown.Remark

// Parse reads a PRD, without its side file. Its error names the file, the line and the cause.
func Parse(name string, data []byte) (*Document, error) {
	d, err := parse(name, data, "")
	return d, invalid(name, err)
}

func invalid(name string, err error) error {
	if err == nil {
		return nil
	}
	return work.Faultf(work.Usage, "%s: %w", name, err)
}

// parse takes the tag that Task Master is on, if that is known.
func parse(name string, data []byte, tag string) (*Document, error) {
	if len(data) > maxFile {
		return nil, fmt.Errorf("is larger than %d MiB", maxFile>>20)
	}
	body := bytes.TrimPrefix(data, []byte(byteOrderMark))
	// A file that cannot say when it is stale never is for its age alone.
	d := &Document{source: data, start: len(data) - len(body), reconciliation: reconciliation{staleAfter: century}}
	for at, c := range string(data) {
		if c == '\n' {
			d.breaks = append(d.breaks, at)
		} else if c == 0 || c == utf8.RuneError && !bytes.HasPrefix(data[at:], []byte(string(utf8.RuneError))) {
			return nil, fmt.Errorf("line %d: has the byte %#02x, so it is not UTF-8 text; save it as UTF-8", d.lineAt(at), data[at])
		}
	}
	var err error
	if isJSON(name, body) {
		err = d.readJSON(tag)
	} else {
		err = d.readPlan(name)
	}
	if err == nil {
		err = d.settle()
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func isMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(name)))
}

func isJSON(name string, body []byte) bool {
	return strings.EqualFold(path.Ext(name), ".json") || !isMarkdown(name) && bytes.IndexAny(bytes.TrimSpace(body), "{[") == 0
}

func (d *Document) lineAt(offset int) int {
	n, _ := slices.BinarySearch(d.breaks, offset)
	return n + 1
}

func (d *Document) remark(line int, format string, args ...any) {
	d.Remarks = append(d.Remarks, Remark{Line: line, Text: fmt.Sprintf(format, args...)})
}

// enter appends a story. One with no id is named for its title, so that it keeps its name when others come and go.
// An id that is taken is an error, unless mayRename is set.
func (d *Document) enter(s *Story, mayRename bool) error {
	if len(d.Stories) >= maxStories {
		return fmt.Errorf("line %d: it has more than %d tasks", s.Line, maxStories)
	}
	given := s.ID
	id := cmp.Or(given, "T-"+digest(norm.NFC.String(clip.Line(s.Title)))[:6])
	first := d.Story(id)
	if first != nil && given != "" && !mayRename {
		return fmt.Errorf("line %d: task %s: id is used twice, first in line %d", s.Line, id, first.Line)
	}
	s.ID = id
	for n := 2; d.Story(s.ID) != nil; n++ {
		s.ID = fmt.Sprint(id, "-", n)
	}
	if first != nil && given != "" {
		d.remark(s.Line, "the id %s is used in line %d too, so this task is called %s", id, first.Line, s.ID)
	}
	if short := clip.Chars(clip.Line(s.Title), maxTitle); !d.shared && short != clip.Line(s.Title) {
		s.Title, s.Description = short, strings.TrimSpace(s.Title+"\n\n"+strings.TrimPrefix(s.Description, s.Title))
	}
	if d.byID == nil {
		d.byID = map[string]*Story{}
	}
	d.Stories, d.byID[s.ID] = append(d.Stories, s), s
	return nil
}

// settle refuses stories that have no order, and skips those that wait for one that is put off.
func (d *Document) settle() error {
	ordered, err := d.order()
	for _, s := range ordered {
		for _, id := range s.DependsOn {
			if s.State == Open && d.Story(id).putOff {
				s.State, s.putOff, s.Why = Skipped, true, "it depends on "+id+", which is skipped"
			}
		}
		s.asRead = s.State
	}
	slices.SortStableFunc(d.Remarks, func(a, b Remark) int { return cmp.Compare(a.Line, b.Line) })
	return err
}

// Bytes returns the file's text with what has changed in its stories, and every other byte as it was.
func (d *Document) Bytes() []byte {
	var edits []edit
	for _, s := range d.Stories {
		switch {
		case s.span == span{} && s.fields != nil:
			edits = append(edits, d.appended(s))
		case !s.shared && s.moved():
			edits = append(edits, setMarks(s.marks, s.finished())...)
		case s.shared && (s.touched || s.fields.get(governingField) != nil || s.fields.get(completedField) != nil):
			edits = append(edits, edit{s.span, string(s.json())})
		}
	}
	for _, g := range d.groups {
		edits = append(edits, g.edits()...)
	}
	return edited(d.source, edits)
}

// Story returns the user story with the id, or nil.
func (d *Document) Story(id string) *Story { return d.byID[id] }

// Count returns how many stories are in the state.
func (d *Document) Count(state State) (n int) {
	for _, s := range d.Stories {
		if s.State == state {
			n++
		}
	}
	return n
}

// Unfinished returns how many stories are to be built or reviewed.
func (d *Document) Unfinished() int { return d.Count(Open) + d.Count(Built) }
