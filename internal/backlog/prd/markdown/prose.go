package markdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	saysDone = regexp.MustCompile(`^✅|✅$|✅ ?(?i:done|complete)|[(\[](?i:done|completed?)[)\]]$|[-–—] (DONE|COMPLETED?)$`)
	// titleSaysLater wants brackets or capitals, since a title may well be about what is skipped.
	titleSaysLater   = regexp.MustCompile(`[(\[](?i:skipped|deferred|postponed|cancell?ed|blocked)\b|\b(SKIPPED|DEFERRED|POSTPONED|CANCELL?ED|BLOCKED)\b`)
	headingSaysLater = regexp.MustCompile(`(?i)\b(skipped|deferred|postponed|cancell?ed|on.hold|out.of.scope|nice.to.have|won.?t (do|fix))\b|(^\PL*|\()(future|optional|blocked)\b`)
)

// doubtProse tells of the open tasks whose words, or whose headings, speak against building them.
func (r *reading) doubtProse() {
	const later = "says %q, but ralph only looks at the checkboxes, so %s built; ~~strike out~~ what is to be left out"
	told := map[*entry]bool{}
	for _, t := range r.Tasks {
		if !t.open() {
			continue
		}
		if saysDone.MatchString(t.Title) {
			r.remark(t.Line-1, "this task's text says that it is done, but it has an open checkbox, so it is built; tick it if it is finished")
		} else if words := titleSaysLater.FindString(t.Title); words != "" {
			r.remark(t.Line-1, fmt.Sprintf("this task "+later, bare(words), "it is"))
		}
		for h := r.headingOver(t.Line - 1); h != nil && !told[h]; h = h.section {
			told[h] = true
			if words := headingSaysLater.FindString(h.label); words != "" && !r.taken[h.line] {
				r.remark(h.line, fmt.Sprintf("this heading "+later, bare(words), "the open tasks under it are"))
			}
		}
	}
}

func bare(words string) string {
	return strings.TrimLeftFunc(words, func(c rune) bool { return !unicode.IsLetter(c) })
}

// headingOver returns the last heading up to a line, or nil.
func (r *reading) headingOver(line int) *entry {
	after, _ := slices.BinarySearchFunc(r.headings, line+1, func(h *entry, line int) int { return h.line - line })
	if after == 0 {
		return nil
	}
	return r.headings[after-1]
}
