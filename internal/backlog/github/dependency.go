package github

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/work"
)

// maxWrittenBlockers is as many as GitHub's own relationship takes.
const maxWrittenBlockers = 50

// addWrittenBlockers adds those that the approved text names. An issue with no sub-issues also waits for those that its task list tracks.
func (b *Backlog) addWrittenBlockers(ctx context.Context, i *issue, text string) error {
	named, tracked := waitsFor(text)
	if len(i.subIssues) == 0 {
		named = append(named, tracked...)
	}
	named = work.Unique(named)
	for _, name := range named[:min(len(named), maxWrittenBlockers)] {
		var blocker issue
		number, err := b.number(name)
		if err == nil {
			if blocker, err = b.read(ctx, number); unlessGone(err) != nil {
				return err
			}
		}
		if err != nil {
			b.warnf("%s says that it waits for %s, which is not an issue of this repository, so ralph does not wait for it", i.key(), name)
			continue
		}
		i.blockers = append(i.blockers, blocker.outline)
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
	return work.Unique(after), ""
}
