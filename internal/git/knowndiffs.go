package git

import (
	"regexp"
	"slices"
	"sync"
)

// knownDiffs spares git the questions that the steps ask in turn. What differs between two objects never changes.
type knownDiffs struct {
	mu     sync.Mutex
	latest [8]knownDiff
}

type knownDiff struct {
	from, to string
	changes  []Change
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

func (k *knownDiffs) add(from, to string, changes []Change) {
	if len(changes) > 1000 || !objectID.MatchString(from) || !objectID.MatchString(to) {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	copy(k.latest[1:], k.latest[:])
	k.latest[0] = knownDiff{from, to, slices.Clone(changes)}
}

func (k *knownDiffs) find(from, to string) (changes []Change, known bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, diff := range k.latest {
		if diff.from == from && diff.to == to {
			return slices.Clone(diff.changes), true
		}
		if diff.from == to && diff.to == from {
			for _, change := range diff.changes {
				changes = append(changes, change.undone())
			}
			return changes, true
		}
	}
	return nil, false
}

// undone is the change that takes this one back.
func (c Change) undone() Change {
	switch c.Status {
	case 'A':
		c.Status = 'D'
	case 'D':
		c.Status = 'A'
	}
	c.Mode, c.Object, c.OldMode, c.OldObject = c.OldMode, c.OldObject, c.Mode, c.Object
	return c
}
