// Package markdown owns the reading of plans in Markdown: which checkboxes are tasks, and where in the text they stand.
package markdown

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Kind is how a plan lays its tasks out.
type Kind string

// The kinds of plan.
const (
	Sections  Kind = "ralphex plan (a heading for each task)"
	SpecKit   Kind = "spec-kit tasks (T001, T002, ...)"
	Numbered  Kind = "Kiro tasks (1., 1.1, ...)"
	Checklist Kind = "Markdown checklist"
)

// Plan is what a text asks for. Ticking a checkbox changes none of its words.
type Plan struct {
	Kind Kind
	// Context is the text that belongs to no task.
	Title, Context, FrontMatter string
	Tasks                       []*Task
	Groups                      []Group
	// Tick is the sign with which the text marks finished work.
	Tick    string
	Remarks []Remark
}

// Task is a part of a plan that is built and ticked as one.
type Task struct {
	// ID is empty when the text gives none. It need not be unique.
	ID, Title, Text string
	Line            int
	Criteria        []string
	// After names the tasks that its text says it depends on.
	After []string
	Boxes []Box
	Done  bool
	// LeftOut says why an unfinished task is not to be built.
	LeftOut string
}

// Group is a checkbox that only sums up others.
type Group struct {
	Box   Box
	Tasks []*Task
}

// Box is the inside of a checkbox, in bytes from the start of the text.
type Box struct {
	Start, End int
	Ticked     bool
}

// Remark tells of something that can be read in more than one way.
type Remark struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// reading is a plan in the making.
type reading struct {
	*outline
	Plan
	// taken marks the lines that belong to a task.
	taken []bool
}

func (t *Task) open() bool { return !t.Done && t.LeftOut == "" }

// Read takes a UTF-8 text with no byte-order mark.
func Read(data []byte) (Plan, error) {
	r := &reading{outline: outlineOf(data)}
	r.taken = make([]bool, len(r.lines))
	sections := r.sections()
	if r.Kind = r.kind(sections); r.Kind == Sections {
		r.readSections(sections)
	} else {
		r.readItems()
	}
	r.doubtProse()
	slices.SortStableFunc(r.remarks, func(a, b Remark) int { return cmp.Compare(a.Line, b.Line) })
	if !slices.ContainsFunc(r.Tasks, func(t *Task) bool { return len(t.Boxes) > 0 }) {
		return Plan{}, r.whyNoTasks(sections)
	}
	if len(r.headings) > 0 && r.headings[0].level == 1 && !r.taken[r.headings[0].line] {
		r.Title = r.headings[0].label
		r.take(r.headings[0].line, r.headings[0].body)
	}
	r.Context = r.text(0, len(r.lines), func(n int) bool { return r.taken[n] })
	r.FrontMatter, r.Tick, r.Remarks = r.front, r.tick(), r.remarks
	return r.Plan, nil
}

func (r *reading) whyNoTasks(sections []*section) error {
	switch {
	case len(r.remarks) > 0:
		return fmt.Errorf("line %d: %s", r.remarks[0].Line, r.remarks[0].Text)
	case len(sections) > 0:
		return fmt.Errorf("line %d: %s", sections[0].line+1, noCheckbox)
	}
	return errors.New("has no checkbox outside code blocks and comments, so it names no task that ralph could tick; write each as `- [ ] what to do`")
}

func (r *reading) take(from, to int) {
	for n := from; n < to; n++ {
		r.taken[n] = true
	}
}

// kind goes by what most checkboxes look like, so that a stray one decides nothing.
func (r *reading) kind(sections []*section) Kind {
	var top, keyed, numbered, inSections int
	for _, e := range r.items {
		if e.owner != nil {
			continue
		}
		if top++; keyedItem.MatchString(e.label) {
			keyed++
		} else if numberedItem.MatchString(e.label) {
			numbered++
		}
	}
	for _, s := range sections {
		for _, e := range s.boxes {
			if e.owner == nil {
				inSections++
			}
		}
	}
	switch {
	case keyed > 0 && keyed*3 >= top:
		return SpecKit
	case inSections > 0 && inSections*3 >= top:
		return Sections
	case numbered > 0 && numbered*3 >= top*2:
		return Numbered
	}
	return Checklist
}

// tick follows the text. spec-kit tells its agents to write a capital.
func (r *reading) tick() string {
	counts := map[string]int{}
	for _, e := range slices.Concat(r.headings, r.items) {
		counts[e.sign]++
	}
	if counts["X"] > counts["x"] || counts["x"] == 0 && r.Kind == SpecKit {
		return "X"
	}
	return "x"
}

// passOver tells of the open checkboxes that belong to no task, once for each heading.
func (r *reading) passOver(items []*entry) {
	items = slices.DeleteFunc(items, func(e *entry) bool { return e.box.Ticked })
	for len(items) > 0 {
		first, n := items[0], 1
		for n < len(items) && items[n].section == first.section {
			n++
		}
		where := "before the first heading"
		if first.section != nil {
			where = fmt.Sprintf("under %.60q", first.section.label)
		}
		r.remark(first.line, fmt.Sprintf("open checkboxes %s (%d) belong to no task; the agent reads them, and ralph neither builds nor ticks them", where, n))
		items = items[n:]
	}
}

// bookkeeping is what ralphex has its agent do to the plan itself. Here that is the runner's part.
var bookkeeping = regexp.MustCompile(`(?i)^(mark (this |the )?(task |plan )?(as )?(completed?|done)\W*$|move (this |the )?plan\b.*\bcompleted)`)

// addCriterion makes a checkbox a part of a task, unless it is left out.
func (r *reading) addCriterion(t *Task, e *entry) {
	if e.leftOut() != "" {
		return
	}
	if e.unclear() {
		r.remark(e.line, unclearSign(e)+", so ralph does not treat it as a criterion, and leaves it unchanged")
		return
	}
	t.Boxes = append(t.Boxes, *e.box)
	if e.label != "" && !bookkeeping.MatchString(e.label) && !slices.Contains(t.Criteria, e.label) {
		t.Criteria = append(t.Criteria, e.label)
	}
}

func unclearSign(e *entry) string {
	return fmt.Sprintf("[%s] is neither open nor ticked", e.sign)
}

func unticked(b Box) bool { return !b.Ticked }

var (
	parallelSign = regexp.MustCompile(`^(\[P\]|\(P\))\s*`)
	emphasis     = strings.NewReplacer("**", "")
)

func titleOf(label string) string {
	const dividers = " :.-–—"
	title := strings.TrimSpace(emphasis.Replace(label))
	if rest := strings.TrimLeft(title, dividers); strings.HasSuffix(title[:len(title)-len(rest)], " ") {
		title = rest
	}
	return parallelSign.ReplaceAllString(title, "")
}
