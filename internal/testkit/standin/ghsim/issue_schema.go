package ghsim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// among reports whether a list argument holds a value. Underscores and case are ignored, so LABELED_EVENT finds LabeledEvent.
func among(list any, value string) bool {
	items, _ := list.([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		text := fmt.Sprint(item)
		return strings.EqualFold(text, value) || strings.EqualFold(strings.ReplaceAll(text, "_", ""), value)
	})
}

// errNoAccess is how GraphQL refuses a fine-grained token.
const errNoAccess = apiError("Resource not accessible by personal access token")

func (s *Server) findIssue(args object) any {
	if s.quirks.IssuesHidden {
		return errNoAccess
	}
	if i := s.issue(args.text("number")); i != nil && !i.Elsewhere {
		return s.issueObject(i)
	}
	return apiError("Could not resolve to an Issue with the number of " + args.text("number") + ".")
}

func (s *Server) listIssues(args object) any {
	if s.quirks.IssuesHidden {
		return errNoAccess
	}
	return s.issuesWhere(func(i *Issue) bool {
		return !i.Elsewhere && among(args["states"], i.state()) && slices.ContainsFunc(i.Labels, func(l string) bool { return among(args["labels"], l) })
	})(args)
}

func (s *Server) issuesWhere(fits func(*Issue) bool) resolver {
	return func(args object) any {
		var found []object
		for _, i := range s.issues {
			if fits(i) {
				found = append(found, s.issueObject(i))
			}
		}
		return s.connection(found)(args)
	}
}

// issueField is null for no issue.
func (s *Server) issueField(number int) resolver {
	return func(object) any {
		if i := s.issue(strconv.Itoa(number)); i != nil {
			return s.issueObject(i)
		}
		return nil
	}
}

func (i *Issue) state() string {
	if i.Closed {
		return Closed
	}
	return Open
}

func (s *Server) issueObject(i *Issue) object {
	var labels, assignees []object
	for _, name := range i.Labels {
		labels = append(labels, object{"name": name})
	}
	for _, login := range i.Assignees {
		assignees = append(assignees, object{"login": login})
	}
	o := object{
		"number": i.Number, "state": i.state(), "repository": object{"nameWithOwner": s.repo},
		"url": fmt.Sprintf("https://github.example/%s/issues/%d", s.repo, i.Number), "title": i.Title, "body": i.Body, "locked": i.Locked,
		"createdAt": i.created, "author": user(i.Author), "lastEditedAt": nil, "editor": nil,
		"labels": object{"nodes": labels}, "assignees": object{"nodes": assignees}, "parent": s.issueField(i.Parent),
		"subIssues": s.issuesWhere(func(other *Issue) bool { return other.Parent == i.Number }),
		"blockedBy": s.issuesWhere(func(other *Issue) bool { return slices.Contains(i.BlockedBy, other.Number) }),
		"comments":  s.issueComments(i), "userContentEdits": s.edits(i),
		"timelineItems": resolver(func(args object) any {
			return s.connection(slices.DeleteFunc(slices.Clone(i.events), func(e object) bool { return !among(args["itemTypes"], e.text("__typename")) }))(args)
		}),
	}
	if i.Elsewhere {
		o["repository"] = object{"nameWithOwner": "elsewhere/library"}
	}
	if n := len(i.Revisions); n > 0 {
		o["lastEditedAt"], o["editor"] = i.Revisions[n-1].at, user(i.Revisions[n-1].Editor)
	}
	return o
}

func (s *Server) issueComments(i *Issue) resolver {
	return func(args object) any {
		var list []object
		for _, c := range i.Comments {
			list = append(list, object{
				"id": c.ID, "body": c.Body, "createdAt": c.created, "isMinimized": c.Hidden,
				"author": user(c.Author), "editor": user(c.Editor), "viewerDidAuthor": c.Author == s.viewer(),
			})
		}
		return s.connection(list)(args)
	}
}

// edits come newest first, each with the whole text in its diff.
func (s *Server) edits(i *Issue) resolver {
	return func(args object) any {
		var list []object
		for _, r := range slices.Backward(i.Revisions) {
			edit := object{"editedAt": r.at, "editor": user(r.Editor), "diff": r.Body, "deletedAt": nil}
			if r.Deleted {
				edit["diff"], edit["deletedAt"] = "deleted", s.now
			} else if s.quirks.NoHistory {
				edit["diff"] = nil
			}
			list = append(list, edit)
		}
		return s.connection(list)(args)
	}
}

// onComment edits or deletes a comment on an issue.
func (s *Server) onComment(deletes bool) resolver {
	return func(args object) any {
		in := inputOf(args)
		for _, i := range s.issues {
			switch at := slices.IndexFunc(i.Comments, func(c Comment) bool { return c.ID == in.text("id") }); {
			case at < 0:
				continue
			case deletes:
				i.Comments = slices.Delete(i.Comments, at, at+1)
			default:
				i.Comments[at].Body, i.Comments[at].Editor = in.text("body"), s.viewer()
			}
			return object{"clientMutationId": nil}
		}
		return apiError("Could not resolve to a node with the global id of '" + in.text("id") + "'")
	}
}
