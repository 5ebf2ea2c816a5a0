package jirasim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"ralph/internal/testkit/standin/simhttp"
)

// The statuses, by their untranslated names. A project has the last four only when Quirks.Workflow names them.
const (
	ToDo       = "To Do"
	InProgress = "In Progress"
	Blocked    = "Blocked"
	InReview   = "In Review"
	Done       = "Done"
	WontDo     = "Won't Do"

	Backlog  = "Backlog"
	Selected = "Selected"
	Analysis = "Analysis"
	Testing  = "Testing"
)

type status struct{ id, name, german, category, transition string }

// Only stock statuses are translated, and no transition is named like its target.
var statuses = []status{
	{"10004", Blocked, Blocked, "new", "Hold"},
	{"10000", ToDo, "Zu erledigen", "new", "Put back"},
	{"3", InProgress, "In Arbeit", "indeterminate", "Start work"},
	{"10002", InReview, InReview, "indeterminate", "Hand over"},
	{"10001", Done, "Fertig", "done", "Finish"},
	{"10005", WontDo, WontDo, "done", "Done"},
	{"10006", Backlog, Backlog, "new", "Shelve"},
	{"10007", Selected, Selected, "new", "Select"},
	{"10008", Analysis, Analysis, "indeterminate", "Analyse"},
	{"10009", Testing, Testing, "indeterminate", "Test"},
}

// resolutions are in an order in which the first is the wrong one to take.
var resolutions = []struct{ id, name, german string }{
	{"10001", "Won't Do", "Wird nicht gemacht"}, {"10002", "Duplicate", "Duplikat"}, {"10000", "Done", "Fertig"},
}

func statusCalled(name string) status {
	for _, s := range statuses {
		if s.name == name || s.german == name {
			return s
		}
	}
	panic("jirasim: no status " + name)
}

// statuses returns those that the project has.
func (s *Server) statuses() []status {
	names := []string{Blocked, ToDo, InProgress, InReview, Done, WontDo}
	if s.quirks.TeamManaged {
		names = []string{ToDo, InProgress, Done}
	} else if s.quirks.Workflow != nil {
		names = nil
		for from, to := range s.quirks.Workflow {
			names = append(append(names, from), to...)
		}
	}
	return slices.DeleteFunc(slices.Clone(statuses), func(st status) bool { return !slices.Contains(names, st.name) })
}

func (s *Server) listStatuses(c call) simhttp.Reply {
	if c.account == "" || c.PathValue("project") != s.project {
		return refuse(http.StatusNotFound, "No project could be found with this key.")
	}
	var all []object
	for _, st := range s.statuses() {
		entry := s.statusJSON(st)
		entry["untranslatedName"] = st.name
		all = append(all, entry)
	}
	issueType := func(id, name string, subtask bool) object {
		return object{"id": id, "self": "/rest/api/3/issuetype/" + id, "name": name, "subtask": subtask, "statuses": all}
	}
	return ok([]object{issueType("10001", "Story", false), issueType("10003", "Sub-task", true)})
}

// ways returns where the issue can go.
func (s *Server) ways(issue *Issue) []status {
	from := statusCalled(issue.Status)
	return slices.DeleteFunc(s.statuses(), func(to status) bool {
		return to == from || slices.Contains(s.quirks.NoWayTo, to.name) || slices.Contains(issue.NoWayTo, to.name) ||
			s.quirks.Workflow != nil && !slices.Contains(s.quirks.Workflow[from.name], to.name)
	})
}

func transitionID(to status) string { return strconv.Itoa(11 + 10*slices.Index(statuses, to)) }

func (s *Server) listTransitions(c call) simhttp.Reply {
	all := []object{}
	for _, to := range s.ways(c.issue) {
		required := s.quirks.Required[to.name]
		entry := object{"id": transitionID(to), "name": to.transition, "to": s.statusJSON(to), "hasScreen": len(required) > 0}
		if c.FormValue("expand") == "transitions.fields" {
			entry["fields"] = s.screenJSON(required)
		}
		all = append(all, entry)
	}
	return ok(object{"transitions": all})
}

func (s *Server) screenJSON(required []string) object {
	screen := object{}
	for _, id := range required {
		field := object{"key": id, "name": fieldNames[id], "required": true, "hasDefaultValue": false, "operations": []string{"set"}}
		field["schema"] = object{"type": "string"}
		if id == Resolution {
			field["schema"] = object{"type": Resolution, "system": Resolution}
			var values []object
			for _, r := range resolutions {
				values = append(values, object{"id": r.id, "name": s.translated(r.name, r.german)})
			}
			field["allowedValues"] = values
		}
		screen[id] = field
	}
	return screen
}

func (s *Server) transition(c call) simhttp.Reply {
	var req struct {
		Transition struct{ ID string }
		Fields     map[string]struct{ ID string }
	}
	_ = json.Unmarshal(c.body, &req) // no id matches no transition
	ways := s.ways(c.issue)
	at := slices.IndexFunc(ways, func(to status) bool { return transitionID(to) == req.Transition.ID })
	if at < 0 {
		return refuse(http.StatusBadRequest, "Transition id '"+req.Transition.ID+"' is not valid for this issue.")
	}
	required, resolution := s.quirks.Required[ways[at].name], ""
	for id := range req.Fields {
		if !slices.Contains(required, id) {
			return offScreen(id)
		}
	}
	for _, r := range resolutions {
		if r.id == req.Fields[Resolution].ID {
			resolution = r.name
		}
	}
	for _, id := range required {
		if id == Resolution && resolution == "" || id != Resolution && c.issue.Fields[id] == "" {
			return refuseField(id, fieldNames[id]+" is required.")
		}
	}
	c.issue.Status, c.issue.Resolution = ways[at].name, resolution
	c.issue.History = append(c.issue.History, c.issue.Status)
	return noContent
}
