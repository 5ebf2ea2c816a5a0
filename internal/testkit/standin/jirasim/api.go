package jirasim

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/testkit/standin/simhttp"
)

// textLimit is applied to the serialised body, the strictest reading of Jira's limit.
const textLimit = 32767

// call is a request whose sender and issue are known.
type call struct {
	*http.Request
	account string // empty for an anonymous request
	issue   *Issue
	body    []byte
	reply   http.Header
}

// ServeHTTP serves the site, and the gateway for scoped tokens.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The front end refuses a GET with a body. Over HTTP/2 even an empty one shows, as one of unknown length.
	if r.Method == http.MethodGet && r.ContentLength != 0 {
		http.Error(w, "The request could not be satisfied. Bad request.", http.StatusForbidden)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) route() {
	s.mux = http.NewServeMux()
	s.mux.HandleFunc("GET /_edge/tenant_info", func(w http.ResponseWriter, _ *http.Request) {
		ok(object{"cloudId": cloudID}).Send(w)
	})
	s.mux.HandleFunc("GET /file/{id}/binary", s.serveMedia)
	for _, r := range []struct {
		method, path, kind string
		handle             func(call) simhttp.Reply
	}{
		{"GET", "myself", "myself", myself},
		{"GET", "project/{project}/statuses", "statuses", s.listStatuses},
		{"GET", "field", "fields", s.listFields},
		{"GET", "attachment/content/{id}", "attachment", s.redirectToMedia},
		{"PUT", "issue/{key}", "edit", s.editIssue},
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

func (s *Server) endpoint(kind string, gateway bool, handle func(call) simhttp.Reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		key := r.PathValue("key")
		s.Serve(w, simhttp.Request{Kind: kind, Target: key, Writes: r.Method != http.MethodGet}, func() simhttp.Reply {
			s.mu.Lock()
			defer s.mu.Unlock()
			c := call{Request: r, issue: s.byKey[key], body: body, reply: w.Header()}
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

func ok(body any) simhttp.Reply { return simhttp.Reply{Status: http.StatusOK, Body: body} }

func refuse(code int, message string) simhttp.Reply {
	return simhttp.Reply{Status: code, Body: object{"errorMessages": []string{message}, "errors": object{}}}
}

var noContent = simhttp.Reply{Status: http.StatusNoContent}

func myself(c call) simhttp.Reply {
	if c.account == "" {
		return refuse(http.StatusUnauthorized, "Client must be authenticated to access this resource.")
	}
	return ok(userJSON(c.account, c.account))
}

func (s *Server) getIssue(c call) simhttp.Reply {
	names := strings.Split(c.FormValue("fields"), ",")
	if names[0] == "*all" {
		names = strings.Fields("summary description status issuetype assignee labels parent subtasks issuelinks comment attachment")
		names = slices.AppendSeq(names, maps.Keys(fieldNames))
	}
	return ok(s.issueJSON(c.issue, c.account, names...))
}

func (s *Server) listComments(c call) simhttp.Reply {
	start, _ := strconv.Atoi(c.FormValue("startAt"))
	return ok(s.commentsJSON(c.issue, c.account, start))
}

func assign(c call) simhttp.Reply {
	var req struct{ AccountID string }
	nobody := string(c.body) == `{"accountId":null}`
	if json.Unmarshal(c.body, &req) != nil || req.AccountID != Me && req.AccountID != Colleague && !nobody {
		return refuse(http.StatusBadRequest, "The user does not exist.")
	}
	c.issue.Assignee = req.AccountID
	return noContent
}

func (s *Server) addComment(c call) simhttp.Reply {
	body, problem := commentBody(c.body)
	if problem != "" {
		return refuse(http.StatusBadRequest, problem)
	}
	return simhttp.Reply{Status: http.StatusCreated, Body: commentJSON(s.comment(c.issue, c.account, body), c.account)}
}

func changeComment(c call) simhttp.Reply {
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
	if c.FormValue("notifyUsers") != "false" {
		c.issue.Notified++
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
