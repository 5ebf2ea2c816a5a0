package ghsim

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// Issue is an issue, or a sub-issue when it has a Parent.
type Issue struct {
	Number      int // given by AddIssue
	Title, Body string
	Author      string // default: Reviewer
	Labels      []string
	Assignees   []string
	Parent      int
	// By is who gave a seeded issue its labels and its parent (default: Reviewer).
	By        string
	BlockedBy []int
	// Elsewhere puts the issue into another repository, from which it is only seen as a sub-issue or a blocker.
	Elsewhere      bool
	Closed, Locked bool
	Comments       []Comment
	// Revisions are the states of Body, oldest first. An issue that was never edited has none.
	Revisions []Revision

	created time.Time
	events  []object
}

// Revision is one state of an issue's text. Its author can delete the content of any but the last.
type Revision struct {
	Editor, Body string
	Deleted      bool
	at           time.Time
}

// keptRevisions is how many GitHub keeps: the first, and the newest of the others.
const keptRevisions = 100

// tick returns the time of a change. GitHub's times have whole seconds, and here no two changes share one.
func (s *Server) tick() time.Time {
	if s.now = s.now.Add(time.Second); s.now.Before(time.Now()) {
		s.now = time.Now().UTC().Truncate(time.Second)
	}
	return s.now
}

// AddIssue seeds an issue and returns its number.
func (s *Server) AddIssue(seed Issue) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numbers++
	i, by := &seed, cmp.Or(seed.By, Reviewer)
	labels, parent := i.Labels, i.Parent
	i.Number, i.Author, i.Labels, i.created = s.numbers, cmp.Or(i.Author, Reviewer), nil, s.tick()
	s.issues = append(s.issues, i)
	if parent != 0 {
		s.attach(i, by, parent)
	}
	s.labelIssue(i, by, labels...)
	return i.Number
}

// Issue returns a copy of an issue. Like the methods that change one, it panics when there is none.
func (s *Server) Issue(number int) (found Issue) {
	s.EditIssue(number, func(i *Issue) {
		found = *i
		found.Labels, found.Comments = slices.Clone(i.Labels), slices.Clone(i.Comments)
	})
	return found
}

// EditIssue changes an issue and leaves no trace in its history.
func (s *Server) EditIssue(number int, change func(*Issue)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.issue(strconv.Itoa(number)))
}

// Backdate makes an issue's comments older by age.
func (s *Server) Backdate(number int, age time.Duration) {
	s.EditIssue(number, func(i *Issue) {
		for n := range i.Comments {
			i.Comments[n].created = i.Comments[n].created.Add(-age)
		}
	})
}

// DeleteIssue removes an issue.
func (s *Server) DeleteIssue(number int) {
	s.EditIssue(number, func(gone *Issue) { s.issues = slices.DeleteFunc(s.issues, func(i *Issue) bool { return i == gone }) })
}

// Label adds a label as somebody would, after taking it off if it is there.
func (s *Server) Label(number int, who, label string) {
	s.EditIssue(number, func(i *Issue) {
		i.unlabel(label)
		s.labelIssue(i, who, label)
	})
}

// Unlabel takes a label off.
func (s *Server) Unlabel(number int, label string) {
	s.EditIssue(number, func(i *Issue) { i.unlabel(label) })
}

// Reopen opens a closed issue again, as somebody would.
func (s *Server) Reopen(number int, who string) {
	s.EditIssue(number, func(i *Issue) {
		i.Closed = false
		s.record(i, "ReopenedEvent", who, object{})
	})
}

// Attach makes an issue a sub-issue, as somebody would.
func (s *Server) Attach(number int, who string, parent int) {
	s.EditIssue(number, func(i *Issue) { s.attach(i, who, parent) })
}

// Say adds somebody's comment to an issue.
func (s *Server) Say(number int, who, text string) {
	s.EditIssue(number, func(i *Issue) { s.say(i, who, text) })
}

// Rename changes an issue's title as somebody would.
func (s *Server) Rename(number int, who, title string) {
	s.EditIssue(number, func(i *Issue) {
		s.record(i, "RenamedTitleEvent", who, object{"previousTitle": i.Title})
		i.Title = title
	})
}

// Rewrite changes an issue's text as somebody would.
func (s *Server) Rewrite(number int, who, body string) {
	s.EditIssue(number, func(i *Issue) {
		if len(i.Revisions) == 0 {
			i.Revisions = []Revision{{Editor: i.Author, Body: i.Body, at: i.created}}
		} else if len(i.Revisions) == keptRevisions {
			i.Revisions = slices.Delete(i.Revisions, 1, 2)
		}
		i.Body, i.Revisions = body, append(i.Revisions, Revision{Editor: who, Body: body, at: s.tick()})
	})
}

func (s *Server) issue(number string) *Issue {
	if at := slices.IndexFunc(s.issues, func(i *Issue) bool { return strconv.Itoa(i.Number) == number }); at >= 0 {
		return s.issues[at]
	}
	return nil
}

func (s *Server) record(i *Issue, kind, who string, event object) {
	event["__typename"], event["actor"], event["createdAt"] = kind, user(who), s.tick()
	i.events = append(i.events, event)
}

func (s *Server) labelIssue(i *Issue, who string, labels ...string) {
	for _, label := range labels {
		if !slices.Contains(i.Labels, label) {
			i.Labels = append(i.Labels, label)
			s.record(i, "LabeledEvent", who, object{"label": object{"name": label}})
		}
	}
}

func (i *Issue) unlabel(label string) (had bool) {
	had = slices.Contains(i.Labels, label)
	i.Labels = slices.DeleteFunc(i.Labels, func(l string) bool { return l == label })
	return had
}

func (s *Server) attach(i *Issue, who string, parent int) {
	i.Parent = parent
	s.record(i, "ParentIssueAddedEvent", who, object{"parent": s.issueField(parent)})
	s.record(s.issue(strconv.Itoa(parent)), "SubIssueAddedEvent", who, object{"subIssue": s.issueField(i.Number)})
}

func (s *Server) say(i *Issue, who, text string) {
	c := s.comment(who, text)
	c.created = s.tick()
	i.Comments = append(i.Comments, c)
}

func (s *Server) defaultBranch() string { return cmp.Or(s.quirks.DefaultBranch, "develop") }

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:#|GH-)(\d+)`)

func (s *Server) closeNamedIn(p *Pull) {
	for _, m := range closingKeyword.FindAllStringSubmatch(p.Body, -1) {
		if i := s.issue(m[1]); i != nil && p.Base == s.defaultBranch() {
			i.Closed = true
		}
	}
}
