package prd

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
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
	// Skipped is for what the file itself leaves out, such as a cancelled or an optional task.
	Skipped State = "skipped"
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

// Story is one user story, or one task of another tool's file.
type Story struct {
	ID, Title, Description, Notes string
	// Criteria are empty when the plan phase is to give them.
	Criteria, DependsOn []string
	Amendments          []work.Amendment
	State               State
	// Why says why it is skipped.
	Why  string
	Line int
	// Others are the fields that ralph does not know.
	Others []Field

	priority float64
	// putOff says that it is skipped for now and not for good, so that what depends on it waits.
	putOff bool
	asRead State
	marks  []mark
	side   sideRecord

	// span and fields are its JSON text's. A story that is yet to be written has no span.
	span
	fields object
	// shared says that its fields hold its revisions and amendments, and touched that ralph has changed one of them.
	shared, touched bool
	// unbound says that another tool set passes, without the revision of the criteria that it checked.
	unbound bool
}

// An id becomes part of commit subjects, refs and folder names.
var safeID = regexp.MustCompile(`^[\pL\pN]+([._-][\pL\pN]+)*$`)

const maxID = 64

func validID(id string) bool { return safeID.MatchString(id) && len(id) <= maxID }

func (s *Story) finished() bool { return s.State == Built || s.State == Done }

func (s *Story) moved() bool { return s.State != s.asRead }

// planned reports whether the story's criteria are the plan phase's, and so in no file.
func (s *Story) planned() bool { return len(s.Criteria) == 0 }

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

// readClaims reads the state of a story in the shared format.
func (s *Story) readClaims(r *reader) {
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
	hashed := newObject(member{criteriaField, array(s.Criteria, quote)}, member{amendmentsField, array(s.Amendments, amendmentJSON)})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(hashed.json()))
}

// setState records a state that holds until the criteria change.
func (s *Story) setState(state State) { s.State, s.unbound, s.touched = state, false, true }

// addNote leaves another tool's file alone.
func (s *Story) addNote(note string) {
	if !s.shared {
		return
	}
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

// json writes a story of the shared format with its state. A state that was recorded for other criteria is dropped.
func (s *Story) json() json.RawMessage {
	fields, revision := slices.Clone(s.fields), quote(s.Revision())
	bind := func(name string, holds bool) {
		if holds {
			fields.set(name, revision)
		} else {
			fields.remove(name)
		}
	}
	fields.set(passesField, literal(s.finished()))
	for _, m := range s.marks {
		if text, changes := m.set(s.finished()); changes && m.field != passesField {
			fields.set(m.field, json.RawMessage(text))
		}
	}
	bind(governingField, true)
	bind(completedField, s.finished() && !s.unbound)
	if s.finished() || fields.get(verifiedField) != nil {
		fields.set(verifiedField, literal(s.State == Done))
	}
	bind(reviewedField, s.State == Done)
	return fields.json()
}
