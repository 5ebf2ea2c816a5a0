package jira

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"ralph/internal/backlog/jira/adf"
)

// issueFields are all that ralph reads of an issue.
const issueFields = "summary,description,status,issuetype,assignee,labels,parent,subtasks,issuelinks,comment,attachment"

// issue is the shape that both REST and acli give. One that is nested in
// another has only its summary, status and type.
type issue struct {
	Key    string `json:"key"`
	Fields struct {
		Summary     string   `json:"summary"`
		Description adf.Node `json:"description"`
		Status      Status   `json:"status"`
		Type        struct {
			ID      string `json:"id"`
			Subtask bool   `json:"subtask"`
			Level   int    `json:"hierarchyLevel"`
		} `json:"issuetype"`
		Assignee    *user        `json:"assignee"`
		Labels      []string     `json:"labels"`
		Parent      *issue       `json:"parent"`
		Subtasks    []issue      `json:"subtasks"`
		Links       []link       `json:"issuelinks"`
		Comment     commentPage  `json:"comment"`
		Attachments []attachment `json:"attachment"`
	} `json:"fields"`

	values map[string]rawValue // all fields that were asked for, by their ids
}

// fieldList names issueFields and some more, as a request does.
func fieldList(more []string) string {
	if slices.Contains(more, allFields) {
		return allFields
	}
	return strings.Join(append([]string{issueFields}, more...), ",")
}

// issueWithValues decodes an issue that was read by its key.
type issueWithValues struct{ issue }

func (i *issueWithValues) UnmarshalJSON(data []byte) error {
	i.values = decode[struct{ Fields map[string]rawValue }](data).Fields
	return json.Unmarshal(data, &i.issue)
}

func (i issue) epic() bool { return i.Fields.Type.Level > 0 }

// single reports whether the issue is a story, a bug or the like that has no sub-tasks.
func (i issue) single() bool {
	return !i.Fields.Type.Subtask && !i.epic() && len(i.Fields.Subtasks) == 0
}

// storyKey is the issue's own key unless it is a sub-task: a story's parent is an epic.
func (i issue) storyKey() string {
	if i.Fields.Type.Subtask && i.Fields.Parent != nil {
		return i.Fields.Parent.Key
	}
	return i.Key
}

func (i issue) labelled(label string) bool {
	return slices.ContainsFunc(i.Fields.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

type commentPage struct {
	Comments []comment `json:"comments"`
	Total    int       `json:"total"`
}

type comment struct {
	ID      string   `json:"id"`
	Author  user     `json:"author"`
	Body    adf.Node `json:"body"`
	Created string   `json:"created"`
	// Visibility names the role or group that alone may read it. Public is false for a service desk's internal note.
	Visibility *struct{} `json:"visibility"`
	Public     *bool     `json:"jsdPublic"`
}

func (c comment) restricted() bool { return c.Visibility != nil || c.Public != nil && !*c.Public }

type user struct {
	ID    string `json:"accountId"`
	Name  string `json:"displayName"`
	Email string `json:"emailAddress"`
}

func (u user) String() string { return cmp.Or(u.Name, u.Email, u.ID) }

// is compares by address too, because acli does not tell the account's id.
func (u user) is(other *user) bool {
	return other != nil && (u.ID != "" && u.ID == other.ID || u.Email != "" && strings.EqualFold(u.Email, other.Email))
}

// foreign reports whether the issue is assigned to somebody other than me.
func (i issue) foreign(me user) bool { return i.Fields.Assignee != nil && !me.is(i.Fields.Assignee) }
