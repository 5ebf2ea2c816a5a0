package clip

import (
	"fmt"
	"slices"
	"strings"
)

// Paths names paths in at most limit entries. If there are more, the fullest folders stand for their files, as in
// "node_modules/ (30000 files)". What does not fit even then is counted in a last entry.
func Paths(paths []string, limit int) []string {
	if len(paths) <= limit {
		return paths
	}
	entries := entriesOf(slices.Sorted(slices.Values(paths)), 0)
	// Opening the smallest folder first shows the most files by name.
	for len(entries) <= limit {
		var inner []entry
		at := -1
		for i, e := range entries {
			if e.folder == "" || at >= 0 && len(e.paths) >= len(entries[at].paths) {
				continue
			}
			if opened := entriesOf(e.paths, len(e.folder)); len(entries)-1+len(opened) <= limit {
				at, inner = i, opened
			}
		}
		if at < 0 {
			break
		}
		entries = slices.Replace(entries, at, at+1, inner...)
	}
	var names []string
	if len(entries) > limit {
		slices.SortStableFunc(entries, func(a, b entry) int { return len(b.paths) - len(a.paths) })
		entries = entries[:limit-1]
	}
	left := len(paths)
	for _, e := range entries {
		if left -= len(e.paths); e.folder == "" {
			names = append(names, e.paths[0])
		} else {
			names = append(names, fmt.Sprintf("%s (%d files)", e.folder, len(e.paths)))
		}
	}
	if left > 0 {
		names = append(names, fmt.Sprintf("and %d more", left))
	}
	return names
}

// entry is one path, or a folder with several.
type entry struct {
	folder string
	paths  []string
}

// entriesOf groups sorted paths by the folder that follows their first skip bytes.
func entriesOf(paths []string, skip int) (entries []entry) {
	for len(paths) > 0 {
		folder, n := "", 1
		if slash := strings.IndexByte(paths[0][skip:], '/'); slash >= 0 {
			folder = paths[0][:skip+slash+1]
			for n < len(paths) && strings.HasPrefix(paths[n], folder) {
				n++
			}
		}
		if n == 1 {
			folder = ""
		}
		entries, paths = append(entries, entry{folder, paths[:n]}), paths[n:]
	}
	return entries
}
