package source

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// changedLines compares two lists of lines. It returns the indexes of those that only one of them has.
func changedLines(before, after []string) (removed, added []int) {
	for _, d := range lcs.DiffLines(before, after) {
		for i := d.Start; i < d.End; i++ {
			removed = append(removed, i)
		}
		for i := d.ReplStart; i < d.ReplEnd; i++ {
			added = append(added, i)
		}
	}
	return removed, added
}

// codeLines returns each line's tokens, so that lines compare equal whatever their comments, spacing and quotes.
func (l *listing) codeLines() []string {
	lines := make([]string, strings.Count(l.text, "\n")+1)
	for first, i := 0, 1; i <= len(l.tokens); i++ {
		if l.at(i).line != l.at(first).line {
			lines[l.at(first).line] = strings.TrimRight(strings.ReplaceAll(firstLine(l.spell(first, i)), `'`, `"`), " ,;")
			first = i
		}
	}
	return lines
}
