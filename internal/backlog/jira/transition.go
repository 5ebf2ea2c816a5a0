package jira

import (
	"maps"
	"regexp"
	"slices"
)

// transition is one way out of a status. With acli only its target is known.
type transition struct {
	ID     string                 `json:"id"`
	To     Status                 `json:"to"`
	Fields map[string]screenField `json:"fields"`
}

// screenField is a field on a transition's screen.
type screenField struct {
	Name       string `json:"name"`
	Required   bool   `json:"required"`
	HasDefault bool   `json:"hasDefaultValue"`
	// Values have another shape for each type of field.
	Values rawValue `json:"allowedValues"`
}

const resolutionField = "resolution"

// A site names its resolutions as it likes, and nothing but the name tells a success from a rejection.
var (
	solved   = regexp.MustCompile(`(?i)^(done|fixed|resolved|completed?|implemented|fertig|erledigt|behoben|gelöst|terminé|corrigé|hecho|listo)$`)
	rejected = regexp.MustCompile(`(?i)won.?t|not|duplic|duplik|declin|reject|cancel|invalid|incomplete|obsolete|nicht|abgelehnt`)
)

// resolution returns the id of the resolution to send, or "" when the screen needs none or offers none that fits.
func (t transition) resolution() string {
	field := t.Fields[resolutionField]
	if !field.Required {
		return ""
	}
	options := decode[[]option](field.Values)
	at := slices.IndexFunc(options, func(o option) bool { return solved.MatchString(o.Name) })
	if at < 0 {
		at = slices.IndexFunc(options, func(o option) bool { return !rejected.MatchString(o.Name) })
	}
	if at < 0 {
		return ""
	}
	return options[at].ID
}

// required returns the ids of the fields that the issue must have already.
func (t transition) required() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.Fields)), func(id string) bool {
		return !t.Fields[id].Required || t.Fields[id].HasDefault || id == resolutionField && t.resolution() != ""
	})
}

func targets(transitions []transition) statusSet {
	var set statusSet
	for _, t := range transitions {
		set = append(set, t.To)
	}
	return set
}
