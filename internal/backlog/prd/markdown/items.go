package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	keyedItem    = regexp.MustCompile("^[*_`\\[]*(?:P\\] )?(T(?:ASK)?-?\\d+[a-zA-Z]?(?:[.-]\\w+)*)\\b[*_`\\]]*[:.]?(.*)")
	numberedItem = regexp.MustCompile(`^[*_]* ?(?:Task )?(?:(\d+[a-z]?(?:\.\d+[a-z]?)+)[.:]?|(\d+[a-z]?)\\?[.:])[*_]*(\s.*)`)
	dependsOn    = regexp.MustCompile(`(?i)\bdepends on:? ((?:T\d+[a-z]?(?:, and |, ?| and | & )?)+)`)
	taskKey      = regexp.MustCompile(`T\d+[a-z]?`)
	// notNow matches the headings under which a checklist keeps what is not to be built.
	notNow    = regexp.MustCompile(`(?i)^\PL*(optional|future( work| enhancements| ideas)?|nice.to.have|out.of.scope|deferred|blocked|won.?t (do|fix))( \(.*\))?\PL*$`)
	testsOnly = regexp.MustCompile(`(?i)^(write|add) (\S+ ){0,2}tests?\b`)
	// references is the line with which Kiro ends a task's details.
	references = regexp.MustCompile(`^\s*(- )?[_*]+(Requirements|Validates)\b`)
)

// unit is a list item that is a task, or that sums up the tasks that are its parts.
type unit struct {
	*entry
	id, title string
	parent    *unit
	parts     []*unit
	// boxes are the checkboxes in it that have no id of their own.
	boxes []*entry
}

// split takes an item's id off its words. Only a plan that numbers its tasks has ids.
func (r *reading) split(label string) (id, title string) {
	if found := keyedItem.FindStringSubmatch(label); found != nil && r.Kind == SpecKit {
		return found[1], cmp.Or(titleOf(found[2]), found[1])
	}
	if found := numberedItem.FindStringSubmatch(label); found != nil && r.Kind == Numbered {
		return cmp.Or(found[1], found[2]), titleOf(found[3])
	}
	return "", titleOf(label)
}

func (r *reading) readItems() {
	for _, u := range r.units() {
		r.take(u.line, u.end)
		if u.parent == nil {
			r.readUnit(u, "")
		}
	}
}

func (r *reading) units() (units []*unit) {
	withIDs := map[*entry]bool{}
	for _, e := range r.items {
		if id, _ := r.split(e.label); id != "" {
			withIDs[e.section] = true
		}
	}
	var strays []*entry
	unitOf := map[*entry]*unit{}
	for _, e := range r.items {
		u := &unit{entry: e, parent: unitOf[e.owner]}
		u.id, u.title = r.split(e.label)
		switch {
		case u.parent != nil && (u.id == "" || r.Kind == Numbered && !u.nestsIn(u.parent)):
			u.parent.boxes, unitOf[e] = append(u.parent.boxes, e), u.parent
			continue
		case u.title == "" || u.id == "" && r.Kind != Checklist && !withIDs[e.section]:
			strays = append(strays, e)
			continue
		case u.parent == nil && r.Kind == Numbered && len(units) > 0:
			// Kiro often puts 1.1 after 1, and not inside it.
			for u.parent = units[len(units)-1]; u.parent != nil && !u.partOf(u.parent); {
				u.parent = u.parent.parent
			}
		}
		if u.parent != nil {
			u.parent.parts = append(u.parent.parts, u)
		}
		units, unitOf[e] = append(units, u), u
	}
	r.passOver(strays)
	return units
}

func (u *unit) partOf(parent *unit) bool { return strings.HasPrefix(u.id, parent.id+".") }

// nestsIn also takes 1.1 for a part of 1.0. Side by side, the two are equals.
func (u *unit) nestsIn(parent *unit) bool {
	return u.partOf(parent) || strings.HasPrefix(u.id, strings.TrimSuffix(parent.id, ".0")+".")
}

// readUnit returns the tasks of a unit.
func (r *reading) readUnit(u *unit, leftOut string) (tasks []*Task) {
	details := r.details(u)
	ownWork := u.hasOwnWork(details)
	if ownWork {
		t := r.itemTask(u, details)
		if !t.Done {
			t.LeftOut = cmp.Or(t.LeftOut, leftOut)
		}
		r.Tasks, tasks = append(r.Tasks, t), []*Task{t}
	}
	for _, part := range u.parts {
		tasks = append(tasks, r.readUnit(part, cmp.Or(leftOut, r.leftOutParts(u)))...)
	}
	if !ownWork {
		r.Groups = append(r.Groups, Group{*u.box, tasks})
		if r.unclearTask(u.entry) {
			r.remark(u.line, unclearSign(u.entry)+", so its parts are left out; write [ ] to have them built")
		}
		if u.box.Ticked && slices.ContainsFunc(tasks, (*Task).open) {
			r.remark(u.line, "this item is ticked but has open parts, which will be built; tick them if they are finished")
		}
		if !u.box.Ticked && !slices.ContainsFunc(tasks, func(t *Task) bool { return !t.Done }) {
			r.remark(u.line, "this item is open and all its parts are ticked, so nothing is built for it; add a part for what is missing")
		}
	}
	return tasks
}

// hasOwnWork is false for an item that its parts build. Parts that are optional, or only test it, do not.
func (u *unit) hasOwnWork(details string) bool {
	required := slices.DeleteFunc(slices.Clone(u.parts), func(part *unit) bool { return part.optional })
	described := slices.ContainsFunc(strings.Split(details, "\n"), func(line string) bool { return line != "" && !references.MatchString(line) })
	onlyTested := !slices.ContainsFunc(required, func(part *unit) bool { return !testsOnly.MatchString(part.title) })
	return len(u.boxes) > 0 || len(required) == 0 || described && onlyTested
}

func (r *reading) leftOutParts(u *unit) string {
	if u.leftOut() == "" && !r.unclearTask(u.entry) {
		return ""
	}
	return "it is a part of " + cmp.Or(u.id, "a task") + ", which is left out"
}

// unclearTask knows that Kiro writes - for a task that it has begun, and ~ for one that it has queued.
func (r *reading) unclearTask(e *entry) bool {
	return e.unclear() && (r.Kind != Numbered || e.sign != "-" && e.sign != "~")
}

// details is what an item says after its first paragraph, without its parts.
func (r *reading) details(u *unit) string {
	return r.text(u.body, u.end, func(n int) bool {
		return slices.ContainsFunc(u.parts, func(part *unit) bool { return n >= part.line && n < part.end })
	})
}

func (r *reading) itemTask(u *unit, details string) *Task {
	t := &Task{ID: u.id, Title: u.title, Line: u.line + 1, Boxes: []Box{*u.box}}
	texts := []string{details}
	if len(u.parts) > 0 {
		texts = append(texts, "Its parts follow as tasks of their own, so leave them out:\n"+partList(u))
	}
	if u.parent != nil {
		texts = append(texts, strings.TrimSpace("It is a part of: "+u.parent.label+"\n"+r.details(u.parent)))
		if u.isLastPart() {
			texts = append(texts, "It is the last part, so it includes what the whole asks for and the others have left.")
		}
	}
	if place := u.place(); place != "" {
		texts = append(texts, "In the plan it stands under: "+place)
	}
	t.Text = strings.TrimSpace(strings.Join(texts, "\n\n"))
	for _, e := range u.boxes {
		r.addCriterion(t, e)
	}
	if found := dependsOn.FindStringSubmatch(u.label); found != nil && r.Kind == SpecKit {
		t.After = taskKey.FindAllString(found[1], -1)
	}
	r.readState(t, u.entry)
	return t
}

func (u *unit) isLastPart() bool {
	later := u.parent.parts[slices.Index(u.parent.parts, u)+1:]
	return !slices.ContainsFunc(later, func(part *unit) bool { return !part.optional })
}

func partList(u *unit) string {
	var lines []string
	for _, part := range u.parts {
		lines = append(lines, "- "+part.label)
	}
	return strings.Join(lines, "\n")
}

// readState goes by a task's own checkbox.
func (r *reading) readState(t *Task, e *entry) {
	switch t.Done = e.box.Ticked; {
	case t.Done && slices.ContainsFunc(t.Boxes, unticked):
		r.remark(e.line, "this task is ticked and has open checkboxes in it; it counts as finished, so untick it to have them built")
	case t.Done:
	case r.unclearTask(e):
		t.LeftOut = unclearSign(e)
		r.remark(e.line, t.LeftOut+", so the task is left out; write [ ] to have it built")
	default:
		t.LeftOut = e.leftOut()
		for h := e.section; h != nil && r.Kind == Checklist; h = h.section {
			if notNow.MatchString(h.label) {
				t.LeftOut = "it is under the heading " + h.label
			}
		}
	}
}
