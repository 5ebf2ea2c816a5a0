package prd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"ralph/internal/work"
)

const amendmentsField = "criterionAmendments"

var isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?$`)

// amendmentJSON has the fields in the order in which they are hashed.
func amendmentJSON(a work.Amendment) json.RawMessage {
	fields := newObject([]member{
		{"kind", quote(string(a.Kind))}, {"original", quote(a.Original)}, {"replacement", quote(a.Replacement)},
		{"reason", quote(a.Reason)}, {"evidence", quote(a.Evidence)}, {"authority", quote(a.Authority)}, {"timestamp", quote(a.Timestamp)},
	}...)
	if a.Replacement == "" {
		fields.remove("replacement")
	}
	return fields.json()
}

func parseAmendment(raw json.RawMessage) (work.Amendment, error) {
	r := newReader(raw)
	a := work.Amendment{
		Kind: work.AmendmentKind(r.required("kind")), Original: r.required("original"), Reason: r.required("reason"),
		Evidence: r.required("evidence"), Authority: r.required("authority"), Timestamp: r.required("timestamp"),
	}
	switch {
	case a.Kind == work.Replaced:
		a.Replacement = r.required("replacement")
	case a.Kind != work.Superseded:
		r.failf("kind must be %q or %q, not %.40q", work.Replaced, work.Superseded, a.Kind)
	case r.get("replacement") != nil:
		r.failf("replacement must be left out when kind is %q", work.Superseded)
	}
	if !isoTime.MatchString(a.Timestamp) {
		r.failf("timestamp must be ISO 8601, such as 2026-01-31T12:00:00Z, not %.40q", a.Timestamp)
	}
	return a, r.err
}

// readAmendments refuses the file when an amendment contradicts the criteria.
func (s *Story) readAmendments(r *reader) {
	for i, raw := range r.list(amendmentsField) {
		a, err := parseAmendment(raw)
		switch {
		case err != nil:
			r.failf("%s: entry %d: %w", amendmentsField, i+1, err)
		case slices.Contains(s.Criteria, a.Original):
			r.failf("%s: entry %d: original %.80q is still in acceptanceCriteria", amendmentsField, i+1, a.Original)
		case s.amended(a.Original):
			r.failf("%s: entry %d: original %.80q is amended twice", amendmentsField, i+1, a.Original)
		}
		s.Amendments = append(s.Amendments, a)
	}
}

func (s *Story) amended(original string) bool {
	return slices.ContainsFunc(s.Amendments, func(a work.Amendment) bool { return a.Original == original })
}

// Amend records the amendment, changes the criteria and opens the story again.
func (s *Story) Amend(a work.Amendment) error {
	if s.planned() {
		return fmt.Errorf("line %d: task %s has no criteria in the file to amend, since ralph derives them when it plans the task; change the task's text instead", s.Line, s.ID)
	}
	criteria, err := a.Apply(s.Criteria, s.Amendments)
	if err == nil {
		a, err = parseAmendment(amendmentJSON(a))
	}
	if err != nil {
		return fmt.Errorf("task %s: %w", s.ID, err)
	}
	s.Criteria, s.Amendments = criteria, append(s.Amendments, a)
	if s.shared {
		s.fields.set(cmp.Or(criteriaName(s.fields), criteriaField), array(criteria, quote))
		s.fields.set(amendmentsField, appended(s.fields.get(amendmentsField), amendmentJSON(a)))
	} else {
		s.side.Amendments = append(s.side.Amendments, a)
	}
	s.setState(Open)
	return nil
}
