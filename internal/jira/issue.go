package jira

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/jira/adf"
)

// issueFields are all that ralph reads of an issue.
const issueFields = "summary,description,status,issuetype,assignee,labels,parent,subtasks,issuelinks,comment"

// issue is the shape that both REST and acli give. One that is nested in
// another has only its summary, status and type.
type issue struct {
	Key    string `json:"key"`
	Fields struct {
		Summary     string   `json:"summary"`
		Description adf.Node `json:"description"`
		Status      Status   `json:"status"`
		Type        struct {
			Subtask bool `json:"subtask"`
		} `json:"issuetype"`
		Assignee *user       `json:"assignee"`
		Labels   []string    `json:"labels"`
		Parent   *issue      `json:"parent"`
		Subtasks []issue     `json:"subtasks"`
		Links    []link      `json:"issuelinks"`
		Comment  commentPage `json:"comment"`
	} `json:"fields"`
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

// blockers returns the issues that this one waits for.
func (i issue) blockers(linkType string) []issue {
	var found []issue
	for _, l := range i.Fields.Links {
		if l.Inward != nil && (strings.EqualFold(l.Type.Name, linkType) || strings.EqualFold(l.Type.Inward, "is blocked by")) {
			found = append(found, *l.Inward)
		}
	}
	return found
}

type link struct {
	Type struct {
		Name   string `json:"name"`
		Inward string `json:"inward"`
	} `json:"type"`
	Inward *issue `json:"inwardIssue"`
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
}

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
