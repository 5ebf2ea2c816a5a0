package prd

import (
	"encoding/json"
	"strings"
)

// Decision is one line of the audit log.
type Decision struct {
	Timestamp      string        `json:"timestamp"`
	StoryID        string        `json:"storyId"`
	Decision       string        `json:"decision"` // reconciled or skipped
	PreviousPasses bool          `json:"previousPasses"`
	NewPasses      bool          `json:"newPasses"`
	Checks         []Observation `json:"checks"`
	Evidence       string        `json:"evidence"`
	Reason         string        `json:"reason"`
}

// Observation is the outcome of one check.
type Observation struct {
	Check  Check  `json:"check"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

// Reconcile marks as built each open story of a stale PRD whose checks all pass. It still has to be reviewed.
func (b *Backlog) Reconcile(stale Staleness) (decisions []Decision, err error) {
	if !stale.Stale() {
		return nil, nil
	}
	err = b.Edit(func(d *Document) error {
		var log strings.Builder
		for _, s := range d.Stories {
			if s.State != Open {
				continue
			}
			decision := b.decide(s, d.reconciliation)
			if decision.NewPasses {
				s.setState(Built)
				s.addNote("Reconciled on " + decision.Timestamp + " by observable checks, and not yet reviewed: " + decision.Evidence)
			}
			decisions = append(decisions, decision)
			if err := json.NewEncoder(&log).Encode(decision); err != nil {
				return err
			}
		}
		if len(decisions) == 0 {
			return nil
		}
		// The log comes first, so that no story ever passes without its entry.
		return b.audit.append(log.String(), "")
	})
	return decisions, err
}

func (b *Backlog) decide(s *Story, settings reconciliation) Decision {
	d := Decision{Timestamp: b.Timestamp(), StoryID: s.ID, Decision: "skipped", Checks: []Observation{}}
	var details []string
	all := true
	for _, check := range settings.checks[s.ID] {
		passed, detail := b.observe(check)
		d.Checks, details, all = append(d.Checks, Observation{check, passed, detail}), append(details, detail), all && passed
	}
	d.Evidence = strings.Join(details, "; ")
	switch {
	case len(d.Checks) == 0:
		d.Reason = "it has no observable checks"
	case !all:
		d.Reason = "a check failed"
	case settings.manual:
		d.Reason = "autoReconcile is false"
	default:
		d.Decision, d.NewPasses, d.Reason = "reconciled", true, "all its checks passed"
	}
	return d
}
