package jirasim

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type test func(*Issue) bool

const jqlValue = `"(?:[^"\\]|\\.)*"|\w+(?:\(\))?`

var (
	valuePattern  = regexp.MustCompile(jqlValue)
	clausePattern = regexp.MustCompile(`^(\w+) (=|!=|~|in|not in) (` + jqlValue + `|\((?:(?:` + jqlValue + `)(?:, )?)+\))`)
)

// parseJQL knows clauses, AND, OR and brackets, and refuses everything else.
func (s *Server) parseJQL(jql string) (test, error) {
	p := &jqlParser{server: s, rest: jql}
	holds := p.either()
	if p.rest != "" {
		p.fail()
	}
	return holds, p.err
}

type jqlParser struct {
	server *Server
	rest   string
	err    error
}

func (p *jqlParser) take(word string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, word)
	return found
}

func (p *jqlParser) fail() {
	if p.err == nil {
		p.err = fmt.Errorf("error in the JQL query at %q", p.rest)
	}
}

func (p *jqlParser) either() test {
	first := p.both()
	if !p.take(" OR ") {
		return first
	}
	second := p.either()
	return func(i *Issue) bool { return first(i) || second(i) }
}

func (p *jqlParser) both() test {
	first := p.clause()
	if !p.take(" AND ") {
		return first
	}
	second := p.both()
	return func(i *Issue) bool { return first(i) && second(i) }
}

func (p *jqlParser) clause() test {
	if p.take("(") {
		inner := p.either()
		if !p.take(")") {
			p.fail()
		}
		return inner
	}
	m := clausePattern.FindStringSubmatch(p.rest)
	if m == nil {
		p.fail()
		return nil
	}
	p.take(m[0])
	var choices []test
	for _, value := range valuePattern.FindAllString(m[3], -1) {
		if text, err := strconv.Unquote(value); err == nil {
			value = text
		}
		choice := p.server.comparison(m[1], value)
		if choice == nil {
			p.err = fmt.Errorf("the value '%s' does not exist for the field '%s'", value, m[1])
		}
		choices = append(choices, choice)
	}
	negated := m[2] == "!=" || m[2] == "not in"
	return func(i *Issue) bool {
		return slices.ContainsFunc(choices, func(holds test) bool { return holds(i) }) != negated
	}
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
	case field == "issuetype":
		return func(i *Issue) bool { return typeJSON(i)["id"] == value }
	case field == "sprint" && value == "openSprints()":
		return func(i *Issue) bool { return i.Fields[Sprint] == OpenSprint }
	case field == "statusCategory" && value == "Done":
		return func(i *Issue) bool { return statusCalled(i.Status).category == "done" }
	case field == "comment":
		return func(i *Issue) bool {
			return slices.ContainsFunc(i.Comments, func(c Comment) bool { return slices.Contains(strings.Fields(c.Text), value) })
		}
	case field == "status":
		for _, st := range s.statuses() {
			if st.id == value || strings.EqualFold(st.name, value) {
				return func(i *Issue) bool { return statusCalled(i.Status) == st }
			}
		}
	}
	return nil
}
