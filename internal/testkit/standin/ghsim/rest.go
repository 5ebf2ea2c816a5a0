package ghsim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"ralph/internal/testkit/standin/simhttp"
)

const (
	bodyLimit  = 65536
	titleLimit = 256
)

// call is a REST request with its pull request or issue, where the path names one.
type call struct {
	*http.Request
	pull  *Pull
	issue *Issue
	body  struct {
		Title, Body       *string
		Name, State       string
		Labels, Reviewers []string
		Teams             []string `json:"team_reviewers"`
	}
}

// ServeHTTP serves GraphQL and REST under any host name, at github.com's paths and at an enterprise server's.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	expired := s.quirks.Expired
	s.mu.Unlock()
	if _, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); token != Token || expired {
		refuse(http.StatusUnauthorized, "Bad credentials").Send(w)
		return
	}
	if !s.limited(w, r) {
		s.mux.ServeHTTP(w, r)
	}
}

func (s *Server) route() {
	s.mux = http.NewServeMux()
	s.mux.HandleFunc("POST /graphql", s.graphQL)
	s.mux.HandleFunc("POST /api/graphql", s.graphQL)
	for _, r := range []struct {
		method, path, kind string
		handle             func(call) simhttp.Reply
	}{
		{"GET", "labels/{label}", "get", s.label},
		{"GET", "collaborators/{login}/permission", "get", permission},
		{"GET", "commits/{commit}/check-runs", "get", s.listChecks},
		{"GET", "commits/{commit}/status", "get", s.listStatuses},
		{"GET", "actions/runs", "get", s.listRuns},
		{"GET", "actions/runs/{run}/jobs", "get", s.listJobs},
		{"GET", "actions/jobs/{job}/logs", "get", s.log},
		{"PATCH", "pulls/{number}", "edit-pull", editPull},
		{"POST", "issues/{number}/labels", "label", s.addLabels},
		{"POST", "pulls/{number}/requested_reviewers", "request-review", requestReview},
		{"POST", "issues/{number}/comments", "comment", s.addComment},
		{"POST", "labels", "create-label", s.createLabel},
		{"DELETE", "issues/{number}/labels/{label}", "unlabel", removeLabel},
		{"PATCH", "issues/{number}", "edit-issue", editIssue},
	} {
		for _, root := range []string{" /repos/", " /api/v3/repos/"} {
			s.mux.Handle(r.method+root+s.repo+"/"+r.path, s.endpoint(r.kind, r.handle))
		}
	}
}

func (s *Server) endpoint(kind string, handle func(call) simhttp.Reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, writes := call{Request: r}, r.Method != http.MethodGet
		if writes && r.Method != http.MethodDelete && json.NewDecoder(r.Body).Decode(&c.body) != nil {
			refuse(http.StatusBadRequest, "Problems parsing JSON").Send(w)
			return
		}
		s.Serve(w, simhttp.Request{Kind: kind, Target: r.PathValue("number"), Writes: writes}, func() simhttp.Reply {
			s.mu.Lock()
			defer s.mu.Unlock()
			number := r.PathValue("number")
			if c.pull, c.issue = s.pull(number), s.issue(number); number != "" && c.pull == nil && c.issue == nil {
				return notFound
			}
			if c.issue != nil && (s.quirks.NoIssueRights || c.issue.Locked && s.quirks.AsApp) {
				return refuse(http.StatusForbidden, "Resource not accessible by integration")
			}
			if tooLong(c.body.Body, bodyLimit) || tooLong(c.body.Title, titleLimit) {
				return refuse(http.StatusUnprocessableEntity, "Validation Failed")
			}
			return handle(c)
		})
	}
}

func tooLong(text *string, limit int) bool {
	return text != nil && utf8.RuneCountInString(*text) > limit
}

func ok(body any) simhttp.Reply { return simhttp.Reply{Status: http.StatusOK, Body: body} }

func refuse(code int, message string) simhttp.Reply {
	return simhttp.Reply{Status: code, Body: object{"message": message}}
}

var notFound = refuse(http.StatusNotFound, "Not Found")

func (s *Server) label(c call) simhttp.Reply {
	if !slices.Contains(s.quirks.Labels, c.PathValue("label")) {
		return notFound
	}
	return ok(object{"name": c.PathValue("label")})
}

func permission(c call) simhttp.Reply {
	switch c.PathValue("login") {
	case Me, Reviewer:
		return ok(object{"permission": "write"})
	case Outsider, Triager:
		return ok(object{"permission": "read"})
	}
	return notFound // an app is no user
}

func editPull(c call) simhttp.Reply {
	if c.body.Title != nil {
		c.pull.Title = *c.body.Title
	}
	if c.body.Body != nil {
		c.pull.Body = *c.body.Body
	}
	return ok(object{"number": c.pull.Number})
}

func (s *Server) createLabel(c call) simhttp.Reply {
	if c.body.Name == "" || slices.Contains(s.quirks.Labels, c.body.Name) {
		return refuse(http.StatusUnprocessableEntity, "Validation Failed")
	}
	s.quirks.Labels = append(slices.Clip(s.quirks.Labels), c.body.Name)
	return simhttp.Reply{Status: http.StatusCreated, Body: object{"name": c.body.Name}}
}

func removeLabel(c call) simhttp.Reply {
	if c.issue == nil || !c.issue.unlabel(c.PathValue("label")) {
		return refuse(http.StatusNotFound, "Label does not exist")
	}
	return ok([]object{})
}

func editIssue(c call) simhttp.Reply {
	if c.issue == nil || c.body.State != "closed" {
		return refuse(http.StatusUnprocessableEntity, "Validation Failed")
	}
	c.issue.Closed = true
	return ok(object{"number": c.issue.Number})
}

func (s *Server) addLabels(c call) simhttp.Reply {
	if c.issue != nil {
		s.labelIssue(c.issue, s.viewer(), c.body.Labels...)
		return ok([]object{})
	}
	c.pull.Labels = union(c.pull.Labels, c.body.Labels)
	return ok([]object{})
}

func requestReview(c call) simhttp.Reply {
	if slices.ContainsFunc(c.body.Reviewers, func(login string) bool { return login != Reviewer }) {
		return refuse(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators other than the author.")
	}
	c.pull.Reviewers = union(c.pull.Reviewers, c.body.Reviewers, c.body.Teams)
	return simhttp.Reply{Status: http.StatusCreated, Body: object{"number": c.pull.Number}}
}

func (s *Server) addComment(c call) simhttp.Reply {
	if c.body.Body == nil {
		return refuse(http.StatusUnprocessableEntity, "Validation Failed")
	}
	if c.issue != nil {
		s.say(c.issue, s.viewer(), *c.body.Body)
	} else {
		c.pull.Comments = append(c.pull.Comments, s.comment(s.viewer(), *c.body.Body))
	}
	return simhttp.Reply{Status: http.StatusCreated, Body: object{}}
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
