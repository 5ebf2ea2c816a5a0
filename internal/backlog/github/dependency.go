package github

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"ralph/internal/backlog/tracker"
)

var (
	// waiting finds a line such as "Depends on #12, #13", and the list under a heading of such words.
	waiting     = regexp.MustCompile(`(?im)^[-*_# ]*(?:depends on|blocked by)[*_: ]*(?:(?:(?:#\d+|and)[,& ]*)+|(?:\n+(?:[-*] |#\d).*)+)`)
	issueNumber = regexp.MustCompile(`#(\d{1,9})\b`)
)

// maxWrittenBlockers is as many as GitHub's own relationship takes.
const maxWrittenBlockers = 50

// addWrittenBlockers adds those that the approved text names.
func (b *Backlog) addWrittenBlockers(ctx context.Context, i *issue, text string) error {
	var named []string
	for _, lines := range waiting.FindAllString(text, -1) {
		named = append(named, issueNumber.FindAllString(lines, -1)...)
	}
	named = tracker.Unique(named)
	for _, name := range named[:min(len(named), maxWrittenBlockers)] {
		number, _ := strconv.Atoi(name[1:]) // it has at most nine digits
		blocker, err := b.read(ctx, number)
		if err == nil {
			i.blockers = append(i.blockers, blocker.outline)
		} else if unlessGone(err) != nil {
			return err
		} else {
			b.warnf("%s says that it waits for %s, which is no issue; ralph does not wait for that", i.key(), name)
		}
	}
	return nil
}

// dependencies returns the other stories whose finished issues this one builds on, or names an open issue that it waits for.
func (f family) dependencies() (after []string, waits string) {
	for _, m := range append([]member{{issue: f.issue}}, f.ready()...) {
		for _, blocker := range m.blockers {
			here := f.beside(blocker.identity)
			switch {
			case blocker.identity == f.identity, slices.ContainsFunc(f.members, func(m member) bool { return m.identity == blocker.identity }):
			case blocker.closed() && !here:
			case blocker.closed():
				after = append(after, blocker.key())
			case here && blocker.labelled(deliveredLabel):
				// Its pull request is its own or its parent's.
				after = append(after, blocker.key())
				if parent, ok := blocker.openParent(); ok && parent.Number != f.Number {
					after = append(after, parent.key())
				}
			default:
				return nil, fmt.Sprintf("%s is blocked by %s, which is still open", m.key(), f.nameOf(blocker.identity))
			}
		}
	}
	return tracker.Unique(after), ""
}
