package jirasim

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/jira/adf"
	"ralph/internal/standin/mishap"
)

// textLimit is applied to the serialised body, the strictest reading of Jira's limit.
const textLimit = 32767

// call is a request whose sender and issue are known.
type call struct {
	*http.Request
	account string // empty for an anonymous request
	issue   *Issue
	body    []byte
}

// ServeHTTP serves the site, and the gateway for scoped tokens.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func (s *Server) route() {
	s.mux = http.NewServeMux()
	s.mux.HandleFunc("GET /_edge/tenant_info", func(w http.ResponseWriter, _ *http.Request) {
		ok(object{"cloudId": cloudID}).Send(w)
	})
	for _, r := range []struct {
		method, path, kind string
		handle             func(call) mishap.Reply
	}{
		{"GET", "myself", "myself", myself},
		{"GET", "project/{project}/statuses", "statuses", s.listStatuses},
		{"GET", "search/jql", "search", s.search},
		{"GET", "issue/{key}", "issue", s.getIssue},
		{"GET", "issue/{key}/comment", "comments", s.listComments},
		{"GET", "issue/{key}/transitions", "transitions", s.listTransitions},
		{"POST", "issue/{key}/transitions", "transition", s.transition},
		{"PUT", "issue/{key}/assignee", "assign", assign},
		{"POST", "issue/{key}/comment", "comment", s.addComment},
		{"PUT", "issue/{key}/comment/{id}", "edit-comment", changeComment},
		{"DELETE", "issue/{key}/comment/{id}", "delete-comment", changeComment},
	} {
		s.mux.Handle(r.method+" /rest/api/3/"+r.path, s.endpoint(r.kind, false, r.handle))
		s.mux.Handle(r.method+" /ex/jira/"+cloudID+"/rest/api/3/"+r.path, s.endpoint(r.kind, true, r.handle))
	}
}

func (s *Server) endpoint(kind string, gateway bool, handle func(call) mishap.Reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		key := r.PathValue("key")
		s.Serve(w, mishap.Request{Kind: kind, Target: key, Writes: r.Method != http.MethodGet}, func() mishap.Reply {
			s.mu.Lock()
			defer s.mu.Unlock()
			c := call{Request: r, issue: s.byKey[key], body: body}
			email, token, _ := r.BasicAuth()
			if (email == Email || email == ColleagueEmail) && token == Token && !s.quirks.Expired && gateway == s.quirks.Scoped {
				c.account = strings.TrimSuffix(email, domain)
			} else {
				w.Header().Set("X-Seraph-LoginReason", "AUTHENTICATED_FAILED")
			}
			switch {
			case key != "" && (c.issue == nil || c.account == ""):
				return refuse(http.StatusNotFound, "Issue does not exist or you do not have permission to see it.")
			case slices.Contains(s.quirks.Forbidden, kind):
				return refuse(http.StatusForbidden, "You do not have the permission for this.")
			}
			return handle(c)
		})
	}
}

func ok(body any) mishap.Reply { return mishap.Reply{Status: http.StatusOK, Body: body} }

func refuse(code int, message string) mishap.Reply {
	return mishap.Reply{Status: code, Body: object{"errorMessages": []string{message}, "errors": object{}}}
}

var noContent = mishap.Reply{Status: http.StatusNoContent}

func myself(c call) mishap.Reply {
	if c.account == "" {
		return refuse(http.StatusUnauthorized, "Client must be authenticated to access this resource.")
	}
	return ok(userJSON(c.account, c.account))
}

func (s *Server) listStatuses(c call) mishap.Reply {
	if c.account == "" || c.PathValue("project") != s.project {
		return refuse(http.StatusNotFound, "No project could be found with this key.")
	}
	var all []object
	for _, st := range statuses {
		entry := s.statusJSON(st)
		entry["untranslatedName"] = st.name
		all = append(all, entry)
	}
	return ok([]object{{"name": "Story", "subtask": false, "statuses": all}, {"name": "Sub-task", "subtask": true, "statuses": all}})
}

func (s *Server) getIssue(c call) mishap.Reply {
	return ok(s.issueJSON(c.issue, c.account, strings.Split(c.FormValue("fields"), ",")...))
}

func (s *Server) listComments(c call) mishap.Reply {
	start, _ := strconv.Atoi(c.FormValue("startAt"))
	return ok(s.commentsJSON(c.issue, c.account, start))
}

// ways returns where the issue can go, by the transitions' ids.
func (s *Server) ways(issue *Issue, yield func(id string, to status)) {
	for i, to := range statuses {
		if to != statusCalled(issue.Status) && !slices.Contains(s.quirks.NoWayTo, to.name) {
			yield(strconv.Itoa(11+10*i), to)
		}
	}
}

func (s *Server) listTransitions(c call) mishap.Reply {
	all := []object{}
	s.ways(c.issue, func(id string, to status) {
		all = append(all, object{"id": id, "name": to.transition, "to": s.statusJSON(to)})
	})
	return ok(object{"transitions": all})
}

func (s *Server) transition(c call) mishap.Reply {
	var req struct{ Transition struct{ ID string } }
	_ = json.Unmarshal(c.body, &req) // no id matches no transition
	target := ""
	s.ways(c.issue, func(id string, to status) {
		if id == req.Transition.ID {
			target = to.name
		}
	})
	if target == "" {
		return refuse(http.StatusBadRequest, "Transition id '"+req.Transition.ID+"' is not valid for this issue.")
	}
	c.issue.Status = target
	return noContent
}

func assign(c call) mishap.Reply {
	var req struct{ AccountID string }
	if json.Unmarshal(c.body, &req) != nil || req.AccountID != Me && req.AccountID != Colleague {
		return refuse(http.StatusBadRequest, "The user does not exist.")
	}
	c.issue.Assignee = req.AccountID
	return noContent
}

func (s *Server) addComment(c call) mishap.Reply {
	body, problem := commentBody(c.body)
	if problem != "" {
		return refuse(http.StatusBadRequest, problem)
	}
	return mishap.Reply{Status: http.StatusCreated, Body: commentJSON(s.comment(c.issue, c.account, body), c.account)}
}

func changeComment(c call) mishap.Reply {
	at := slices.IndexFunc(c.issue.Comments, func(have Comment) bool { return have.ID == c.PathValue("id") })
	switch {
	case at < 0:
		return refuse(http.StatusNotFound, "Can not find a comment for the id.")
	case c.issue.Comments[at].Author != c.account:
		return refuse(http.StatusBadRequest, "You do not have the permission to change this comment.")
	case c.Method == http.MethodDelete:
		c.issue.Comments = slices.Delete(c.issue.Comments, at, at+1)
		return noContent
	}
	body, problem := commentBody(c.body)
	if problem != "" {
		return refuse(http.StatusBadRequest, problem)
	}
	c.issue.Comments[at].body, c.issue.Comments[at].Text = body, adf.Markdown(body)
	return ok(commentJSON(c.issue.Comments[at], c.account))
}

func commentBody(data []byte) (body adf.Node, problem string) {
	var req struct{ Body adf.Node }
	switch {
	case json.Unmarshal(data, &req) != nil || req.Body.Type != "doc" || req.Body.Version != 1 || hasEmptyText(req.Body):
		return body, "INVALID_INPUT"
	case len(data) > textLimit:
		return body, "CONTENT_LIMIT_EXCEEDED"
	}
	return req.Body, ""
}

func hasEmptyText(n adf.Node) bool {
	return n.Type == "text" && n.Text == "" || slices.ContainsFunc(n.Content, hasEmptyText)
}
