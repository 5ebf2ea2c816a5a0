package jirasim

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/testkit/standin/simhttp"
)

// The ids of the fields that Issue.Fields and Quirks.Required can name.
const (
	Resolution = "resolution"
	Criteria   = "customfield_10050" // rich text, given as Markdown
	RootCause  = "customfield_10060" // one line of text
	Sprint     = "customfield_10020" // OpenSprint, or any other text

	flagged = "customfield_10021"
	// otherCriteria belongs to another team-managed project, and has the same name as Criteria.
	otherCriteria = "customfield_10049"
)

// OpenSprint is the sprint that openSprints() finds.
const OpenSprint = "Sprint 7"

var fieldNames = map[string]string{
	Resolution: "Resolution", Criteria: "Acceptance Criteria", otherCriteria: "Acceptance Criteria",
	RootCause: "Root Cause", Sprint: "Sprint", flagged: "Flagged",
}

func (s *Server) listFields(call) simhttp.Reply {
	var all []object
	for _, id := range slices.Sorted(maps.Keys(fieldNames)) {
		field := object{"id": id, "key": id, "name": fieldNames[id], "custom": strings.HasPrefix(id, "customfield_")}
		if id == flagged {
			field["name"], field["untranslatedName"] = s.translated("Flagged", "Markiert"), "Flagged"
		}
		if id != flagged || !s.quirks.NoFlag {
			all = append(all, field)
		}
	}
	return ok(all)
}

// customJSON returns nil for a field that the issue does not have, and null for an empty one.
func (s *Server) customJSON(issue *Issue, id string) any {
	switch text := issue.Fields[id]; {
	case fieldNames[id] == "" || id == otherCriteria || id == flagged && s.quirks.NoFlag:
		return nil
	case id == flagged && issue.Flagged:
		return []object{{"id": "10019", "value": "Impediment"}}
	case text == "":
		return object(nil)
	case id == Criteria:
		return adf.Doc(adf.FromMarkdown(text)...)
	case id == Sprint:
		return []object{{"id": 7, "name": text}}
	default:
		return text
	}
}

func (s *Server) editIssue(c call) simhttp.Reply {
	var req struct {
		Fields map[string][]struct{ Value string }
		Update struct{ Labels []struct{ Add string } }
	}
	if json.Unmarshal(c.body, &req) != nil {
		return refuse(http.StatusBadRequest, "INVALID_INPUT")
	}
	for id, options := range req.Fields {
		if id != flagged || s.quirks.NoFlag || s.quirks.FlagOffScreen {
			return offScreen(id)
		}
		if len(options) != 1 || options[0].Value != "Impediment" {
			return refuseField(id, "Specify a valid value for Flagged")
		}
		c.issue.Flagged = true
	}
	for _, label := range req.Update.Labels {
		if !slices.Contains(c.issue.Labels, label.Add) {
			c.issue.Labels = append(c.issue.Labels, label.Add)
		}
	}
	return noContent
}

func offScreen(id string) simhttp.Reply {
	return refuseField(id, "Field '"+id+"' cannot be set. It is not on the appropriate screen, or unknown.")
}

func refuseField(id, message string) simhttp.Reply {
	return simhttp.Reply{Status: http.StatusBadRequest, Body: object{"errorMessages": []string{}, "errors": object{id: message}}}
}
