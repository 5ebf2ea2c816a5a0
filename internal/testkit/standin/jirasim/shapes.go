package jirasim

import (
	"cmp"

	"ralph/internal/backlog/jira/adf"
)

// object is JSON. The shapes are spelt out here, apart from the client's types, so that a slip in those shows.
type object map[string]any

func (s *Server) pageSize() int { return cmp.Or(s.quirks.PageSize, 100) }

func (s *Server) translated(english, german string) string {
	if s.quirks.German {
		return german
	}
	return english
}

func (s *Server) statusJSON(st status) object {
	return object{"id": st.id, "name": s.translated(st.name, st.german), "statusCategory": object{"key": st.category}}
}

func typeJSON(issue *Issue) object {
	switch {
	case issue.Parent != "":
		return object{"id": "10003", "subtask": true, "hierarchyLevel": -1}
	case issue.Epic:
		return object{"id": "10000", "subtask": false, "hierarchyLevel": 1}
	}
	return object{"id": "10001", "subtask": false, "hierarchyLevel": 0}
}

// userJSON shows an address only to its owner.
func userJSON(account, viewer string) object {
	if account == "" {
		return nil
	}
	user := object{"accountId": account, "displayName": account}
	if account == viewer {
		user["emailAddress"] = account + domain
	}
	return user
}

func commentJSON(c Comment, viewer string) object {
	entry := object{
		"id": c.ID, "author": userJSON(c.Author, viewer), "body": c.body,
		"created": c.created.Format("2006-01-02T15:04:05.000-0700"), "jsdPublic": !c.Internal,
	}
	if c.Role != "" {
		entry["visibility"] = object{"type": "role", "value": c.Role, "identifier": c.Role}
	}
	return entry
}

func (s *Server) commentsJSON(issue *Issue, viewer string, start int) object {
	page := []object{}
	for i := max(start, 0); i < len(issue.Comments) && len(page) < s.pageSize(); i++ {
		page = append(page, commentJSON(issue.Comments[i], viewer))
	}
	return object{"comments": page, "startAt": start, "total": len(issue.Comments)}
}

func (s *Server) issueJSON(issue *Issue, viewer string, names ...string) object {
	fields := object{}
	for _, name := range names {
		if value := s.field(issue, viewer, name); value != nil {
			fields[name] = value
		}
	}
	return object{"key": issue.Key, "fields": fields}
}

// nested returns an issue as it appears inside another.
func (s *Server) nested(issue *Issue) object {
	return s.issueJSON(issue, "", "summary", "status", "issuetype")
}

func (s *Server) field(issue *Issue, viewer, name string) any {
	switch name {
	case "summary":
		return issue.Summary
	case "description":
		if issue.Description == "" {
			return object(nil)
		}
		return adf.Doc(adf.FromMarkdown(issue.Description)...)
	case "status":
		return s.statusJSON(statusCalled(issue.Status))
	case "issuetype":
		return typeJSON(issue)
	case "assignee":
		return userJSON(issue.Assignee, viewer)
	case "labels":
		return append([]string{}, issue.Labels...)
	case "parent":
		if issue.Parent == "" { // every story lies in an epic, which must not be taken for the story
			return object{"key": s.project + "-999999", "fields": object{"issuetype": object{"subtask": false}}}
		}
		return s.nested(cmp.Or(s.byKey[issue.Parent], &Issue{Key: issue.Parent, Status: ToDo}))
	case "subtasks":
		children := []object{}
		for _, child := range s.issues {
			if child.Parent == issue.Key {
				children = append(children, s.nested(child))
			}
		}
		return children
	case "issuelinks":
		return s.linksJSON(issue)
	case "comment":
		return s.commentsJSON(issue, viewer, 0)
	case "attachment":
		return s.attachmentsJSON(issue)
	}
	return s.customJSON(issue, name)
}

// linksJSON shows each link from both of its ends.
func (s *Server) linksJSON(issue *Issue) []object {
	blocks := object{"name": "Blocks", "inward": s.translated("is blocked by", "wird blockiert von"), "outward": s.translated("blocks", "blockiert")}
	dependency := object{"name": "Dependency", "inward": "is depended on by", "outward": "depends on"}
	links := []object{}
	add := func(kind object, waiting *Issue, awaited []string, waitingSide, otherSide string) {
		for _, key := range awaited {
			if blocker := s.byKey[key]; waiting == issue && blocker != nil {
				links = append(links, object{"type": kind, waitingSide: s.nested(blocker)})
			} else if key == issue.Key {
				links = append(links, object{"type": kind, otherSide: s.nested(waiting)})
			}
		}
	}
	for _, other := range s.issues {
		add(blocks, other, other.BlockedBy, "inwardIssue", "outwardIssue")
		add(dependency, other, other.DependsOn, "outwardIssue", "inwardIssue")
	}
	return links
}
