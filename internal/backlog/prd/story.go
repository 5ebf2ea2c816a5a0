package prd

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/work"
)

// State is how far a user story has come, at the present revision of its criteria.
type State string

// The states of a user story.
const (
	Open  State = "open"
	Built State = "built" // it passes, and awaits review
	Done  State = "done"
)

// The fields in which the runner records how far a story has come.
const (
	passesField    = "passes"
	governingField = "governingCriteriaRevision"
	completedField = "completionCriteriaRevision"
	verifiedField  = "architectVerified"
	reviewedField  = "architectVerificationCriteriaRevision"
)

// noPriority sorts a story after all that have one.
const noPriority = math.MaxFloat64

// Story is one user story.
type Story struct {
	ID, Title, Description, Notes string
	Criteria, DependsOn           []string
	Amendments                    []work.Amendment
	State                         State

	priority float64
	// unbound says that another tool set passes, without the revision of the criteria that it checked.
	unbound bool
	fields  object
}

// An id becomes part of commit subjects, refs and folder names.
var safeID = regexp.MustCompile(`^[\pL\pN]+([._-][\pL\pN]+)*$`)

const maxID = 64

// parseStory returns a story even with an error, so that the message can name it.
func parseStory(raw json.RawMessage) (*Story, error) {
	r := newReader(raw)
	s := &Story{ID: idText(r.get("id")), fields: r.object}
	if s.ID == "" {
		r.failf("id is missing or empty")
	} else if !safeID.MatchString(s.ID) || len(s.ID) > maxID {
		r.failf("id %.80q must be up to %d letters and digits, which single dots, dashes or underscores may join", s.ID, maxID)
		s.ID = ""
	}
	s.Title, s.Description, s.Notes = r.required("title"), r.text("description"), notesText(r.get("notes"))
	s.Criteria = read[[]string](r, "acceptanceCriteria", "a list of texts")
	s.priority = readPriority(r)
	for _, id := range r.list("dependsOn") {
		s.DependsOn = append(s.DependsOn, idText(id))
	}
	s.readAmendments(r)
	if len(s.Criteria)+len(s.Amendments) == 0 {
		r.failf("acceptanceCriteria is missing or empty")
	}
	if at := slices.IndexFunc(s.Criteria, blank); at >= 0 {
		r.failf("acceptanceCriteria: number %d is empty", at+1)
	}
	s.readState(r)
	return s, r.err
}

// idText reads an id, which some files give as a number.
func idText(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

// notesText reads notes, which some files give as a list.
func notesText(raw json.RawMessage) string {
	var notes []string
	if json.Unmarshal(raw, &notes) == nil {
		return strings.Join(notes, "\n")
	}
	return idText(raw)
}

func readPriority(r *reader) float64 {
	text := strings.ToLower(strings.TrimSpace(idText(r.get("priority"))))
	if text == "" {
		return noPriority
	}
	if rank := slices.Index([]string{"critical", "high", "medium", "low"}, text); rank >= 0 {
		return float64(rank)
	}
	priority, err := strconv.ParseFloat(strings.TrimPrefix(text, "p"), 64)
	if err != nil || math.IsNaN(priority) || math.IsInf(priority, 0) {
		r.failf(`priority must be a number, "P0", "P1" and so on, or critical, high, medium or low, not %.40q`, text)
	}
	return priority
}

func (s *Story) readState(r *reader) {
	revision := s.Revision()
	passes, verified := r.flag(passesField), r.flag(verifiedField)
	governing, completed, reviewed := r.text(governingField), r.text(completedField), r.text(reviewedField)
	s.unbound = passes && completed == "" && cmp.Or(governing, revision) == revision
	switch {
	case passes && completed == revision && verified && reviewed == revision:
		s.State = Done
	case passes && completed == revision, s.unbound:
		s.State = Built
	default:
		s.State = Open
	}
}

// Revision is the hash of the criteria now in force, as oh-my-claudecode computes it.
func (s *Story) Revision() string {
	hashed := newObject(member{"acceptanceCriteria", array(s.Criteria, quote)}, member{amendmentsField, array(s.Amendments, amendmentJSON)})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(hashed.json()))
}

// setState records a state that holds until the criteria change.
func (s *Story) setState(state State) { s.State, s.unbound = state, false }

func (s *Story) addNote(note string) {
	if raw := s.fields.get("notes"); len(raw) > 0 && raw[0] == '[' {
		s.fields.set("notes", appended(raw, quote(note)))
	} else {
		s.fields.set("notes", quote(strings.TrimSpace(s.Notes+"\n"+note)))
	}
	s.Notes = notesText(s.fields.get("notes"))
}

// appended adds to a JSON list, which may be absent, and leaves its items as they were written.
func appended(list, item json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	_ = json.Unmarshal(list, &items) // only an absent list fails, and that is an empty one
	return array(append(items, item), func(raw json.RawMessage) json.RawMessage { return raw })
}

// json writes the story with its state. A state that was recorded for other criteria is dropped.
func (s *Story) json() json.RawMessage {
	fields, revision := slices.Clone(s.fields), quote(s.Revision())
	bind := func(name string, holds bool) {
		if holds {
			fields.set(name, revision)
		} else {
			fields.remove(name)
		}
	}
	fields.set(passesField, literal(s.State != Open))
	bind(governingField, true)
	bind(completedField, s.State != Open && !s.unbound)
	if s.State != Open || fields.get(verifiedField) != nil {
		fields.set(verifiedField, literal(s.State == Done))
	}
	bind(reviewedField, s.State == Done)
	return fields.json()
}
