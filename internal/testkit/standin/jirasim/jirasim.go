// Package jirasim imitates Jira Cloud: a stateful server for one project, with the
// quirks that break naive clients, and an acli program that talks to it.
package jirasim

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/testkit/standin/simhttp"
)

// The accounts, and the made-up token that each of them may use.
const (
	Me             = "developer"
	Colleague      = "colleague"
	Email          = Me + domain
	ColleagueEmail = Colleague + domain
	Token          = "jira-token-of-the-stand-in"

	domain  = "@example.com"
	cloudID = "stand-in-cloud"
)

// Issue is a story, or a sub-task when it has a Parent.
type Issue struct {
	Key         string
	Parent      string
	Summary     string
	Description string // Markdown
	Labels      []string
	Status      string // default: ToDo
	Assignee    string // Me, Colleague or ""
	BlockedBy   []string
	// DependsOn is a link of the type Dependency, whose waiting side is the outward one.
	DependsOn  []string
	Epic       bool
	Flagged    bool
	Resolution string
	// Fields holds the custom fields' text by their ids.
	Fields      map[string]string
	Attachments []Attachment
	// NoWayTo names statuses that a condition in the workflow keeps this issue from.
	NoWayTo []string
	// History lists the statuses to which requests have moved the issue.
	History []string
	// Notified counts the edits of comments that its watchers were told of.
	Notified int
	// Rank orders issues. Those of equal rank keep the order in which they were added.
	Rank     int
	Comments []Comment
}

// Comment is a comment on an issue.
type Comment struct {
	ID     string
	Author string
	Text   string // the body as Markdown
	// Role restricts the comment to those who have it. Internal hides it from a service desk's customers.
	Role     string
	Internal bool
	// Shows names an attachment that a seeded comment embeds.
	Shows   string
	body    adf.Node
	created time.Time
}

// Quirks are the ways in which Jira can be awkward. Lost replies and error statuses are planned with Fail.
type Quirks struct {
	// German translates the stock statuses, which JQL then knows only by their English names.
	German bool
	// Lag keeps search at the state in which it was when the quirk was set.
	Lag bool
	// PageSize shortens the pages of search and of comments (default: 100).
	PageSize int
	// RepeatToken makes search hand out the same page token for ever.
	RepeatToken bool
	// Expired makes the token invalid, so that requests are served as anonymous.
	Expired bool
	// Scoped makes the token valid only through the gateway, which this server plays too.
	Scoped bool
	// Forbidden names the kinds of write that the account has no right to:
	// assign, edit, comment, edit-comment, delete-comment.
	Forbidden []string
	// NoWayTo names statuses to which no transition leads.
	NoWayTo []string
	// TeamManaged leaves the project only To Do, In Progress and Done, as a new one has.
	TeamManaged bool
	// Workflow says where each status leads, and so which there are (default: each leads to all).
	Workflow map[string][]string
	// Required names, for a status, the fields that the screen of a transition to it requires.
	Required map[string][]string
	// NoFlag takes the Flagged field from the site. With FlagOffScreen it is there, but cannot be set.
	NoFlag, FlagOffScreen bool
	// MediaHost is a second address of this server, to which downloads are redirected (default: the same).
	MediaHost string
}

// Server is one Jira site. Its kinds of request are myself, statuses, fields, search, issue, comments,
// transitions, attachment and media, and the writes transition and those under Quirks.Forbidden.
type Server struct {
	simhttp.Plan
	mux *http.ServeMux

	mu       sync.Mutex
	project  string
	issues   []*Issue
	byKey    map[string]*Issue
	index    []*Issue // what search sees while it lags
	quirks   Quirks
	comments int
}

// New returns a site with one empty project.
func New(project string) *Server {
	s := &Server{project: project, byKey: map[string]*Issue{}}
	s.route()
	return s
}

// SetQuirks replaces the quirks.
func (s *Server) SetQuirks(q Quirks) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quirks, s.index = q, nil
	if q.Lag {
		for _, issue := range s.issues {
			s.index = append(s.index, new(issue.clone()))
		}
	}
}

// Add seeds issues.
func (s *Server) Add(issues ...Issue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, seed := range issues {
		issue := seed.clone()
		issue.Status, issue.Comments = cmp.Or(seed.Status, ToDo), nil
		for _, c := range seed.Comments {
			body := adf.FromMarkdown(c.Text)
			if c.Shows != "" {
				media := adf.Node{Type: "media", Attrs: adf.Attrs{Alt: adf.Value(strconv.Quote(c.Shows))}}
				body = append(body, adf.Node{Type: "mediaSingle", Content: []adf.Node{media}})
			}
			s.comment(&issue, cmp.Or(c.Author, Colleague), adf.Doc(body...))
			added := &issue.Comments[len(issue.Comments)-1]
			added.Role, added.Internal = c.Role, c.Internal
		}
		s.issues, s.byKey[issue.Key] = append(s.issues, &issue), &issue
	}
}

// Issue returns a copy of an issue, or the zero value.
func (s *Server) Issue(key string) Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.byKey[key], &Issue{}).clone()
}

// Edit changes an issue as a person would. It panics when there is none.
func (s *Server) Edit(key string, change func(*Issue)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	issue, ok := s.byKey[key]
	if !ok {
		panic("jirasim: no issue " + key)
	}
	change(issue)
}

// Backdate makes an issue's comments older by age.
func (s *Server) Backdate(key string, age time.Duration) {
	s.Edit(key, func(i *Issue) {
		for n := range i.Comments {
			i.Comments[n].created = i.Comments[n].created.Add(-age)
		}
	})
}

// Say adds a person's comment, written in Markdown.
func (s *Server) Say(key, author, text string) {
	s.Edit(key, func(issue *Issue) { s.comment(issue, author, adf.Doc(adf.FromMarkdown(text)...)) })
}

// Delete removes an issue and its sub-tasks.
func (s *Server) Delete(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issues = slices.DeleteFunc(s.issues, func(i *Issue) bool {
		if i.Key == key || i.Parent == key {
			delete(s.byKey, i.Key)
		}
		return s.byKey[i.Key] == nil
	})
}

func (s *Server) comment(issue *Issue, author string, body adf.Node) Comment {
	s.comments++
	c := Comment{ID: strconv.Itoa(9997 + s.comments), Author: author, Text: adf.Markdown(body), body: body, created: time.Now()}
	issue.Comments = append(issue.Comments, c)
	return c
}

func (i *Issue) clone() Issue {
	c := *i
	c.Labels, c.BlockedBy, c.Comments = slices.Clone(i.Labels), slices.Clone(i.BlockedBy), slices.Clone(i.Comments)
	c.Fields, c.History = maps.Clone(i.Fields), slices.Clone(i.History)
	return c
}
