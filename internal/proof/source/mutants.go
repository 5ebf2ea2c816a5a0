package source

import (
	"slices"
	"strings"
)

// Mutant is a file with one small fault in it.
type Mutant struct {
	Path string
	Line int
	// Was and Now are the trimmed line without the fault and with it.
	Was, Now string
	// Text is the whole file.
	Text []byte
}

// The work is bounded by the faults that are weighed for one file, and by the bytes that are read of all files.
const (
	maxFaults     = 2000
	maxTotalBytes = 8 * maxBytes
)

// candidate is a fault in a file.
type candidate struct {
	fault
	path string
	file *listing
	line int
	// code is the line's tokens.
	code string
}

// Mutants returns at most n faults for the lines of code that the files gained, the most telling first. It leaves out what
// no reasonable test would notice, and every function that deletes files or runs commands.
func Mutants(files []File, n int) []Mutant {
	if n <= 0 {
		return nil
	}
	var mutants []Mutant
	candidates := candidatesIn(files)
	for len(mutants) < n && len(candidates) > 0 {
		mutants = append(mutants, mutantOf(takeBest(&candidates)))
	}
	return mutants
}

func candidatesIn(files []File) (candidates []candidate) {
	type change struct {
		path  string
		after *listing
		lines []string
		added []int
	}
	var changes []change
	gone, total := map[string]int{}, 0
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b File) int { return strings.Compare(a.Path, b.Path) }) {
		lang := languageOf(f.Path)
		if !CanMutate(f.Path) || max(len(f.Before), len(f.After)) > maxBytes || unwritten.Match(f.After[:min(len(f.After), 1000)]) {
			continue
		}
		if total += len(f.Before) + len(f.After); total > maxTotalBytes {
			break
		}
		before, after := read(lang, string(f.Before)), read(lang, string(f.After))
		if slices.Equal(before.meaning(), after.meaning()) {
			continue
		}
		old, lines := before.codeLines(), after.codeLines()
		removed, added := changedLines(old, lines)
		for _, i := range removed {
			gone[old[i]]++
		}
		changes = append(changes, change{f.Path, after, lines, added})
	}
	for _, c := range changes {
		added := map[int]bool{}
		for _, i := range c.added {
			gone[c.lines[i]]--
			added[i] = gone[c.lines[i]] < 0 // Otherwise it was moved, perhaps from another file.
		}
		candidates = append(candidates, survey(c.after).candidates(c.path, added)...)
	}
	return candidates
}

func (s *site) candidates(path string, added map[int]bool) (found []candidate) {
	for index, r := range s.rows {
		if !added[s.at(r.first).line] || len(found) >= maxFaults || !s.open(index) {
			continue
		}
		for i := r.first; i < r.end && added[s.at(i).line]; i++ {
			if f, ok := s.faultAt(i); ok {
				found = append(found, candidate{f, path, s.listing, s.at(i).line, r.code})
			}
		}
	}
	return found
}

// takeBest removes the candidate of the lowest rank, and sets back those of its class, its file, its line and lines like it.
func takeBest(candidates *[]candidate) candidate {
	best := slices.MinFunc(*candidates, func(a, b candidate) int { return a.rank - b.rank })
	*candidates = slices.DeleteFunc(*candidates, func(c candidate) bool { return c == best })
	for i := range *candidates {
		c := &(*candidates)[i]
		if c.class == best.class {
			c.rank += 2
		}
		if c.code == best.code {
			c.rank += 5
		}
		if c.file != best.file {
			continue
		}
		c.rank += 3
		if apart := max(c.line-best.line, best.line-c.line); apart == 0 {
			c.rank += 5
		} else if apart < 5 {
			c.rank++
		}
	}
	return best
}

func mutantOf(c candidate) Mutant {
	was := c.file.text
	if c.with == "" {
		c.end = len(was) - len(strings.TrimLeft(was[c.end:], " "))
	}
	now, start := was[:c.start]+c.with+was[c.end:], c.file.lineStart(c.start)
	return Mutant{
		Path: c.path, Line: c.line + 1, Text: []byte(now),
		Was: strings.TrimSpace(firstLine(was[start:])), Now: strings.TrimSpace(firstLine(now[start:])),
	}
}
