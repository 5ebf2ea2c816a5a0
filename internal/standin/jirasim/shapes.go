package jirasim

import (
	"cmp"

	"ralph/internal/jira/adf"
)

// object is JSON. The shapes are spelt out here, apart from the client's types, so that a slip in those shows.
type object map[string]any

func (s *Server) pageSize() int { return cmp.Or(s.quirks.PageSize, 100) }

func (s *Server) statusJSON(st status) object {
	name := st.name
	if s.quirks.German {
		name = st.german
	}
	return object{"id": st.id, "name": name, "statusCategory": object{"key": st.category}}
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
	return object{"id": c.ID, "author": userJSON(c.Author, viewer), "body": c.body, "created": c.created.Format("2006-01-02T15:04:05.000-0700")}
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
		return object{"subtask": issue.Parent != ""}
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
	}
	return nil
}

// linksJSON shows each link from both of its ends.
func (s *Server) linksJSON(issue *Issue) []object {
	blocks := object{"name": "Blocks", "inward": "is blocked by", "outward": "blocks"}
	if s.quirks.German {
		blocks["inward"], blocks["outward"] = "wird blockiert von", "blockiert"
	}
	links := []object{}
	for _, other := range s.issues {
		for _, key := range other.BlockedBy {
			if blocker := s.byKey[key]; other == issue && blocker != nil {
				links = append(links, object{"type": blocks, "inwardIssue": s.nested(blocker)})
			} else if key == issue.Key {
				links = append(links, object{"type": blocks, "outwardIssue": s.nested(other)})
			}
		}
	}
	return links
}
