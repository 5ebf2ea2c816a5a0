package prd

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"ralph/internal/text/clip"
)

const (
	criteriaField = "acceptanceCriteria"
	statusField   = "status"
)

// The names that files give to what ralph reads. The shared format's comes first.
var (
	listNames       = []string{"userStories", "stories", "user_stories", "tasks", "features", "items"}
	groupListNames  = []string{"phases", "epics", "milestones", "sprints"}
	idNames         = []string{"id", "storyId", "story_id", "taskId", "task_id"}
	titleNames      = []string{"title", "name", "summary", "story", "task", "feature"}
	criteriaNames   = []string{criteriaField, "acceptance_criteria", "acceptance", "criteria"}
	dependencyNames = []string{"dependsOn", "dependencies", "depends_on", "blockedBy", "blocked_by"}
	flagNames       = []string{passesField, "passed", "done", "completed", "complete"}
)

// The values of a status, by what they mean.
var (
	doneWords    = []string{"done", "complete", "completed", "finished", "passed", "passing", "pass", "closed", "implemented", "verified", "merged", "shipped", "resolved"}
	reviewWords  = []string{"review", "in-review", "needs-review"}
	droppedWords = []string{"cancelled", "canceled", "skipped", "wontfix", "obsolete", "dropped", "superseded"}
	putOffWords  = []string{"deferred", "blocked", "on-hold", "paused", "postponed"}
	waitingWords = []string{"pending", "todo", "to-do", "open", "not-started", "ready", "planned", "new", "backlog", "draft", "incomplete"}
	begunWords   = []string{"in-progress", "inprogress", "started", "doing", "active", "wip", "partial", "failed", "failing"}
)

// dialect is how a JSON file words its stories.
type dialect struct {
	// shared says that it is the format that ralph shares with oh-my-claudecode, which holds revisions and amendments itself.
	shared     bool
	taskMaster bool
	// strict says that a story must have criteria or a description.
	strict bool
	// released says that it has all that the first release asked for. A field which that one ignored never gets it refused.
	released bool
	// hasIDs and hasTitles say that some story has one, so that all must.
	hasIDs, hasTitles bool
	// criteria, flag, done and open are the file's own words, for what ralph writes. flag is "" where a status does its job.
	criteria, flag, done, open string
	// spelled lists the names that are not the shared format's.
	spelled []string
	// grows says that stories can be added, to the list in listSpan.
	grows    bool
	listSpan span
}

var wordDividers = strings.NewReplacer("_", "-", " ", "-")

func statusWord(r *reader) string {
	return wordDividers.Replace(strings.ToLower(strings.TrimSpace(r.values[statusField].Str)))
}

// statusState returns "" for a word that ralph does not know.
func statusState(word string) State {
	for state, words := range map[State][][]string{
		Done: {doneWords}, Built: {reviewWords}, Skipped: {droppedWords, putOffWords}, Open: {waitingWords, begunWords},
	} {
		if slices.Contains(slices.Concat(words...), word) {
			return state
		}
	}
	return ""
}

func isStatus(m mark) bool { return m.field == statusField }

func flagsOf(r *reader) []string {
	return slices.DeleteFunc(slices.Clone(flagNames), func(name string) bool { return !r.values[name].IsBool() })
}

func criteriaName(fields object) string { return newReader(fields.json()).first(criteriaNames...) }

// learn takes the file's words from one of its stories.
func (x *dialect) learn(r *reader) {
	id, title, criteria, flags := r.first(idNames...), r.first(titleNames...), r.first(criteriaNames...), flagsOf(r)
	x.hasIDs, x.hasTitles, x.criteria = x.hasIDs || id != "", x.hasTitles || title != "", cmp.Or(x.criteria, criteria)
	names := slices.Concat([]string{id, title, criteria}, slices.DeleteFunc(slices.Clone(dependencyNames), func(name string) bool { return !r.values[name].IsArray() }), flags)
	if len(flags) > 0 {
		x.flag = cmp.Or(x.flag, flags[0])
	}
	word := statusWord(r)
	if statusState(word) != "" {
		names = append(names, statusField)
	}
	if raw := r.values[statusField].Raw; slices.Contains(doneWords, word) {
		x.done = cmp.Or(x.done, raw)
	} else if slices.Contains(waitingWords, word) {
		x.open = cmp.Or(x.open, raw)
	}
	for _, name := range names {
		if !slices.Contains([]string{"", "id", "title", criteriaField, "dependsOn", passesField}, name) && !slices.Contains(x.spelled, name) {
			x.spelled = append(x.spelled, name)
		}
	}
}

// statusMark returns the words of a status, with no place.
func (x *dialect) statusMark() mark {
	return mark{field: statusField, says: Open, on: cmp.Or(x.done, `"done"`), off: cmp.Or(x.open, `"pending"`)}
}

// plainMark is the mark for a story that has none: the one that its neighbours have.
func (x *dialect) plainMark() mark {
	if x.flag == "" && (x.taskMaster || slices.Contains(x.spelled, statusField)) {
		return x.statusMark()
	}
	return flagMark(cmp.Or(x.flag, passesField))
}

func flagMark(name string) mark { return mark{field: name, says: Open, on: "true", off: "false"} }

// marksOf returns the fields in which a story says whether it is finished.
func (x *dialect) marksOf(r *reader) (marks []mark) {
	r.flag(passesField)
	for _, name := range flagsOf(r) {
		m := flagMark(name)
		if m.span = spanOf(r.value(name)); r.flag(name) {
			m.says = Done
		}
		marks = append(marks, m)
	}
	if state := statusState(statusWord(r)); state != "" {
		m := x.statusMark()
		if m.span, m.says = spanOf(r.value(statusField)), state; state == Open {
			m.off = r.values[statusField].Raw
		}
		marks = append(marks, m)
	}
	return marks
}

// likeState matches the names of other fields in which a file may say that a story is not to be built.
var likeState = regexp.MustCompile(`(?i)^(is_?)?(state|done|completed?|passed|passing|finished|implemented|skip|skipped|blocked|cancell?ed|deferred)$`)

// doubtState tells of the fields of an open story that may mean to say otherwise.
func (d *Document) doubtState(s *Story, r *reader) {
	const advice = "write pending, in-progress, review, done, deferred or cancelled"
	if status := r.values[statusField]; len(s.marks) == 0 && status.String() != "" {
		doubt := fmt.Sprintf("status %.40s does not say whether it is finished", clip.Line(status.Raw))
		if !d.released {
			r.failIn(statusField, "%s; %s", doubt, advice)
		}
		d.remark(d.lineAt(status.Index), "task %s: %s, so the task will be built; %s", s.ID, doubt, advice)
	}
	for _, name := range r.names {
		value := r.values[name]
		says := statusState(wordDividers.Replace(strings.ToLower(value.Str)))
		if likeState.MatchString(name) && (value.Bool() || says != "" && says != Open) {
			d.remark(d.lineAt(value.Index), "task %s will be built, since ralph does not read %s: %s; if the task is finished, give it a status field and %s",
				cmp.Or(s.ID, s.Title), name, value.Raw, advice)
		}
	}
}

// missingMark returns the place where a story with no mark gets one.
func (x *dialect) missingMark(r *reader) mark {
	m := x.plainMark()
	if value := r.value(m.field); value.Exists() {
		m.span = spanOf(value)
		return m
	}
	added := r.raw.addition(m.field, []byte(m.on))
	m.span, m.on = span{r.start + added.start, r.start + added.end}, added.text
	return m
}

func readPriority(r *reader) float64 {
	text := wordDividers.Replace(strings.ToLower(strings.TrimSpace(idText(r.get("priority")))))
	if text == "" {
		return noPriority
	}
	for rank, words := range [][]string{
		{"critical", "highest", "urgent"}, {"high", "must", "must-have"}, {"medium", "normal", "should", "should-have"}, {"low", "could", "could-have", "nice-to-have"},
	} {
		if slices.Contains(words, text) {
			return float64(rank)
		}
	}
	priority, err := strconv.ParseFloat(strings.TrimPrefix(text, "p"), 64)
	if err != nil || math.IsNaN(priority) || math.IsInf(priority, 0) {
		r.failIn("priority", `priority must be a number, "P0", "P1" and so on, or critical, high, medium or low, not %.40q`, text)
	}
	return priority
}

// readCriteria takes a list of texts, a list of objects that each have one, or a text with a criterion in each line.
func readCriteria(r *reader, name string) (criteria []string) {
	value := r.value(name)
	if value.Type == gjson.String {
		for line := range strings.Lines(value.Str) {
			if line = strings.TrimPrefix(strings.TrimSpace(line), "- "); line != "" {
				criteria = append(criteria, line)
			}
		}
	} else if value.Exists() && value.Type != gjson.Null && !value.IsArray() {
		r.failIn(name, "%s must be a list of texts", name)
	}
	for i, item := range itemsOf(value) {
		text := item.Str
		if item.IsObject() {
			// Its other members may say how to verify it, so the agent gets the list as well.
			text, r.used[name] = readerOf(item).words("text", "criterion", "description", "title"), false
		}
		if blank(text) {
			r.failIn(name, "%s: number %d is empty, or is not text", name, i+1)
		}
		criteria = append(criteria, text)
	}
	return criteria
}
