package prd

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// The headings are those that oh-my-claudecode reads.
const (
	progressHeader  = "# Ralph Progress Log\n\n---\n"
	patternsHeading = "## Codebase Patterns"
	entryPrefix     = "Entry: "
)

// What progress.txt may add to a prompt, in bytes, and what one entry may add to it.
const (
	maxPatterns = 4_000
	maxNotes    = 12_000
	maxLine     = 2_000
	maxItems    = 100
)

func entryMark(id string) string { return "\n" + entryPrefix + digest(id) + digest("\n"+id) }

func progressEntry(key string, now time.Time, entry work.Entry, remarks []string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n## [%s] - %s%s\n", now.UTC().Format("2006-01-02 15:04"), key, entryMark(entry.ID))
	list := func(heading string, items ...string) {
		if items = slices.DeleteFunc(slices.Clone(items), blank); len(items) == 0 {
			return
		}
		if len(items) > maxItems {
			items = append(items[:maxItems], fmt.Sprintf("and %d more", len(items)-maxItems))
		}
		fmt.Fprintf(&out, "\n**%s:**\n", heading)
		for _, item := range items {
			fmt.Fprintf(&out, "- %s\n", clip.Chars(clip.Line(item), maxLine))
		}
	}
	list("What was implemented", append([]string{entry.Summary}, remarks...)...)
	list("Files changed", entry.Files...)
	list("Learnings for future iterations", entry.Notes...)
	list("For the merge", entry.MergeNotes...)
	list("Out of scope", entry.Refactorings...)
	return out.String() + "\n---\n"
}

// progressNotes keeps the patterns that other tools collect at the top, and the newest entries.
func progressNotes(progress string) string {
	progress = strings.ReplaceAll(strings.TrimPrefix(progress, byteOrderMark), "\r\n", "\n")
	if len(progress) <= maxNotes {
		return strings.ToValidUTF8(progress, "")
	}
	older, newer := progress[:len(progress)-maxNotes], progress[len(progress)-maxNotes:]
	if at := strings.Index(newer, "\n## "); at >= 0 {
		newer = newer[at:]
	}
	var patterns string
	if at := strings.Index(older, patternsHeading); at >= 0 {
		patterns, _, _ = strings.Cut(progress[at:min(at+maxPatterns, len(progress))], "\n## ")
	}
	return strings.ToValidUTF8(patterns+"\n[older entries left out]\n"+newer, "")
}
