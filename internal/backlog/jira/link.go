package jira

import (
	"regexp"
	"strings"
)

// link is seen from one of its ends. With an inward issue it reads "this <inward words> that", and likewise outward.
type link struct {
	Type struct {
		Name    string `json:"name"`
		Inward  string `json:"inward"`
		Outward string `json:"outward"`
	} `json:"type"`
	Inward  *issue `json:"inwardIssue"`
	Outward *issue `json:"outwardIssue"`
}

// waiting matches the words on the side of a link that waits. Jira records no such thing.
var waiting = regexp.MustCompile(`(?i)^(is |ist |wird )?(depend\w* (up)?on|blocked by|requires|needs|wait\w* (for|on)|follows|.* after|` +
	`hängt .*ab( von)?|abhängig von|benötigt|erfordert|wartet auf|blockiert (von|durch)|d[eé]pende? de)$`)

// blocker returns the issue at the other end, if this one waits for it. The setting names a type of link, or its waiting side.
func (l link) blocker(setting string) *issue {
	other, words := l.Inward, l.Type.Inward
	if other == nil {
		other, words = l.Outward, l.Type.Outward
	}
	waits := strings.EqualFold(words, setting) && !strings.EqualFold(words, "blocks") // that is the stock type's name
	if strings.EqualFold(l.Type.Name, setting) {
		waits = (l.Inward == nil) == waiting.MatchString(strings.TrimSpace(l.Type.Outward))
	}
	if waits || strings.EqualFold(words, "is blocked by") {
		return other
	}
	return nil
}

// blockers returns the issues that this one waits for.
func (i issue) blockers(setting string) []issue {
	var found []issue
	for _, l := range i.Fields.Links {
		if other := l.blocker(setting); other != nil {
			found = append(found, *other)
		}
	}
	return found
}
