package ignored

import (
	"maps"
	"slices"
)

// Leftovers returns the topmost paths that jobs other than prepare have made.
func (f *Files) Leftovers() []string { return slices.Sorted(maps.Keys(f.state.Left)) }
