package proof

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/git"
)

// What one change may add, beside the paths that its story is allowed.
const (
	maxAddedFiles = 2000
	maxAddedMiB   = 50
)

// heap is a part of what a change adds: one large file, or the files of one folder.
type heap struct {
	name  string
	paths []string
	files int
	bytes int64
}

// weight is the share of a limit that the heap takes up.
func (h heap) weight() float64 {
	return max(float64(h.files)/maxAddedFiles, float64(h.bytes)/(maxAddedMiB<<20))
}

func (h heap) String() string {
	if len(h.paths) == 1 {
		return fmt.Sprintf("%s (%d MiB)", h.name, h.bytes>>20)
	}
	return fmt.Sprintf("%s (%d files, %d MiB)", h.name, len(h.paths), h.bytes>>20)
}

// Excess returns the paths that take a change past the limits on its size.
func (p *Prover) Excess(story, base, tree string) (paths []string, err error) {
	changes, err := p.Repo.Changes(base, tree)
	if err != nil {
		return nil, err
	}
	heaps, err := p.excess(story, base, changes)
	for _, h := range heaps {
		paths = append(paths, h.paths...)
	}
	return paths, err
}

// excess returns the largest heaps, without which the change keeps within the limits.
func (p *Prover) excess(story, base string, changes []git.Change) ([]heap, error) {
	deleted := map[string]int{}
	for _, c := range changes {
		if c.Status == 'D' {
			deleted[c.OldObject]++
		}
	}
	counted, objects := make([]*git.Change, 0, len(changes)), make([]string, 0, 2*len(changes))
	for i, c := range changes {
		if c.Status == 'A' && deleted[c.Object] > 0 { // it was moved
			deleted[c.Object]--
		} else if c.Status != 'D' && !p.allows(story, c.Path) {
			counted, objects = append(counted, &changes[i]), append(objects, c.Object, c.OldObject)
		}
	}
	sizes, err := p.Repo.Sizes(objects)
	if err != nil {
		return nil, err
	}
	var total heap
	parts := make([]heap, 0, len(counted))
	for i, c := range counted {
		part := heap{name: c.Path, bytes: max(0, sizes[2*i]-sizes[2*i+1])}
		if c.Status == 'A' {
			part.files = 1
		}
		parts, total.files, total.bytes = append(parts, part), total.files+part.files, total.bytes+part.bytes
	}
	if total.weight() <= 1 {
		return nil, nil
	}
	heaps, n := heapsOf(parts, p.Repo.FS(base)), 0
	for ; total.weight() > 1; n++ {
		total.files, total.bytes = total.files-heaps[n].files, total.bytes-heaps[n].bytes
	}
	return heaps[:n], nil
}

// heapsOf gathers small files by their folder, or by the highest folder above them that the base lacks. The largest heap comes first.
func heapsOf(parts []heap, base fs.FS) []heap {
	heaps := map[string]heap{}
	for _, part := range parts {
		name := part.name
		if part.weight() < 0.1 {
			name = newFolder(base, path.Dir(name)) + "/"
		}
		h := heaps[name]
		heaps[name] = heap{name, append(h.paths, part.name), h.files + part.files, h.bytes + part.bytes}
	}
	return slices.SortedFunc(maps.Values(heaps), func(a, b heap) int { return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.name, b.name)) })
}

func newFolder(base fs.FS, dir string) (folder string) {
	for name := range strings.SplitSeq(dir, "/") {
		folder = path.Join(folder, name)
		if _, err := fs.Stat(base, folder); err != nil {
			break
		}
	}
	return folder
}

// tooLarge tells the agent, and the person who reads of a blocked story, what to do about the heaps.
func tooLarge(story string, heaps []heap) (note string, names []string) {
	for _, h := range heaps {
		names = append(names, h.String())
	}
	pattern := Literal(heaps[0].name)
	if pattern == "./" {
		pattern = "*"
	} else if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	return fmt.Sprintf("the change adds more than %d files or %d MiB, so ralph removes the largest parts; add installed or generated files to .gitignore. "+
		"If all of these files belong in git, a person must set allow = [%q] in ralph.toml", maxAddedFiles, maxAddedMiB, story+":"+pattern), names
}
