package jirasim

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/standin/mishap"
)

func (s *Server) search(c call) mishap.Reply {
	if c.account == "" {
		return ok(object{"issues": []object{}, "isLast": true})
	}
	jql, ranked := strings.CutSuffix(c.FormValue("jql"), " ORDER BY Rank ASC")
	tests, err := s.parseJQL(jql)
	if err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	visible := s.issues
	if s.quirks.Lag {
		visible = s.index
	}
	found := slices.DeleteFunc(slices.Clone(visible), func(i *Issue) bool {
		return slices.ContainsFunc(tests, func(holds test) bool { return !holds(i) })
	})
	if ranked {
		slices.SortStableFunc(found, func(a, b *Issue) int { return a.Rank - b.Rank })
	} else {
		slices.Reverse(found)
	}
	size, err := strconv.Atoi(c.FormValue("maxResults"))
	if err != nil {
		size = 50
	}
	start, _ := strconv.Atoi(c.FormValue("nextPageToken"))
	start = min(max(start, 0), len(found))
	end := min(start+min(max(size, 1), s.pageSize()), len(found))
	page := []object{}
	for _, issue := range found[start:end] {
		page = append(page, s.issueJSON(issue, c.account, strings.Split(c.FormValue("fields"), ",")...))
	}
	reply := object{"issues": page, "isLast": end == len(found)}
	if s.quirks.RepeatToken {
		reply["isLast"], reply["nextPageToken"] = false, "0"
	} else if end < len(found) {
		reply["nextPageToken"] = strconv.Itoa(end)
	}
	return ok(reply)
}

type test func(*Issue) bool

const jqlValue = `"(?:[^"\\]|\\.)*"|\w+(?:\(\))?`

var (
	valuePattern  = regexp.MustCompile(jqlValue)
	clausePattern = regexp.MustCompile(`^(\w+) (=|!=|~|in|not in) (` + jqlValue + `|\((?:(?:` + jqlValue + `)(?:, )?)+\))(?: AND |$)`)
)

// parseJQL knows clauses joined by AND, and refuses everything else.
func (s *Server) parseJQL(jql string) ([]test, error) {
	var tests []test
	for jql != "" || tests == nil {
		m := clausePattern.FindStringSubmatch(jql)
		if m == nil {
			return nil, fmt.Errorf("error in the JQL query at %q", jql)
		}
		var choices []test
		for _, value := range valuePattern.FindAllString(m[3], -1) {
			if text, err := strconv.Unquote(value); err == nil {
				value = text
			}
			choice := s.comparison(m[1], value)
			if choice == nil {
				return nil, fmt.Errorf("the value '%s' does not exist for the field '%s'", value, m[1])
			}
			choices = append(choices, choice)
		}
		negated := m[2] == "!=" || m[2] == "not in"
		tests = append(tests, func(i *Issue) bool {
			return slices.ContainsFunc(choices, func(holds test) bool { return holds(i) }) != negated
		})
		jql = jql[len(m[0]):]
	}
	return tests, nil
}

// comparison returns nil for a field or a value that does not exist.
func (s *Server) comparison(field, value string) test {
	switch {
	case field == "project" && value == s.project:
		return func(i *Issue) bool { return strings.HasPrefix(i.Key, value+"-") }
	case field == "parent":
		return func(i *Issue) bool { return i.Parent == value }
	case field == "labels":
		return func(i *Issue) bool {
			return slices.ContainsFunc(i.Labels, func(label string) bool { return strings.EqualFold(label, value) })
		}
	case field == "issuetype" && (value == "subTaskIssueTypes()" || value == "standardIssueTypes()"):
		return func(i *Issue) bool { return (i.Parent != "") == (value == "subTaskIssueTypes()") }
	case field == "statusCategory" && value == "Done":
		return func(i *Issue) bool { return statusCalled(i.Status).category == "done" }
	case field == "comment":
		return func(i *Issue) bool {
			return slices.ContainsFunc(i.Comments, func(c Comment) bool { return slices.Contains(strings.Fields(c.Text), value) })
		}
	case field == "status":
		for _, st := range statuses {
			if st.id == value || strings.EqualFold(st.name, value) {
				return func(i *Issue) bool { return statusCalled(i.Status) == st }
			}
		}
	}
	return nil
}
